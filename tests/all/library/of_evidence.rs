//! Public items of witness 1.0, as its source declares them. Never edit this to follow a change.

use anyhow::Result;
use regex::Regex;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::path::{Path, PathBuf};
use witness::model::*;

mod evidence {
    use super::*;
    use witness::evidence::{
        COVERAGE_TYPE, Check, Contents, CoveragePredicate, Digest, Envelope, FileSet, INDEX_TYPE, Identity, Instance,
        KeyFormat, MAX_ENTRIES, MAX_ENTRY_BYTES, MAX_UNPACKED_BYTES, MCDC_TYPE, MappedTest, McdcPredicate, Measured,
        Measurement, Outcome, PublicKey, Record, Replay, Request, Resource, STATEMENT_TYPE, SecretKey, Signer,
        Statement, Status, Suite, TEST_RESULT_TYPE, TOTALS_TYPE, Target, TestResultPredicate, Toolchain, Totals,
        Verdict, VerdictRecord, VerdictTotals, Verification, WASMTIME_VERSION, assemble, indexed_paths, locate, now,
        original_module, pack, scoreboard, sign_keyless, unpack, verify,
    };
    use witness::report::trace::{Matrix, Requirements};
    use witness::report::{BranchReport, pages};

    literal! { Suite<'a> { verdicts: &'a [Measured], requirements: &'a Requirements, release_label: &'a str,
    gate: Option<Gate>, measured_at: String, keyless: bool } }
    literal! { Record { format_version: u32, witness_version: String, measured_at: String, keyless: bool,
    gate: Option<Gate>, verdicts: Vec<VerdictRecord> } }
    implements! { Record: Clone + Debug + PartialEq + Serialize + DeserializeOwned + JsonSchema + Stored }
    literal! { VerdictRecord { name: String, criterion: Criterion, gate: Option<Gate> } }
    implements! { VerdictRecord: Clone + Debug + PartialEq + Serialize + DeserializeOwned + JsonSchema }
    literal! { Verdict { name: String, report: McdcReport, gate: Option<Vec<Shortfall>> } }
    literal! { Contents { record: Option<Record>, verdicts: Vec<Verdict>, matrix: Option<Matrix>, files: FileSet } }
    implements! { Envelope: Clone + Debug + Serialize + DeserializeOwned + JsonSchema }
    variants! { KeyFormat { KeyFormat::Raw, KeyFormat::Pem } }
    implements! { KeyFormat: Clone + Copy + Debug + Default + clap::ValueEnum }
    implements! { PublicKey: Clone + Debug + PartialEq }
    literal! { Measured { name: String, criterion: Criterion, gate: Option<Gate>, manifest: Manifest, run: Run,
    originals: Vec<Vec<u8>>, instrumented: Vec<Vec<u8>>, sources: BTreeMap<String, Vec<u8>>, replay: FileSet } }
    implements! { Measured: Clone + Debug }
    type AnyStatement = Statement<u8>;
    literal! { AnyStatement { statement_type: String, subject: Vec<Resource>, predicate_type: String, predicate: u8 } }
    implements! { Statement<u8>: Clone + Debug + PartialEq + Serialize + DeserializeOwned + JsonSchema }
    literal! { Resource { name: String, digest: Digest } }
    implements! { Resource: Clone + Debug + PartialEq + Eq + Serialize + DeserializeOwned + JsonSchema
    }
    literal! { Digest { sha256: String } }
    implements! { Digest: Clone + Debug + PartialEq + Eq + Serialize + DeserializeOwned + JsonSchema }
    literal! { Measurement { harness: Option<String>, measured_at: String, witness_version: String,
    toolchain: Toolchain, test_cases: Vec<MappedTest> } }
    implements! { Measurement: Clone + Debug + PartialEq + Serialize + DeserializeOwned + JsonSchema }
    literal! { Toolchain { rust_version: Option<String>, wasmtime_version: String, producers: Vec<String> } }
    implements! { Toolchain: Clone + Debug + PartialEq + Serialize + DeserializeOwned + JsonSchema }
    literal! { MappedTest { row_id: u32, invocation: String, name: String, result: TestResult, verifies: Vec<String> } }
    implements! { MappedTest: Clone + Debug + PartialEq + Serialize + DeserializeOwned + JsonSchema }
    literal! { CoveragePredicate { coverage: BranchReport, measurement: Measurement, original_module: Option<Resource> }
    }
    implements! { CoveragePredicate: Serialize + JsonSchema }
    literal! { McdcPredicate { report: McdcReport, report_sha256: String, measurement: Measurement,
    original_module: Option<Resource> } }
    implements! { McdcPredicate: Clone + Debug + PartialEq + Serialize + DeserializeOwned + JsonSchema }
    literal! { TestResultPredicate { result: Outcome, configuration: Vec<Resource>, passed_tests: Vec<String>,
    warned_tests: Vec<String>, failed_tests: Vec<String> } }
    implements! { TestResultPredicate: Clone + Debug + PartialEq + Serialize + DeserializeOwned + JsonSchema }
    variants! { Outcome { Outcome::Passed, Outcome::Failed } }
    implements! { Outcome: Clone + Copy + Debug + PartialEq + Eq + Serialize + DeserializeOwned + JsonSchema }
    literal! { Totals { format_version: u32, met: bool, overall: Overall, metrics: Metrics, verdicts: Vec<VerdictTotals>
    } }
    implements! { Totals: Clone + Debug + PartialEq + Serialize + DeserializeOwned + JsonSchema }
    literal! { VerdictTotals { name: String, criterion: Criterion, overall: Overall, metrics: Metrics, reshaped: usize,
    tests: usize, tests_failed: usize, gate_met: Option<bool> } }
    implements! { VerdictTotals: Clone + Debug + PartialEq + Serialize + DeserializeOwned + JsonSchema }
    variants! { Identity { Identity::Exact(a) => (a: String), Identity::Pattern(a) => (a: Regex) } }
    literal! { Instance { signing_config: Option<PathBuf>, trusted_root: Option<PathBuf> } }
    implements! { Instance: Clone + Debug + Default }
    variants! { Status { Status::Passed, Status::Failed, Status::NotMade } }
    implements! { Status: Clone + Copy + Debug + PartialEq + Eq + Serialize + JsonSchema }
    literal! { Check { name: String, status: Status, detail: String } }
    implements! { Check: Clone + Debug + PartialEq + Eq + Serialize + JsonSchema }
    fields! { Verification { format_version: u32, ok: bool, complete: bool, checks: Vec<Check>, notes: Vec<String>,
    recomputed: Option<Totals> } }
    implements! { Verification: Debug + Serialize + JsonSchema }
    variants! { Target<'a> { Target::Envelope(a) => (a: &'a Path), Target::Any(a) => (a: &'a Path) } }
    implements! { Target<'a>: Clone + Copy }
    variants! { Signer { Signer::Key(a) => (a: PublicKey), Signer::Certificate { identity, issuer } =>
    (identity: Identity, issuer: String) } }
    literal! { Request<'a> { target: Target<'a>, signer: Signer, bundle: Option<&'a Path>, trusted_root: Option<&'a
    Path>, module: Option<&'a Path>, check_content: bool, replay: Option<Replay>, allow_partial: bool } }
    const _: usize = MAX_ENTRIES;
    const _: u64 = MAX_ENTRY_BYTES;
    const _: u64 = MAX_UNPACKED_BYTES;
    const _: &str = STATEMENT_TYPE;
    const _: &str = COVERAGE_TYPE;
    const _: &str = MCDC_TYPE;
    const _: &str = TEST_RESULT_TYPE;
    const _: &str = INDEX_TYPE;
    const _: &str = TOTALS_TYPE;
    const _: &str = WASMTIME_VERSION;
    const _: fn(FileSet) -> std::collections::BTreeMap<String, Vec<u8>> = |same| same;
    const _: Replay = |_: &Measured| Vec::<Check>::new();
    call! { pack, (files: &FileSet) -> Result<Vec<u8>> }
    call! { unpack, (packed: &[u8]) -> Result<FileSet> }
    call! { locate, (folder: &Path) -> PathBuf }
    call! { assemble, (suite: Suite, key: &SecretKey) -> Result<Contents> }
    call! { scoreboard, (contents: &Contents) -> String }
    call! { now, () -> Result<String> }
    call! { original_module, (run: &Run) -> Option<&Subject> }
    call! { sign_keyless, (archive: &Path, contents: &Contents, instance: &Instance) -> Result<[PathBuf; 2]> }
    call! { indexed_paths, (index: &[u8]) -> Result<Vec<String>> }
    call! { verify, (request: &Request) -> Verification }
    call! { Verdict::failed_tests, (this: &'a Verdict) -> usize }
    call! { Verdict::is_met, (this: &'a Verdict) -> bool }
    call! { Contents::open, (path: &Path) -> Result<Contents> }
    call! { Contents::read, (files: FileSet) -> Result<Contents> }
    call! { Contents::gate, (this: &'a Contents) -> Option<Vec<Shortfall>> }
    call! { Contents::is_met, (this: &'a Contents) -> bool }
    call! { Contents::source, (this: &'a Contents, verdict: &str, path: &str) -> Option<&'a [u8]> }
    call! { Contents::results, (this: &'a Contents) -> pages::Results<'a> }
    call! { Envelope::seal, (statement: &[u8], key: &SecretKey, keyid: Option<String>) -> Result<Vec<u8>> }
    call! { Envelope::open, (file: &[u8], key: &PublicKey) -> Result<Vec<u8>> }
    call! { SecretKey::generate, () -> Result<SecretKey> }
    call! { SecretKey::read, (path: &Path) -> Result<SecretKey> }
    call! { SecretKey::parse, (bytes: &[u8]) -> Result<SecretKey> }
    call! { SecretKey::public, (this: &'a SecretKey) -> PublicKey }
    call! { SecretKey::save, (this: &'a SecretKey, secret: &Path, public: &Path, format: KeyFormat) -> Result<()> }
    call! { PublicKey::read, (path: &Path) -> Result<PublicKey> }
    call! { PublicKey::parse, (bytes: &[u8]) -> Result<PublicKey> }
    call! { PublicKey::encode, (this: &'a PublicKey, format: KeyFormat) -> Result<Vec<u8>> }
    call! { PublicKey::fingerprint, (this: &'a PublicKey) -> String }
    call! { Measured::all_in, (files: &FileSet) -> Result<Vec<Measured>> }
    call! { Measurement::of, (run: &Run, measured_at: &str) -> Measurement }
    call! { Statement::parse, (bytes: &[u8]) -> Result<Statement<u8>> }
    call! { Statement::coverage, (run: &Run, measurement: Measurement) -> Statement<CoveragePredicate> }
    call! { Statement::mcdc, (run: &Run, report: McdcReport, measurement: Measurement)
    -> Result<Statement<McdcPredicate>> }
    call! { Totals::of, (contents: &Contents) -> Totals }
    call! { Identity::pattern, (pattern: &str) -> Result<Identity> }
    call! { Check::passed, (name: impl Into<String>, detail: impl Into<String>) -> Check }
    call! { Check::failed, (name: impl Into<String>, detail: impl Into<String>) -> Check }
    call! { Check::not_made, (name: impl Into<String>, detail: impl Into<String>) -> Check }
    call! { Check::of, (name: impl Into<String>, result: Result<String>) -> Check }
    call! { Verification::reason, (this: &'a Verification) -> Option<String> }
    call! { Verification::text, (this: &'a Verification) -> String }
}

mod evidence_json {
    use witness::evidence::json::{ensure_same, parse, pretty};

    use super::*;

    call! { parse, [T: DeserializeOwned] (bytes: &[u8]) -> Result<T> }
    call! { pretty, (value: &impl Serialize) -> Result<Vec<u8>> }
    call! { ensure_same, [T: Serialize + PartialEq] (claimed: &T, derived: &T) -> Result<()> }
}

mod evidence_layout {
    use witness::evidence::layout::{
        ARCHIVE, BUNDLE_SUFFIX, ENVELOPE, FOLDER, GUIDE, INDEX, LCOV, MANIFEST, MATRIX, OVERVIEW, PEM_KEY, PREDICATE,
        RAW_KEY, RECORD, REPLAY, REPORT, REPORT_TEXT, RUN, SOURCES, STATEMENT_BUNDLE_SUFFIX, SUMMARY, TEST_RESULT,
        binary_names, check_verdict_name, path,
    };

    use super::*;

    const _: &str = FOLDER;
    const _: &str = ARCHIVE;
    const _: &str = BUNDLE_SUFFIX;
    const _: &str = STATEMENT_BUNDLE_SUFFIX;
    const _: &str = INDEX;
    const _: &str = RECORD;
    const _: &str = SUMMARY;
    const _: &str = GUIDE;
    const _: &str = RAW_KEY;
    const _: &str = PEM_KEY;
    const _: &str = MATRIX;
    const _: &str = MANIFEST;
    const _: &str = RUN;
    const _: &str = REPORT;
    const _: &str = PREDICATE;
    const _: &str = ENVELOPE;
    const _: &str = TEST_RESULT;
    const _: &str = REPORT_TEXT;
    const _: &str = LCOV;
    const _: &str = OVERVIEW;
    const _: &str = SOURCES;
    const _: &str = REPLAY;
    call! { path, (verdict: &str, file: &str) -> String }
    call! { binary_names, (index: usize) -> (String, String) }
    call! { check_verdict_name, (name: &str) -> Result<()> }
}

implements! { witness::evidence::Resource: From<&'static Subject> }
