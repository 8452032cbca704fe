//! A GitHub on loopback that follows the REST API's documentation, laid out as an Enterprise Server.

mod releases;

use std::collections::HashMap;
use std::io::Write;
use std::sync::{Arc, Mutex, MutexGuard};

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Query};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use serde_json::{Value, json};

pub const TOKEN: &str = "the-token";
pub const BOT: &str = "github-actions[bot]";

/// Answers the next `times` requests that start with `request` with `status`.
#[derive(Clone, Default)]
pub struct Fault {
    /// Such as `POST /issues`.
    pub request: &'static str,
    pub status: u16,
    pub times: usize,
    pub headers: Vec<(&'static str, String)>,
    /// The request takes effect all the same.
    pub late: bool,
}

#[derive(Default)]
pub struct State {
    /// `METHOD PATH`, below the repository.
    pub log: Vec<String>,
    pub faults: Vec<Fault>,
    /// Whose token it is. `None` for a workflow's.
    pub user: Option<&'static str>,
    pub comments: Vec<Value>,
    pub files: Vec<Value>,
    pub pulls: Vec<Value>,
    /// Newest first.
    pub history: Vec<String>,
    /// Of each merge commit.
    pub parents: HashMap<String, [String; 2]>,
    /// By `BASE...HEAD`. Any other comparison has no files.
    pub comparisons: HashMap<String, Value>,
    /// Releases become immutable when they are published.
    pub immutable_releases: bool,
    /// Its pages, downloads included, lead to a login, as on a server in private mode.
    pub is_private: bool,
    /// The tag of the latest release.
    pub latest: Option<String>,
    /// Each request to create a release waits here for the others.
    pub creators: Option<Arc<tokio::sync::Barrier>>,
    pub artifacts: Vec<Value>,
    /// Each may have its `jobs`.
    pub runs: HashMap<u64, Value>,
    pub releases: Vec<Value>,
    pub assets: Vec<Value>,
    /// What the storage host serves, by path.
    pub blobs: HashMap<String, Vec<u8>>,
    last_id: u64,
    url: String,
    storage_url: String,
}

pub struct Hub {
    state: Arc<Mutex<State>>,
    _runtime: tokio::runtime::Runtime,
}

struct Request {
    method: Method,
    uri: Uri,
    query: HashMap<String, String>,
    headers: HeaderMap,
    body: Bytes,
}

impl Hub {
    pub fn start() -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let state = Arc::new(Mutex::new(State::default()));
        let serve = |answer: fn(&mut State, &Request) -> Response| {
            let state = state.clone();
            let handler = move |method, uri, Query(query), headers, body| async move {
                let request = Request { method, uri, query, headers, body };
                let creates = request.method == Method::POST && request.uri.path().ends_with("/releases");
                let creators = state.lock().unwrap().creators.clone().filter(|_| creates);
                if let Some(creators) = creators {
                    tokio::time::timeout(std::time::Duration::from_secs(120), creators.wait()).await.unwrap();
                }
                answer(&mut state.lock().unwrap(), &request)
            };
            let router = Router::new().fallback(handler).layer(DefaultBodyLimit::disable());
            let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
            let url = format!("http://{}", listener.local_addr().unwrap());
            runtime.spawn(async { axum::serve(listener, router).await });
            url
        };
        let (url, storage_url) = (serve(State::answer), serve(State::answer_as_storage));
        *state.lock().unwrap() = State { url, storage_url, ..State::default() };
        Self { state, _runtime: runtime }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn url(&self) -> String {
        self.state().url.clone()
    }

    pub fn fail(&self, request: &'static str, status: u16, times: usize) {
        self.state().faults.push(Fault { request, status, times, ..Fault::default() });
    }

    pub fn count(&self, request: &str) -> usize {
        self.state().log.iter().filter(|line| line.starts_with(request)).count()
    }

    /// The one comment that the workflow has on the pull request.
    #[track_caller]
    pub fn comment(&self) -> String {
        let ours: Vec<Value> = self.state().comments.iter().filter(|c| c["user"]["login"] == BOT).cloned().collect();
        assert_eq!(ours.len(), 1, "{ours:#?}");
        ours[0]["body"].as_str().unwrap().to_owned()
    }

