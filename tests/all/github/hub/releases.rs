//! Releases and their assets.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use witness_core::model::sha256_hex;

use super::{Request, State, TOKEN, created, found, patch, refusal};

impl State {
    pub fn add_release(&mut self, mut release: Value) -> Value {
        let id = self.last_id + 1;
        release["upload_url"] =
            format!("{}/api/uploads/repos/o/r/releases/{id}/assets{{?name,label}}", self.url).into();
        self.add(|state| &mut state.releases, release)
    }

    /// To the first release.
    pub fn add_asset(&mut self, name: &str, state: &str, bytes: &[u8]) -> Value {
        self.store_asset(json!({ "release": self.releases[0]["id"], "name": name, "state": state }), bytes)
    }

    fn store_asset(&mut self, mut asset: Value, bytes: &[u8]) -> Value {
        asset["digest"] = format!("sha256:{}", sha256_hex(bytes)).into();
        let asset = self.add(|state| &mut state.assets, asset);
        self.blobs.insert(format!("/{}", asset["id"]), bytes.to_vec());
        asset
    }

    /// The API of the repository that holds the Action, whose assets are among the blobs.
    pub(super) fn answer_for_the_action(&self, request: &Request, path: &str) -> Response {
        let mut stored: Vec<&String> = self.blobs.keys().filter(|path| path.starts_with("/maker/")).collect();
        stored.sort();
        let has = |name: &str, value: &str| request.headers.get(name).is_some_and(|given| given == value);
        match path.split_once('/') {
            _ if !has("authorization", &format!("Bearer {TOKEN}")) => refusal(401, "Must authenticate"),
            Some(("tags", tag)) if stored.iter().any(|path| path.contains(&format!("/{tag}/"))) => {
                let asset = |(id, path): (usize, &&String)| {
                    let url = format!("{}/api/v3/repos/maker/witness/releases/assets/{id}", self.url);
                    let name = path.rsplit('/').next().unwrap();
                    format!(
                        r#"{{"url": "{url}", "id": {id}, "name": "{name}", "uploader": {{"url": "{}"}}}}"#,
                        self.url
                    )
                };
                let assets: Vec<String> = stored.iter().enumerate().map(asset).collect();
                format!(r#"{{"name": "{tag}", "assets": [{}]}}"#, assets.join(",")).into_response()
            }
            Some(("assets", id)) if has("accept", "application/octet-stream") => {
                self.redirect(stored[id.parse::<usize>().unwrap()])
            }
            _ => refusal(404, "Not Found"),
        }
    }

    fn update_release(&mut self, id: &str, mut changes: Value) -> Response {
        if changes["draft"] == false {
            changes["immutable"] = self.immutable_releases.into();
            if changes["make_latest"] != "false" {
                self.latest = changes["tag_name"].as_str().map(str::to_owned);
            }
        }
        patch(&mut self.releases, id, &changes)
    }

    pub(super) fn route_releases(&mut self, request: &Request, parts: &[&str], body: Value) -> Response {
        let is_upload = request.uri.path().starts_with("/api/uploads");
        let is_frozen = self.releases.iter().any(|release| release["immutable"] == true && release["draft"] == false);
        let release = parts.get(1).and_then(|id| id.parse::<u64>().ok()).unwrap_or_default();
        let own_assets: Vec<Value> = self.assets.iter().filter(|asset| asset["release"] == release).cloned().collect();
        match (request.method.as_str(), parts) {
            _ if is_upload && !request.headers.contains_key("content-length") => refusal(400, "Bad Content-Length"),
            ("GET", ["releases"]) => self.page(request, None, self.releases.iter().rev().cloned().collect()),
            ("GET", ["releases", "tags", tag]) => {
                found(self.releases.iter().find(|r| r["tag_name"] == tag.replace("%2F", "/") && r["draft"] == false))
            }
            ("POST", ["releases"]) => created(self.add_release(body)),
            ("PATCH", ["releases", id]) => self.update_release(id, body),
            ("DELETE", ["releases", _]) => {
                self.releases.retain(|other| other["id"] != release);
                self.assets.retain(|asset| asset["release"] != release);
                StatusCode::NO_CONTENT.into_response()
            }
            ("GET", ["releases", _, "assets"]) => self.page(request, None, own_assets),
            (_, ["releases", _, _]) if is_frozen => refusal(422, "Cannot change the assets of an immutable release"),
            ("POST", ["releases", _, "assets"]) if is_upload => match &request.query["name"] {
                name if own_assets.iter().any(|asset| asset["name"] == *name) => refusal(422, "already_exists"),
                name => {
                    let label = request.query.get("label");
                    let asset = json!({ "release": release, "name": name, "label": label, "state": "uploaded" });
                    created(self.store_asset(asset, &request.body))
                }
            },
            ("PATCH", ["releases", "assets", id]) => patch(&mut self.assets, id, &body),
            ("DELETE", ["releases", "assets", id]) => {
                self.assets.retain(|asset| asset["id"] != id.parse::<u64>().unwrap());
                StatusCode::NO_CONTENT.into_response()
            }
            _ => refusal(404, "Not Found"),
        }
    }
}
