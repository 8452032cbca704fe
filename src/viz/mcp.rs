//! The MCP tools, over HTTP and over standard input and output.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::body::{Body, Bytes};
use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use axum::{Json, Router};
use http::header::{ACCEPT, CONTENT_LENGTH};
use http::request::Parts;
use http::{HeaderValue, Method, StatusCode};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, JsonObject, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::jsonrpc::{Incoming, invalid, request_id};
use super::questions::{ConditionQuery, DecisionQuery, ExploreQuery, MatchQuery, Paged, UncoveredQuery, VerdictQuery};
use super::stdio::Stdio;
use super::store::{Refusal, Store};
use super::{Project, queries};
use crate::render::pages::Site;

pub const ROUTE: &str = "/mcp";

const INSTRUCTIONS: &str = "MC/DC results of a witness suite. List what is uncovered, with `testable` true. \
    Ask for the missing witness of a condition, or the arms of a match, add that test, and run `witness suite` again. \
    The tools then answer from the new results.";

/// The one tool that runs code. Only a server that was started on a project has it.
const EXPLORE: &str = "explore";
const EXPLORE_HELP: &str = "Builds the project, and searches the sandbox for inputs that close the open conditions and \
    arms. `tests` are ready to paste, and have no expectation: take that from the requirement, never from `result`. \
    `findings` are inputs that trap or hang. `not_found` does not mean infeasible unless `exhaustive` is true.";

/// The JSON result, and any words that follow it.
type Call = fn(&Site, JsonObject) -> Result<Vec<String>>;

fn catalogue() -> [(Tool, Call); 5] {
    [
        (
            tool::<DecisionQuery>(
                "get_decision_truth_table",
                "One decision: its conditions, every recorded row with its tests, and the pair that proves each \
                 proved condition.",
            ),
            |site, arguments| Ok(vec![queries::decision(site, &parse(arguments)?)?.to_string()]),
        ),
        (
            tool::<ConditionQuery>(
                "find_missing_witness",
                "What would prove a condition. `needed_row` has the value that a new test must give each condition, \
                 or null for one that is skipped. It pairs with the recorded row `paired_row_id` or, if no recorded \
                 row will do, with `second_needed_row`, which needs a test too. If no input gives those values, \
                 any one of `alternatives` will do.",
            ),
            |site, arguments| Ok(vec![queries::missing_witness(site, &parse(arguments)?)?.to_string()]),
        ),
        (
            tool::<UncoveredQuery>(
                "list_uncovered_conditions",
                "The conditions that are not proved (`gap` if tests evaluated one, `dead` if none did), and the arms \
                 that were never taken, which have a `match_id` in place of a `decision_id`. Where no test can help, \
                 `action` says what will. A large module has thousands, so pass `limit`.",
            ),
            list_uncovered,
        ),
        (
            tool::<MatchQuery>(
                "get_match_arms",
                "One `match` or `switch`: each arm and alternative, the tests that took it, and a test to fill in \
                 for each that none took.",
            ),
            |site, arguments| Ok(vec![queries::arms(site, &parse(arguments)?)?.to_string()]),
        ),
        (
            tool::<VerdictQuery>(
                "get_account",
                "A verdict's figures and all that they leave out: code that is configured out, generated or out of \
                 scope, remapped paths, and what each justification excuses.",
            ),
            |site, arguments| Ok(vec![queries::account(site, &parse(arguments)?)?.to_string()]),
        ),
    ]
}

fn tool<Arguments: JsonSchema + 'static>(name: &'static str, description: &'static str) -> Tool {
    let annotations = ToolAnnotations::new().read_only(true).open_world(false);
    Tool::new(name, description, JsonObject::new()).with_input_schema::<Arguments>().with_annotations(annotations)
}

fn parse<T: DeserializeOwned>(arguments: JsonObject) -> Result<T> {
    serde_json::from_value(arguments.into()).context("the arguments are wrong")
}

fn list_uncovered(site: &Site, arguments: JsonObject) -> Result<Vec<String>> {
    let query: UncoveredQuery = parse(arguments)?;
    let Paged { part, total } = queries::uncovered(site, &query)?;
    let next = query.offset.unwrap_or(0).saturating_add(part.len());
    let rest = (next < total).then(|| format!("There are {total} in all. Pass offset {next} for more."));
    Ok([serde_json::to_string(&part)?].into_iter().chain(rest).collect())
}

