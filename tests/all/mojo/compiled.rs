//! With the real compiler. A compile takes seconds, so each one carries many cases.

use witness_core::model::{Arm, Place, Run, TestResult};

use super::{LANGUAGE, saved_run, shell, vectors};
use crate::support::Scratch;

const LAYOUT: &str = r#""""A docstring
of two lines."""
def run():
    var text = """
  if not this and that:
"""
    for i in range(3):  #= T

      # A comment may stand anywhere.
        if (i > 0  #= F- TF TT
                and i < 2):
            print(i, text.count("if"))
        elif i > 5:  #= F
            print("never")  #= missed
    for i in range(0):  #= F
        print(i)  #= missed
"#;

/// Holds a run against the `#=` comments in its sources.
fn check_annotations(run: &Run, sources: &[(&str, String)]) {
    for (index, file) in (0..).zip(&run.inventory.files) {
        let (_, source) = sources.iter().find(|(name, _)| file.path == format!("{name}.mojo")).unwrap();
        for (line, text) in (1..).zip(source.replace("\r\n", "\n").split(['\n', '\r'])) {
            let place = Place(index, line);
            let here = (0..).zip(&run.inventory.decisions).filter(|(_, decision)| decision.place == Some(place));
            let tables = here.map(|(id, _)| vectors(run, id).join(" "));
            let tables: Vec<_> = tables.map(|table| if table.is_empty() { "none".to_owned() } else { table }).collect();
            let missed = if file.lines.contains(&line) && !run.lines_run.contains(&place) { "missed " } else { "" };
            let expected = text.split_once("  #= ").map_or("", |(_, expected)| expected);
            assert_eq!(format!("{missed}{}", tables.join(" | ")).trim(), expected, "{}:{line}: {text}", file.path);
        }
    }
}

#[test]
#[ignore = "needs mojo"]
fn instrumented_code_behaves_the_same_and_records_what_it_did() {
    let sources = [
        ("tabs", LAYOUT.replace("\n      #", "\n#").replace("    ", "\t")),
        ("narrow", LAYOUT.replace("    ", " ")),
        ("crlf", LAYOUT.replace('\n', "\r\n")),
        ("cr", LAYOUT.replace('\n', "\r")),
        ("unended", LAYOUT.trim_end().to_owned()),
        ("tasks", include_str!("fixtures/tasks.mojo").to_owned()),
        // It ends by raising.
        ("language", LANGUAGE.to_owned()),
    ];
    let (scratch, mut imports, mut calls) = (Scratch::new(), String::new(), String::new());
    for (name, source) in &sources {
        scratch.write(&format!("project/{name}.mojo"), source);
        imports += &format!("import {name}\n");
        calls += &format!("    {name}.run()\n");
    }
    scratch.write("project/test_all.mojo", format!("{imports}def main() raises:\n{calls}"));
    let plain = shell(&scratch, "mojo run --disable-warnings project/test_all.mojo").exits(1).says("negative: -2");
    let script = "witness instrument project -o tree 2>/dev/null; mojo run --disable-warnings tree/test_all.mojo 2>log";
    assert_eq!(shell(&scratch, script).exits(1).stdout, plain.stdout);
    assert_eq!(scratch.witness(&["run", "tree", "--capture", "log", "--exit-status=0"]).ok().stderr, plain.stderr);

    let run = saved_run(&scratch);
    check_annotations(&run, &sources);
    let taken = |arm: &Arm| run.branches[arm.choice as usize].hits;
    let matches: Vec<Vec<u64>> = run.inventory.matches.iter().map(|m| m.arms.iter().map(taken).collect()).collect();
    assert_eq!(matches, [vec![1, 1, 0, 1], vec![1, 2]]);
}

const LIBRARY: &str = "\
@fieldwise_init
struct Odd(Boolable, ImplicitlyCopyable):
    var n: Int
    def __bool__(self) -> Bool:
        return self.n % 2 == 1
def custom(n: Int) -> Bool:
    return n > 0 and Odd(n)
def converted(a: Optional[Int], b: Int) -> Bool:
    return Bool(a or b)
def positive(n: Int) -> Bool:
    return True if n > 0 else False
";

fn library(suites: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("project/src/library.mojo", LIBRARY);
    for (name, body) in suites {
        let suite = format!("from library import *\nfrom std.os import abort\ndef main() raises:\n    {body}\n");
        scratch.write(&format!("project/tests/test_{name}.mojo"), suite);
    }
    scratch
}

const MEASURE: &str = "witness instrument project -o tree; witness run tree";

#[test]
#[ignore = "needs mojo"]
fn a_failed_suite_keeps_what_it_reached_and_harms_no_other() {
    let scratch = library(&[("aborts", "_ = positive(1); abort()"), ("raises", "raise Error(\"early\")")]);
    shell(&scratch, MEASURE).exits(3).says("early");
    let run = saved_run(&scratch);
    let tests: Vec<_> = run.tests.iter().map(|test| (test.name.as_str(), test.result)).collect();
    assert_eq!(tests, [("tests/test_aborts.mojo", TestResult::Failed), ("tests/test_raises.mojo", TestResult::Failed)]);
    assert_eq!(vectors(&run, 2), ["T"]);
    assert!(run.producers[0].starts_with("Mojo 1."), "{:?}", run.producers);
}

#[test]
#[ignore = "needs mojo"]
fn what_cannot_be_probed_faithfully_is_refused_with_its_line() {
    let refused = |body: &str| shell(&library(&[("it", body)]), MEASURE).exits(1);
    refused("print(custom(1))").says("src/library.mojo:7: an operand of `and` or `or` has a custom truth type");
    refused("print(converted(None, 0))").says("src/library.mojo:9: the conditions FF cannot make this decision true");
    refused("nonsense()").says("does not compile").says("\ntests/test_it.mojo:4:");
    refused("pass").says("no probe fired in tests/test_it.mojo");
}

#[test]
#[ignore = "needs mojo"]
fn a_record_that_cannot_be_written_ends_the_program() {
    let scratch = library(&[("it", "print(\"before\"); print(positive(1), \"after\")")]);
    shell(&scratch, "witness instrument project -o tree").ok();
    let script = "mojo run --disable-warnings -I tree -I tree/src tree/tests/test_it.mojo 2>/dev/full";
    assert_eq!(shell(&scratch, script).exits(74).stdout, "before\n");
}
