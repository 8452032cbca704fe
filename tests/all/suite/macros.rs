//! One justification for every use of a macro, and who approved it.

use super::settings::{compiled, configure, mcdc};
use super::*;

const HEADER: &str = "/* witness: defensive: Callers never pass this. Approved by A. Assessor. */
#define REQUIRE(c) \\
  do { if (!(c)) __builtin_trap(); } while (0)
#define REQUIRE_POSITIVE(x) REQUIRE((x) > 0)
#define REQUIRE_IF(on, c) do { if (on) REQUIRE(c); } while (0)
";
const USER: &str = "#include \"check.h\"
int f(int a, int b) {
  REQUIRE(a >= 0 &&
          b >= 0);
  REQUIRE_POSITIVE(a); if (a > 7) return 1;
  return 0;
}
";
const NAMESAKE: &str = "#define REQUIRE(c) do { if (!(c)) return -1; } while (0)
int g(int a) { REQUIRE(a < 5); return a; }
";

fn open_gaps(project: &Scratch) -> Vec<String> {
    let report: witness_core::model::McdcReport = serde_json::from_value(report(project, "v")).unwrap();
    let ledger = witness_core::ledger::Ledger::of(&report);
    ledger.open_gaps().iter().map(|gap| format!("{} {}", gap.place, gap.text)).collect()
}

#[test]
#[ignore = "needs clang"]
fn a_comment_at_a_definition_speaks_for_each_use_of_that_macro_and_for_nothing_else() {
    let project = project("");
    project.write("check.h", HEADER).write("a.c", USER).write("b.c", NAMESAKE);
    let build = "--target=wasm32 -g -nostdlib -Wl,--no-entry,--export-all -o m.wasm a.c b.c";
    project.tool("clang", &Vec::from_iter(build.split(' '))).ok();
    configure(&project, "", "", "f:1,1 g:1");
    suite(&project, &[]).ok();
    assert_eq!(open_gaps(&project), ["a.c:5 a > 7", "a.c:5 return 1;", "b.c:2 a < 5", "b.c:2 return -1;"]);
    assert_eq!(mcdc(&project), [0, 3, 5]);
    let given = &report(&project, "v")["justifications"][0];
    assert_eq!([&given["reason"], &given["approved_by"]], ["Callers never pass this.", "A. Assessor"]);
    verify(&project, ARCHIVE, &["--replay"]).ok();

    // In witness.toml the name alone counts.
    let by_name = "justify = [{ macro = 'REQUIRE', category = 'defensive', reason = 'They cannot fail.' }]";
    configure(&project, "", by_name, "f:1,1 g:1");
    suite(&project, &[]).ok();
    assert_eq!(open_gaps(&project), ["a.c:5 a > 7", "a.c:5 return 1;"]);
    verify(&project, ARCHIVE, &["--replay"]).ok();

    configure(&project, "gate = { line = 0 }", &by_name.replace("defensive", "infeasible"), "f:1,1 g:1 g:9");
    suite(&project, &[]).exits(3).says("is refuted").says("`a < 5` at b.c:2");
}

#[test]
#[ignore = "needs clang"]
fn generated_reaches_through_a_macro_that_only_wraps_and_through_no_other() {
    let source = format!(
        "{}int f(int a) {{\n  REQUIRE_POSITIVE(a);\n  REQUIRE_IF(a > 3, a < 9);\n  return a;\n}}\n",
        HEADER.replace("witness:", "")
    );
    let project = compiled(&[("a.c", &source)], &[]);
    for (named, conditions) in [("", 3), ("'REQUIRE'", 2), ("'REQUIRE_POSITIVE'", 2), ("'REQUIRE', 'REQUIRE_IF'", 0)] {
        configure(&project, "", &format!("generated = [{named}]"), "f:1");
        suite(&project, &[]).ok();
        assert_eq!(mcdc(&project), [0, 0, conditions], "{named}");
    }
}

#[test]
#[ignore = "needs rustc"]
fn a_comment_at_a_rust_macro_speaks_for_its_rules_and_its_arguments() {
    let project = project("");
    let source = "// witness: defensive: Callers never pass this.
macro_rules! require {
    ($c:expr) => {
        if !$c {
            return -1;
        }
    };
}
#[unsafe(no_mangle)]
pub extern \"C\" fn f(a: i32, b: i32) -> i32 {
    require!(a >= 0 && b >= 0);
    require!(a < 99);
    assert!(b < 99);
    if a > 7 { 1 } else { 0 }
}
";
    project.write("a.rs", source).compile("a.rs", 0);
    configure(&project, "", "", "f:1,1 f:8,1");
    suite(&project, &[]).ok();
    assert_eq!(open_gaps(&project), ["a.rs:13 b < 99"]);
    configure(
        &project,
        "",
        "justify = [{ macro = 'assert!', category = 'defensive', reason = 'It cannot fail.' }]",
        "f:1,1 f:8,1",
    );
    suite(&project, &[]).ok();
    assert_eq!(open_gaps(&project), [""; 0]);
}

#[test]
#[ignore = "needs clang"]
fn a_comment_gives_an_approver_only_in_a_clause_of_its_own() {
    for (ending, approver) in [
        ("; approved by QA", Some("QA")),
        (" (approved by: J. Doe)", Some("J. Doe")),
        (" [approved_by = \"QA board\"]", Some("QA board")),
        (". Approved by QA.", Some("QA")),
        (", approved by J. Doe (QA)", Some("J. Doe (QA)")),
        (" approved_by=QA", Some("QA")),
        (", and not approved by QA", None),
        (" (to be approved by QA)", None),
        ("; approved by", None),
    ] {
        let source = format!(
            "int f(int a) {{\n  if (a > 9) return 1; // witness: defensive: One digit{ending}\n  return 0;\n}}\n"
        );
        let project = compiled(&[("a.c", &source)], &[]);
        configure(&project, "gate = { mcdc = 100, approved = true }", "", "f:1");
        suite(&project, &[]).exits(if approver.is_some() { 0 } else { 3 });
        assert_eq!(report(&project, "v")["justifications"][0]["approved_by"].as_str(), approver, "{ending}");
    }
}

#[test]
#[ignore = "needs clang"]
fn a_comment_speaks_for_a_macro_made_of_uses_and_not_for_statements_that_are_passed_in() {
    let source = "/* witness: defensive: The lock never fails. */
#define LOCKED(body) do { if (!ready) __builtin_trap(); body; } while (0)
/**
 * witness: defensive: Callers never
 * pass this.
 */
#define REQUIRE(c) do { if (!(c)) __builtin_trap(); } while (0)
#define DIGIT(a) do { REQUIRE(a >= 0); REQUIRE(a <= 9); } while (0U)
#define STEP(a) \\
  if (a == 7) a = 0 /* witness: defensive: In the wrong place. */
int ready = 1;
int f(int a) {
  DIGIT(a);
  LOCKED(if (a > 5) a++);
  return a;
}
";
    let project = compiled(&[("a.c", source)], &[]);
    configure(&project, "", "", "f:1");
    suite(&project, &[]).ok().says("a.c:10: this comment justifies nothing: put it above the `#define`");
    assert_eq!(open_gaps(&project), ["a.c:14 a > 5", "a.c:14 a++"]);
    assert_eq!(report(&project, "v")["justifications"][1]["reason"], "Callers never pass this.");
}
