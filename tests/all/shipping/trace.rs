//! The trace from source to object, its gate and its justifications.

use super::*;
use crate::support::{blocks, tool};

const LIBRARY: &str = "__attribute__((noinline)) int count_bits(unsigned x) {
    int n = 0;
    while (x) { n += x & 1; x >>= 1; }
    return n;
}
";

/// Lines 5 to 8 each have a decision: one that must branch, one that is a `select`, one that is never true, and a table.
const PRODUCT: &str = "#include \"vendor/bits.c\"
volatile int port;
int step(int a, int b) {
    int never = 0;
    if (a > 3) port = count_bits(a);
    int most = a > b ? a : b;
    if (never) port = 99;
    switch (b) { case 0: port = 5; break; case 1: port; break; case 2: port = port; break; case 3: port += 2; port; }
    return most;
}
int scale(int x) {
    return (x ^ 0x1234567) * 0x2345671;
}
";

fn config(keys: &str) -> String {
    format!(
        "[gate]
        unexplained = 0
        [[verdict]]
        name = 'source'
        module = 'source.debug.wasm'
        exclude = ['vendor']
        test = [
            {{ name = 'small', invoke = 'step:1,0', expect = 1 }},
            {{ name = 'large', invoke = 'step:5,1', expect = 5 }},
            {{ name = 'scale', invoke = ['scale:1', 'step:1,0'] }},
        ]
        [[verdict]]
        name = 'shipped'
        module = 'shipped.wasm'
        debug = 'shipped.debug.wasm'
        source_verdict = 'source'
        {keys}"
    )
}

fn project() -> Scratch {
    let project = Scratch::new();
    project.write("m.c", PRODUCT).write("vendor/bits.c", LIBRARY);
    build(&project, "m.c", 0, "source");
    build(&project, "m.c", 1, "shipped");
    project
}

/// Changes the shipped module and its twin alike.
fn patch(project: &Scratch, old: &[u8], new: &[u8]) {
    let mut twin = bytes(project, "shipped.debug.wasm");
    let at = twin.windows(old.len()).position(|window| window == old).unwrap();
    twin[at..at + new.len()].copy_from_slice(new);
    project.write("shipped.debug.wasm", &twin).write("shipped.wasm", stripped(&twin));
}

fn unexplained(project: &Scratch) -> Vec<String> {
    let mut branches = stored(project, "shipped", "source-to-object")["branches"].take();
    branches.as_array_mut().unwrap().retain(|branch| branch["class"] == "unexplained");
    listed(&branches, &["function", "source_line", "ways_taken", "detail"])
}

#[test]
#[ignore = "needs clang"]
fn each_branch_has_its_class_and_each_decision_its_fate() {
    let project = project();
    for keys in ["single_memory = true\nno_counters = true", ""] {
        suite(&project, &config(keys)).ok().says("0 unexplained");
        let trace = stored(&project, "shipped", "source-to-object");
        let fates = listed(&trace["decisions"], &["source_line", "fate"]);
        assert_eq!(fates, ["5 branches", "6 branch-free", "7 removed", "8 branches"]);
        let branches = listed(&trace["branches"], &["function", "class", "detail", "ways_taken", "both_ways"]);
        let (library, own): (Vec<_>, Vec<_>) = branches.iter().partition(|branch| branch.starts_with("count_bits"));
        assert_eq!(own, ["step decision a > 3 2 true", "step arm switch (b) 2 false"]);
        // The tests never give it 0, and 5 goes round the loop and then leaves it.
        assert_eq!(
            library,
            ["count_bits out-of-scope count_bits 1 false", "count_bits out-of-scope count_bits 2 true"]
        );
    }
    let page = project.read(&format!("{EVIDENCE}/witness-pages/shipped/source-to-object-0.html"));
    assert!(["no proof", "a &gt; 3", "branch-free", "count_bits"].iter().all(|text| page.contains(text)), "{page}");
    assert!(!project.path(&format!("{EVIDENCE}/witness-pages/source/source-to-object-0.html")).exists());
    verify(&project, &["--replay", "--module=shipped.wasm"]).ok();
}

#[test]
#[ignore = "needs clang"]
fn a_branch_that_is_patched_in_is_unexplained_until_it_is_justified() {
    let project = project();
    // `i32.const 0x1234567, i32.xor` becomes `local.get 0, i32.eqz, br_if 0, nop`: `scale` returns at once for 0.
    // The constant had no line of its own, so the branch has that of the function's head.
    patch(&project, &[0x41, 0xe7, 0x8a, 0x8d, 0x09, 0x73], &[0x20, 0x00, 0x45, 0x0d, 0x00, 0x01]);
    suite(&project, &config("")).exits(3).says("1 branch unexplained, and the gate allows 0").says("m.c:11");
    assert_eq!(unexplained(&project), ["scale 11 1 the source has no decision at its position"]);

    let justify = |function: &str| {
        config(&format!(
            "justify = [{{ function = '{function}', unexplained = true, category = 'analysed', reason = 'a patch' }}]"
        ))
    };
    suite(&project, &justify("step")).exits(3);
    assert_eq!(stored(&project, "shipped", "report")["metrics"]["mcdc"]["justified"], 0);
    suite(&project, &justify("scale")).ok().says("1 unexplained, 1 justified");
    assert_eq!(stored(&project, "shipped", "report")["metrics"]["mcdc"]["justified"], 0);
    verify(&project, &["--replay"]).ok();
}

