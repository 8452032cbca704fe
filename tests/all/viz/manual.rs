//! The commands that docs/viewer.md shows.

use std::process::Command;

use super::export::measured;
use super::served::Served;
use crate::support::{Ran, blocks, repository};

#[test]
#[ignore = "needs curl"]
fn the_manuals_commands_work() {
    let scratch = measured();
    let manual = std::fs::read_to_string(repository().join("docs/viewer.md")).unwrap();
    let commands = blocks(&manual, "sh").concat().replace("\\\n", "");
    let served = Served::start(&scratch, &[]);
    let mut ran = 0;
    for line in commands.lines() {
        let words: Vec<&str> = line.split_whitespace().take_while(|&word| word != "#" && word != ">").collect();
        match words[..] {
            ["witness", "viz", ref args @ ..] => assert_eq!(Served::start(&scratch, args).get("/").status, 200),
            ["witness", ref args @ ..] => _ = scratch.witness(args).ok(),
            ["curl", ..] => {
                let line = line.replace("127.0.0.1:3037", &served.address);
                let answer = Ran::of(Command::new("sh").args(["-c", &line]).env("no_proxy", "*")).ok();
                answer.says("decision_id");
            }
            _ => panic!("docs/viewer.md shows a command that this test does not know: {line}"),
        }
        ran += 1;
    }
    assert!(ran >= 5);
}
