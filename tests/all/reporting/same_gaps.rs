//! Every output gives the same gaps for one run, in the same words.

use regex::Regex;
use serde_json::{Value, json};

use crate::support::Scratch;
use crate::viz::served::Served;

const SOURCE: &str = "\
int f(int a, int b) {
  if (a && b)
    return 1;
  switch (a) {
  case 0:
    return 2;
  case 7:
    return 3;
  default:
    return 4;
  }
}
";

const CONFIG: &str = "[[verdict]]
name = 'v'
module = 'm.wasm'
test = [{ name = 'neither', invoke = 'f:0,0' }, { name = 'first', invoke = 'f:1,0' }]
";

/// A line, a text, and what it lacks.
type Gap = (u64, String, String);

/// What the two tests leave, in order. The first three are in the MC/DC figure.
fn expected() -> Vec<Gap> {
    let gaps = [
        (2, "a", "was never shown to decide the outcome"),
        (2, "b", "was never true"),
        (7, "case 7", "was never taken"),
        (3, "return 1;", "never ran"),
        (8, "return 3;", "never ran"),
    ];
    gaps.map(|(line, text, lack)| (line, text.to_owned(), lack.to_owned())).into()
}

#[track_caller]
fn assert_same(mut found: Vec<Gap>, expected: &[Gap]) {
    let mut expected = expected.to_vec();
    found.sort();
    expected.sort();
    assert_eq!(found, expected);
}

/// Each match of `pattern`, whose groups are the line, the text, and the lack with any remedy after a colon.
fn gaps_in(output: &str, pattern: &str) -> Vec<Gap> {
    let gap = |found: regex::Captures| gap(found[1].parse().unwrap(), &found[2], &found[3]);
    Regex::new(pattern).unwrap().captures_iter(output).map(gap).collect()
}

fn gap(line: u64, text: &str, shortfall: &str) -> Gap {
    (line, text.to_owned(), shortfall.split(':').next().unwrap().trim().to_owned())
}

fn entries(list: &Value, text: &str, lack: &str) -> Vec<Gap> {
    let entry = |own: &Value| {
        gap(own["source_line"].as_u64().unwrap(), own[text].as_str().unwrap(), own[lack].as_str().unwrap())
    };
    list.as_array().unwrap().iter().map(entry).collect()
}

/// As the gate and SARIF give it.
const SENTENCE: &str = r"m\.c:(\d+): (?:the statement )?`([^`]*)`(?: of `[^`]*`)? (.*)";

#[test]
#[ignore = "needs clang"]
fn all_outputs_give_the_same_gaps() {
    let (scratch, all) = (Scratch::new(), expected());
    scratch.write("m.c", SOURCE).compile("m.c", 0).write("witness.toml", CONFIG).witness(&["suite"]).ok();
    let report = |args: &[&str]| scratch.witness(&[&["report", "--input=witness-output"], args].concat());

    let gate = report(&["--fail-under-mcdc=100", "--fail-under-statement=100"]).exits(3).stderr;
    assert_same(gaps_in(&gate, SENTENCE), &all);

    let text = report(&["--format=mcdc"]).ok().stdout;
    let text = Regex::new(r"(?m)^  c\d ").unwrap().replace_all(&text, "  line 2 ");
    let mut found = gaps_in(&text, r"(?m)^  line (\d+) +(.*?) +(?:gap|dead|missed|not measured) +(.*)");
    found.extend(gaps_in(&text, r"(?m)^  m\.c:(\d+) +statement +(.*?)  +(.*)"));
    assert_same(found, &all);

    let comment = report(&["--format=markdown"]).ok().stdout;
    assert_same(gaps_in(&comment, r"\| `m\.c:(\d+)` \| `([^`]*)`[^|]*\| ([^|]*)"), &all);

    let sarif = report(&["--format=sarif"]).ok().json();
    let alert = |result: &Value| {
        let line = &result["locations"][0]["physicalLocation"]["region"]["startLine"];
        format!("m.c:{line}: {}\n", result["message"]["text"].as_str().unwrap())
    };
    let alerts: String = sarif["runs"][0]["results"].as_array().unwrap().iter().map(alert).collect();
    assert_same(gaps_in(&alerts, SENTENCE), &all);

    // Against a base that covers everything, every gap is in the delta.
    let more = "}, { name = 'both', invoke = 'f:1,1' }, { name = 'seven', invoke = 'f:7,0' }]";
    scratch.write("base.toml", CONFIG.replace("}]", more)).witness(&["suite", "--config=base.toml", "--out=base"]).ok();
    scratch.witness(&["diff", "--base=base", "--head=witness-output"]).ok();
    let delta = scratch.json("witness-delta.json");
    let lists = [("conditions", "condition"), ("unreached", "text"), ("other_gaps", "text")];
    assert_same(lists.iter().flat_map(|(list, text)| entries(&delta[list], text, "shortfall")).collect(), &all);

    let served = Served::start(&scratch, &[]);
    assert_same(entries(&served.tool("list_uncovered_conditions", json!({ "kind": "all" })), "text", "lack"), &all);
    let page = ["gaps", "other-gaps"].map(|list| served.get(&format!("/verdict/v/{list}/0")).body).concat();
    let row = Regex::new(r"<code>([^<]*)</code></a><small>([^<]*)</small>.*?<span class=whole>:(\d+)").unwrap();
    assert_same(row.captures_iter(&page).map(|row| gap(row[3].parse().unwrap(), &row[1], &row[2])).collect(), &all);

    // These name no lack.
    let named = |gaps: &[Gap]| gaps.iter().map(|(line, text, _)| gap(*line, text, "")).collect::<Vec<_>>();
    let explored = scratch.witness(&["explore", "--format=json", "--trials=50"]).ok().json();
    let closed = explored["found"].as_array().unwrap().iter().map(|found| &found["closes"]);
    let tried: Vec<Gap> =
        closed.chain([&explored["not_found"]]).flat_map(|list| entries(list, "text", "kind")).collect();
    assert_same(named(&tried), &named(&all[..3]));

    let lcov = scratch.read("witness-output/compliance/verdict-evidence/v/lcov.info");
    let unproved: Vec<String> = gaps_in(&lcov, r"MCDC:(\d+),\d+,t,0,\d+,(.*)()").into_iter().map(|gap| gap.1).collect();
    assert_eq!(unproved, ["a", "b", "case 7"]);
    // Two outcomes and three arms. The decision was never true, and one arm was never taken.
    report(&["--format=cobertura"]).ok().says(r#"branches-covered="3" branches-valid="5""#);
}
