//! What the Actions runner tells a step, and the ways in which a step answers.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::client::Client;
use crate::credentials::variable;
use witness_core::text::plain;
use witness_io::files;

/// GitHub shows no more of one level for a step.
pub const MAX_ANNOTATIONS: usize = 10;

pub struct Runner {
    pub server_url: String,
    /// `OWNER/REPO`.
    pub repository: String,
    /// The commit that is checked out by default. For a pull request it is GitHub's trial merge.
    pub commit: String,
    pub run_id: String,
    /// The machine's, by which GitHub's list of jobs shows this one.
    pub name: Option<String>,
    pub tag: Option<String>,
    pub pull_request: Option<PullRequest>,
    /// What a merge queue's entry is to be merged into.
    pub queued_on: Option<Branch>,
    pub workspace: PathBuf,
    pub temp: PathBuf,
    /// Whether the job has `id-token: write`.
    pub has_oidc: bool,
    /// Whether the event says that anyone can read the repository.
    pub is_public: bool,
    /// Whether this is a later attempt of the run.
    pub is_rerun: bool,
    api_url: Option<String>,
    token: Option<String>,
}

#[derive(Clone, Deserialize)]
pub struct PullRequest {
    pub number: u64,
    pub base: Branch,
    pub head: Branch,
    /// GitHub's latest trial merge.
    pub merge_commit_sha: Option<String>,
}

#[derive(Clone, Deserialize)]
pub struct Branch {
    #[serde(rename = "ref")]
    pub name: String,
    pub sha: String,
    /// Null once a fork is deleted.
    pub repo: Option<Repository>,
}

#[derive(Clone, PartialEq, Deserialize)]
pub struct Repository {
    pub full_name: Option<String>,
}

impl PullRequest {
    pub fn is_from_fork(&self) -> bool {
        self.head.repo != self.base.repo
    }
}

#[derive(Default, Deserialize)]
struct Event {
    pull_request: Option<PullRequest>,
    merge_group: Option<MergeGroup>,
    repository: Option<Visibility>,
}

#[derive(Deserialize)]
struct Visibility {
    private: Option<bool>,
    /// `public`, `private` or `internal`.
    visibility: Option<String>,
}

impl Visibility {
    fn is_public(&self) -> bool {
        match &self.visibility {
            Some(visibility) => visibility == "public" && self.private != Some(true),
            None => self.private == Some(false),
        }
    }
}

#[derive(Deserialize)]
struct MergeGroup {
    base_ref: String,
    base_sha: String,
}

impl Runner {
    pub fn from_environment() -> Result<Self> {
        let event: Event = match variable("GITHUB_EVENT_PATH") {
            Some(path) => serde_json::from_slice(&files::read(path.as_ref())?)
                .with_context(|| format!("{path} is not a GitHub event"))?,
            None => Event::default(),
        };
        let queued_on = event.merge_group.map(|MergeGroup { base_ref, base_sha }| Branch {
            name: base_ref.strip_prefix("refs/heads/").unwrap_or(&base_ref).to_owned(),
            sha: base_sha,
            repo: None,
        });
        // This event's own commit is the base's, so a workflow that measures must have checked out the head.
        let targeted = variable("GITHUB_EVENT_NAME").is_some_and(|name| name == "pull_request_target");
        let head = event.pull_request.as_ref().filter(|_| targeted).map(|pull| pull.head.sha.clone());
        Ok(Self {
            server_url: variable("GITHUB_SERVER_URL").unwrap_or_else(|| "https://github.com".to_owned()),
            repository: variable("GITHUB_REPOSITORY").unwrap_or_default(),
            commit: head.or(variable("GITHUB_SHA")).unwrap_or_default(),
            run_id: variable("GITHUB_RUN_ID").unwrap_or_default(),
            name: variable("RUNNER_NAME"),
            tag: variable("GITHUB_REF").and_then(|name| name.strip_prefix("refs/tags/").map(str::to_owned)),
            queued_on,
            pull_request: event.pull_request,
            workspace: variable("GITHUB_WORKSPACE").unwrap_or_else(|| ".".to_owned()).into(),
            temp: variable("RUNNER_TEMP").map_or_else(std::env::temp_dir, PathBuf::from),
            has_oidc: variable("ACTIONS_ID_TOKEN_REQUEST_URL").is_some(),
            is_public: event.repository.is_some_and(|repository| repository.is_public()),
            is_rerun: variable("GITHUB_RUN_ATTEMPT").is_some_and(|attempt| attempt != "1"),
            api_url: variable("GITHUB_API_URL"),
            token: variable("GITHUB_TOKEN").map(|token| token.trim().to_owned()).filter(|token| !token.is_empty()),
        })
    }

    pub fn client(&self) -> Result<Client> {
        let api_url = self.api_url.as_ref().context("GITHUB_API_URL is not set")?;
        let usable = self.token.iter().all(|token| token.bytes().all(|byte| byte.is_ascii_graphic()));
        anyhow::ensure!(usable, "GITHUB_TOKEN holds characters that no token has");
        Client::new(api_url, &self.repository, self.token.clone())
    }

    /// A page below the repository's.
    pub fn page(&self, path: &str) -> String {
        format!("{}/{}/{path}", self.server_url.trim_end_matches('/'), self.repository)
    }
}

fn random_word() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes)?;
    Ok(hex::encode(bytes))
}

/// Appends to the file that the runner names in `name`, if it names one.
fn append(name: &str, text: &str) -> Result<()> {
    let Some(path) = variable(name) else { return Ok(()) };
    let file = OpenOptions::new().create(true).append(true).open(&path);
    file.and_then(|mut file| file.write_all(text.as_bytes())).with_context(|| format!("cannot write {path}"))
}

pub fn set_output(name: &str, value: &str) -> Result<()> {
    let delimiter = random_word()?;
    append("GITHUB_OUTPUT", &format!("{name}<<{delimiter}\n{value}\n{delimiter}\n"))
}

pub fn add_summary(markdown: &str) -> Result<()> {
    append("GITHUB_STEP_SUMMARY", markdown)
}

/// Writes to the job's log, and goes on if it cannot.
pub fn print(text: &str) {
    _ = std::io::stdout().write_all(text.as_bytes());
}

/// Does `work`, whose log holds users' text, while the runner takes no line for a command.
pub fn without_commands<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let word = random_word()?;
    print(&format!("::stop-commands::{word}\n"));
    let result = work();
    print(&format!("\n::{word}::\n"));
    result
}

#[derive(Clone, Copy)]
pub enum Level {
    Notice,
    Warning,
    Error,
}

pub fn say(level: Level, message: &str) {
    annotate(level, &[("title", "witness")], message);
}

/// One line that neither the runner nor a terminal acts on. The runner takes `##[` anywhere in a line for a command.
pub fn inert(text: &str) -> String {
    plain(text).replace("##[", "## [")
}

pub fn annotate(level: Level, properties: &[(&str, &str)], message: &str) {
    let data = |text: &str| text.lines().map(|line| inert(line).replace('%', "%25")).collect::<Vec<_>>().join("%0A");
    let property =
        |(name, value): &(&str, &str)| format!("{name}={}", data(value).replace(':', "%3A").replace(',', "%2C"));
    let level = match level {
        Level::Notice => "notice",
        Level::Warning => "warning",
        Level::Error => "error",
    };
    print(&format!("::{level} {}::{}\n", properties.iter().map(property).collect::<Vec<_>>().join(","), data(message)));
}
