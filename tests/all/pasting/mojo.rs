use super::*;
use crate::mojo::shell;

#[test]
#[ignore = "needs mojo"]
fn a_suite_that_calls_its_tests_by_hand() {
    let project = Scratch::new();
    let config = "[[verdict]]\nname = 'v'\nlanguage = 'mojo'\nsources = ['src/*.mojo']\nsuites = ['tests/*.mojo']";
    project
        .write("witness.toml", config)
        .write("src/gate.mojo", "def both(a: Bool, b: Bool) -> Bool:\n    return a and b\n");
    let run_with = |tests: &str, calls: &str| {
        let calls: String = calls.lines().map(|call| format!("    {call}\n")).collect();
        let suite =
            format!("from gate import both\n\n{tests}\ndef main() raises:\n    _ = both(False, False)\n{calls}");
        shell(project.write("tests/test_gate.mojo", suite), "witness suite").ok();
    };
    run_with("", "");
    let (pastes, answers) =
        (Pastes::of(&project), [("_tt_", "    _ = both(True, True)"), ("_tf_", "    _ = both(True, False)")]);
    run_with(&pastes.filled("Beside", &answers), &pastes.filled("In main", &[]));
    assert_no_gaps(&project);
}
