//! From source or text-format modules to truth tables. Every expected table is worked out from the source.

mod account;
mod arms;
mod as_data;
mod behaviour;
mod c;
mod codeless;
mod compile_time;
mod damage;
mod deleting_tests;
mod identity;
mod launcher;
mod limits;
mod lines;
mod listing;
mod macro_arguments;
mod object;
mod other_languages;
mod outlines;
mod polarity;
mod recording;
mod rust;
mod rustc;
mod scope;
mod templates;
mod traps;
mod units;
mod whole_decisions;

use proptest::test_runner::{RngAlgorithm, TestRng};
use witness_core::model::{ConditionStatus, DecisionReport, McdcReport};
use witness_wasm::{Options, Origin};

use crate::support::Scratch;

/// For calling the library on a module whose sources lie in `scratch`.
fn default_options(scratch: &Scratch) -> Options {
    let root = scratch.root().to_owned();
    Options {
        include: Vec::new(),
        exclude: Vec::new(),
        all: false,
        single_memory: false,
        no_counters: false,
        premises: Default::default(),
        sources: Origin::Disk { root, remaps: Vec::new(), dependency_files: Vec::new(), build_folder: None },
        debug: None,
        max_conditions: None,
    }
}

fn seeded(seed: u64) -> TestRng {
    TestRng::from_seed(RngAlgorithm::ChaCha, &[seed.to_le_bytes(); 4].concat())
}

impl Scratch {
    /// Instruments `m.wasm`, makes the calls, and judges them. A call may fail.
    #[track_caller]
    pub fn measure_with(&self, flags: &[&str], calls: &str) -> McdcReport {
        self.witness(&[&["instrument", "m.wasm", "-o", "p.wasm"], flags].concat()).ok();
        let calls = calls.split_whitespace().flat_map(|call| ["--invoke-with-args", call]);
        let ran = self.witness(&["run", "p.wasm"].into_iter().chain(calls).collect::<Vec<_>>());
        assert!(matches!(ran.code, Some(0 | 3)), "{}", ran.stderr);
        serde_json::from_value(self.witness(&["report", "--format", "mcdc-json"]).ok().json()).unwrap()
    }

    #[track_caller]
    pub fn measure(&self, calls: &str) -> McdcReport {
        self.measure_with(&[], calls)
    }
}

/// A folder with `source` in `file`, compiled. In Rust, `export fn` is short for an exported function.
#[track_caller]
pub fn compiled(file: &str, opt: u8, source: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(file, source.replace("export fn", "#[unsafe(no_mangle)] pub extern \"C\" fn")).compile(file, opt);
    scratch
}

/// Such as `a && b: F-=F TT=T: gap gap`, with each condition's own text. Object-level conditions have none.
fn table(decision: &DecisionReport) -> String {
    let mut rows: Vec<String> = (decision.truth_table.iter())
        .map(|row| format!("{}={}", decision.vector(&row.evaluated), if row.outcome { 'T' } else { 'F' }))
        .collect();
    rows.sort();
    let names = decision.conditions.iter().map(|condition| condition.text.as_deref().unwrap_or("?"));
    let verdicts = decision.conditions.iter().map(|condition| match condition.status {
        _ if condition.constant => "constant",
        ConditionStatus::Proved => "proved",
        ConditionStatus::Gap => "gap",
        ConditionStatus::Dead => "dead",
    });
    format!("{}: {}: {}", names.collect::<Vec<_>>().join(", "), rows.join(" "), verdicts.collect::<Vec<_>>().join(" "))
}

/// The table of each decision, and then each untraced one.
pub fn tables(report: &McdcReport) -> Vec<String> {
    let untraced = report.untraced.iter().map(|untraced| format!("{}: {}", untraced.reason.name(), untraced.text));
    report.decisions.iter().map(table).chain(untraced).collect()
}

#[track_caller]
fn check(file: &str, source: &str, calls: &str, expected: &[&str]) {
    assert_eq!(tables(&compiled(file, 0, source).measure(calls)), expected);
}

/// For object level, where which way is true is the compiler's choice.
fn verdicts(report: &McdcReport) -> Vec<String> {
    report.decisions.iter().map(|decision| table(decision).rsplit(": ").next().unwrap().to_owned()).collect()
}
