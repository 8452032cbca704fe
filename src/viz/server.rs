//! The HTTP server. It answers from memory, and no part of a request ever becomes a path on disk.

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::extract::{Path, Query, Request, State};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::get;
use axum::{Json, Router};
use http::header::{
    CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_SECURITY_POLICY, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS,
};
use http::{HeaderValue, StatusCode, Uri};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::json;
use witness_verify::layout::{MATRIX, verification_path};

use super::hosts::Hosts;
use super::store::{Current, Refusal, Store};
use super::{Project, api, mcp};
use crate::render::pages::{ASSETS, FOLDER, List, Page, Part, SheetKind, Site, Topic, signed_file};
use crate::render::trend::CommitFigures;

/// Bars take their widths from `style` attributes. Nothing else is inline.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; style-src-attr 'unsafe-inline'; \
    img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
const MOST_ERROR_BYTES: usize = 1 << 20;

/// A server that has read its evidence and holds its port.
pub struct Server {
    listener: TcpListener,
    router: Router,
}

impl Server {
    /// `host_names` are answered to besides `localhost` and addresses.
    pub fn bind(
        evidence: &std::path::Path,
        baselines: Vec<CommitFigures>,
        address: SocketAddr,
        host_names: Vec<String>,
        project: Option<Project>,
    ) -> Result<Self> {
        let store = Store::open(evidence, baselines, project)?;
        let listener = TcpListener::bind(address).with_context(|| format!("cannot listen on {address}"))?;
        listener.set_nonblocking(true)?;
        let hosts = Arc::new(Hosts { bind: address.ip(), names: host_names });
        let router = pages()
            .route("/healthz", get(async || "ok"))
            .nest("/api/v1", api::routes())
            .merge(mcp::routes(store.clone()))
            .fallback(async |uri: Uri| (StatusCode::NOT_FOUND, format!("there is nothing at {}", uri.path())))
            .layer(from_fn_with_state((hosts, store.clone()), frame))
            .with_state(store);
        Ok(Self { listener, router })
    }

    pub fn address(&self) -> Result<SocketAddr> {
        Ok(self.listener.local_addr()?)
    }

    /// Serves until the process is ended.
    pub fn run(self) -> Result<()> {
        let serve = async { axum::serve(tokio::net::TcpListener::from_std(self.listener)?, self.router).await };
        Ok(tokio::runtime::Runtime::new()?.block_on(serve)?)
    }
}

fn pages() -> Router<Store> {
    let mut router = Router::new()
        .route("/", get(async |store| whole(store, Page::Dashboard).await))
        .route("/matrix", get(async |store| whole(store, Page::Matrix(Part::FIRST)).await))
        .route("/matrix/{part}", get(async |store, Path(part): Path<Part>| whole(store, Page::Matrix(part)).await))
        .route("/record/{index}", get(record))
        .route("/verdict/{name}", get(async |store, Path(name): Path<String>| of(store, name, Topic::Overview).await))
        .route(
            "/verdict/{name}/{list}/{part}",
            get(async |store, Path((name, list, part)): Path<(String, List, Part)>| {
                of(store, name, Topic::List { list, part }).await
            }),
        )
        .route(
            "/source/{name}/{file}/{part}",
            get(async |store, Path((name, file, part)): Path<(String, usize, usize)>| {
                of(store, name, Topic::Source { file, part }).await
            }),
        )
        .route("/signed/{name}", get(signed))
        .route(&format!("/{MATRIX}"), get(async |State(store)| file(store, |_| Ok(MATRIX.to_owned())).await));
    for kind in SheetKind::ALL {
        let sheet = move |store, Path((name, id)): Path<(String, usize)>, Query(wanted)| {
            by_key(store, name, Topic::Sheet(kind.sheet(id)), wanted)
        };
        let panel = move |store, Path((name, id, index)): Path<(String, usize, usize)>, Query(wanted)| {
            by_key(store, name, Topic::Panel(kind.sheet(id), index), wanted)
        };
        router = router.route(&format!("/{}/{{name}}/{{id}}", kind.name()), get(sheet));
        router = router.route(&format!("/{}/{{name}}/{{id}}/{{index}}", kind.panel_name()), get(panel));
    }
    for asset in &ASSETS {
        let text = ([(CONTENT_TYPE, asset.media_type)], asset.text);
        router = router.route(&format!("/{FOLDER}/{}", asset.name), get(text));
    }
    router
}

async fn whole(State(store): State<Store>, page: Page<'static>) -> Result<Html<String>, Refusal> {
    store.ask(move |now| now.site.render(page)).await.map(Html)
}

