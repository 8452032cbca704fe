//! The pages and the report in Chromium, on screen and on paper.

use std::fmt::Write;

use crate::support::{Scratch, repository};
use crate::viz::served::Served;

const FUNCTIONS: usize = 520;
const TESTS: usize = 1100;

/// More tests and more branches than one part holds. Its gates on branches and on requirements fail.
fn project() -> Scratch {
    let scratch = Scratch::new();
    let mut source = "volatile int sink;\n".to_owned();
    for number in 0..FUNCTIONS {
        writeln!(source, "void s{number}(int a) {{ if (a == {number}) sink = {number}; }}").unwrap();
    }
    let same_line: String = (0..20).map(|number| format!("if (a == {number}) sink = {number}; ")).collect();
    writeln!(source, "void many(int a) {{ {same_line}}}").unwrap();
    source += "int clamp(int a) {\n  if (a > 9999) return 9999; // witness: defensive: Callers pass four digits.\n";
    source += "#if 0\n  sink = 1;\n#endif\n  return a;\n}\n";
    source += "int fused(int a) {\n  if (a > 3)\n    if (a > 2) return 1;\n  return 0;\n}\n";
    scratch.write("src/plant.c", source);
    for (opt, name) in [(0, "plant.wasm"), (2, "plant_release.wasm")] {
        scratch.compile("src/plant.c", opt);
        std::fs::rename(scratch.path("m.wasm"), scratch.path(name)).unwrap();
    }
    let sentences: String =
        (1..=60).map(|number| format!("Sentence {number} says what the plant shall do. ")).collect();
    let long_id = "PLANT_SUBSYSTEM_HYDRAULICS_PRESSURE_RELIEF_VALVE_REQUIREMENT_000017";
    let rows =
        format!("{long_id},Relief,{sentences}\nREQ-2,No heap,It shall use no heap.\nREQ-3,Later,Nothing shows this.\n");
    scratch.write("r.csv", format!("id,title,description\n{rows}")).write("reviews/heap.md", "Nothing calls malloc.\n");
    let mut config = format!(
        "requirements = ['r.csv']\nrelease_label = 'v7'\ngate = {{ requirements = 100 }}
        verification = [{{ requirement = 'REQ-2', method = 'inspection', record = 'reviews/heap.md', approved_by = 'QA' }}]
        [[verdict]]\nname = 'shipped'\nmodule = 'plant_release.wasm'\nsource_verdict = 'plant'\ngate = {{ unexplained = 7 }}
        [[verdict]]\nname = 'plant'\nmodule = 'plant.wasm'\ninclude = ['src/**/*.c']
        [[verdict.test]]\nname = 'many'\ninvoke = 'many:1'\nverifies = ['{long_id}']\n"
    );
    for number in 1..TESTS {
        writeln!(config, "[[verdict.test]]\nname = 'clamp {number}'\ninvoke = 'clamp:{number}'").unwrap();
    }
    scratch.write("witness.toml", config).write(".gitignore", "witness-output\n.witness*\n");
    scratch
}

#[test]
#[ignore = "needs clang, git, chromium, playwright and pdftotext"]
fn the_pages_and_the_report_are_whole_and_named_on_screen_and_on_paper() {
    let scratch = project();
    let commit = scratch.commit();
    scratch.witness(&["suite"]).exits(3);
    scratch.write("report.html", scratch.witness(&["report", "--format=html"]).ok().stdout);
    scratch.witness(&["report", "--format=html", "--verdict=plant"]).exits(1).says("leave out --verdict");
    let [chromium, pdftotext] = ["chromium", "pdftotext"].map(|name| scratch.tool("--path", &[name]).ok().stdout);
    let (served, script) = (Served::start(&scratch, &[]), repository().join("tests/all/assessor/pages.py"));
    let args = [script.to_str().unwrap(), chromium.trim(), pdftotext.trim(), &served.url(), &commit];
    scratch.tool("python", &args).ok().says("all checks passed");
}
