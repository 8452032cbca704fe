//! examples/mojo, with the commands that docs/mojo.md shows.

use super::shell;
use crate::support::{Scratch, blocks, repository};

#[test]
#[ignore = "needs mojo"]
fn the_manuals_commands_take_the_example_to_a_verified_archive() {
    let scratch = Scratch::new();
    for path in ["witness.toml", "src/calendar.mojo", "tests/test_calendar.mojo"] {
        scratch.write(path, std::fs::read(repository().join("examples/mojo").join(path)).unwrap());
    }
    let manual = std::fs::read_to_string(repository().join("docs/mojo.md")).unwrap();
    let [suite, steps, capture] = blocks(&manual, "sh")[..] else {
        panic!("the manual shows commands that this test does not know")
    };

    shell(&scratch, suite).ok().says("OK");
    let statement = scratch.json("witness-output/compliance/verdict-evidence/calendar/predicate.json");
    let digest = shell(&scratch, "sha256sum src/calendar.mojo").ok().stdout[..64].to_owned();
    let subject = serde_json::json!([{"name": "src/calendar.mojo", "digest": {"sha256": digest}}]);
    assert_eq!(statement["subject"], subject);
    let version = shell(&scratch, "mojo --version").ok().stdout;
    assert_eq!(statement["predicate"]["measurement"]["toolchain"]["producers"][0], version.trim());
    let overall = &statement["predicate"]["report"]["overall"];
    assert_eq!([&overall["conditions_proved"], &overall["conditions_total"]], [7, 7]);
    let replay = format!("{} --replay", suite.lines().last().unwrap());
    assert!(!shell(&scratch, &replay).exits(1).says("native code").stdout.starts_with("OK"));

    shell(&scratch, steps).ok().says("7 proved");
    // The copies of the sources in the evidence are no part of the project.
    assert_eq!(scratch.json("build.witness.json")["scope"]["functions_out_of_scope"], 0);
    shell(&scratch, capture).ok().says("7 proved");
}

#[test]
#[ignore = "needs mojo"]
fn a_suite_that_skips_a_test_or_hides_a_failure_has_not_passed() {
    let scratch = Scratch::new();
    let heading = "from std.testing import TestSuite, assert_true\nfrom gate import both\n\n\
        def test_holds() raises:\n    assert_true(both(True, True))\n\n\
        def test_fails() raises:\n    assert_true(both(True, False))\n\n\
        def main() raises:\n    var suite = TestSuite.discover_tests[__functions_in_module()]()\n";
    scratch.write("src/gate.mojo", "def both(a: Bool, b: Bool) -> Bool:\n    return a and b\n");
    scratch.write("tests/test_a.mojo", format!("{heading}    suite.skip[test_fails]()\n    suite^.run()\n"));
    scratch.write(
        "tests/test_b.mojo",
        format!("{heading}    try:\n        suite^.run()\n    except e:\n        print(e)\n"),
    );
    let config = "[[verdict]]\nname = 'v'\nlanguage = 'mojo'\nsources = ['src/*.mojo']\nsuites = ['tests/*.mojo']";
    scratch.write("witness.toml", config);
    shell(&scratch, "witness suite")
        .exits(3)
        .says("1 test ignored")
        .says("1 of its tests failed, though it exited with 0");
}

#[test]
#[ignore = "needs mojo"]
fn a_comment_in_a_suite_links_it_to_a_requirement() {
    let scratch = Scratch::new();
    for path in ["witness.toml", "src/calendar.mojo", "tests/test_calendar.mojo"] {
        scratch.write(path, std::fs::read(repository().join("examples/mojo").join(path)).unwrap());
    }
    let linked = scratch.read("tests/test_calendar.mojo").replacen("\ndef test_", "\n# verifies: R-1\ndef test_", 1);
    scratch.write("tests/test_calendar.mojo", linked).write("r.csv", "id,title\nR-1,One\nR-2,Two\n");
    scratch.write("witness.toml", format!("requirements = ['r.csv']\n{}", scratch.read("witness.toml")));
    shell(&scratch, "witness suite").ok().says("1/2 verified");
}
