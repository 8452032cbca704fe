//! The Mojo front end: rewrites sources with probes into a build tree, and runs suites there.
//!
//! Source passes through `tokens`, `statements` and `expressions` to `rewrite`. What the probes
//! write comes back through `records` and `meaning`.

mod alternatives;
mod compiler;
mod draft;
mod edits;
mod expressions;
mod generics;
mod meaning;
mod output;
mod project;
mod records;
mod rewrite;
mod sites;
mod statements;
mod tokens;
mod tree;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, anyhow};
pub use compiler::SuiteRun;
use draft::Draft;
use generics::KnownTypes;
use project::{Contents, count_functions};
use sites::Sites;
pub use tree::BuildTree;
use witness_core::model::{ANALYSIS, FORMAT_VERSION, Manifest, Scope, Subject};

const MAX_SOURCE_BYTES: u64 = 16 << 20;
/// For blocks, for brackets and for operators, each on their own.
const MAX_NESTING: usize = 200;
const PROBES: &str = include_str!("probes.mojo");

/// What to measure. Globs are over paths from `root`, with `/`.
#[derive(Clone, Copy, Debug)]
pub struct Project<'a> {
    /// What the manifest calls the whole.
    pub name: &'a str,
    pub root: &'a Path,
    /// Empty means every Mojo file that is not a suite.
    pub sources: &'a [String],
    pub exclude: &'a [String],
    /// Empty means `**/test_*.mojo`.
    pub suites: &'a [String],
}

pub struct Instrumented {
    /// `tree.manifest()` is the manifest.
    pub tree: BuildTree,
    /// The measured files as they were, by their path in the report.
    pub sources: BTreeMap<String, Vec<u8>>,
    pub warnings: Vec<String>,
}

/// Why a source file cannot be probed faithfully.
struct Refusal {
    line: u32,
    why: String,
}

impl Refusal {
    fn at(token: &tokens::Token, why: impl Into<String>) -> Self {
        Self { line: token.span.line, why: why.into() }
    }
}

/// Writes a build tree at `out`, replacing one that is there.
pub fn instrument(project: &Project, out: &Path) -> Result<Instrumented> {
    let contents = Contents::of(project)?;
    let probes = contents.unused_name();
    let mut written = contents.files.clone();
    written.insert(format!("{probes}.mojo"), PROBES.into());
    let mut draft = Draft::default();
    let known_types = KnownTypes::of(&contents.files);
    let sources: BTreeMap<_, _> =
        contents.measured.iter().map(|path| (path.clone(), contents.files[path].clone())).collect();
    for ((path, bytes), sites) in sources.iter().zip(Sites::of_files(sources.keys().map(String::as_str))) {
        let source = str::from_utf8(bytes).map_err(|_| anyhow!("{path} is not UTF-8, which Mojo requires"))?;
        let rewritten = rewrite::rewrite(path, source, sites, &probes, &known_types, &mut draft);
        let rewritten = rewritten.map_err(|Refusal { line, why }| anyhow!("{path}:{line}: {why}"))?;
        written.insert(path.clone(), rewritten.into());
    }

    let Draft { mut inventory, branches, mut warnings, .. } = draft;
    inventory.analysis = ANALYSIS;
    inventory.account.out_of_scope = contents.out_of_scope(project.exclude)?;
    inventory.scope = Scope {
        include: project.sources.to_vec(),
        exclude: project.exclude.to_vec(),
        functions_out_of_scope: contents.left_out().map(|(_, bytes)| count_functions(bytes)).sum(),
        ..Default::default()
    };
    if !inventory.has_obligations() {
        warnings.push("there is nothing to measure: no function has a statement".to_owned());
    }
    let version = compiler::version().map_err(|error| warnings.push(format!("no compiler is recorded: {error}")));
    let subjects: Vec<Subject> = sources.iter().map(|(path, bytes)| Subject::of(path, bytes)).collect();
    let listing: String = subjects.iter().map(|subject| format!("{}  {}\n", subject.sha256, subject.name)).collect();
    let manifest = Manifest {
        format_version: FORMAT_VERSION,
        witness_version: crate::VERSION.to_owned(),
        module: Subject::of(project.name, listing.as_bytes()),
        subjects,
        producers: version.into_iter().collect(),
        branches,
        inventory,
        ..Default::default()
    };
    let index = tree::Index {
        format_version: FORMAT_VERSION,
        module: manifest.module.sha256.clone(),
        import_folders: contents.import_folders(),
        suites: contents.suites,
        ..Default::default()
    };
    let tree = BuildTree::new(out, BuildTree::write(out, index, &written)?, manifest, project.root)?;
    Ok(Instrumented { tree, sources, warnings })
}
