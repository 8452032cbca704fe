//! A change to the rules is shown above the figures, and a weaker rule is a regression.

use super::job::{BASE, Job, MODULE, holds};
use crate::suite::as_user;
use crate::support::{Ran, Scratch, WITNESS};

const CONFIG: &str = "requirements = ['r.csv']
criterion = 'unique-cause'
[gate]
mcdc = 100
branch = 100
condition = 100
requirements = 100
[[verdict]]
name = 'm'
module = 'm.wasm'
test = [
    { name = 'both', invoke = 'both:1,1', expect = 7, verifies = ['R-1'] },
    { name = 'first', invoke = 'both:0,1', expect = 9, verifies = ['R-2'] },
    { name = 'second', invoke = 'both:1,0', expect = 9, verifies = ['R-2'] },
    { name = 'neither', invoke = 'both:0,0', expect = 9 },
]
";
const REQUIREMENTS: &str =
    "id,title,derives-from\nR-1,The brake shall engage within 10 ms,\nR-2,It shall release,R-1\n";

fn write(scratch: &Scratch, folder: &str, edits: &[(&str, &str)]) {
    let mut texts = [CONFIG, REQUIREMENTS].map(str::to_owned);
    for (old, new) in edits {
        let text = texts.iter_mut().find(|text| text.contains(old)).unwrap();
        *text = text.replacen(old, new, 1);
    }
    scratch.write(&format!("{folder}witness.toml"), &texts[0]).write(&format!("{folder}r.csv"), &texts[1]);
    scratch.wat(&format!("{folder}m.wasm"), MODULE);
}

/// Gives `job` a baseline, and in `folder` the same project with `edits`.
pub fn open(job: &Job, folder: &str, edits: &[(&str, &str)]) {
    let push = Job::push("refs/heads/main");
    write(&push.scratch, "", &[]);
    push.action(&[]).ok();
    job.hub.state().add_evidence(BASE, &push.uploaded());
    write(&job.scratch, folder, edits);
}

/// It lowers one gate, removes three and rewords a requirement. No figure changes.
pub const WEAKENING: [(&str, &str); 3] = [
    ("mcdc = 100", "mcdc = 10"),
    ("branch = 100\ncondition = 100\nrequirements = 100\n", ""),
    ("within 10 ms", "within 100 ms"),
];

#[track_caller]
pub fn names_the_weakening(comment: &str) {
    let (above, _) = comment.split_once("| Metric |").unwrap();
    let lines = [
        "### ⚠️ MC/DC 100.0%: 4 weaker rules; 1 changed rule",
        "the gate `mcdc` of `m` went from 100% to 10%",
        "the gate `branch` of `m` is gone",
        "the gate `condition` of `m` is gone",
        "the gate `requirements` is gone",
        "within 10 ms` to `",
        "look again at `both`, `first`, `second`",
    ];
    holds(above, &lines);
}

#[test]
fn the_comment_names_a_pull_request_that_weakens_the_rules() {
    let job = Job::pull_request();
    open(&job, "", &WEAKENING);
    job.action(&[]).ok();
    names_the_weakening(&job.hub.comment());
    job.action(&["--fail-on-regression"]).exits(3).says("Regression: 4 weaker rules");
    write(&job.scratch, "", &[]);
    job.action(&["--fail-on-regression"]).ok();
    holds(&job.hub.comment(), &["✅ MC/DC 100.0%: no change"]);
}

#[test]
fn every_change_loses_the_tick_and_only_a_weaker_rule_fails() {
    const NEITHER: &str = "    { name = 'neither', invoke = 'both:0,0', expect = 9 },\n";
    let weaker = [
        ("unique-cause", "masking", "changed its criterion from unique-cause to masking"),
        ("name = 'm'", "name = 'm'\ngate.mcdc = 99.5", "went from 100% to 99.5%"),
        ("name = 'm'", "name = 'renamed'\ngate.mcdc = 50", "the gate `mcdc` of `renamed` went from 100% to 50%"),
        ("name = 'm'", "name = 'm'\ngenerated = ['log']", "now has `log` in `generated`"),
        ("name = 'm'", "name = 'm'\nexclusion_markers = true", "turned `exclusion_markers` on"),
        (NEITHER, "", "the test `neither` of `m` is gone"),
        ("'both:0,0', expect = 9", "'both:0,0'", "the test `neither` of `m` lost its expected value, `9`"),
        ("'both:1,0', expect = 9, verifies = ['R-2']", "'both:1,0'", "no longer verifies `R-2`"),
        ("release,R-1", "release,", "`R-2` lost the link"),
    ];
    let changed = [
        ("[gate]", "[gate]\npatch = 100", "the gate `patch` of `m` is new"),
        ("It shall release", "It may release", "look again at `first`, `second`"),
        ("both:0,0", "both:0,5", "now runs `both:0,5`"),
    ];
    let job = Job::pull_request();
    open(&job, "", &[]);
    for (edits, code) in [(&weaker[..], 3), (&changed, 0)] {
        for &(old, new, note) in edits {
            write(&job.scratch, "", &[(old, new)]);
            job.action(&["--fail-on-regression"]).exits(code);
            holds(&job.hub.comment(), &["### ⚠️", note]);
        }
    }
    write(&job.scratch, "", &[("name = 'neither'", "name = 'none'"), ("shall release", "shall  release")]);
    job.action(&["--fail-on-regression"]).ok();
    holds(&job.hub.comment(), &["✅ MC/DC 100.0%: no change"]);
}

