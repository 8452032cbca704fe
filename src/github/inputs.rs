//! The Action's inputs, which are the flags of `witness action`, and the suite that they describe.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::builder::BoolishValueParser;
use clap::{Arg, ArgAction, Args};
use witness_verify::layout::check_verdict_name;

use super::key::Key;
use crate::suite::config::{CargoTest, FILE_NAME, OneOrMany, Test, Verdict};
use crate::suite::{Config, Options, Shard, locate_package};
use witness_io::files;

trait Switch {
    /// Takes `true` or `false`, as an input does, and means `true` alone.
    fn switch(self) -> Self;
}

impl Switch for Arg {
    fn switch(self) -> Self {
        let valued = self.value_name("BOOL").action(ArgAction::Set).value_parser(BoolishValueParser::new());
        valued.num_args(0..=1).default_missing_value("true").hide_possible_values(true)
    }
}

#[derive(Args)]
pub struct Inputs {
    /// The witness.toml to run [default: witness.toml, or else the tests of Cargo.toml, unless --module is given]
    #[arg(long, value_name = "FILE")]
    pub(super) config: Option<PathBuf>,
    /// A module to measure without a witness.toml
    #[arg(long, value_name = "FILE")]
    pub(super) module: Option<PathBuf>,
    /// With --module, exports to call, one per line
    #[arg(long, value_name = "LINES")]
    pub(super) invoke: Vec<String>,
    /// With --module, calls such as `is_leap:1900`, one per line
    #[arg(long, value_name = "LINES")]
    pub(super) invoke_with_args: Vec<String>,
    /// Where the evidence is written
    #[arg(long, value_name = "DIR", default_value = "witness-output")]
    pub(super) output_dir: PathBuf,
    /// A file name under which the statement is also written there
    #[arg(long, value_name = "NAME")]
    pub(super) predicate_name: Option<String>,
    /// With false, nothing is signed keylessly, and the outputs name no envelope or key, and a release needs no signer
    #[arg(long, switch(), default_value = "true")]
    pub(super) sign: bool,
    /// The Ed25519 key that signs the envelopes [default: a throwaway key]
    #[arg(long, value_name = "FILE")]
    pub(super) secret_key: Option<PathBuf>,
    /// Sign the archive through Sigstore [default: on tags, if the repository is public or the Sigstore is your own]
    #[arg(long, switch())]
    pub(super) keyless: Option<bool>,
    /// The signing config of a private Sigstore
    #[arg(long, value_name = "FILE")]
    pub(super) signing_config: Option<PathBuf>,
    /// The trusted root of a private Sigstore
    #[arg(long, value_name = "FILE")]
    pub(super) trusted_root: Option<PathBuf>,
    /// On a tag, attach the archive and its bundles to the release
    #[arg(long, switch(), default_value = "false")]
    pub(super) upload_to_release: bool,
    /// Publish a draft release once it has all its evidence, and no test or gate failed
    #[arg(long, switch(), default_value = "false")]
    pub(super) publish_release: bool,
    /// Replace the evidence that the release already has
    #[arg(long, switch(), default_value = "false")]
    pub(super) replace_assets: bool,
    /// How many uses attach to the release, of which the last publishes it [default: 1, unless there is a comment key]
    #[arg(long, value_name = "N")]
    pub(super) release_parts: Option<std::num::NonZeroUsize>,
    /// Have the Action keep the evidence as a workflow artifact
    #[arg(long, switch(), default_value = "true")]
    pub(super) upload_artifact: bool,
    /// Comment on the pull request
    #[arg(long, switch(), default_value = "true")]
    pub(super) comment: bool,
    /// Keeps the comments and artifacts of several uses apart
    #[arg(long, value_name = "KEY", default_value = "default")]
    pub(super) comment_key: Key,
    /// The values of this job of a matrix, from which it gets a key if it has none
    #[arg(long, value_name = "JSON", value_parser = Key::of_matrix)]
    matrix: Option<Key>,
    /// Evidence to compare with, in place of the base commit's artifact
    #[arg(long, value_name = "PATH")]
    pub(super) base: Option<PathBuf>,
    /// Exit with 3 if the result is worse than the baseline
    #[arg(long, switch(), default_value = "false")]
    pub(super) fail_on_regression: bool,
    /// On a pull request that has a baseline, run only the mutants of the decisions that it adds or edits
    #[arg(long, switch(), default_value = "false", conflicts_with_all = ["shard", "from_shards"])]
    pub(super) mutate_patch: bool,
    /// Run only this part of the tests
    #[arg(long, value_name = "I/N", conflicts_with = "from_shards")]
    pub(super) shard: Option<Shard>,
    /// Join the shards in these folders, one per line
    #[arg(long, value_name = "LINES")]
    pub(super) from_shards: Vec<String>,
    /// Test timings from an earlier run, by which shards are balanced
    #[arg(long, value_name = "FILE")]
    pub(super) timings: Option<PathBuf>,
    /// Measure nothing, and post the result of this run of a pull request
    #[arg(long, value_name = "ID", conflicts_with_all = ["shard", "from_shards"])]
    pub(super) from_run: Option<u64>,
    /// Build nothing, and sign the evidence that another job measured: its archive, or its downloaded artifact
    #[arg(long, value_name = "PATH", conflicts_with_all = ["shard", "from_shards", "from_run", "module"])]
    pub(super) from_evidence: Option<PathBuf>,
    /// For action.yml, which has already chosen this binary
    #[arg(long = "witness-version", hide = true)]
    _witness_version: Option<String>,
    #[arg(long = "witness-binary", hide = true)]
    _witness_binary: Option<String>,
}

