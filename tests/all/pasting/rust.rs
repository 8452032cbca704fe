//! Crates with Rust's own tests.

use super::*;
use crate::suite::as_user;

fn witness(project: &Scratch, args: &[&str]) -> Ran {
    Ran::of(as_user(project, "cargo-wasi", "witness").args(args))
}

fn crate_of(files: &[(&str, &str)]) -> Scratch {
    let project = Scratch::new();
    project.write("Cargo.toml", "[package]\nname = 'flight'\nedition = '2024'\n[workspace]");
    for (path, text) in files {
        project.write(path, text);
    }
    project
}

#[test]
#[ignore = "needs cargo-wasi"]
fn stubs_for_conditions_arms_assertions_and_what_never_ran() {
    let source = "pub fn both(a: bool, b: bool) -> bool { a && b }
pub fn checked(x: u8) { assert!(x < 9); }
pub fn unused() -> u8 { 7 }
pub fn sign(x: Option<i8>) -> i8 {
    match x {
        None => 0,
        Some(_) => 1,
    }
}
#[test]
fn first() { both(false, false); checked(0); sign(None); }
";
    let project = crate_of(&[("src/lib.rs", source)]);
    witness(&project, &["test"]).ok();
    let answers = [
        ("_tt_", "both(true, true);"),
        ("_tf_", "both(true, false);"),
        ("fn checked_", "checked(9);"),
        ("fn unused_", "unused();"),
        ("fn sign_", "sign(Some(1));"),
    ];
    let tests = Pastes::of(&project).filled("Beside", &answers);
    assert!(tests.contains("#[should_panic]\nfn checked_") && tests.contains("// Reach 1 at src/lib.rs:7."), "{tests}");
    project.write("src/lib.rs", [source, &tests].concat());
    witness(&project, &["test"]).ok();
    assert_no_gaps(&project);
}

#[test]
#[ignore = "needs cargo, node and wasm-bindgen-test-runner"]
fn stubs_for_wasm_bindgen() {
    let source = "pub fn both(a: bool, b: bool) -> bool { a && b }\n";
    let tests = "use flight::both;\n#[wasm_bindgen_test::wasm_bindgen_test]\nfn neither() { both(false, false); }\n";
    let project = crate_of(&[("src/lib.rs", source)]);
    let dependencies = "\n[dev-dependencies]\nwasm-bindgen = '=0.2.131'\nwasm-bindgen-test = '0.3'";
    project.write("Cargo.toml", project.read("Cargo.toml") + dependencies);
    let tools = ["wasm-bindgen-test-runner", "node20"].map(|name| project.tool("--path", &[name]).ok().stdout);
    let [runner, node] = tools.map(|path| std::path::Path::new(path.trim()).with_file_name("").display().to_string());
    let script = format!("PATH=$PATH:{runner}:{node} witness test --target wasm32-unknown-unknown");
    let run_with = |more: &str| {
        Ran::of(as_user(project.write("tests/web.rs", [tests, more].concat()), "cargo", "sh").args(["-c", &script]))
            .ok();
    };
    run_with("");
    run_with(&Pastes::of(&project).filled("Beside", &[("_tt_", "both(true, true);"), ("_tf_", "both(true, false);")]));
    assert_no_gaps(&project);
}

/// Pastes each test at the end of the file that it names, and gives the tests and the conditions that stay open.
fn explore_and_paste(project: &Scratch) -> (String, Vec<String>) {
    let tests = found_tests(witness(project, &EXPLORE));
    for code in tests.iter().map(|test| text(&test["code"])) {
        let file = code.lines().next().unwrap().trim_start_matches("// For the end of ").trim_end_matches('.');
        project.write(file, project.read(file) + code);
    }
    witness(project, &["test"]).ok();
    let is_choice = |gap: &&Value| gap["kind"] == "condition" || gap["kind"] == "arm";
    (joined(&tests, "code"), gaps(project).iter().filter(is_choice).map(|gap| text(&gap["text"]).to_owned()).collect())
}

const SHAPES: &str = r#"#![deny(warnings)]
mod units;
use std::time::Duration;
pub struct Point { pub x: i8, pub y: f32, pub r#type: (bool, char) }
pub struct Pair(pub u8, pub i64);
pub struct Small(pub u8, pub u8, pub u8);
pub struct Nothing {}
pub enum Command<'a> { Stop, Move(Point), Say { text: &'a str, times: Option<u16> } }
pub enum Tree { Leaf, Node(Box<u8>, Box<Tree>) }

