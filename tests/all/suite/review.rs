//! What an assessor asks of a suite: justifications that hold, and records of what no test can show.

use super::settings::{compiled, configure};
use super::*;

const NEGATIVE: &str = "int f(int a) {
  if (a < 0) {
    // witness: infeasible begin: The input is never negative.
    a = -a;
    // witness: end
  }
  return a;
}
";

#[test]
#[ignore = "needs clang"]
fn the_report_names_the_test_that_ran_an_infeasible_line_with_shards_or_without() {
    let project = compiled(&[("a.c", NEGATIVE)], &[]);
    configure(&project, "gate = { line = 100 }", "", "f:1 f:2");
    suite(&project, &[]).ok();
    configure(&project, "gate = { line = 100 }", "", "f:1 f:-7 f:2 f:-8");
    let refuted = "test `f:-7` reached the line at a.c:4, which it calls infeasible";
    suite(&project, &[]).exits(3).says(refuted);
    assert!(project.read(&format!("{EVIDENCE}/v/report.txt")).contains(refuted));
    verify(&project, ARCHIVE, &["--replay"]).exits(3).says("no justification refused: 1, NOT MET");
    for shard in 1..=3 {
        suite(&project, &[&format!("--shard={shard}/3"), &format!("--out=s{shard}")]).ok();
    }
    suite(&project, &["--from-shards", "s1", "s2", "s3", "--out=joined"]).exits(3).says(refuted);

    configure(&project, "", "", "f:-7");
    suite(&project, &[]).ok().says(refuted);
}

const RECORD: &str = "requirements = ['r.csv']\ngate = { requirements = 100 }\n";

fn inspected(entries: &str) -> Scratch {
    let tests = leap_verdict("", &[]) + "[[verdict.test]]\nname = 't'\ninvoke = 'is_leap:4'\nverifies = ['REQ-1']\n";
    let project = project(&format!("{RECORD}verification = [{entries}]\n{tests}"));
    project.write("r.csv", "id,title,parent\nSYS-1,It works,\nREQ-1,It counts,SYS-1\nREQ-2,It uses no heap,SYS-1\n");
    project.write("reviews/heap.md", "Nothing calls malloc.\n").write("reviews/empty.md", "\n");
    project
}

fn entry(requirement: &str, record: &str, approved_by: &str) -> String {
    format!(
        "{{ requirement = '{requirement}', method = 'inspection', record = '{record}', approved_by = '{approved_by}' }}"
    )
}

#[test]
fn a_record_verifies_a_requirement_apart_from_tests_and_is_in_the_archive() {
    suite(&inspected(""), &[]).exits(3).says("1/3 verified");
    let project = inspected(&entry("REQ-2", "./reviews/heap.md", "QA"));
    suite(&project, &["-v"])
        .ok()
        .says("3/3 verified")
        .says("REQ-2 is verified by no test, but by inspection in `reviews/heap.md`, approved by `QA`")
        .says("SYS-1 is verified by tests and by inspection");
    let matrix = project.json(&format!("{EVIDENCE}/traceability-matrix.json"));
    assert_eq!(matrix["requirements"][2]["tests"], serde_json::json!([]));
    verify(&project, ARCHIVE, &["--replay"]).ok();

    let files = witness_verify::archive::unpack(&bytes(&project, ARCHIVE)).unwrap();
    let stored = "verification-records/reviews/heap.md";
    assert_eq!(files[stored], b"Nothing calls malloc.\n");
    project.witness(&["viz-export", "--out=site"]).ok();
    assert_eq!(project.read(&format!("site/{stored}")), "Nothing calls malloc.\n");

    // The signer's own key does not make up for a record that is another, or is not there.
    let key = witness::evidence::SecretKey::read(&project.path("key")).unwrap();
    for (record, fault) in [(Some("Another text."), "is not the record"), (None, "is missing")] {
        let mut contents = witness_verify::Contents::read(files.clone()).unwrap();
        contents.files.retain(|path, _| path != stored && path != "index.dsse.json");
        contents.files.extend(record.map(|text| (stored.to_owned(), text.into())));
        let subjects =
            Vec::from_iter(contents.files.iter().map(|(path, bytes)| witness_core::model::Subject::of(path, bytes)));
        let index = witness_verify::Statement::new(
            &subjects,
            witness_verify::INDEX_TYPE,
            witness_verify::Totals::of(&contents),
        );
        contents
            .files
            .insert("index.dsse.json".to_owned(), key.seal(&serde_json::to_vec(&index).unwrap(), None).unwrap());
        project.write("forged.tar.gz", witness::evidence::pack(&contents.files).unwrap());
        verify(&project, "forged.tar.gz", &["--check-content"]).exits(1).says(fault);
    }
}

