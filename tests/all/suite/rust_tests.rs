//! The Rust tests that libtest cannot run on Wasm by itself, and the crate's witness.toml.

use super::*;

pub(super) fn package(library: &str, more: &str) -> Scratch {
    let package = project("");
    package
        .write("Cargo.toml", format!("[package]\nname = 'demo'\nedition = '2024'\n{more}"))
        .write("src/lib.rs", library);
    package
}

pub(super) fn witness_test(package: &Scratch, flags: &str) -> Ran {
    Ran::of(as_user(package, "cargo-wasi", WITNESS).args(["test", "--secret-key=key"]).args(flags.split_whitespace()))
}

#[test]
#[ignore = "needs cargo-wasi"]
fn should_panic_tests_end_as_under_cargo_test() {
    let library = r#"pub fn dose(mg: u32) -> u32 { if mg > 99 { panic!("too much: {mg}") } mg }
        macro_rules! refuses { ($name:ident, $text:literal) => { #[test] #[should_panic = $text] fn $name() { dose(500); } } }
        refuses!(a_made_by_a_macro, "much: 500");
        #[test] #[should_panic] fn b_any() { dose(100); }
        #[test] #[should_panic(expected = "src/lib.rs")] fn c_other_message() { dose(100); }
        #[test] #[should_panic] fn d_returns() { dose(1); }
        #[test] #[should_panic] fn e_aborts() { std::process::abort(); }
        #[test] #[should_panic] fn f_catches() { _ = std::panic::catch_unwind(|| dose(100)); }
        #[test] fn g_threads() { std::thread::spawn(|| dose(1)).join().unwrap(); }"#;
    let package = package(library, "");
    let ran =
        witness_test(&package, "-v").exits(3).says("expected a panic with `src/lib.rs`, but it was `too much: 100`");
    let ran = ran.says("`f_catches` failed: it needs unwinding");
    ran.says("it needs threads, which WebAssembly lacks; skip it with `-- --skip g_threads`");
    let found = report(&package, "tests");
    let passed: Vec<_> = results(&found).into_iter().filter(|(_, result)| *result != "failed").collect();
    assert_eq!(passed, [("a_made_by_a_macro", "passed"), ("b_any", "passed")]);
    verify(&package, ARCHIVE, &["--replay"]).exits(3);
}

#[test]
#[ignore = "needs cargo-wasi"]
fn a_panic_that_the_sandbox_caused_and_a_filtered_test_verify_nothing() {
    let library = r#"/// ```should_panic
        /// demo::parse(&std::fs::read_to_string("../Cargo.toml").unwrap());
        /// ```
        pub fn parse(text: &str) -> usize { assert!(!text.is_empty()); text.len() }
        /// ```
        /// demo::slow();
        /// ```
        /// ```ignore
        /// demo::slow();
        /// ```
        pub fn slow() {}
        #[test] #[should_panic] fn a_file() { parse(&std::fs::read_to_string("../Cargo.toml").unwrap_or_default()); }
        #[test] #[should_panic] fn b_quiet_variable() { parse(&std::env::var("HOME").unwrap_or_default()); }
        #[test] #[should_panic(expected = "is_empty")] fn b_told() { parse(&std::env::var("A").unwrap_or_default()); }
        #[test] #[should_panic] fn b_value() { parse(&std::env::var("GIVEN").unwrap()[1..]); }
        #[test] #[should_panic] fn b_variable() { parse(&std::env::var("CARGO_PKG_NAME").unwrap()); }
        #[test] #[should_panic] fn c_process() { std::process::Command::new("true").status().unwrap(); }
        #[test] #[should_panic] fn c_quiet_process() { assert!(std::process::Command::new("true").status().is_ok()); }
        #[test] #[should_panic] fn c_quiet_socket() { assert!(std::net::TcpListener::bind("127.0.0.1:0").is_ok()); }
        #[test] #[should_panic] fn c_quiet_thread() { assert!(std::thread::Builder::new().spawn(|| ()).is_ok()); }
        #[test] fn c_without_a_process() { assert!(std::process::Command::new("").status().is_err()); parse("a"); }
        #[test] #[should_panic] fn d_own() { parse(""); }
        #[test] fn d_slow() { parse(""); }"#;
    let package = package(library, "");
    let config = "requirements = ['r.csv']\n[[verdict]]\nname = 'v'\nlibtest = true\ndoctests = true\n\
        env.GIVEN = 'x'\nfilter = ['--skip', 'slow']\ntest = [{ name = 'd_*', verifies = ['R-1'] }]";
    package.write("r.csv", "id,title\nR-1,One\n").write("witness.toml", config);
    witness_test(&package, "-v").exits(3).says("requirements: 0/1 verified").says("a file outside its folders");
    let expected = [
        ("a_file", "failed"),
        ("b_quiet_variable", "failed"),
        ("b_told", "passed"),
        ("b_value", "passed"),
        ("b_variable", "failed"),
        ("c_process", "failed"),
        ("c_quiet_process", "failed"),
        ("c_quiet_socket", "failed"),
        ("c_quiet_thread", "failed"),
        ("c_without_a_process", "passed"),
        ("d_own", "passed"),
        ("d_slow", "ignored"),
        ("src/lib.rs - parse (line 1)", "failed"),
        ("src/lib.rs - slow (line 5)", "ignored"),
        ("src/lib.rs - slow (line 8)", "ignored"),
    ];
    assert_eq!(results(&report(&package, "tests")), expected);
}

#[test]
#[ignore = "needs cargo-wasi"]
fn doctests_reach_the_library_and_add_no_code_of_their_own() {
    let library = "pub fn unused(a: bool) -> u8 {\n    if a {\n        1\n    } else {\n        2\n    }\n}\n\
        /// ```\n/// let x = 3;\n/// if x > 2 && x < 9 {\n///     assert_eq!(demo::floor(-4), 0);\n/// }\n/// ```\n\
        /// ```should_panic\n/// assert_eq!(demo::floor(4), 0);\n/// ```\n\
        /// ```no_run\n/// loop {}\n/// ```\n\
        pub fn floor<T: Default + PartialOrd>(v: T) -> T { if v < T::default() { T::default() } else { v } }\n\
        #[test] fn plain() { floor(1u8); }";
    let package = package(library, "");
    witness_test(&package, "").ok().says("not run: the documentation tests of demo");
    witness_test(&package, "--doc").ok().says("(line 17) - compile: it is only compiled");
    let found = report(&package, "tests");
    assert_eq!(
        results(&found),
        [("src/lib.rs - floor (line 14)", "passed"), ("src/lib.rs - floor (line 8)", "passed")]
    );
    let statuses: Vec<_> =
        found["decisions"].as_array().unwrap().iter().map(|d| d["status"].as_str().unwrap()).collect();
    assert_eq!(statuses, ["unreached", "full_mcdc"]);
    // The examples' own code would claim the lines of `unused`.
    assert_eq!(found["metrics"]["line"]["covered"], 1);
    verify(&package, ARCHIVE, &["--replay"]).ok();
}

#[test]
#[ignore = "needs cargo-wasi"]
fn the_crates_configuration_is_used_and_what_did_not_run_is_named() {
    let targets = "[[bin]]\nname = 'tool'\npath = 'src/tool.rs'\ntest = false\n[workspace]\nmembers = ['derive']\n[features]\nextra = []";
    let package = package("pub fn on(a: bool) -> u8 { if a { 1 } else { 2 } }\n#[test] fn t() { on(true); }", targets);
    package.write("src/tool.rs", "fn main() { if std::env::args().count() > 1 { println!() } }");
    package.write("derive/Cargo.toml", "[package]\nname = 'derive'\nedition = '2024'\n[lib]\nproc-macro = true");
    package.write("derive/src/lib.rs", "#[test] fn fails() { panic!() }");
    let ran =
        witness_test(&package, "--workspace --features extra").ok().says("lib `derive` of derive: a procedural macro");
    ran.says("bin `tool` of demo: it has `test = false`");
    assert_eq!(report(&package, "tests")["untraced"][0]["source_file"], "src/tool.rs");
    let unit = &package.json(&format!("{EVIDENCE}/tests/manifest.json"))["premises"]["units"];
    assert_eq!(
        *unit,
        serde_json::json!([{ "folder": "", "features": ["extra"], "debug_assertions": true, "is_optimised": false }])
    );

    let config = "requirements = ['r.csv']\ngate.mcdc = 100\n[[verdict]]\nname = 'v'\nlibtest = true\nexclude = ['src/tool.rs']\n\
        test = [{ name = 't', verifies = ['R-1'] }]\n";
    package.write("r.csv", "id,title\nR-1,One\n").write("witness.toml", config);
    witness_test(&package, "").exits(3).says("witness.toml for gates").says("requirements: 1/1 verified");
    witness_test(&package, "--no-config").ok();
    package.write(
        "witness.toml",
        format!("{config}justify = [{{ condition = 'a', category = 'defensive', reason = 'It is checked.' }}]"),
    );
    witness_test(&package, "").ok().says("1 condition justified");
}

#[test]
#[ignore = "needs cargo, node and wasm-bindgen-test-runner"]
fn wasm_bindgen_tests_run_under_node() {
    let library = r#"use wasm_bindgen::prelude::*;
        #[wasm_bindgen]
        pub struct Calendar { pub offset: u32 }
        #[wasm_bindgen]
        impl Calendar {
            pub fn is_leap(&self, year: u32) -> bool {
                let year = year + self.offset;
                (year % 4 == 0 && year % 100 != 0) || year % 400 == 0
            }
        }"#;
    let tests = r#"use wasm_bindgen_test::*;
        fn is_leap(year: u32) -> bool { demo::Calendar { offset: 0 }.is_leap(year) }
        #[wasm_bindgen_test] fn common() { assert!(!is_leap(2001)); }
        #[wasm_bindgen_test] async fn fourth() { assert!(is_leap(2004)); }
        #[wasm_bindgen_test] fn century() { assert!(!is_leap(1900)); }
        #[wasm_bindgen_test] fn wrong() { assert!(!is_leap(2000)); }
        #[wasm_bindgen_test] #[ignore] fn later() {}"#;
    let package =
        package(library, "[dependencies]\nwasm-bindgen = '=0.2.131'\n[dev-dependencies]\nwasm-bindgen-test = '0.3'");
    package.write("tests/web.rs", tests);
    let tools = ["wasm-bindgen-test-runner", "node20"].map(|name| Ran::of(tool("--path").arg(name)).ok().stdout);
    let [runner, node] = tools.map(|path| Path::new(path.trim()).with_file_name("").display().to_string());
    let script = format!("PATH=$PATH:{runner}:{node} witness test --target wasm32-unknown-unknown --secret-key key");
    Ran::of(as_user(&package, "cargo", "sh").args(["-c", &script])).exits(3);

    let found = report(&package, "tests");
    let expected =
        [("century", "passed"), ("common", "passed"), ("fourth", "passed"), ("later", "ignored"), ("wrong", "failed")];
    assert_eq!(results(&found), expected);
    let [decision] = &found["decisions"].as_array().unwrap()[..] else {
        panic!("glue is measured: {}", found["decisions"])
    };
    assert_eq!((&decision["level"], &decision["status"]), (&"source".into(), &"full_mcdc".into()));
    assert!(decision["truth_table"].as_array().unwrap().iter().all(|row| row["tests"].as_array().unwrap().len() == 1));
    assert_eq!(found["guards"].as_array().unwrap().len(), 1, "the overflow check of `+`");
    verify(&package, ARCHIVE, &["--replay"]).says("an outside harness ran its tests");
}

#[test]
#[ignore = "needs cargo-wasi"]
fn a_binary_without_tests_still_counts() {
    let package = package("pub fn one() -> u8 { 1 }\n#[test] fn t() { one(); }", "");
    package.write("src/bin/tool.rs", "fn main() {\n    if std::env::args().count() > 1 { demo::one(); }\n}\n");
    witness_test(&package, "--fail-under-mcdc 1").exits(3).says("src/bin/tool.rs:2");
}
