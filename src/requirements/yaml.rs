//! Requirements in rivet's YAML.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use witness_core::trace::{Artifact, Link, Role};

/// Above what the most artifacts that we accept can need.
const MAX_NODES: usize = 10_000_000;

#[derive(Deserialize)]
struct File {
    artifacts: Vec<Entry>,
}

/// rivet's schemas add keys of their own, so unknown ones are passed over.
#[derive(Deserialize)]
struct Entry {
    id: String,
    #[serde(rename = "type")]
    kind: Option<String>,
    title: Option<String>,
    description: Option<String>,
    status: Option<String>,
    tags: Option<Vec<String>>,
    links: Option<Vec<Link>>,
}

pub(super) fn from_str<T: DeserializeOwned>(text: &str) -> Result<T> {
    let options = serde_saphyr::options! {
        with_snippet: false,
        budget: serde_saphyr::budget! { max_nodes: MAX_NODES, max_events: 2 * MAX_NODES },
    };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| match error {
        serde_saphyr::Error::MultipleDocuments { .. } => {
            anyhow!("it holds several YAML documents; give each a file of its own")
        }
        _ => anyhow!("{error}"),
    })
}

pub(super) fn parse(text: &str) -> Result<Vec<Artifact>> {
    let tidy = |text: Option<String>| text.unwrap_or_default().trim().to_owned();
    let artifact = |entry: Entry| {
        let kind = entry.kind.unwrap_or_else(|| "requirement".to_owned());
        Artifact {
            id: entry.id.trim().to_owned(),
            role: Role::of(&kind),
            kind,
            title: tidy(entry.title),
            description: tidy(entry.description),
            status: tidy(entry.status),
            tags: entry.tags.unwrap_or_default(),
            links: entry.links.unwrap_or_default(),
        }
    };
    Ok(from_str::<File>(text)?.artifacts.into_iter().map(artifact).collect())
}

/// rivet names an artifact of another repository `prefix:ID`. Each gets a stand-in, which demands nothing.
pub(super) fn external_targets(artifacts: &[Artifact]) -> Vec<Artifact> {
    let is_external = |target: &&str| {
        let (prefix, id) = target.split_once(':').unwrap_or_default();
        !prefix.is_empty() && !id.is_empty() && prefix.bytes().all(|byte| byte.is_ascii_lowercase())
    };
    let links = artifacts.iter().flat_map(|artifact| &artifact.links);
    let mut targets: BTreeSet<&str> = links.map(|link| link.target.as_str()).filter(is_external).collect();
    for artifact in artifacts {
        targets.remove(artifact.id.as_str());
    }
    let stand_in = |id: &str| Artifact {
        id: id.to_owned(),
        kind: "external".to_owned(),
        role: Role::Structure,
        title: "In another repository".to_owned(),
        description: String::new(),
        status: String::new(),
        tags: Vec::new(),
        links: Vec::new(),
    };
    targets.into_iter().map(stand_in).collect()
}