#[test]
fn a_record_does_not_outweigh_a_failed_test() {
    let project =
        inspected(&[entry("REQ-1", "reviews/heap.md", "QA"), entry("REQ-2", "reviews/heap.md", "QA")].join(","));
    project.write("witness.toml", project.read("witness.toml").replace("is_leap:4", "crash"));
    suite(&project, &[]).exits(3).says("1/3 verified, 2 failed");
}

#[test]
fn a_record_that_shows_nothing_or_must_not_be_archived_is_refused() {
    let outside = Scratch::new();
    let elsewhere = outside.write("notes.md", "Private.").path("notes.md");
    for (entries, fault) in [
        (entry("REQ-9", "reviews/heap.md", "QA"), "no requirements file defines `REQ-9`"),
        (entry("REQ-2", "reviews/heap.md", " "), "names nobody in `approved_by`"),
        (entry("REQ-2", "reviews/heap.md", "TBD"), "names nobody in `approved_by`"),
        (entry("REQ-2", "reviews/gone.md", "QA"), "cannot use reviews/gone.md as the record of `REQ-2`"),
        (entry("REQ-2", "reviews/empty.md", "QA"), "it is empty"),
        (entry("REQ-2", "reviews", "QA"), "it is not a file"),
        (entry("REQ-2", "key", "QA"), "it is a secret key"),
        (entry("REQ-2", elsewhere.to_str().unwrap(), "QA"), "outside the project's folder"),
        (entry("REQ-2", "reviews/heap.md", "QA").replace("inspection", "inspektion"), "Did you mean `inspection`?"),
    ] {
        suite(&inspected(&entries), &[]).exits(1).says(fault);
    }
}

#[test]
fn a_comparison_shows_a_new_record() {
    let (base, head) = (inspected(""), inspected(&entry("REQ-2", "reviews/heap.md", "QA")));
    suite(&base, &[]).exits(3);
    suite(&head, &[]).ok();
    let base = base.path(ARCHIVE);
    head.witness(&["diff", "--base", base.to_str().unwrap(), "--head", ARCHIVE]).ok().says("1 changed rule");
    assert!(head.read("witness-delta.json").contains("`REQ-2` has a new record: inspection"));
}

#[test]
#[ignore = "needs clang"]
fn the_gate_on_a_patch_counts_only_approved_justifications() {
    let base = compiled(&[("a.c", "int f(int a) {\n  return a;\n}\n")], &[]);
    let head = compiled(&[("a.c", "int f(int a) {\n  if (a > 9) return 9;\n  return a;\n}\n")], &[]);
    let gate = "gate = { patch = 100, approved = true }";
    configure(&base, gate, "", "f:1");
    suite(&base, &[]).ok();
    for (approver, status) in [("", 3), (", approved_by = 'QA'", 0)] {
        let justify =
            format!("justify = [{{ condition = 'a > 9', category = 'defensive', reason = 'One digit.'{approver} }}]");
        configure(&head, gate, &justify, "f:1");
        suite(&head, &[]).ok();
        head.witness(&["diff", "--base", base.path(ARCHIVE).to_str().unwrap(), "--head", ARCHIVE]).exits(status);
    }
}

