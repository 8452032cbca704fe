//! `witness minimize`.

use super::*;

fn names(entries: &Value) -> Vec<&str> {
    list(entries).iter().map(|entry| entry["name"].as_str().unwrap()).collect()
}

fn minimize(scratch: &Scratch, flags: &[&str]) -> Value {
    scratch.witness(&[&["minimize", "--format=json"], flags].concat()).ok().json()
}

#[test]
fn one_test_of_each_path_is_kept_and_nothing_is_deleted() {
    let scratch = project(
        LEAP,
        &["is_leap:2001", "is_leap:2002", "is_leap:2004", "is_leap:2008", "is_leap:1900", "is_leap:2000"],
    );
    scratch.witness(&["suite"]).ok();
    let before = (scratch.read("witness.toml"), report(&scratch, "v"));
    let answer = minimize(&scratch, &[]);
    assert_eq!(names(&answer["keep"]), ["is_leap:2001", "is_leap:2004", "is_leap:1900", "is_leap:2000"]);
    assert_eq!(answer["drop"][0], serde_json::json!({ "verdict": "v", "name": "is_leap:2002" }));
    assert_eq!(answer, minimize(&scratch, &["--reports-dir=witness-output/compliance-evidence.tar.gz"]));
    scratch.witness(&["minimize"]).ok().says("4 of 6 tests keep every proof");
    assert_eq!(before, (scratch.read("witness.toml"), report(&scratch, "v")));
}

#[test]
fn a_requirement_keeps_its_test_and_a_failed_test_stands_in_for_none() {
    let scratch = project(LEAP, &[]);
    let tests = r#"test = [
        { name = "wrong", invoke = "is_leap:2004", expect = 0 },
        { name = "right", invoke = "is_leap:2008", expect = 1 },
        { name = "spare", invoke = "is_leap:2001" },
        { name = "first", invoke = "is_leap:2002", verifies = ["A"] },
        { name = "second", invoke = "is_leap:2003", verifies = ["B"] },
    ]"#;
    scratch
        .write("r.csv", "id,title\nA,a\nB,b\n")
        .write("witness.toml", format!("requirements = ['r.csv']\n{VERDICT}{tests}"));
    scratch.witness(&["suite"]).exits(3);
    assert_eq!(names(&minimize(&scratch, &[])["drop"]), ["spare"]);
}

#[test]
fn a_report_alone_does_not_show_that_a_test_can_go() {
    let scratch = project(LEAP, &["is_leap:2001", "is_leap:2002"]);
    scratch.witness(&["suite"]).ok();
    scratch.write("reports/v/report.json", report(&scratch, "v").to_string());
    scratch.witness(&["minimize", "--reports-dir=reports"]).ok().says("every test is kept").says("2 of 2 tests");
    scratch.witness(&["minimize", "--reports-dir=none"]).exits(1).says("cannot use none");
}

#[test]
#[ignore = "needs clang"]
fn a_test_that_only_adds_a_line_is_kept() {
    let scratch = Scratch::new();
    scratch.write(
        "m.c",
        "int a(void) {\n  return 1;\n}\nint b(void) {\n  return 2;\n}\nint both(void) {\n  return a() + a();\n}\n",
    );
    scratch.compile("m.c", 0).write("witness.toml", VERDICT.to_owned() + &tests_of(&["a", "b", "both"]));
    scratch.witness(&["suite"]).ok();
    assert_eq!(names(&minimize(&scratch, &[])["keep"]), ["b", "both"]);
}