#[test]
#[ignore = "needs clang"]
fn positions_that_do_not_fit_a_function_explain_nothing_in_it() {
    let project = project();
    // A line started at the `i32.xor`, whose byte now lies inside a constant.
    patch(
        &project,
        &[0x41, 0xe7, 0x8a, 0x8d, 0x09, 0x73],
        &[0x41, 0x00, 0x0d, 0x00, 0x41, 0x00, 0x1a, 0x41, 0x81, 0x80, 0x00],
    );
    suite(&project, &config("")).exits(3);
    assert_eq!(unexplained(&project), ["scale null 1 the debug information does not fit its function"]);
}

#[test]
fn a_name_that_only_looks_like_a_librarys_explains_nothing() {
    let project = Scratch::new();
    let function = |name: &str| format!("(func ${name} (param i32) (br_if 0 (local.get 0)))");
    let functions = ["memory_patch", "__hook", "core::slice::fill"].map(function).join(" ");
    let start = "(func (export \"f\") (call 0 (i32.const 1)) (call 2 (i32.const 0)) (call 2 (i32.const 1)))";
    let verdicts = "[[verdict]]\nname = 'source'\nmodule = 'm.wasm'\ntest = [{ name = 'f', invoke = 'f' }]
        [[verdict]]\nname = 'shipped'\nmodule = 'm.wasm'\nsource_verdict = 'source'\ngate = { unexplained = 2 }";
    suite(project.wat("m.wasm", &format!("(module {functions} {start})")), verdicts).ok();
    assert_eq!(
        listed(&stored(&project, "shipped", "source-to-object")["branches"], &["function", "class", "ways_taken"]),
        ["memory_patch unexplained 1", "__hook unexplained 0", "core::slice::fill library 2"]
    );
}

#[test]
#[ignore = "needs rustc for Wasm"]
fn a_bounds_check_is_a_guard() {
    let project = Scratch::new();
    let source = "#[unsafe(no_mangle)]\npub extern \"C\" fn pick(i: usize) -> u8 {\n    [3, 1, 4, 1, 5][i]\n}\n";
    build(project.write("m.rs", source), "m.rs", 2, "shipped");
    let verdicts = "[[verdict]]\nname = 'source'\nmodule = 'shipped.debug.wasm'\ntest = [{ name = 'a', invoke = 'pick:2' }]
        [[verdict]]\nname = 'shipped'\nmodule = 'shipped.wasm'\ndebug = 'shipped.debug.wasm'\nsource_verdict = 'source'";
    suite(&project, verdicts).ok();
    let branches = listed(
        &stored(&project, "shipped", "source-to-object")["branches"],
        &["function", "class", "detail", "both_ways"],
    );
    let own: Vec<_> = branches.iter().filter(|branch| branch.starts_with("pick ")).collect();
    assert_eq!(own, ["pick guard core::panicking::panic_bounds_check false"]);
    assert_eq!(unexplained(&project), [""; 0]);
}

#[test]
fn a_lone_way_is_counted_wherever_it_lies() {
    let project = Scratch::new();
    project.wat("m.wasm", "(module (func (export \"f\") (param i32) (block (block (br_table 0 1 2 (local.get 0))))))");
    let verdicts = "[[verdict]]\nname = 'source'\nmodule = 'm.wasm'\ntest = [{ name = 'f', invoke = 'f:2' }]
        [[verdict]]\nname = 'shipped'\nmodule = 'm.wasm'\nsource_verdict = 'source'";
    suite(&project, verdicts).ok();
    assert_eq!(listed(&stored(&project, "shipped", "source-to-object")["branches"], &["ways", "ways_taken"]), ["3 1"]);
}

#[test]
#[ignore = "needs clang and wasm-strip"]
fn the_manuals_example_works() {
    let project = Scratch::new();
    let path = |name: &str| Ran::of(tool("--path").arg(name)).ok().stdout.trim().to_owned();
    let example = blocks(include_str!("../../../docs/shipped.md"), "toml")[0];
    let example = example.replace("clang ", &(path("clang") + " ")).replace("wasm-strip", &path("wasm-strip"));
    suite(project.write("leap.c", LEAP_C), &example).ok().says("(100.0%); 0 unexplained");
    verify(&project, &["--replay", "--module=leap.wasm"]).ok();
}
