//! The gate `per_copy`: no instantiation, expansion or build has the credit of another.

use super::settings::configure;
use super::*;

const GENERIC: &str = "fn grade<T: Into<i64>>(v: T) -> i32 {
    match v.into() {
        0 => 5,
        _ => 6,
    }
}
fn sign<T: Into<i64>>(v: T) -> i32 {
    if v.into() > 0 {
        return 1;
    }
    0
}
#[unsafe(no_mangle)]
pub extern \"C\" fn wide(v: i32) -> i32 { grade(v) + sign(v) }
#[unsafe(no_mangle)]
pub extern \"C\" fn narrow(v: i32) -> i32 { grade(v as u8) + sign(v as u8) }
";

fn rust(source: &str) -> Scratch {
    let project = project("");
    project.write("a.rs", source).compile("a.rs", 0);
    project
}

#[test]
#[ignore = "needs rustc"]
fn each_instantiation_needs_its_own_conditions_arms_statements_and_lines() {
    let project = rust(GENERIC);
    let gate = "gate = { mcdc = 100, statement = 100, line = 100, per_copy = true }";
    configure(&project, &gate.replace("true", "false"), "", "wide:0 wide:1 narrow:0");
    suite(&project, &[]).ok();
    configure(&project, gate, "", "wide:0 wide:1 narrow:0");
    let said = suite(&project, &[])
        .exits(3)
        .says("MC/DC with each copy on its own is 66.6%")
        .says("a.rs:9: the line never ran");
    for gap in [
        r"a.rs:4, in `.*grade.*`: `_` of",
        r"a.rs:8, in `.*sign<u8>`: `v.into\(\) > 0` was never true",
        "a.rs:9, in `.*sign.*`: the statement",
    ] {
        assert!(regex::Regex::new(gap).unwrap().is_match(&said.stdout), "no {gap} in {}", said.stdout);
    }
    assert_eq!(report(&project, "v")["metrics"]["mcdc"]["covered"], 3);
    verify(&project, ARCHIVE, &["--replay"]).exits(3).says("with each copy on its own: 66.6%, NOT MET");

    configure(&project, gate, "", "wide:0 wide:1 narrow:0 narrow:1");
    for shard in 1..=2 {
        suite(&project, &[&format!("--shard={shard}/2"), &format!("--out=s{shard}")]).ok();
    }
    suite(&project, &["--from-shards", "s1", "s2"]).ok();
    verify(&project, ARCHIVE, &["--replay"]).ok();
}

#[test]
#[ignore = "needs rustc"]
fn two_uses_of_a_macro_in_one_function_count_apart_and_a_reason_says_which_it_is_for() {
    for (body, selector) in
        [("if $v > $n { 1 } else { 0 }", "condition = '$v > $n'"), ("match $v / $n { 0 => 0, _ => 1 }", "arm = '_'")]
    {
        let project = rust(&format!(
            "macro_rules! over {{ ($v:expr, $n:expr) => {{ {body} }}; }}
            #[unsafe(no_mangle)]
            pub extern \"C\" fn f(v: i32) -> i32 {{ over!(v, 5) + over!(v, 500) }}"
        ));
        let gate = "gate = { mcdc = 100, per_copy = true }";
        configure(&project, gate, "", "f:0 f:9");
        suite(&project, &[]).exits(3).says("gate failed");
        configure(&project, gate, "", "f:0 f:999");
        suite(&project, &[]).ok();
        for (selectors, state, status) in [
            (selector.to_owned(), "ambiguous", 3),
            (format!("{selector}, nth = 1"), "closed", 3),
            (format!("{selector}, nth = 2"), "applied", 0),
            ("macro = 'over'".to_owned(), "applied", 0),
        ] {
            let justify = format!("justify = [{{ {selectors}, category = 'analysed', reason = 'It is the same.' }}]");
            configure(&project, gate, &justify, "f:0 f:9");
            suite(&project, &[]).exits(status);
            assert_eq!(report(&project, "v")["justifications"][0]["state"], state, "{selectors}");
        }
    }
}

#[test]
#[ignore = "needs clang"]
fn each_build_of_a_source_is_a_copy_unless_it_is_the_same_code() {
    let project = project("");
    project.write("a.c", "int f(int a) { switch (a > LIMIT) { case 0: return 3; default: return 4; } }\n");
    for (other, status) in [(5, 0), (500, 3)] {
        for (name, limit) in [("one", 5), ("two", other)] {
            let flags = format!(
                "--target=wasm32 -g -w -nostdlib -Wl,--no-entry,--export-all -DLIMIT={limit} a.c -o {name}.wasm"
            );
            let clang = project.tool("--path", &["clang"]).ok().stdout;
            project.witness(&Vec::from_iter(["cc", clang.trim()].into_iter().chain(flags.split(' ')))).ok();
        }
        let tests = "test = [{ name = 'low', invoke = 'f:0' }, { name = 'high', invoke = 'f:9', program = 'one' }]";
        let verdict = format!("[[verdict]]\nname = 'v'\nmodules = ['one.wasm', 'two.wasm']\n{tests}");
        project.write("witness.toml", format!("gate = {{ branch = 100, per_copy = true }}\n{verdict}"));
        suite(&project, &[]).exits(status);
    }
}
