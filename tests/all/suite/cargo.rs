//! `cargo witness test` and `libtest = true`, on a workspace of two crates.

use super::*;

const CALENDAR: &str = r#"pub fn is_leap(year: u32) -> bool {
    (year % 4 == 0 && year % 100 != 0) || year % 400 == 0
}

pub fn never_called(a: bool, b: bool) -> bool {
    a && b
}

pub fn days(year: u32) -> u32 {
    helper::positive(year) + 364
}

#[cfg(test)]
mod tests {
    #[test]
    fn common() {
        let year = std::hint::black_box(2001);
        if year > 0 && year < 3000 {
            assert!(!super::is_leap(year));
        }
    }

    #[test]
    #[ignore]
    fn broken() {
        println!("about to fail");
        assert!(super::is_leap(1));
    }

    #[test]
    #[cfg(feature = "extra")]
    fn extra() {}
}
"#;

const INTEGRATION: &str = r#"use calendar::*;

#[test]
fn fourth() {
    assert!(is_leap(2004) && days(1) == 365);
}

#[test]
fn century() {
    assert!(!is_leap(1900));
}

#[test]
fn fourth_century() {
    assert!(is_leap(2000));
}

mod tests {
    #[test]
    fn common() {}
}
"#;

fn workspace() -> Scratch {
    let package = |name: &str| format!("[package]\nname = '{name}'\nedition = '2024'\n");
    let rest =
        "[dependencies]\nhelper.path = '../helper'\n[features]\nextra = []\n[[test]]\nname = 'plain'\nharness = false";
    let workspace = project("");
    workspace
        .write("Cargo.toml", "[workspace]\nresolver = '3'\nmembers = ['calendar', 'helper']")
        .write("calendar/Cargo.toml", package("calendar") + rest)
        .write("calendar/src/lib.rs", CALENDAR)
        .write("calendar/tests/years.rs", INTEGRATION)
        .write("calendar/tests/plain.rs", "fn main() {}")
        .write("helper/Cargo.toml", package("helper"))
        .write("helper/src/lib.rs", "pub fn positive(x: u32) -> u32 {\n    if x > 0 { 1 } else { 0 }\n}\n");
    workspace
}

#[test]
#[ignore = "needs cargo-wasi"]
fn a_crate_is_measured_by_its_own_tests() {
    let workspace = workspace();
    let cargo = |flags: &str| {
        Ran::of(as_user(&workspace, "cargo-wasi", "cargo").args(["witness", "test"]).args(flags.split(' ')))
    };
    cargo("-p calendar --secret-key key --verbose").ok().says("fourth_century").says("year % 400 == 0");
    let found = report(&workspace, "tests");
    let passed = |name| (name, "passed");
    let expected = [
        ("tests::broken", "ignored"),
        passed("calendar::tests::common"),
        passed("plain"),
        passed("century"),
        passed("fourth"),
        passed("fourth_century"),
        passed("years::tests::common"),
    ];
    assert_eq!(results(&found), expected);
    // The pairs span two binaries. Test code and the other crate are out of scope.
    let decisions = found["decisions"].as_array().unwrap().iter();
    let decisions: Vec<_> =
        decisions.map(|d| (d["source_line"].as_u64().unwrap(), d["status"].as_str().unwrap())).collect();
    assert_eq!(decisions, [(2, "full_mcdc"), (6, "unreached")]);
    assert_eq!(found["files"].as_array().unwrap().len(), 1);
    assert_eq!(
        (&found["files"][0]["source_file"], &found["files"][0]["link"]),
        (&"calendar/src/lib.rs".into(), &"build".into())
    );
    verify(&workspace, ARCHIVE, &["--replay"]).ok();

    cargo("-p calendar").exits(1).says("a throwaway key will not replace");
    verify(&workspace, ARCHIVE, &[]).ok();

    let flags =
        "--secret-key key -p calendar --lib --features extra --summary-only --fail-under-mcdc 90 -- --include-ignored";
    cargo(flags).exits(3).says("about to fail").says("the gate wants 90%");
    assert!(results(&report(&workspace, "tests")).contains(&passed("tests::extra")));
    cargo("--secret-key key -p calendar --lib nothing").exits(1).says("no tests to run");
    workspace.write("calendar/tests/panics.rs", "#[test]\n#[should_panic]\nfn always() { panic!() }");
    cargo("--secret-key key -p calendar --test panics --no-fail-fast --color never").ok().says("1/1");
}

#[test]
#[ignore = "needs cargo-wasi"]
fn a_member_of_a_workspace_attaches_requirements_by_pattern() {
    let workspace = workspace();
    let config = "requirements = ['requirements.csv']\n[[verdict]]\nname = 'years'\nlibtest = true\n\
        cargo = ['--test', 'years']\ntest = [{ name = '*century', verifies = ['R-1'] }, { name = 'years::*', verifies = ['R-2'] }]";
    workspace.write("calendar/requirements.csv", "id,title\nR-1,Centuries\nR-2,All years\n");
    workspace
        .write("calendar/witness.toml", config)
        .write("calendar/src/lib.rs", format!("{CALENDAR}pub mod dropped;"));
    workspace.write("calendar/src/dropped.rs", "pub fn either(a: bool, b: bool) -> bool {\n    a || b\n}\n");
    let suite =
        || Ran::of(as_user(&workspace, "cargo-wasi", WITNESS).args(["suite", "--config=calendar/witness.toml"]));
    suite().ok().says("requirements: 2/2 verified");
    let found = report(&workspace, "years");
    // Only cargo's dependency file names this one, by its path from the workspace.
    assert_eq!(found["files"][0]["source_file"], "src/dropped.rs");
    let tests = &found["tests"];
    assert_eq!(
        [&tests[0]["verifies"], &tests[1]["verifies"]],
        [&serde_json::json!(["R-1", "R-2"]), &serde_json::json!(["R-2"])]
    );

    workspace.write("calendar/witness.toml", config.replace("*century", "centuri"));
    suite().exits(1).says("no test matches `centuri`. Did you mean `century`?");
}

#[test]
fn a_missing_target_gives_the_command_that_installs_it() {
    let workspace = workspace();
    // A Rust whose library folder is empty has no target at all.
    workspace.write("rustc.sh", "#!/bin/sh\nexec rustc --sysroot=empty \"$@\"\n");
    Ran::of(Command::new("chmod").arg("+x").arg(workspace.path("rustc.sh"))).ok();
    let ran = Ran::of(workspace.command(&["test", "--offline"]).env("RUSTC", workspace.path("rustc.sh")));
    ran.exits(1).says("the wasm32-wasip1 target is not installed; run `rustup target add wasm32-wasip1`");
}

#[test]
#[ignore = "needs cargo-wasi"]
fn a_checkout_that_was_copied_with_its_target_folder_is_built_afresh() {
    let (first, copy) = (workspace(), Scratch::new());
    let measure = |workspace: &Scratch| {
        Ran::of(as_user(workspace, "cargo-wasi", "cargo").args(["witness", "test", "-p", "calendar"])).ok();
        report(workspace, "tests")["metrics"]["mcdc"].clone()
    };
    // The three conditions of `is_leap` are proved, and the two of `never_called` are not.
    let expected = serde_json::json!({"covered": 3, "total": 5, "justified": 0});
    assert_eq!(measure(&first), expected);
    Ran::of(Command::new("cp").arg("-a").arg(first.path(".")).arg(copy.root())).ok();
    assert_eq!(measure(&copy), expected);
}