fn lines(inputs: &[String]) -> impl Iterator<Item = &str> {
    inputs.iter().flat_map(|input| input.lines()).map(str::trim).filter(|line| !line.is_empty())
}

/// What `cargo witness test` would measure.
fn tests_of_the_crate(manifest: &Path) -> Result<Config> {
    ensure!(
        manifest.exists(),
        "there is no {FILE_NAME} and no Cargo.toml; check out the repository, or set `config`, or `module` with `invoke`"
    );
    let (manifest, workspace) = locate_package(Some(manifest))?;
    CargoTest { manifest, workspace, ..CargoTest::default() }.config()
}

impl Inputs {
    /// What keeps this use's comment, artifact and release assets apart from the others'.
    pub(super) fn key(&self) -> &Key {
        match &self.matrix {
            Some(of_matrix) if self.comment_key.is_default() => of_matrix,
            _ => &self.comment_key,
        }
    }

    /// Where the reports' paths start.
    pub(super) fn root(&self) -> &Path {
        let folder = self.config.as_deref().and_then(Path::parent);
        folder.filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }

    pub(super) fn suite(&self) -> Result<Config> {
        let calls: Vec<&str> = lines(&self.invoke).chain(lines(&self.invoke_with_args)).collect();
        let Some(module) = &self.module else {
            ensure!(
                calls.is_empty(),
                "`invoke` and `invoke-with-args` need `module`; a {FILE_NAME} lists its own tests"
            );
            let path = self.config.as_deref().unwrap_or(Path::new(FILE_NAME));
            // A crate's file may have only gates and requirements, as for `cargo witness test`.
            let manifest = path.with_file_name("Cargo.toml");
            if manifest.exists()
                && path.ends_with(FILE_NAME)
                && path.exists()
                && Config::parse(path)?.verdicts.is_empty()
            {
                return tests_of_the_crate(&manifest);
            }
            return if self.config.is_some() || path.exists() {
                Config::load(path)
            } else {
                tests_of_the_crate(&manifest)
            };
        };
        ensure!(self.config.is_none(), "set either `config` or `module`, not both");
        ensure!(!calls.is_empty(), "there are no tests; list the calls of `module` in `invoke` or `invoke-with-args`");
        let mut seen = std::collections::HashSet::new();
        // Each call has a fresh instance, so making one twice shows nothing more.
        let tests = calls.into_iter().filter(|call| seen.insert(*call)).map(|call| Test {
            name: call.to_owned(),
            invoke: Some(OneOrMany::One(call.to_owned())),
            ..Test::default()
        });
        let stem = module.file_stem().and_then(|stem| stem.to_str()).filter(|stem| check_verdict_name(stem).is_ok());
        let verdict = Verdict {
            name: stem.unwrap_or("module").to_owned(),
            module: Some(module.clone()),
            tests: tests.collect(),
            ..Verdict::default()
        };
        let root = std::env::current_dir().context("cannot find the working folder")?;
        Ok(Config { root, verdicts: vec![verdict], ..Config::default() })
    }

    pub(super) fn options(&self, keyless: bool) -> Options {
        Options {
            out: self.output_dir.clone(),
            shard: self.shard,
            from_shards: lines(&self.from_shards).map(PathBuf::from).collect(),
            timings: self.timings.clone(),
            baseline: self.base.clone(),
            secret_key: self.secret_key.clone(),
            keyless,
            signing_config: self.signing_config.clone().filter(|_| keyless),
            trusted_root: self.trusted_root.clone().filter(|_| keyless),
            ..Options::default()
        }
    }

    /// Where `predicate-name` puts a copy of the statement.
    pub(super) fn predicate_copy(&self) -> Result<Option<PathBuf>> {
        let Some(name) = &self.predicate_name else { return Ok(None) };
        ensure!(files::file_name(Path::new(name)) == *name, "`predicate-name` must be a file's name, without a folder");
        let name = format!("{}.json", name.strip_suffix(".json").unwrap_or(name));
        ensure!(name != crate::suite::TIMINGS, "`predicate-name` cannot be {name}, which holds the tests' times");
        Ok(Some(self.output_dir.join(name)))
    }
}
