//! Seeded fuzzing of calls and harness output. `PROPTEST_CASES` sets how long it goes on.

use base64::Engine;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::json;
use witness_core::model::Criterion;
use witness_run::{Harness, Options, TestSpec};

use super::components::wave_component;
use super::probed;

fn fuzzer() -> TestRunner {
    TestRunner::new(Config { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() })
}

/// `valid`, with up to three stretches replaced.
fn damaged(valid: &str) -> impl Strategy<Value = String> {
    let pieces = r#", : = ( ) [ ] { } " ' \ # - + . é 0x 1e999 nan null some( /* // \u{d800} """ 18446744073709551616"#;
    let piece = prop_oneof![select(pieces.split(' ').collect::<Vec<_>>()).prop_map(String::from), "[0-9A]?", ".{0,3}"];
    prop::collection::vec((any::<Index>(), 0..4_usize, piece), 0..4).prop_map(move |edits| {
        let mut text: Vec<char> = valid.chars().collect();
        for (at, length, piece) in edits {
            let at = at.index(text.len() + 1);
            text.splice(at..text.len().min(at + length), piece.chars());
        }
        text.into_iter().collect()
    })
}

#[test]
fn a_call_is_refused_or_runs() {
    let module = probed("", r#"(func (export "a:b#c") (param i32 i64 f32 f64 v128 funcref))"#);
    let call = r#"describe:"a\n",[1,2],{year: 4, month: some(2)}"#;
    for (scratch, valid) in [(module, "a:b#c=-1,0xff,1.5,nan,7,null"), (wave_component(), call)] {
        scratch.with_runner(Options::default(), |runner, _| {
            assert!(runner.check(&TestSpec::call(valid)).is_ok());
            let check = |spec: String| {
                if let Ok(outcome) = runner.run(&TestSpec::call(&spec)) {
                    prop_assert_eq!(outcome.case.detail, None);
                }
                Ok(())
            };
            fuzzer().run(&damaged(valid), check).unwrap();
        });
    }
}

#[test]
fn an_integer_means_what_rust_says_it_does() {
    let scratch = probed("", r#"(func (export "same") (param i32) (result i32) (local.get 0))"#);
    scratch.with_runner(Options::default(), |runner, _| {
        let check = |number: i64| {
            let fits = i32::try_from(number).is_ok() || u32::try_from(number).is_ok();
            let returned =
                runner.run(&TestSpec::call(&format!("same:{number}"))).ok().and_then(|outcome| outcome.returned);
            prop_assert_eq!(returned, fits.then(|| (number as i32).to_string()));
            Ok(())
        };
        fuzzer().run(&(-(1_i64 << 32)..1 << 33), check).unwrap();
    });
}

#[test]
fn harness_output_is_refused_or_can_be_judged() {
    let scratch = probed("", "");
    let trace = base64::engine::general_purpose::STANDARD.encode([&[1, 0, 1][..], &[0; 30]].concat());
    let row = json!({"name": "a", "outcome": 1, "brvals": {"0": 5}, "brcnts": {}, "trace_b64": trace});
    let valid = json!({"schema": "witness-harness-v2", "counters": {"0": 1, "2": "3"}, "rows": [row]}).to_string();
    for flags in [&[][..], &["--single-memory"]] {
        let manifest = witness_io::files::load(&scratch.probe(flags).path("p.wasm.witness.json")).unwrap();
        assert_eq!(Harness::read_output("", &valid, &manifest).unwrap().rows.len(), 2);
        let check = |output: String| {
            if let Ok(run) = Harness::read_output("", &output, &manifest) {
                prop_assert!(!run.tests.is_empty() && run.rows.len() <= 4);
                witness_core::judge::judge(&run, Criterion::Masking);
            }
            Ok(())
        };
        fuzzer().run(&damaged(&valid), check).unwrap();
    }
}
