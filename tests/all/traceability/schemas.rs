//! `schemas/` follows the types, and what witness writes follows `schemas/`.

use witness::render::trend::CommitFigures;

use super::{EVIDENCE, manual};
use crate::support::{Ran, Scratch, repository};

#[test]
fn the_schemas_are_those_of_the_types() {
    let schemas = witness::schemas();
    let folder = repository().join("schemas");
    for (name, schema) in &schemas {
        let stored = snapbox::Data::read_from(&folder.join(format!("{name}.schema.json")), None);
        snapbox::assert_data_eq!(serde_json::to_string_pretty(schema).unwrap() + "\n", stored.raw());
    }
    assert_eq!(folder.read_dir().unwrap().count(), schemas.len() + 1, "one file for each schema, and the README");
}

/// Holds every JSON, YAML and TOML file under `paths` against its schema. A file without one fails.
pub fn validate(scratch: &Scratch, paths: &[&str]) -> Ran {
    let script = repository().join("tests/all/traceability/validate.py");
    scratch.tool("python", &[&[script.to_str().unwrap()], paths].concat())
}

#[test]
#[ignore = "needs Python"]
fn what_every_command_writes_validates() {
    let scratch = manual::followed();
    let in_verdict = |text: &str| text.replace('@', &format!("{EVIDENCE}/leap_year"));
    for (command, printed) in [
        ("report --input @/run.json --format json", Some("branches.json")),
        ("report --input @/run.json --format mcdc-rollup-json", Some("rollup.json")),
        (
            "verify witness-output --public-key @/../verifying-key.pub --check-content --format json",
            Some("verification.json"),
        ),
        ("predicate --run @/run.json --module @/instrumented.wasm -o witness-output/predicate.json", None),
        ("diff --base @/run.json --head @/run.json --format json -o witness-output/delta.json", None),
    ] {
        let ran = scratch.witness(&in_verdict(command).split(' ').collect::<Vec<_>>()).ok();
        if let Some(name) = printed {
            scratch.write(&format!("witness-output/{name}"), ran.stdout);
        }
    }
    let figures = CommitFigures::of(&witness::evidence::open(&scratch.path("witness-output")).unwrap());
    scratch.write("witness-output/figures.json", figures.line().unwrap());
    let paths = ["witness-output", "witness.toml", "requirement-map.yaml", "witness-coverage-evidence.yaml"];
    let used = validate(&scratch, &paths).ok().stdout;
    // That one needs a shipped build, which the project's own verdict suite has.
    assert!(used.contains("unused schemas: source-to-object\n"), "{used}");

    let report = in_verdict("@/report.json");
    scratch.write(&report, scratch.read(&report).replace("\"full_mcdc\"", "\"fine\""));
    validate(&scratch, &paths).exits(1).says("report.json").says("'fine'");
}
