//! C and Rust, whose debug information gives the types and the functions that are not exported.

use super::*;
use crate::suite::as_user;
use crate::support::{Ran, blocks, repository};

const EXPORTED: &str = r#"#include <stdbool.h>
enum mode { OFF, ON = 5, TEST = 9 };
int level(unsigned char x, bool boost) {
    if (boost && x > 200 && x > 100) return 1;
    return 0;
}
int pick(enum mode mode) {
    switch (mode) {
    case OFF: return 1;
    case ON: case TEST: return 2;
    default: return 3;
    }
}
int through(int *pointer) {
    if (*pointer) return 1;
    return 0;
}
"#;

const C_LIBRARY: &str = r#"#include <stddef.h>
#include <string.h>
struct state { int ready; };
int is_png(const unsigned char *data, size_t size) {
    if (size >= 4 && memcmp(data, "\x89PNG", 4) == 0) return 1;
    return 0;
}
static int is_quit(const char *word) {
    if (strcmp(word, "quit") == 0) return 1;
    return 0;
}
int obey(const char *word) { return is_quit(word); }
int is_ready(struct state *state) {
    if (state->ready) return 1;
    return 0;
}
"#;

const RUST_LIBRARY: &str = r#"pub enum Unit { Metres, Feet }
pub struct Code(pub u8);

pub fn is_high(unit: Unit, height: f32) -> bool {
    match unit {
        Unit::Metres => false,
        Unit::Feet => height > 1000.0 && height < 1001.0,
    }
}

impl std::str::FromStr for Code {
    type Err = ();
    fn from_str(text: &str) -> Result<Self, ()> {
        if text == "mayday" { Ok(Code(7)) } else { Err(()) }
    }
}

pub fn is_set(code: &Code) -> u8 {
    if code.0 > 0 { 1 } else { 0 }
}

pub unsafe fn first(bytes: &[u8]) -> u8 {
    if unsafe { *bytes.get_unchecked(0) } > 9 { 1 } else { 0 }
}

#[test]
fn once() {
    assert!(!is_high(Unit::Metres, 0.0) && "x".parse::<Code>().is_err());
    assert_eq!(is_set(&Code(0)) + unsafe { first(b"\0") }, 0);
}
"#;

fn reason<'a>(answer: &'a Value, text: &str) -> (&'a str, bool) {
    let gap = list(&answer["not_found"]).iter().find(|gap| gap["text"].as_str().unwrap().contains(text));
    let gap = gap.unwrap_or_else(|| panic!("`{text}` is not among {}", answer["not_found"]));
    (gap["reason"].as_str().unwrap(), gap["exhaustive"] == true)
}

fn code(answer: &Value) -> String {
    list(&answer["tests"]).iter().map(|test| test["code"].as_str().unwrap()).collect()
}

fn compiled(name: &str, source: &str, calls: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(name, source).compile(name, 0).write("witness.toml", VERDICT.to_owned() + &tests_of(calls));
    scratch
}

#[test]
#[ignore = "needs clang"]
fn only_valid_values_are_made_and_a_small_domain_is_gone_through() {
    let scratch = compiled("m.c", EXPORTED, &["level:0,0", "pick:0"]);
    let answer = explore(&scratch, 100_000);
    let found = invoked(&answer["found"]);
    assert!(found.contains(&"pick:5".to_owned()) && found.contains(&"pick:9".to_owned()), "{found:?}");
    let (words, is_exhaustive) = reason(&answer, "x > 100");
    assert!(is_exhaustive && words.starts_with("Every valid input of `level` (512 in all) was tried"), "{words}");
    assert!(reason(&answer, "default").0.contains("`pick` (3 in all)"));
    assert!(reason(&answer, "*pointer").0.contains("cannot make a valid `int *` for its parameter `pointer`"));
    assert_eq!(open(&paste(&scratch, 100_000)), 3);
}

#[test]
#[ignore = "needs clang"]
fn where_there_is_state_one_call_of_each_input_is_not_all() {
    let source = "static unsigned key;\nvoid set(unsigned k) { key = k * k; }\nint f(_Bool b) { if (b && key == 2) return 1; return 0; }";
    let answer = explore(&compiled("m.c", source, &["f:0"]), 500);
    let (words, is_exhaustive) = reason(&answer, "key == 2");
    assert!(!is_exhaustive && words.ends_with("a sequence of calls still may."), "{words}");
}

#[test]
#[ignore = "needs clang"]
fn a_c_library_gets_tests_that_compile() {
    let scratch = Scratch::new();
    let build = "--target=wasm32-wasi -g lib.c test.c -o test.wasm";
    let declared = "int is_png(const unsigned char *, unsigned long), obey(const char *), is_ready(void *), zero;\n";
    let write_tests = |tests: &str, calls: &str| {
        let main = format!("int main(void) {{ {calls} return is_png(0, 0) + obey(\"go\") + is_ready(&zero); }}");
        scratch
            .write("test.c", [declared, tests, &main].concat())
            .tool("clang", &Vec::from_iter(build.split(' ')))
            .ok();
    };
    scratch
        .write("lib.c", C_LIBRARY)
        .write("witness.toml", "[[verdict]]\nname = 'v'\nmodules = ['test.wasm']\ninclude = ['lib.c']");
    write_tests("", "");
    let answer = explore(&scratch, 20_000);
    let found = invoked(&answer["found"]).join(" ");
    assert!(
        found.contains(r#"is_png((const unsigned char *)"\211PNG", 4)"#) && found.contains(r#"obey("quit")"#),
        "{found}"
    );
    assert!(reason(&answer, "state->ready").0.contains("cannot make a valid `state *`"));

    let calls: String =
        list(&answer["tests"]).iter().map(|test| format!("{}();", test["name"].as_str().unwrap())).collect();
    write_tests(&code(&answer), &calls);
    scratch.witness(&["suite"]).ok();
    assert_eq!(open(&report(&scratch, "v")), 1);
}

#[test]
#[ignore = "needs cargo-wasi"]
fn a_crate_gets_tests_that_compile() {
    let scratch = Scratch::new();
    scratch
        .write("Cargo.toml", "[package]\nname = 'flight'\nedition = '2024'\n[workspace]")
        .write("src/lib.rs", RUST_LIBRARY);
    let witness = |args: &[&str]| Ran::of(as_user(&scratch, "cargo-wasi", "witness").args(args)).ok();
    let answer = witness(&["explore", "--format=json", "--trials=20000"]).json();
    let tests = code(&answer);
    assert!(
        tests.contains(r#"<Code as std::str::FromStr>::from_str("mayday")"#)
            && tests.contains("it returned Ok(Code(7))"),
        "{tests}"
    );
    assert!(tests.contains("is_high(Unit::Feet, ") && !tests.contains("assert"), "{tests}");
    assert!(tests.contains("is_set(&Code(1))"), "{tests}");
    assert!(reason(&answer, "get_unchecked").0.contains("it is unsafe"));

    scratch.write("src/lib.rs", [RUST_LIBRARY, &tests].concat());
    witness(&["test"]);
    assert_eq!(open(&report(&scratch, "tests")), 1);
}

#[test]
#[ignore = "needs clang"]
fn the_manual_shows_what_is_printed() {
    let page = std::fs::read_to_string(repository().join("docs/exploring.md")).unwrap();
    let scratch = compiled("valve.c", blocks(&page, "c")[0], &["opens:0,0"]);
    scratch.write("witness.toml", blocks(&page, "toml")[0]);
    assert_eq!(scratch.witness(&["explore", "--trials=20000"]).ok().stdout, blocks(&page, "text")[0]);
}
