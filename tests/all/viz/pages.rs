//! The static site, as a pure function of the results.

use std::collections::BTreeMap;

use regex::Regex;
use witness::render::pages::{self, Advice};
use witness_core::ledger::Ledger;
use witness_core::model::{ConditionReport, Formula, McdcReport, Span};

use super::sample::{self, MARKUP, YEARS};

fn site(more_decisions: usize) -> BTreeMap<String, String> {
    sample::site(&sample::report(&YEARS, more_decisions), &sample::source())
}

#[track_caller]
pub fn assert_holds(page: &str, text: &str) {
    assert!(page.contains(text), "no `{text}` in:\n{page}");
}

#[test]
fn the_same_results_give_the_same_bytes() {
    assert_eq!(site(120), site(120));
}

#[test]
fn markup_that_users_wrote_stays_text() {
    for (path, page) in site(120).iter().filter(|(path, _)| path.ends_with(".html")) {
        assert!(!page.contains("<img") && !page.contains("<b>&leap"), "{path}");
        assert_eq!(page.matches("</script>").count(), page.matches("<script").count(), "{path}");
        let is_empty = page.contains("This verdict has none") || path.ends_with("account-0.html");
        assert!(is_empty || page.contains("&lt;img src=x") || page.contains("&lt;b&gt;&amp;leap"), "{path} has none");
    }
}

#[test]
fn every_link_leads_to_a_file_of_the_site_and_a_place_in_it() {
    follow_links(&site(120));
}