#[test]
#[ignore = "needs clang and rustc"]
fn a_comment_at_the_head_of_a_region_speaks_for_it_and_one_further_in_does_not() {
    let in_c = "int f(int a) {
#if 1
  a++;
#else // witness: deactivated: On the directive.
  a--;
#endif
  // witness: deactivated: Above the directive.
#if 0
  a--;
#endif
#if 0
  // witness: deactivated: On the first line.
  a--;
#endif
#if 0
  a--;
  if (a) a--; // witness: defensive: About this line only.
#endif
  return a;
}
";
    let in_rust = "// witness: deactivated: Above the attribute.
#[cfg(windows)]
#[inline]
fn g() {}
#[cfg(windows)]
fn h(a: bool) {
    if a {} // witness: defensive: About this line only.
}
#[unsafe(no_mangle)]
pub extern \"C\" fn f(a: i32) -> i32 { a }
";
    for (file, source, open) in [("a.c", in_c, "a.c:16"), ("a.rs", in_rust, "a.rs:5")] {
        let project = project("");
        project.write(file, source).compile(file, 0);
        configure(&project, "gate = { configured_out = 0 }", "", "f:1");
        suite(&project, &[])
            .exits(3)
            .says("gate failed: 1 region configured out")
            .says(&format!("{open}: the code under"));
    }
}

#[test]
#[ignore = "needs clang"]
fn an_excused_arm_takes_its_own_body_with_it_unless_a_test_fell_into_that() {
    let named = regex::Regex::new("the statement `[^`]*`").unwrap();
    for (arms, open) in [
        ("case 1: return a > 5 ? 5 : 4; case 2: return 6;", vec!["the statement `return 6;`"]),
        ("case 0: a++;\n case 1: if (a > 7) return 5;\n break;", vec!["the statement `return 5;`"]),
        ("case 1: return 5;", vec![]),
    ] {
        let source = format!("int f(int a) {{\n switch (a) {{ {arms} }}\n return 0;\n}}\n");
        let project = compiled(&[("a.c", &source)], &[]);
        let justify = "justify = [{ arm = 'case 1', category = 'infeasible', reason = 'It is never one.' }]";
        configure(&project, "gate = { statement = 100 }", justify, "f:0");
        let said = suite(&project, &[]).exits(if open.is_empty() { 0 } else { 3 }).stdout;
        assert_eq!(Vec::from_iter(named.find_iter(&said).map(|found| found.as_str())), open, "{said}");
    }
}

#[test]
#[ignore = "needs clang"]
fn a_decision_in_a_macro_that_only_the_target_has_is_configured_out() {
    for (body, status) in [("((a) > 9 ? 9 : (a))", 3), ("((a) > 0 && (a) < 9)", 3), ("((a) + 1)", 0)] {
        let header = format!("#ifdef BOARD\n#define FIT(a) {body}\n#else\n#define FIT(a) (a)\n#endif\n");
        let project = project("");
        project.write("fit.h", header).write("a.c", "#include \"fit.h\"\nint f(int a) { return FIT(a); }\n");
        project.compile("a.c", 0);
        configure(&project, "gate = { configured_out = 0 }", "", "f:1");
        let said = suite(&project, &[]).exits(status).stdout;
        assert_eq!(said.contains("fit.h:2: the code under `#ifdef BOARD`"), status == 3, "{said}");
    }
}

#[test]
#[ignore = "needs clang and rustc"]
fn code_that_may_be_configured_out_needs_a_reason_too() {
    let in_c = "int f(int a) {\n  // REASON\n#ifdef BOARD\n  a++;\n#endif\n  return a;\n}\n";
    let in_rust = "// REASON
#[cfg(feature = \"board\")]
pub fn g(a: i32) -> i32 { a }
#[unsafe(no_mangle)]
pub extern \"C\" fn f(a: i32) -> i32 { a }
";
    for (file, source) in [("a.c", in_c), ("a.rs", in_rust)] {
        for (comment, status) in [("", 3), ("witness: deactivated: Only the board has it.", 0)] {
            let project = project("");
            project.write(file, source.replace("REASON", comment)).compile(file, 0);
            configure(&project, "gate = { configured_out = 0 }", "", "f:1");
            let said = suite(&project, &[]).exits(status).stdout;
            assert_eq!(said.contains("gate failed: 1 region"), status == 3, "{said}");
        }
    }
}
