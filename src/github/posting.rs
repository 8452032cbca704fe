//! Keeps one comment per key on a pull request.

use anyhow::Result;
use http::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::client::{ATTEMPTS, Client, back_off, is_uncertain, status};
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
    let mut attempt = 0;
    loop {
        attempt += 1;
        // Looking again before each attempt finds a comment that was stored despite an error.
        let (method, path) = match client.list(&comments, 100)?.into_iter().find(is_ours) {
            Some(ours) if ours.body.as_deref().map(str::trim) == Some(body.trim()) => return Ok(()),
            Some(ours) => (Method::PATCH, format!("/issues/comments/{}", ours.id)),
            None => (Method::POST, comments.clone()),
        };
        let Err(error) = client.send::<IgnoredAny>(method.clone(), &path, &json!({ "body": body })) else {
            return Ok(());
        };
        let worth_another_look =
            if method == Method::POST { is_uncertain(&error) } else { status(&error) == Some(404) };
        if attempt == ATTEMPTS || !worth_another_look {
            return Err(error);
        }
        back_off(attempt + 1);
    }
}