#[test]
#[ignore = "needs cargo-wasi"]
fn rust_tests_that_no_longer_run_or_check_less_are_named() {
    const LIBRARY: &str = "pub fn dose(v: u32) -> u32 { if v == 0 { 0 } else { 100 / v } }
        #[test] fn all() { assert_eq!((dose(0), dose(4)), (0, 25)); }
        #[test] fn ignored() { assert_eq!(dose(1), 100); }
        #[test] fn filtered() { assert_eq!(dose(2), 50); }
        #[test] fn emptied() { assert_eq!(dose(5), 20); }
        #[test] fn loosened() { assert_eq!(dose(10), 10); }
        #[test] fn old_name() { assert_eq!(dose(20), 5); }
        #[test] fn formatted() { assert_eq!(dose(25), 4); }";
    let project = Scratch::new();
    project.write("Cargo.toml", "[package]\nname = 'demo'\nedition = '2024'").write("src/lib.rs", LIBRARY);
    let measure = |flags: &[&str]| Ran::of(as_user(&project, "cargo-wasi", WITNESS).arg("test").args(flags)).ok();
    measure(&["--out=base"]);
    let edited = LIBRARY
        .replace("fn ignored", "#[ignore] fn ignored")
        .replace("assert_eq!(dose(5), 20);", "dose(5); /* assert_eq!(dose(5), 20); */")
        .replace("assert_eq!(dose(10), 10)", "assert!(dose(10) > 0)")
        .replace("old_name", "new_name")
        .replace("(dose(25), 4)", "(\n    dose(25),\n    4,\n)");
    project.write("src/lib.rs", edited);
    measure(&["--out=head", "--", "--skip", "filtered"]);
    let diff = project.witness(&["diff", "--base=base", "--head=head", "--format=text", "--fail-on-regression"]);
    let rules = "Weaker rules (4)
  `tests` has the new `filter` `--skip filtered`
  the test `emptied` of `tests` lost 1 assertion, and no longer has `assert_eq!(dose(5), 20)`
  the test `filtered` of `tests` is newly left out by a filter
  the test `ignored` of `tests` is newly ignored

Changed rules (1)
  the test `loosened` of `tests` changed the assertion `assert_eq!(dose(10), 10)` to `assert!(dose(10) > 0)`

metric";
    diff.exits(3).says(rules);
}

#[test]
#[ignore = "needs cargo-wasi"]
fn what_a_test_checks_outside_its_own_assertions_is_compared_too() {
    const LIBRARY: &str = "/// ```
        /// assert_eq!(demo::dose(4), 25);
        /// ```
        pub fn dose(v: u32) -> u32 { 100 / v }
        #[test] #[should_panic(expected = \"divide by zero\")] fn zero() { dose(0); }
        #[test] fn early() { dose(1); assert_eq!(dose(1), 100); }
        #[test] fn explained() { assert_eq!(dose(2), 50); }
        #[cfg(test)] mod more { fn is(v: u32) { assert_ne!(super::dose(v), 0); } #[test] fn helped() { is(3); } }";
    const HELPED: &str = "fn gives(v: u32, d: u32) { assert_eq!(demo::dose(v), d); }\n#[test] fn t() { gives(5, 20); }";
    const CONFIG: &str = "[[verdict]]\nname = 'v'\nlibtest = true\ndoctests = true";
    let project = Scratch::new();
    project.write("Cargo.toml", "[package]\nname = 'demo'\nedition = '2024'").write("witness.toml", CONFIG);
    let measure = |out: &str| Ran::of(as_user(&project, "cargo-wasi", WITNESS).args(["suite", "--out", out])).ok();
    let diff = || {
        measure("head");
        project.witness(&["diff", "--base=base", "--head=head", "--format=text", "--fail-on-regression"])
    };
    project.write("src/lib.rs", LIBRARY).write("tests/t.rs", HELPED);
    measure("base");

    project.write("src/lib.rs", format!("\n\n{}", LIBRARY.replace("50);", "50); /* half */")));
    assert!(!diff().ok().stdout.contains("rule"));

    let edited = LIBRARY
        .replace("assert_eq!(demo::dose(4), 25)", "demo::dose(4)")
        .replace("(expected = \"divide by zero\")", "")
        .replace("assert_ne!(", "_ = (")
        .replace("dose(1); ", "if dose(1) > 0 { return; } ");
    project.write("src/lib.rs", edited).write("tests/t.rs", HELPED.replace("assert_eq!(", "_ = ("));
    let rules = "Weaker rules (2)
  the test `zero` of `v` lost its expected message, `divide by zero`
  the test code of `v` lost 3 assertions, and no longer has `assert_eq!(demo::dose(v), d)`

Changed rules (1)
  the test `early` of `v` changed the code around its assertions
";
    diff().exits(3).says(rules);

    project.write("src/lib.rs", LIBRARY).write("witness.toml", format!("omit_sources = true\n{CONFIG}"));
    diff().exits(3).says("the test `explained` of `v` can no longer be read in the evidence");
}

#[test]
#[ignore = "needs cargo-wasi"]
fn a_crate_needs_no_verdict_for_its_gate() {
    let job = Job::pull_request();
    job.scratch
        .write("Cargo.toml", "[package]\nname = 'demo'\nedition = '2024'")
        .write("witness.toml", "gate.mcdc = 100");
    job.scratch.write("src/lib.rs", "pub fn f(a: bool) -> u8 { if a { 7 } else { 9 } }\n#[test] fn t() { f(true); }");
    job.step(as_user(&job.scratch, "cargo-wasi", WITNESS).arg("action")).exits(3);
    holds(&job.hub.comment(), &["MC/DC 0.0%", "the gate wants 100%"]);
}