    /// The release's assets by name.
    pub fn assets(&self) -> std::collections::BTreeMap<String, Vec<u8>> {
        let state = self.state();
        let named = |a: &Value| (a["name"].as_str().unwrap().to_owned(), state.blobs[&format!("/{}", a["id"])].clone());
        state.assets.iter().map(named).collect()
    }
}

fn refusal(status: u16, message: &str) -> Response {
    (StatusCode::from_u16(status).unwrap(), Json(json!({ "message": message }))).into_response()
}

fn found(item: Option<&Value>) -> Response {
    item.map_or_else(|| refusal(404, "Not Found"), |item| Json(item).into_response())
}

fn created(item: Value) -> Response {
    (StatusCode::CREATED, Json(item)).into_response()
}

fn patch(items: &mut [Value], id: &str, changes: &Value) -> Response {
    let item = items.iter_mut().find(|item| item["id"] == id.parse::<u64>().unwrap()).map(|item| {
        item.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        &*item
    });
    found(item)
}

pub fn zip_of(name: &str, bytes: &[u8]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(bytes).unwrap();
    zip.finish().unwrap().into_inner()
}

impl State {
    fn add(&mut self, list: fn(&mut Self) -> &mut Vec<Value>, mut item: Value) -> Value {
        self.last_id += 1;
        item["id"] = self.last_id.into();
        list(self).push(item.clone());
        item
    }

    pub fn add_comment(&mut self, author: &str, body: &str) -> Value {
        self.add(|state| &mut state.comments, json!({ "user": { "login": author }, "body": body }))
    }

    /// The evidence of a push of `commit` to main. The artifact and its run have the same id.
    pub fn add_evidence(&mut self, commit: &str, archive: &[u8]) -> (&mut Value, &mut Value) {
        let id = self.last_id + 1;
        let origin =
            json!({ "id": id, "repository_id": 1, "head_repository_id": 1, "head_branch": "main", "head_sha": commit });
        let artifact =
            json!({ "name": "witness-evidence", "expired": false, "size_in_bytes": 1, "workflow_run": origin });
        self.add(|state| &mut state.artifacts, artifact);
        self.blobs.insert(format!("/{id}"), zip_of("compliance-evidence.tar.gz", archive));
        let run = json!({ "id": id, "event": "push", "head_sha": commit, "head_branch": "main" });
        (self.artifacts.last_mut().unwrap(), self.runs.entry(id).or_insert(run))
    }

    fn answer_as_storage(&mut self, request: &Request) -> Response {
        match self.blobs.get(request.uri.path()) {
            _ if request.headers.contains_key("authorization") => refusal(400, "the token was sent to another host"),
            Some(bytes) => bytes.clone().into_response(),
            None => refusal(404, "Not Found"),
        }
    }

    fn redirect(&self, path: &str) -> Response {
        (StatusCode::FOUND, [("location", format!("{}{path}", self.storage_url))]).into_response()
    }

    fn answer(&mut self, request: &Request) -> Response {
        let whole = request.uri.path();
        let roots = ["/api/v3/repos/o/r", "/api/uploads/repos/o/r", "/api/v3"];
        if let Some(path) = whole.strip_prefix("/api/v3/repos/maker/witness/releases/") {
            return self.answer_for_the_action(request, path);
        }
        let Some(path) = roots.iter().find_map(|root| whole.strip_prefix(root)) else {
            self.log.push(format!("{} {whole}", request.method));
            return match (self.is_private, whole) {
                (false, _) => self.redirect(whole),
                (true, "/login") => axum::response::Html("<!DOCTYPE html>Sign in").into_response(),
                (true, _) => axum::response::Redirect::to("/login").into_response(),
            };
        };
        let line = format!("{} {path}", request.method);
        self.log.push(line.clone());
        if request.headers.get("authorization").is_none_or(|given| *given != format!("Bearer {TOKEN}")) {
            return refusal(401, "Bad credentials");
        }
        if !request.headers.contains_key("user-agent") {
            return refusal(403, "Please make sure your request has a User-Agent header");
        }
        let fault = self.faults.iter_mut().find(|fault| fault.times > 0 && line.starts_with(fault.request));
        let Some(fault) = fault else { return self.route(request, path) };
        fault.times -= 1;
        let fault = fault.clone();
        if fault.late {
            self.route(request, path);
        }
        let mut answer = refusal(fault.status, "Refused by the test");
        answer.headers_mut().extend(
            fault
                .headers
                .iter()
                .map(|(name, value)| (name.parse::<axum::http::HeaderName>().unwrap(), value.parse().unwrap())),
        );
        answer
    }

