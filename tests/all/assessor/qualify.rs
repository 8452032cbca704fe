//! `witness qualify`, with honest compilers and with wrappers that change the code in secret.

use crate::support::{Ran, Scratch, tool};

const REPORT: &str = "witness-qualification/qualification.md";

fn path_of(name: &str) -> String {
    Ran::of(tool("--path").arg(name)).ok().stdout.trim().to_owned()
}

/// `$CLANG` in the script is the real one.
fn qualify_wrapper(script: &str) -> Ran {
    let scratch = Scratch::new();
    scratch.write(
        "wrapper",
        format!("CLANG={}\ncase $1 in --version) exec $CLANG --version; esac\n{script}", path_of("clang")),
    );
    let ran = scratch.witness(&["qualify", "--cc", &format!("sh {}", scratch.path("wrapper").display())]);
    assert!(scratch.read(REPORT).lines().next().unwrap().ends_with("FAILED"));
    ran
}

#[test]
#[ignore = "needs clang and rustc"]
fn clang_and_rustc_pass_and_the_report_is_signed() {
    let scratch = Scratch::new();
    scratch.witness(&["keygen", "--secret", "key", "--public", "key.pub"]).ok();
    let (cc, rustc) = (format!("{} -O0 -std=c11", path_of("clang")), path_of("rustc"));
    scratch
        .witness(&["qualify", "--cc", &cc, "--cxx", &path_of("clang"), "--rustc", &rustc, "--secret-key", "key"])
        .ok()
        .says("PASSED");
    let report = scratch.read(REPORT);
    assert_eq!(report.matches("| passed |").count(), 27, "{report}");
    assert!(["clang version", "-std=c11", "rustc 1."].iter().all(|text| report.contains(text)), "{report}");

    let envelope = "witness-qualification/qualification.dsse.json";
    let verify =
        |file| scratch.witness(&["verify", "--envelope", envelope, "--public-key", "key.pub", "--module", file]);
    verify(REPORT).ok();
    verify("witness-qualification/compiler-2/masking/compliance-evidence.tar.gz").ok();
    scratch.write(REPORT, report.replace("-std=c11", "-std=c17"));
    verify(REPORT).exits(1);
}

#[test]
#[ignore = "needs clang"]
fn a_wrapper_that_optimises_fails() {
    qualify_wrapper(r#"exec $CLANG "$@" -O1"#).exits(3).says("TOR-1: 0 of");
}

#[test]
#[ignore = "needs clang"]
fn a_wrapper_that_shifts_the_columns_fails() {
    // Without checksums in the debug information, nothing but the columns gives it away.
    let script = r#"cp cases.c kept; sed 's/^/       /' kept >cases.c; $CLANG "$@" -gdwarf-4; mv kept cases.c"#;
    let ran = qualify_wrapper(script).exits(3).says("TOR-7: 72 of 72");
    assert!(ran.stdout.lines().any(|line| line.contains("TOR-1") && line.contains("; case_")), "{}", ran.stdout);
}

#[test]
fn a_compiler_that_is_missing_is_named() {
    Scratch::new().witness(&["qualify", "--cc", "no-such-clang -O0"]).exits(1).says("cannot start no-such-clang");
    Scratch::new().witness(&["qualify"]).exits(2);
}
