//! The entry points of docs/library.md.

mod example;

use witness_core::model::{FORMAT_VERSION, Manifest, Recorder, Run, parse};

use crate::support::blocks;

#[test]
fn the_example_of_the_manual_runs() {
    assert_eq!(blocks(include_str!("../../../docs/library.md"), "rust"), [include_str!("example.rs")]);
    let scratch = crate::evidence::sample::on_disk(&crate::evidence::sample::files());
    let [archive, key] = ["e.tar.gz", "key.pub"].map(|name| std::fs::read(scratch.path(name)).unwrap());
    assert_eq!(example::open_conditions(&archive, &key).unwrap().len(), 2);
    assert!(example::open_conditions(&archive[1..], &key).is_err());
}

#[test]
fn a_run_of_an_empty_manifest_can_be_read_back() {
    let run = Recorder::new(&Manifest { format_version: FORMAT_VERSION, ..Manifest::default() }, Default::default())
        .finish()
        .unwrap();
    assert_eq!(parse::<Run>(&serde_json::to_vec(&run).unwrap()).unwrap(), run);
}
