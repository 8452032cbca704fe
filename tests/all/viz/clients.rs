//! Real Chromium and the official MCP client, against evidence of compiled C.

use super::gauge;
use super::sample::{self, MARKUP, YEARS};
use super::served::{Served, write_report};
use crate::support::{Scratch, WITNESS, repository};

/// A suite whose gate fails for want of the year 2000.
fn leap_year() -> Scratch {
    let scratch = Scratch::new();
    let rule = "return (year % 4 == 0 && year % 100 != 0) || year % 400 == 0;";
    scratch.write("leap.c", format!("// {MARKUP}\nint is_leap(int year) {{\n    {rule}\n}}\n")).compile("leap.c", 0);
    let test = |year: u32| {
        let call = format!("invoke = 'is_leap:{year}'\nexpect = {}", u32::from(year == 2004));
        format!("[[verdict.test]]\nname = 'year {year} {MARKUP}'\n{call}\nverifies = ['REQ-1']\n")
    };
    let head =
        "requirements = ['requirements.yaml']\n[gate]\nmcdc = 100\n[[verdict]]\nname = 'leap'\nmodule = 'm.wasm'\n";
    scratch.write("witness.toml", head.to_owned() + &YEARS.map(test).concat());
    scratch.write("requirements.yaml", sample::requirements());
    scratch.witness(&["suite"]).exits(3);
    scratch
}

fn python(scratch: &Scratch, script: &str, args: &[&str]) {
    run_with("python", scratch, script, args);
}

fn run_with(python: &str, scratch: &Scratch, script: &str, args: &[&str]) {
    let script = repository().join("tests/all/viz").join(script);
    scratch.tool(python, &[&[script.to_str().unwrap()], args].concat()).ok().says("all checks passed");
}

#[test]
#[ignore = "needs clang, chromium and playwright"]
fn a_browser_goes_from_the_dashboard_to_a_gap_and_the_matrix() {
    let scratch = leap_year();
    let chromium = scratch.tool("--path", &["chromium"]).ok().stdout;
    write_report(&scratch, "long", &YEARS, 250);
    scratch.witness(&["viz-export", "--reports-dir=reports", "--out=long"]).ok();
    let served = Served::start(&scratch, &[]);
    python(&scratch, "browser.py", &[chromium.trim(), WITNESS, &served.url(), MARKUP]);
}

fn read_in(browser: &str, python: &str) {
    let scratch = gauge::evidence();
    let [browser, pdftotext] = [browser, "pdftotext"].map(|name| scratch.tool("--path", &[name]).ok().stdout);
    scratch.witness(&["viz-export", "--reports-dir=reports", "--out=site"]).ok();
    let served = Served::start(&scratch, &["--reports-dir=reports"]);
    run_with(python, &scratch, "reading.py", &[browser.trim(), pdftotext.trim(), &served.url()]);
}

#[test]
#[ignore = "needs chromium, playwright and pdftotext"]
fn a_browser_finds_gaps_keeps_its_place_prints_and_fits_a_phone() {
    read_in("chromium", "python");
}

#[test]
#[ignore = "needs firefox, playwright and pdftotext"]
fn firefox_does_the_same_apart_from_printing() {
    read_in("firefox", "python-firefox");
}

#[test]
#[ignore = "needs clang and the MCP client"]
fn an_agent_closes_a_gap_over_http_and_over_stdio() {
    let scratch = leap_year();
    let served = Served::start(&scratch, &[]);
    python(&scratch, "agent.py", &[WITNESS, &format!("{}/mcp", served.url())]);
}