async fn of(State(store): State<Store>, verdict: String, topic: Topic) -> Result<Html<String>, Refusal> {
    store.ask(move |now| now.site.render(Page::Of(&verdict, topic))).await.map(Html)
}

/// The key of the gap that a page showed. Its numbers change with the code, and then name another.
#[derive(Deserialize)]
struct WantedGap {
    gap: Option<String>,
}

async fn by_key(
    State(store): State<Store>,
    verdict: String,
    topic: Topic,
    wanted: WantedGap,
) -> Result<Response, Refusal> {
    let answer = move |now: &Current| {
        let page = Page::Of(&verdict, topic);
        if let Some(key) = wanted.gap
            && let Some(address) = now.site.moved_gap(&verdict, topic, &key)?
        {
            return Ok(Redirect::temporary(&format!("{address}?gap={key}")).into_response());
        }
        Ok(Html(now.site.render(page)?).into_response())
    };
    store.ask(answer).await
}

async fn signed(State(store): State<Store>, Path(verdict): Path<String>) -> Result<Response, Refusal> {
    file(store, move |site| Ok(signed_file(site.verdict(&verdict)?.name))).await
}

/// As a download, since it may be any kind of file, and a page among them must not run here.
async fn record(State(store): State<Store>, Path(index): Path<usize>) -> Result<Response, Refusal> {
    let found = store.ask(move |now| {
        let record = now.site.results.matrix.and_then(|matrix| matrix.records.get(index));
        let record = &record.with_context(|| format!("the matrix has no record {index}"))?.record;
        let bytes = now
            .contents
            .files
            .get(&verification_path(record))
            .with_context(|| format!("the evidence has no {record}"))?;
        let name = utf8_percent_encode(record.rsplit('/').next().unwrap_or(record), NON_ALPHANUMERIC);
        Ok((format!("attachment; filename*=UTF-8''{name}"), bytes.clone()))
    });
    let (disposition, bytes) = found.await?;
    Ok(([(CONTENT_TYPE, "application/octet-stream".to_owned()), (CONTENT_DISPOSITION, disposition)], bytes)
        .into_response())
}

/// A JSON file of the evidence, by the path that `find` gives.
async fn file(store: Store, find: impl FnOnce(&Site) -> Result<String> + Send + 'static) -> Result<Response, Refusal> {
    let bytes = store.ask(move |now| {
        let path = find(&now.site)?;
        now.contents.files.get(&path).cloned().with_context(|| format!("the evidence has no {path}"))
    });
    Ok(([(CONTENT_TYPE, "application/json")], bytes.await?).into_response())
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let status = match self {
            Self::NotFound(_) => StatusCode::NOT_FOUND,
            Self::Unavailable(_) => StatusCode::SERVICE_UNAVAILABLE,
        };
        (status, self.message()).into_response()
    }
}

/// Checks who asks, gives every error one form, and sets the headers that all answers share.
async fn frame(State((hosts, store)): State<(Arc<Hosts>, Store)>, request: Request, next: Next) -> Response {
    let wants_json = request.uri().path().starts_with("/api/") || request.uri().path() == mcp::ROUTE;
    let mut response = match hosts.check(request.headers()) {
        Ok(()) => explained(next.run(request).await, wants_json, &store).await,
        Err(error) => (StatusCode::FORBIDDEN, Json(json!({ "error": error.to_string() }))).into_response(),
    };
    let shared = [(CONTENT_SECURITY_POLICY, POLICY), (X_CONTENT_TYPE_OPTIONS, "nosniff"), (CACHE_CONTROL, "no-store")];
    response.headers_mut().extend(shared.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

/// Turns an error in plain text into JSON or a page.
async fn explained(response: Response, wants_json: bool, store: &Store) -> Response {
    let is_json = response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind == "application/json");
    if response.status().is_success() || response.status().is_redirection() || is_json {
        return response;
    }
    let (mut head, body) = response.into_parts();
    let title = head.status.canonical_reason().unwrap_or("Error");
    let bytes = axum::body::to_bytes(body, MOST_ERROR_BYTES).await.unwrap_or_default();
    let message = if bytes.is_empty() { title.into() } else { String::from_utf8_lossy(&bytes) };
    head.headers.remove(CONTENT_TYPE);
    head.headers.remove(CONTENT_LENGTH);
    if wants_json {
        return (head, Json(json!({ "error": message }))).into_response();
    }
    (head, Html(Site::error_page(title, &message, &store.revision()).unwrap_or_default())).into_response()
}
