//! What the evidence is about: a commit, the crates and their lockfiles.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use witness_core::text::counted;

/// The most names that one line lists.
const MAX_NAMED: usize = 5;
const GIT_COMMIT: &str = "gitCommit";
const SHA256: &str = "sha256";

/// The measuring machine's word. Only a keyless signature can confirm the commit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Provenance {
    /// The repository as `uri`, and the commit as the digest `gitCommit`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checkout: Option<Descriptor>,
    /// Why there is no `checkout`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub no_commit: Option<String>,
    /// The project's folder in the repository. Empty for its root.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub folder: String,
    /// Something differed from the commit.
    pub modified: bool,
    /// The first hundred differences, in words.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<String>,
    /// Each measured crate: its name, and a package URL with its version.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub packages: Vec<Descriptor>,
    /// By their path from the project's folder.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lockfiles: Vec<Descriptor>,
}

/// An in-toto resource descriptor.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Descriptor {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uri: Option<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub digest: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: BTreeMap<String, String>,
}

impl Descriptor {
    /// `repository` is an address such as `https://github.com/OWNER/REPO`.
    pub fn checkout(repository: Option<&str>, commit: &str) -> Self {
        let uri = repository.map(|address| format!("git+{address}"));
        Self { uri, digest: [(GIT_COMMIT.to_owned(), commit.to_owned())].into(), ..Self::default() }
    }

    pub fn cargo_package(name: &str, version: &str) -> Self {
        Self {
            name: Some(name.to_owned()),
            uri: Some(format!("pkg:cargo/{name}@{}", version.replace('+', "%2B"))),
            annotations: [("version".to_owned(), version.to_owned())].into(),
            ..Self::default()
        }
    }

    pub fn lockfile(path: String, sha256: String, note: Option<&str>) -> Self {
        Self {
            name: Some(path),
            uri: None,
            digest: [(SHA256.to_owned(), sha256)].into(),
            annotations: note.iter().map(|&note| ("note".to_owned(), note.to_owned())).collect(),
        }
    }

    /// Its name, its digest and its annotations.
    fn describe(&self) -> String {
        let mut words = Vec::from_iter(self.name.clone());
        words.extend(self.annotations.get("version").cloned());
        words.extend(self.digest.get(SHA256).map(|digest| format!("sha256:{digest}")));
        words.extend(self.annotations.get("note").map(|note| format!("({note})")));
        words.join(" ")
    }
}

fn first_few(names: &[String]) -> String {
    let shown = names[..names.len().min(MAX_NAMED)].join(", ");
    if names.len() > MAX_NAMED { format!("{shown}, and more") } else { shown }
}

impl Provenance {
    /// What stands for the provenance of formats 1 and 2.
    pub fn unrecorded() -> Self {
        Self { no_commit: Some("the witness that made it recorded none".to_owned()), ..Self::default() }
    }

    pub fn commit(&self) -> Option<&str> {
        self.checkout.as_ref()?.digest.get(GIT_COMMIT).map(String::as_str)
    }

    pub fn differs(&self) -> bool {
        self.modified || !self.changes.is_empty()
    }

    fn without_commit(&self) -> String {
        let reason = self.no_commit.as_ref().map(|reason| format!(", since {reason}")).unwrap_or_default();
        format!("the evidence names no commit{reason}")
    }

    /// A label and a sentence for each fact.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let mut facts = Vec::new();
        if let Some(commit) = self.commit() {
            let uri = self.checkout.as_ref().and_then(|checkout| checkout.uri.as_deref());
            let repository = uri.map_or("it has no public address", |uri| uri.trim_start_matches("git+"));
            let folder = if self.folder.is_empty() { String::new() } else { format!(", folder `{}`", self.folder) };
            facts.push(("Repository", format!("{repository}{folder}")));
            let state = match self.differs() {
                true => format!("WITH CHANGES: {}", first_few(&self.changes)),
                false => "with no change".to_owned(),
            };
            facts.push(("Commit", format!("{commit}, {state}")));
        } else {
            facts.push(("Commit", self.without_commit()));
        }
        if !self.packages.is_empty() {
            let names: Vec<String> = self.packages.iter().map(Descriptor::describe).collect();
            let count =
                if names.len() > MAX_NAMED { format!("{}: ", counted(names.len(), "crate")) } else { String::new() };
            facts.push(("Crate", count + &first_few(&names)));
        }
        facts.extend(self.lockfiles.iter().take(MAX_NAMED).map(|lockfile| ("Lockfile", lockfile.describe())));
        facts
    }

    /// `wanted` is a commit or the start of one. `certified` is what a keyless signature's certificate says.
    pub(crate) fn check_commit(&self, wanted: &str, certified: Option<&Certified>) -> Result<String> {
        let commit = self.commit().with_context(|| self.without_commit())?;
        let is_wanted = !wanted.is_empty() && commit.starts_with(&wanted.to_ascii_lowercase());
        ensure!(is_wanted, "the evidence was made from {commit}, and not from {wanted}");
        ensure!(!self.differs(), "the evidence was made from {commit} with changes: {}", first_few(&self.changes));
        let established = format!("made from {commit}, with no change");
        let Some(certified) = certified else { return Ok(established) };
        let signed_at = certified.commit.as_deref().context("the certificate names no commit")?;
        ensure!(signed_at == commit, "the evidence names {commit}, and the certificate names {signed_at}");
        Ok(format!("{established}; the certificate names it too"))
    }
}

/// What a keyless signature's certificate says of the run that signed.
#[derive(Clone, Debug, Default)]
pub struct Certified {
    pub commit: Option<String>,
}
