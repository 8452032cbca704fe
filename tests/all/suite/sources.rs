//! Sources in the suite: their link to the module, justifications, and leaving them out.

use std::time::{Duration, SystemTime};

use super::*;
use crate::support::repository;

const SOURCE: &str =
    "int is_leap(unsigned year) {\n    return (year % 4 == 0 && year % 100 != 0) || year % 400 == 0;\n}\n";

/// DWARF 4 has no checksums, so only the build can link source and module.
fn compile() -> String {
    let flags = "--target=wasm32 -nostdlib -Wl,--no-entry,--export-all -gdwarf-4";
    format!("{} clang {flags} leap.c -o leap.wasm", repository().join("scripts/tool").display())
}

fn link_after(project: &Scratch, build: &str, flags: &[&str]) -> (String, Ran) {
    project.write("witness.toml", leap_verdict(&format!("build = '{build}'"), &YEARS));
    let ran = suite(project, flags).ok();
    (report(project, "leap")["files"][0]["link"].as_str().unwrap().to_owned(), ran)
}

#[test]
#[ignore = "needs clang"]
fn only_a_build_that_compiled_the_source_links_it() {
    let project = project("");
    project.write("leap.c", SOURCE);
    assert_eq!(link_after(&project, &compile(), &[]).0, "build");
    verify(&project, ARCHIVE, &["--replay"]).ok();
    assert_eq!(link_after(&project, &compile(), &["--no-build"]).0, "unverified");

    let (link, ran) = link_after(&project, &format!("echo >>leap.c && {}", compile()), &[]);
    assert_eq!(link, "unverified");
    ran.says("leap.c changed during the build");

    let edits_afterwards = format!("build = '{} && echo >>leap.c'", compile());
    project.write("witness.toml", leap_verdict(&edits_afterwards, &YEARS));
    suite(&project, &[]).exits(1).says("leap.c changed after the module was built");

    // Another version arrives with an old date, so a build by dates does nothing.
    project.write("leap.c", SOURCE.replace("400", "800"));
    for (file, age) in [("leap.wasm", 60), ("leap.c", 600)] {
        let file = std::fs::File::options().write(true).open(project.path(file)).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(age)).unwrap();
    }
    let (link, ran) = link_after(&project, "true", &[]);
    assert_eq!(link, "unverified");
    ran.says("leap.c is newer than the module");
}

#[test]
#[ignore = "needs clang"]
fn a_justification_meets_the_gate_and_proves_nothing() {
    let keys = format!(
        "build = '{}'\ngate.mcdc = 100\njustify = [{{ file = 'leap.c', condition = 'year%400 == 0', \
         category = 'analysed', reason = 'The product retires before 2400.' }}]",
        compile()
    );
    let project = project(&leap_verdict(&keys, &YEARS[..3]));
    project.write("leap.c", SOURCE);
    suite(&project, &[]).ok().says("1 condition justified");
    assert_eq!(
        report(&project, "leap")["metrics"]["mcdc"],
        serde_json::json!({"covered": 2, "total": 3, "justified": 1})
    );
    verify(&project, ARCHIVE, &["--replay"]).ok();
}

#[test]
#[ignore = "needs clang"]
fn without_sources_replay_says_what_it_could_not_redo() {
    let project =
        project(&format!("omit_sources = true\n{}", leap_verdict(&format!("build = '{}'", compile()), &YEARS)));
    project.write("leap.c", format!("{SOURCE}// a trade secret\n"));
    suite(&project, &[]).ok();
    for (path, contents) in witness_verify::archive::unpack(&bytes(&project, ARCHIVE)).unwrap() {
        assert!(!String::from_utf8_lossy(&contents).contains("trade secret"), "{path}");
    }
    verify(&project, ARCHIVE, &["--check-content"]).ok();
    verify(&project, ARCHIVE, &["--replay"])
        .exits(1)
        .says("4 tests gave the same results")
        .says("leap.c were left out");
}

#[test]
#[ignore = "needs clang"]
fn replay_shows_a_file_that_was_renamed_out_of_scope() {
    let keys = format!("build = '{} weak.c'\nexclude = ['vendor/**']\nremap = {{ '/x' = 'vendor' }}", compile());
    let keys = keys.replace("-gdwarf-4", "-gdwarf-4 -fdebug-prefix-map=weak.c=/x/weak.c");
    let project = project(&leap_verdict(&keys, &YEARS));
    let untested = "int both(int a, int b) {\n    return a && b;\n}\n";
    project.write("leap.c", SOURCE).write("weak.c", untested).write("vendor/weak.c", untested);
    suite(&project, &[]).ok().says("100.0% 3/3");
    verify(&project, ARCHIVE, &["--replay"]).ok().says("renamed /x/weak.c to vendor/weak.c, which is not measured");
}