pub fn follow_links(site: &BTreeMap<String, String>) {
    let link = Regex::new(r##" (?:href|src)="([^"#]*)(?:#([^"]*))?""##).unwrap();
    let mut followed = 0;
    for (path, page) in site.iter().filter(|(path, _)| path.ends_with(".html")) {
        for found in link.captures_iter(page) {
            let mut parts: Vec<&str> = path.split('/').collect();
            if !found[1].is_empty() {
                parts.pop();
                parts.truncate(parts.len() - found[1].matches("../").count());
                parts.push(found[1].trim_start_matches("../"));
            }
            let target = parts.join("/");
            if &found[1] == "data:," || target.ends_with("/signed.dsse.json") || target == "traceability-matrix.json" {
                continue;
            }
            let target = site.get(&target).unwrap_or_else(|| panic!("{path} has {}", &found[0]));
            if let Some(id) = found.get(2).map(|id| id.as_str()) {
                let spellings = [format!(" id=\"{id}\""), format!(" id={id} "), format!(" id={id}>")];
                assert!(spellings.iter().any(|id| target.contains(id)), "{path} has {}", &found[0]);
            }
            followed += 1;
        }
    }
    assert!(followed > 500);
}

#[test]
fn conditions_are_marked_at_their_byte_columns() {
    let page = &site(0)["witness-pages/leap/source-0-0.html"];
    let tags = Regex::new("<[^>]*>").unwrap();
    let marks = Regex::new(r#"<a class="mark (\w+)"[^>]*>(.*?)</a>"#).unwrap();
    let found = marks.captures_iter(page).map(|mark| format!("{}: {}", &mark[1], tags.replace_all(&mark[2], "")));
    let expected = [
        "proved: year % 4 == 0",
        "proved: year % 100 != 0",
        "gap: year % 400 == 0",
        "justified: n > MAX",
        "dead: é",
        "dead: eq(é, \"&lt;img src=x onerror=alert(1)>\")",
    ];
    assert_eq!(found.collect::<Vec<_>>(), expected);
    assert_holds(page, "<li id=L3 class=ran>");
    assert_holds(page, "<li id=L7 class=missed>");
    assert_holds(page, "reshaped</summary>");
    assert_holds(page, "The switch has 1 target that no test took.");
    // A character that would reorder the line is spelled out.
    assert_holds(page, "U+202E");
}

#[test]
fn a_source_that_is_not_the_measured_one_is_not_shown() {
    let site = sample::site(&sample::report(&YEARS, 0), &sample::source().replace("400", "401"));
    assert!(site.values().all(|page| !page.contains("401")));
    assert_holds(&site["witness-pages/leap/source-0-0.html"], "does not hold the text that was measured");
    assert_holds(&site["witness-pages/leap/source-0-0.html"], "Lines that never ran: 7.");
}

#[test]
fn the_dashboard_gives_the_gate_and_what_the_figures_leave_out() {
    let page = &site(0)[pages::FRONT_PAGE];
    // Two of six conditions are proved, and one more is justified.
    let shown = ["33.3%", "2 of 6, and 1 justified", "Gate failed", "1 test failed", "1 source decision reshaped"];
    shown.iter().for_each(|text| assert_holds(page, text));
    assert_holds(page, "2 proved, 1 justified, 1 gap, 2 dead");
    assert_holds(&site(0)["witness-pages/leap/index.html"], "It demands MC&#x2f;DC at least 100%.");
}

#[test]
fn the_matrix_shows_what_is_untested_and_what_has_no_requirement() {
    let page = &site(0)[witness_verify::layout::MATRIX_PAGE];
    let row = |id: &str| page.split("<tr").find(|row| row.starts_with(&format!(" id=\"{id}\""))).unwrap();
    for text in
        ["verified", "DD-1", "FEAT-1", "year 2100", "leap.c", "line\u{a0}3", "c0 c1 c2", "leap/signed.dsse.json"]
    {
        assert_holds(row("r-REQ-1"), text);
    }
    assert_holds(row("r-REQ-2"), "untested");
    assert_holds(row("t0"), "#r-REQ-1");
    assert_holds(row("t3"), "no requirement");
    assert_holds(page, "1 decision reached, 0 conditions proved");
}

fn advice(report: &McdcReport, decision: usize, condition: usize) -> Advice {
    Advice::for_condition(&Ledger::of(report), decision, condition)
}

#[test]
fn a_gap_is_explained_in_words() {
    let rationale = advice(&sample::report(&YEARS, 0), 0, 2).rationale();
    assert_holds(&rationale, "`year % 4 == 0` is true, `year % 100 != 0` is false and `year % 400 == 0` is true");
    assert_holds(&rationale, "(test `year 2100`), where `year % 400 == 0` is false and the decision is false.");
    assert_holds(&rationale, "`year % 4 == 0` is false and `year % 400 == 0` is true, to pair with row 0.");
}

#[test]
fn stubs_are_toml_once_their_blanks_are_filled() {
    let report = sample::report(&YEARS, 0);
    let stub = advice(&report, 0, 2).test_stub.unwrap().text;
    assert!(stub.parse::<toml::Table>().is_err());
    let filled: toml::Table = stub.replace("ARGUMENTS", "2000").replace("RESULT", "1").parse().unwrap();
    assert_eq!(filled["verdict"]["test"][0]["invoke"].as_str(), Some("is_leap=2000"));

    let never_ran = advice(&report, 2, 1);
    assert_eq!(never_ran.test_stub.unwrap().text.matches("[[verdict.test]]").count(), 2);
    let stub = never_ran.justification_stub.unwrap().text.replace("CATEGORY", "'analysed'").replace("REASON", "'why'");
    let filled: toml::Table = stub.parse().unwrap();
    assert_eq!(filled["verdict"]["justify"][0]["condition"].as_str().unwrap(), format!("eq(é, \"{MARKUP}\")"));
}

#[test]
fn a_very_wide_decision_keeps_its_page_small() {
    let mut report = sample::report(&YEARS, 1);
    let wide = &mut report.decisions[3];
    wide.graph = Formula::All(vec![Formula::Leaf; 300]).graph();
    wide.conditions = (0..300).map(|index| ConditionReport { index, ..Default::default() }).collect();
    witness_core::judge::conclude(&mut report);
    let page = &sample::site(&report, "")["witness-pages/leap/decisions-0.html"];
    assert_holds(page, &format!("<code>{}F</code>", "T".repeat(299)));
    assert!(page.len() < 1_200_000, "{}", page.len());
}

#[test]
fn positions_outside_the_source_are_harmless() {
    let edges = [0, 1, 3, 8, 9, 200, u32::MAX];
    for (line, column) in edges.into_iter().flat_map(|line| edges.map(|column| (line, column))) {
        let mut report = sample::report(&YEARS, 0);
        let leap = &mut report.decisions[0];
        leap.source_line = Some(line);
        leap.conditions[0].span = Some(Span { line, column, end_line: column, end_column: line });
        leap.conditions[1].span = Some(Span { line: 7, column: line, end_line: 7, end_column: column });
        assert_holds(&sample::site(&report, &sample::source())["witness-pages/leap/decisions-0.html"], "c2<span> gap");
    }
}

#[test]
fn an_unexplained_branch_is_cited_for_no_decision() {
    use witness_core::model::{Fate, ObjectBranch, ObjectClass, ObjectTrace, TracedDecision};
    let branch = |byte_offset, class| ObjectBranch { byte_offset, class, ways: 2, ..Default::default() };
    let mut report = sample::report(&YEARS, 0);
    report.source_to_object = Some(ObjectTrace {
        source_verdict: "other".to_owned(),
        branches: vec![branch(0xabc, ObjectClass::Unexplained), branch(0xdef, ObjectClass::Decision)],
        decisions: vec![TracedDecision { fate: Fate::Merged, branches: vec![0, 1], ..Default::default() }],
    });
    let verdict = pages::Verdict {
        name: "v",
        report: &report,
        sources: [].into(),
        modules: Vec::new(),
        demands: None,
        gate: None,
    };
    let site = pages::static_site(&pages::Results { verdicts: vec![verdict], ..Default::default() }).unwrap();
    let page = String::from_utf8_lossy(&site["witness-pages/v/source-to-object-0.html"]);
    assert_eq!(["0xabc", "0xdef"].map(|offset| page.matches(offset).count()), [1, 2]);
}
