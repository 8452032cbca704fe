//! The way from a gap to its test, in a browser.

use super::*;
use crate::support::{WITNESS, repository};

const SOURCE: &str = "fn half(x: u8) -> Option<u8> { x.checked_sub(1) }
#[unsafe(no_mangle)]
pub extern \"C\" fn grade(x: u8) -> u8 {
    debug_assert!(x != 213);
    let is_small = matches!(x, 1 | 2);
    match half(x) {
        Some(y) if y > 50 => 1,
        Some(y) if y > 20 => 2,
        _ => chain(x).unwrap_or(0) + is_small as u8,
    }
}
fn chain(x: u8) -> Option<u8> {
    let y = x
        .checked_add(250)?
        .checked_sub(252)?;
    Some(y)
}
#[unsafe(no_mangle)]
pub extern \"C\" fn idle() -> u8 { SIZE }
const SIZE: u8 = size(3);
const fn size(n: u8) -> u8 { if n > 1 { 1 } else { 2 } }
";

const TABLE: &str = r#"(module (func (export "pick") (param i32) (result i32)
    (block (block (br_table 0 1 (i32.sub (local.get 0) (i32.const 40)))) (return (i32.const 1))) (i32.const 2)))"#;

#[test]
#[ignore = "needs rustc, chromium and playwright"]
fn a_browser_follows_gaps_through_edits_and_failures() {
    let project = Scratch::new();
    let [rustc, chromium] = ["rustc", "chromium"].map(|name| project.tool("--path", &[name]).ok().stdout);
    let build = format!(
        "{WITNESS} rustc {} --edition=2024 --crate-type=cdylib --target=wasm32-unknown-unknown -g m.rs -o m.wasm",
        rustc.trim()
    );
    let verdicts = format!(
        "[[verdict]]\nname = 'v'\nmodule = 'm.wasm'\nbuild = '{build}'\ntest = [{{ name = 'two', invoke = 'grade:2' }}]
        [[verdict]]\nname = 'table'\nmodule = 't.wasm'\ntest = [{{ name = 'other', invoke = 'pick:0' }}]"
    );
    project.write("m.rs", SOURCE).wat("t.wasm", TABLE).write("witness.toml", verdicts).witness(&["suite"]).ok();
    let script = repository().join("tests/all/pasting/pages.py");
    project.tool("python", &[script.to_str().unwrap(), chromium.trim(), WITNESS]).ok().says("all checks passed");
}
