//! What each setting of a verdict does to compiled code.

use super::*;

const BUILD: &str = "--target=wasm32 -g -nostdlib -Wl,--no-entry,--export-all -o m.wasm";
const BOTH: &str = "int both(int a, int b) {\n    return a && b;\n}\n";

/// One verdict of `m.wasm`, with a test for each call.
pub(super) fn configure(project: &Scratch, top: &str, keys: &str, calls: &str) {
    let test = |call: &str| format!("[[verdict.test]]\nname = '{call}'\ninvoke = '{call}'\n");
    let tests: String = calls.split_whitespace().map(test).collect();
    project.write("witness.toml", format!("{top}\n[[verdict]]\nname = 'v'\nmodule = 'm.wasm'\n{keys}\n{tests}"));
}

pub(super) fn compiled(files: &[(&str, &str)], flags: &[&str]) -> Scratch {
    let project = project("");
    files.iter().for_each(|(name, text)| _ = project.write(name, text));
    let names = files.iter().map(|(name, _)| *name);
    project.tool("clang", &Vec::from_iter(BUILD.split(' ').chain(names).chain(flags.iter().copied()))).ok();
    project
}

/// Covered, justified and total.
pub(super) fn mcdc(project: &Scratch) -> [u64; 3] {
    ["covered", "justified", "total"].map(|key| report(project, "v")["metrics"]["mcdc"][key].as_u64().unwrap())
}

#[test]
#[ignore = "needs clang"]
fn a_gate_on_each_file_is_not_met_by_the_total() {
    let project = compiled(&[("a.c", BOTH), ("b.c", "int sign(int a) { return a < 0 ? -1 : 1; }\n")], &[]);
    let calls = "both:0,0 both:1,0 both:1,1 sign:1";
    configure(&project, "gate = { mcdc = 60 }", "", calls);
    suite(&project, &[]).ok();
    configure(&project, "gate = { mcdc = 60, per_file = true }", "", calls);
    suite(&project, &[]).exits(3).says("b.c");
}

#[test]
#[ignore = "needs clang"]
fn a_marked_region_needs_its_own_stop_and_ends_above_it() {
    let source = "int f(int v) {
        // LCOV_EXCL_START
        if (v == -1) return 1; // LCOV_EXCL_END
        if (v == -2) return 2; // LCOV_EXCL_START
        if (v == -3) return 3; // LCOV_EXCL_STOP
        return v;
    }";
    let project = compiled(&[("a.c", source)], &[]);
    configure(&project, "", "exclusion_markers = true", "f:1");
    suite(&project, &[]).ok().says("a.c:2: this marker excuses nothing: it has no STOP");
    assert_eq!(mcdc(&project), [0, 1, 3]);
}

#[test]
#[ignore = "needs clang"]
fn exclusion_markers_excuse_only_when_asked() {
    let project = compiled(&[("a.c", &BOTH.replace("b;", "b; // LCOV_EXCL_BR_LINE"))], &[]);
    configure(&project, "", "", "both:1,1");
    suite(&project, &[]).ok();
    assert_eq!(mcdc(&project), [0, 0, 2]);
    configure(&project, "", "exclusion_markers = true", "both:1,1");
    suite(&project, &[]).ok();
    assert_eq!(mcdc(&project), [0, 2, 2]);
}

#[test]
#[ignore = "needs clang"]
fn a_lone_comparison_is_a_decision_only_when_asked() {
    let project = compiled(&[("a.c", "int hot(int t) { return t > 100; }\n")], &[]);
    configure(&project, "", "", "hot:0 hot:101");
    suite(&project, &[]).ok();
    assert_eq!(mcdc(&project), [0, 0, 0]);
    configure(&project, "", "boolean_expressions = true", "hot:101");
    suite(&project, &[]).ok();
    assert_eq!(report(&project, "v")["decisions"][0]["truth_table"][0]["outcome"], true);
    assert_eq!(mcdc(&project), [0, 0, 1]);
    configure(&project, "", "boolean_expressions = true", "hot:0 hot:101");
    suite(&project, &[]).ok();
    assert_eq!(mcdc(&project), [1, 0, 1]);
    verify(&project, ARCHIVE, &["--replay"]).ok();
}

#[test]
#[ignore = "needs rustc"]
fn a_macro_that_the_verdict_names_is_listed_and_not_counted() {
    let source = "macro_rules! trace { ($n:ident) => { if $n > 9 { core::hint::black_box($n); } } }
        #[unsafe(no_mangle)] pub extern \"C\" fn f(n: i32) -> i32 {
            trace!(n);
            if n > 0 { 1 } else { 0 }
        }";
    let project = project("");
    project.write("m.rs", source).compile("m.rs", 0);
    configure(&project, "", "", "f:0 f:1");
    suite(&project, &[]).ok();
    assert_eq!(mcdc(&project), [1, 0, 2]);
    configure(&project, "", "generated = ['trace']", "f:0 f:1");
    suite(&project, &[]).ok();
    assert_eq!(mcdc(&project), [1, 0, 1]);
    assert!(report(&project, "v")["generated"].to_string().contains("trace"));
}

