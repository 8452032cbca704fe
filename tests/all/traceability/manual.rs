//! The files and commands of docs/traceability.md.

use super::{EVIDENCE, LEAP_YEAR};
use crate::support::{Scratch, blocks};

const MANUAL: &str = include_str!("../../../docs/traceability.md");

/// A project with the manual's files, after its commands.
pub fn followed() -> Scratch {
    let scratch = Scratch::new();
    scratch.wat("leap.wasm", LEAP_YEAR);
    for (language, name) in [
        ("yaml", "requirements.yaml"),
        ("csv", "details.csv"),
        ("toml", "witness.toml"),
        ("yaml", "requirement-map.yaml"),
    ] {
        scratch.write(name, blocks(MANUAL, &format!("{language} {name}"))[0]);
    }
    for command in blocks(MANUAL, "sh") {
        let args: Vec<&str> = command.split_whitespace().skip(1).filter(|&word| word != "\\").collect();
        scratch.witness(&args).ok();
    }
    scratch
}

#[test]
fn the_example_verifies_all_three_requirements_until_two_tests_go() {
    let scratch = followed();
    let verified =
        || scratch.json(&format!("{EVIDENCE}/traceability-matrix.json"))["totals"]["requirements_verified"].clone();
    assert_eq!(verified(), 3);

    let config = scratch.read("witness.toml");
    let fewer: Vec<&str> = config.lines().filter(|line| !line.contains("REQ-3")).collect();
    let ran = scratch.write("witness.toml", fewer.join("\n")).witness(&["suite"]);
    ran.exits(3).says("REQ-3 is untested: no test verifies it").says("REQ-1 is untested");
    assert_eq!(verified(), 1);

    let ran = scratch.write("witness.toml", config.replace("REQ-3", "REQ-4")).witness(&["suite"]);
    ran.exits(1).says("no requirements file defines `REQ-4`");
}

#[test]
fn with_traced_only_a_test_without_a_requirement_meets_no_gate() {
    let scratch = followed();
    let config = scratch.read("witness.toml").replace("requirements = 100", "mcdc = 100\ntraced_only = true");
    scratch.write("witness.toml", &config).witness(&["suite"]).ok();

    // Only the year 2000 proves the last of the three conditions.
    let untraced = config.replace(r#"2000", expect = 1, verifies = ["REQ-3"]"#, r#"2000", expect = 1"#);
    let unmet = "MC/DC by tests of requirements is 66.6%, and the gate wants 100%";
    scratch.write("witness.toml", &untraced).witness(&["suite"]).exits(3).says(unmet);
    let key = format!("{EVIDENCE}/verifying-key.pub");
    scratch.witness(&["verify", EVIDENCE, "--public-key", &key, "--check-content"]).exits(3).says(unmet);
    scratch.write("witness.toml", untraced.replace("traced_only = true", "")).witness(&["suite"]).ok();
}