pub fn field(text: Option<&str>) -> bool { matches!(text, Some(own) if own == "N") }
pub fn point(_: Nothing, point: &Point) -> bool { point.x == -77 && point.y > 9.0 && point.r#type.1 == 'q' }
pub fn pair(pair: Pair, small: Small) -> bool { pair.1 == -5_000_000_000 && pair.0 == 3 && small.2 == 201 }
pub fn either(given: Result<u32, i32>, wide: Option<f64>) -> bool { given == Err(-4242) && wide == Some(2.0) }
pub fn obey(command: Command) -> bool {
    match command {
        Command::Stop => false,
        Command::Move(to) => to.r#type.0 && to.x > 100,
        Command::Say { text, times } => text == "hi" && times == Some(300),
    }
}
pub fn owned(name: String, list: Vec<u16>, bytes: &Vec<u8>) -> bool { name == "ok" && list.last() == Some(&999) && bytes.len() == 2 }
pub fn lent(out: &mut [u8], words: &[&str], pair: (&[u8], [i16; 2])) -> bool {
    out.len() == 3 && words.len() == 2 && pair.0 == b"z" && pair.1[1] == -300
}
pub fn deep(tree: &Tree) -> bool { if let Tree::Node(key, _) = tree { **key == 77 } else { false } }
pub fn slow(time: Duration, unit: units::Unit) -> bool { time.as_secs() == 61 && unit as i8 == -3 }
pub fn limited(x: u16) { assert!(x != 555); }

#[test]
fn once() {
    let origin = || Point { x: 0, y: 0.0, r#type: (false, 'a') };
    assert!(!(field(None) | point(Nothing {}, &origin()) | pair(Pair(0, 0), Small(0, 0, 0)) | either(Ok(0), None)));
    assert!(!(obey(Command::Stop) | owned(String::new(), Vec::new(), &Vec::new()) | lent(&mut [], &[], (b"", [0, 0]))));
    assert!(!(deep(&Tree::Leaf) | slow(Duration::ZERO, units::Unit::Metres)));
    limited(0);
}
"#;

#[test]
#[ignore = "needs cargo-wasi"]
fn found_structs_tuples_enums_options_and_references() {
    let project = crate_of(&[("src/lib.rs", SHAPES), ("src/units.rs", "pub enum Unit { Metres = 1, Feet = -3 }\n")]);
    let (tests, open) = explore_and_paste(&project);
    assert_eq!(open, Vec::<String>::new(), "{tests}");
    assert!(tests.contains(r#"field(Some("N"))"#) && tests.contains("#[should_panic]"), "{tests}");
}

const METHODS: &str = r#"#![deny(unused_mut, unused_variables)]
/// At most 100.
pub struct Percent(u8);
impl Percent {
    pub fn new(value: u8) -> Option<Self> { (value <= 100).then_some(Self(value)) }
    pub(crate) fn raw(value: u8) -> Self { Self(value) }
    #[doc(hidden)]
    pub fn unchecked(value: u8) -> Self { Self(value) }
    fn overfill(&mut self) { self.0 = 255; }
    pub fn is_high(&self) -> bool { self.0 == 93 || self.0 > 100 }
}

#[non_exhaustive]
pub struct Sealed { pub code: u8 }
pub fn is_set(sealed: &Sealed) -> bool { sealed.code > 0 && sealed.code < 9 }

pub struct Gain(f32);
impl TryFrom<u16> for Gain {
    type Error = ();
    fn try_from(value: u16) -> Result<Self, ()> { value.checked_sub(5000).map(|own| Self(own.into())).ok_or(()) }
}

#[derive(Default)]
pub struct Pump { is_primed: bool, is_strict: bool, last: [u8; 2] }
impl Pump {
    pub fn strict(self) -> Self { Self { is_strict: true, ..self } }
    pub fn prime(&mut self, code: u16) { self.is_primed = code == 1234; }
    pub fn push(&mut self, byte: u8) { self.last = [self.last[1], byte]; }
    pub fn may_run(&self, gain: &Gain) -> bool { self.is_primed && self.is_strict && gain.0 > 2.0 }
    pub fn is_done(&self) -> bool { self.last[0] == b'O' && self.last[1] == b'K' }
}

#[test]
fn once() {
    let (mut percent, mut pump) = (Percent::raw(0), Pump::default().strict());
    percent.overfill();
    pump.prime(0);
    pump.push(0);
    assert!(!(Percent::unchecked(0).is_high() | Percent::new(0).unwrap().is_high() | is_set(&Sealed { code: 0 })));
    assert!(!(pump.may_run(&Gain::try_from(5000).unwrap()) | pump.is_done()));
}
"#;

#[test]
#[ignore = "needs cargo-wasi"]
fn found_receivers_come_only_from_public_constructors_and_methods() {
    let project = crate_of(&[("src/lib.rs", METHODS)]);
    let (tests, open) = explore_and_paste(&project);
    assert_eq!(open, ["self.0 > 100", "sealed.code > 0", "sealed.code < 9"], "{tests}");
    assert!(tests.contains("Percent::new(93).unwrap()") && tests.contains("the_pump.prime(1234)"), "{tests}");
}
