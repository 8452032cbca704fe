//! Each kind of stub and of found input is pasted where it says, and the suite must then count the gap as closed.

mod listed;
mod mojo;
mod pages;
mod programs;
mod rust;

use serde_json::Value;

use crate::support::{Ran, Scratch};
use crate::viz::served::Served;

/// One test, `both(0, 0)`, leaves both conditions open. Two of the three rows that they ask for are the same.
const BOTH_IN_C: &str = "int both(int a, int b) { return a && b; }\n";

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn gaps(project: &Scratch) -> Vec<Value> {
    list(&Served::start(project, &[]).get("/api/v1/uncovered?kind=all").json(200)).to_vec()
}

#[track_caller]
fn assert_no_gaps(project: &Scratch) {
    assert_eq!(gaps(project), Vec::<Value>::new());
}

/// All that the stubs of the last run's gaps give to paste, as places and texts.
struct Pastes(Vec<(String, String)>);

impl Pastes {
    fn of(project: &Scratch) -> Self {
        let (served, mut pastes) = (Served::start(project, &[]), Vec::new());
        for gap in gaps(project) {
            let get = |path: String| served.get(&format!("/api/v1/{path}")).json(200);
            let verdict = text(&gap["verdict"]);
            let advice = match text(&gap["kind"]) {
                "condition" => get(format!("gap/{verdict}/{}/{}", gap["decision_id"], gap["condition_index"])),
                "arm" => get(format!("match/{verdict}/{}", gap["match_id"]))["obligations"]
                    [gap["arm_index"].as_u64().unwrap() as usize]
                    .clone(),
                _ => gap.clone(),
            };
            let own = advice["pastes"].as_array().unwrap_or_else(|| panic!("no stub for {gap}"));
            pastes.extend(own.iter().map(|paste| (text(&paste["place"]).to_owned(), text(&paste["text"]).to_owned())));
        }
        Self(pastes)
    }

    /// Those whose place starts so. `answers` has what fills a test's blanks, by a part of its name.
    fn filled(&self, place: &str, answers: &[(&str, &str)]) -> String {
        let (mut filled, mut answer) = (String::new(), "");
        for line in self.0.iter().filter(|(own, _)| own.starts_with(place)).flat_map(|(_, text)| text.lines()) {
            answer = answers.iter().find(|(part, _)| line.contains(part)).map_or(answer, |(_, answer)| answer);
            let (arguments, result) = answer.split_once(" gives ").unwrap_or((answer, ""));
            filled += &match line.contains("choose the inputs") {
                true => answer.to_owned(),
                false => line.replace("ARGUMENTS", arguments).replace("RESULT", result),
            };
            filled.push('\n');
        }
        filled
    }
}

fn found_tests(ran: Ran) -> Vec<Value> {
    list(&ran.ok().json()["tests"]).to_vec()
}

const EXPLORE: [&str; 3] = ["explore", "--format=json", "--trials=20000"];

fn joined(tests: &[Value], field: &str) -> String {
    tests.iter().filter_map(|test| test[field].as_str()).collect()
}