#[test]
#[ignore = "needs clang"]
fn the_pages_show_the_approval_the_compiler_and_its_flags() {
    let project = compiled(&[("a.c", BOTH)], &[]);
    let clang = project.tool("--path", &["clang"]).ok().stdout;
    let justify = "justify = [{ condition = 'b', category = 'defensive', reason = 'It is checked.', approved_by = 'The board', \
        date = 2026-03-04, ticket = 'CR-12' }]";
    configure(&project, "", &format!("build = '{} -DLEVEL=3 a.c {BUILD}'\n{justify}", clang.trim()), "both:1,1");
    suite(&project, &[]).ok();
    let page = |name: &str| project.read(&format!("{EVIDENCE}/witness-pages/v/{name}.html"));
    assert!(["The board", "2026-03-04", "CR-12"].iter().all(|word| page("justifications-0").contains(word)));
    assert!(["-DLEVEL=3", "clang version"].iter().all(|word| page("index").contains(word)));
}

#[test]
#[ignore = "needs clang"]
fn a_stripped_module_is_counted_once_at_object_level() {
    let project = compiled(&[("a.c", BOTH)], &["-s"]);
    configure(&project, "", "include = ['a.c']", "both:1,0");
    suite(&project, &[]).ok().says("no debug information");
    let report = report(&project, "v");
    assert_eq!(report["untraced"], serde_json::json!([]));
    assert!(report["decisions"].as_array().unwrap().iter().all(|decision| decision["level"] == "object"));
}

#[test]
#[ignore = "needs clang"]
fn a_file_without_columns_is_measured_as_any_other() {
    let project = compiled(&[("a.c", BOTH)], &["-gno-column-info"]);
    configure(&project, "", "", "both:1,0");
    suite(&project, &["-v"]).ok().says("MC/DC is 0/2 at source level and 0/0 at object level");
}

#[test]
#[ignore = "needs clang"]
fn text_from_the_launcher_is_archived_only_with_its_source() {
    let secret = "int secret(void) { return 0xC0FFEE; }\n";
    let project = compiled(&[("a.c", BOTH), ("secret.c", secret)], &[]);
    let clang = project.tool("--path", &["clang"]).ok().stdout;
    project.witness(&Vec::from_iter(["cc", clang.trim(), "a.c", "secret.c"].into_iter().chain(BUILD.split(' ')))).ok();
    let texts_kept = |settings: &str| {
        configure(&project, settings, "exclude = ['secret.c']", "both:1,0");
        suite(&project, &[]).ok();
        let files = witness_verify::archive::unpack(&bytes(&project, ARCHIVE)).unwrap();
        assert!(files.values().all(|contents| !String::from_utf8_lossy(contents).contains("0xC0FFEE")));
        files.keys().filter(|path| path.contains("/.witness/")).count()
    };
    assert_eq!(texts_kept(""), 1);
    verify(&project, ARCHIVE, &["--replay"]).ok();
    assert_eq!(texts_kept("omit_sources = true"), 0);
}

#[test]
#[ignore = "needs clang"]
fn paths_as_windows_spells_them_are_measured_and_replay() {
    let checked = "int share(int n) {\n    return 9 / n;\n}\n";
    for (recorded, remapped) in [
        (r"C:\work\proj", r"C:\work\proj"),
        (r"\\?\C:\work\proj", "C:/work/proj"),
        (r"\\?\UNC\host\share", r"\\host\share"),
    ] {
        let files = [("src/a.c", &*format!("{BOTH}{checked}")), ("tests/t.c", "int t(int a) { return a ? 4 : 5; }\n")];
        let project = compiled(&files, &[&format!("-fdebug-compilation-dir={recorded}")]);
        let keys = format!("remap = {{ '{remapped}' = '.' }}\nexclude = ['tests/**']");
        configure(&project, "", &keys, "both:0,0 both:1,0 both:1,1 share:0");
        suite(&project, &[]).exits(3).says("(at src/a.c:5)");
        assert_eq!(mcdc(&project), [2, 0, 2], "{recorded}");
        verify(&project, ARCHIVE, &["--replay"]).says("replay of v").says("gave the same results");
    }
}

#[test]
#[ignore = "needs rustc"]
fn trimming_shrinks_the_archive_and_changes_no_finding() {
    let source = "#[unsafe(no_mangle)] pub extern \"C\" fn f(n: i32) -> usize {
        match n.to_string().len().cmp(&2) { std::cmp::Ordering::Less if n > 0 && n < 5 => 1, _ => 2 }
    }";
    let project = project("");
    project.write("m.rs", source).compile("m.rs", 0);
    let [whole, trimmed] = ["", "trim_debug = true"].map(|key| {
        configure(&project, "", key, "f:0 f:1 f:100");
        suite(&project, &[]).ok();
        (bytes(&project, ARCHIVE).len(), report(&project, "v"))
    });
    assert!(trimmed.0 < whole.0 * 2 / 3, "{} of {}", trimmed.0, whole.0);
    for part in ["decisions", "matches", "metrics"] {
        assert_eq!(trimmed.1[part], whole.1[part]);
    }
    verify(&project, ARCHIVE, &["--replay"]).ok();
}