    fn page(&self, request: &Request, field: Option<&str>, items: Vec<Value>) -> Response {
        let number = |name: &str, default: usize| request.query.get(name).map_or(default, |n| n.parse().unwrap());
        let (page, size) = (number("page", 1), number("per_page", 30).min(100));
        let shown: Vec<&Value> = items.iter().skip((page - 1) * size).take(size).collect();
        let body = field.map_or(json!(shown), |field| json!({ "total_count": items.len(), field: shown }));
        let mut answer = Json(body).into_response();
        if page * size < items.len() {
            let query = request.uri.query().unwrap_or_default().split('&').filter(|pair| !pair.starts_with("page="));
            let base = format!("{}{}?{}", self.url, request.uri.path(), query.collect::<Vec<_>>().join("&"));
            let link = format!(r#"<{base}&page=1>; rel="first", <{base}&page={}>; rel="next""#, page + 1);
            answer.headers_mut().insert("link", link.parse().unwrap());
        }
        answer
    }

    fn list_artifacts(&self, request: &Request, run: Option<&str>) -> Response {
        let wanted = |artifact: &&Value| {
            request.query.get("name").is_none_or(|name| artifact["name"] == *name)
                && run.is_none_or(|run| artifact["workflow_run"]["id"] == run.parse::<u64>().unwrap())
        };
        self.page(request, Some("artifacts"), self.artifacts.iter().rev().filter(wanted).cloned().collect())
    }

    fn route(&mut self, request: &Request, path: &str) -> Response {
        let body: Value = serde_json::from_slice(&request.body).unwrap_or_default();
        let text = body["body"].as_str().unwrap_or_default();
        let parts: Vec<&str> = path.split('/').skip(1).collect();
        match (request.method.as_str(), parts.as_slice()) {
            (_, ["issues", ..]) if text.chars().count() > 65_536 => refusal(422, "Body is too long"),
            ("GET", ["user"]) => match self.user {
                Some(login) => found(Some(&json!({ "login": login }))),
                None => refusal(403, "Resource not accessible by integration"),
            },
            ("GET", ["issues", "7", "comments"]) => self.page(request, None, self.comments.clone()),
            ("POST", ["issues", "7", "comments"]) => created(self.add_comment(self.user.unwrap_or(BOT), text)),
            ("PATCH", ["issues", "comments", id]) => patch(&mut self.comments, id, &body),
            ("GET", ["pulls", "7", "files"]) => self.page(request, None, self.files.clone()),
            ("GET", ["pulls"]) => {
                let matching = self.pulls.iter().filter(|pull| pull["head"]["label"] == request.query["head"]);
                self.page(request, None, matching.cloned().collect())
            }
            ("GET", ["commits"]) => {
                let history = self.history.iter().skip_while(|sha| **sha != request.query["sha"]);
                self.page(request, None, history.map(|sha| json!({ "sha": sha })).collect())
            }
            ("GET", ["commits", sha]) => match self.parents.get(*sha) {
                Some(parents) => {
                    found(Some(&json!({ "sha": sha, "parents": parents.each_ref().map(|sha| json!({ "sha": sha })) })))
                }
                None => refusal(422, "No commit found for SHA"),
            },
            ("GET", ["compare", range]) => {
                let same = json!({ "merge_base_commit": { "sha": range.split("...").next() }, "files": [] });
                found(self.comparisons.get(*range).or(Some(&same)))
            }
            ("GET", ["actions", "artifacts"]) => self.list_artifacts(request, None),
            ("GET", ["actions", "runs", run, "artifacts"]) => self.list_artifacts(request, Some(run)),
            ("GET", ["actions", "runs", run, "jobs"]) => {
                let jobs = self.runs[&run.parse().unwrap()]["jobs"].as_array().cloned();
                self.page(request, Some("jobs"), jobs.unwrap_or_default())
            }
            ("GET", ["actions", "workflows", workflow, "runs"]) => {
                let is_wanted = |run: &&Value| {
                    run["workflow_id"] == workflow.parse::<u64>().unwrap()
                        && run["head_branch"] == request.query["branch"]
                        && run["status"] == request.query["status"]
                };
                self.page(request, Some("workflow_runs"), self.runs.values().filter(is_wanted).cloned().collect())
            }
            ("GET", ["actions", "runs", run]) => found(self.runs.get(&run.parse().unwrap())),
            ("GET", ["actions", "artifacts", id, "zip"]) => self.redirect(&format!("/{id}")),
            (_, ["releases", ..]) => self.route_releases(request, &parts, body),
            _ => refusal(404, "Not Found"),
        }
    }
}