async fn explore(project: Project, arguments: JsonObject) -> Result<Vec<String>> {
    Ok(vec![serde_json::to_string(&project.explore(parse(arguments)?).await?)?])
}

#[derive(Clone)]
struct Tools(Store);

impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("witness", crate::VERSION))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let builds = ToolAnnotations::new().read_only(false).destructive(false);
        let explore =
            self.0.project.as_ref().map(|_| tool::<ExploreQuery>(EXPLORE, EXPLORE_HELP).with_annotations(builds));
        Ok(ListToolsResult::with_all_items(catalogue().into_iter().map(|(tool, _)| tool).chain(explore).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let unknown = || ErrorData::invalid_params(format!("there is no tool `{}`", request.name), None);
        let arguments = request.arguments.unwrap_or_default();
        let answer = if let Some(project) = self.0.project.clone().filter(|_| request.name == EXPLORE) {
            explore(project, arguments).await.map_err(Refusal::NotFound)
        } else {
            let (_, call) = catalogue().into_iter().find(|(tool, _)| tool.name == request.name).ok_or_else(unknown)?;
            self.0.ask(move |now| call(&now.site, arguments)).await
        };
        // A mistake goes back as a result, which is what a model gets to read and can correct.
        let result = match answer {
            Ok(texts) => CallToolResult::success(texts.into_iter().map(ContentBlock::text).collect()),
            Err(refusal) => {
                let error = serde_json::json!({ "error": refusal.message() });
                CallToolResult::error(vec![ContentBlock::text(error.to_string())])
            }
        };
        Ok(result.into())
    }
}

/// The tools keep no state, so there are no sessions and every answer is plain JSON.
pub fn routes(store: Store) -> Router<Store> {
    // The server checks Host and Origin itself, for every route.
    let config = StreamableHttpServerConfig::default().disable_allowed_hosts();
    let config = config.with_legacy_session_mode(false).with_json_response(true);
    let tools = move || Ok(Tools(store.clone()));
    let service = StreamableHttpService::new(tools, Arc::new(NeverSessionManager::default()), config);
    // axum refuses a body of more than 2 MB.
    Router::new().route(ROUTE, any(move |head: Parts, body: Bytes| answer(service, head, body)))
}

async fn answer(service: StreamableHttpService<Tools, NeverSessionManager>, mut head: Parts, body: Bytes) -> Response {
    // A plain JSON-RPC client does not send the header that the protocol demands.
    head.headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
    head.headers.remove(CONTENT_LENGTH);
    let request = |body: String| Request::from_parts(head.clone(), Body::from(body));
    if head.method != Method::POST {
        return service.handle(request(String::new())).await.into_response();
    }
    let Incoming { is_batch, messages, errors: mut replies } = Incoming::parse(&body);
    if !is_batch && let Some(error) = replies.pop() {
        return (StatusCode::BAD_REQUEST, Json(error)).into_response();
    }
    for message in &messages {
        let response = service.handle(request(message.to_string())).await.into_response();
        if !is_batch {
            return response;
        }
        if request_id(message).is_some() {
            let bytes = axum::body::to_bytes(response.into_body(), usize::MAX).await.unwrap_or_default();
            let refusal = |_| invalid(message, &witness_core::text::decode(&bytes).unwrap_or_default());
            replies.push(serde_json::from_slice(&bytes).unwrap_or_else(refusal));
        }
    }
    if replies.is_empty() { StatusCode::ACCEPTED.into_response() } else { Json(replies).into_response() }
}

/// Serves until standard input ends.
pub fn serve_stdio(evidence: &Path, project: Option<Project>) -> Result<()> {
    let tools = Tools(Store::open(evidence, Vec::new(), project)?);
    let runtime = tokio::runtime::Runtime::new()?;
    let served = runtime.block_on(async {
        match tools.serve(Stdio::open()).await {
            Ok(running) => running.waiting().await.map(drop).context("the MCP server failed"),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(error).context("the MCP client did not start a session"),
        }
    });
    // A read of standard input cannot be cancelled, so it is not waited for.
    runtime.shutdown_background();
    served
}
