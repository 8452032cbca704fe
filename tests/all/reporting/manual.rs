//! The README and the concepts page show what witness does.

use crate::suite::as_user;
use crate::support::{Ran, Scratch, blocks, repository};

fn page(name: &str) -> String {
    std::fs::read_to_string(repository().join(name)).unwrap()
}

fn shell(scratch: &Scratch, script: &str) -> Ran {
    Ran::of(as_user(scratch, "cargo", "bash").args(["-ec", script])).ok()
}

#[test]
#[ignore = "needs rustc"]
fn the_worked_example_prints_the_table_that_it_shows() {
    let (page, scratch) = (page("docs/concepts.md"), Scratch::new());
    scratch.write("leap.rs", blocks(&page, "rust")[0]).compile("leap.rs", 0);
    std::fs::rename(scratch.path("m.wasm"), scratch.path("leap.wasm")).unwrap();
    shell(&scratch, &blocks(&page, "sh").concat()).says(blocks(&page, "text")[0]);
}

#[test]
#[ignore = "needs cargo with the Wasm target"]
fn the_readme_leads_to_a_verified_archive() {
    let ran = shell(&Scratch::new(), &blocks(&page("README.md"), "sh").concat());
    assert!(ran.stdout.lines().any(|line| line.starts_with("OK")), "{}", ran.stdout);
}

#[test]
fn the_readme_quotes_the_comment_that_the_actions_page_is_tested_against() {
    let readme = page("README.md");
    let quoted: Vec<&str> = readme.lines().filter(|line| line.starts_with('>')).collect();
    assert!(quoted.len() > 5 && page("docs/action.md").contains(&quoted.join("\n")));
}

#[test]
#[ignore = "needs cargo-wasi"]
fn the_readme_shows_a_gap_as_it_prints() {
    let library = "pub fn is_leap(year: u32) -> bool {\n    (year % 4 == 0 && year % 100 != 0) || year % 400 == 0\n}\n\
        #[test] fn common() { assert!(!is_leap(2001)); }\n\
        #[test] fn fourth() { assert!(is_leap(2004)); }\n\
        #[test] fn century() { assert!(!is_leap(1900)); }\n";
    let scratch = Scratch::new();
    scratch.write("Cargo.toml", "[package]\nname = 'leap'\nedition = '2024'").write("src/lib.rs", library);
    let mut ran = Ran::of(as_user(&scratch, "cargo-wasi", "cargo").args(["witness", "test"])).ok();
    let readme = page("README.md");
    let shown: Vec<&str> = blocks(&readme, "console")[0].split("...\n").skip(1).collect();
    assert_eq!(shown.len(), 2);
    for part in shown {
        ran = ran.says(part);
    }
}
