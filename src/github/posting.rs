//! Keeps one comment per key on a pull request.

use anyhow::Result;
use http::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::client::{Client, is_uncertain, persist, status};
use super::comment::Room;
use super::key::Key;

const WORKFLOW_AUTHOR: &str = "github-actions[bot]";

#[derive(Deserialize)]
struct Posted {
    id: u64,
    body: Option<String>,
    user: Option<User>,
}

#[derive(Deserialize)]
struct User {
    login: String,
}

/// Whose comments are ours. The workflow's token, like any app's, may not ask.
fn author(client: &Client) -> Result<String> {
    match client.login() {
        Err(error) if matches!(status(&error), Some(403 | 404)) => Ok(WORKFLOW_AUTHOR.to_owned()),
        answer => answer,
    }
}

/// Sets our comment for `key` to what `render` gives for a first line and a room.
pub fn post(
    client: &Client,
    pull_request: u64,
    key: &Key,
    render: impl Fn(&str, Room) -> Result<String>,
) -> Result<()> {
    let (author, marker) = (author(client)?, key.marker());
    let post_within = |room| upsert(client, pull_request, &author, &marker, &render(&marker, room)?);
    match post_within(Room::COMMENT) {
        Err(error) if status(&error) == Some(422) => post_within(Room::BRIEF),
        posted => posted,
    }
}

/// Updates `author`'s comment that holds `marker`, or else adds one.
fn upsert(client: &Client, pull_request: u64, author: &str, marker: &str, body: &str) -> Result<()> {
    let comments = format!("/issues/{pull_request}/comments");
    let is_ours = |comment: &Posted| {
        let mut lines = comment.body.iter().flat_map(|body| body.lines());
        comment.user.as_ref().is_some_and(|user| user.login.eq_ignore_ascii_case(author))
            && lines.any(|line| line.contains(marker) && !line.trim_start().starts_with('>'))
    };
    // Looking again before each attempt finds a comment that was stored despite an error.
    let write = || {
        let send = |method, path: &str| client.send::<IgnoredAny>(method, path, &json!({ "body": body })).map(drop);
        Ok(match client.list(&comments, 100)?.into_iter().find(is_ours) {
            Some(ours) if ours.body.as_deref().map(str::trim) == Some(body.trim()) => Ok(()),
            Some(ours) => match send(Method::PATCH, &format!("/issues/comments/{}", ours.id)) {
                Err(error) if status(&error) == Some(404) => send(Method::POST, &comments),
                updated => Ok(updated?),
            },
            None => send(Method::POST, &comments),
        })
    };
    persist(write, is_uncertain)
}
