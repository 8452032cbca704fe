//! JUnit XML, after Jenkins's `junit-10.xsd`. A verdict is a suite. Evidence holds no times, so there are none.

use anyhow::Result;
use witness_core::model::{TestCase, TestResult};

use super::Export;
use super::xml::Element;

pub fn junit(export: &Export) -> Result<String> {
    let reports = &export.snapshot.reports;
    let suites = reports.iter().map(|(name, report)| {
        let skipped = report.tests.iter().filter(|test| test.result == TestResult::Ignored).count();
        let suite = counted(Element::new("testsuite").with("name", name), report.tests.iter()).with("skipped", skipped);
        suite.holding(report.tests.iter().map(|test| case(name, test)))
    });
    let tests = reports.values().flat_map(|report| &report.tests);
    counted(Element::new("testsuites").with("name", "witness"), tests).holding(suites).document()
}

fn counted<'a>(element: Element, tests: impl Iterator<Item = &'a TestCase> + Clone) -> Element {
    let count = |result: TestResult| tests.clone().filter(|test| test.result == result).count();
    let element = element.with("failures", count(TestResult::Failed)).with("errors", count(TestResult::TimedOut));
    element.with("tests", tests.count())
}

fn case(verdict: &str, test: &TestCase) -> Element {
    let detail = test.detail.as_deref().unwrap_or(test.result.name());
    let outcome = match test.result {
        TestResult::Passed => None,
        TestResult::Failed => Some("failure"),
        TestResult::TimedOut => Some("error"),
        TestResult::Ignored => Some("skipped"),
    };
    let message = detail.lines().next().unwrap_or_default();
    let outcome = outcome.map(|name| Element::new(name).with("message", message).saying(detail));
    let verifies = (!test.verifies.is_empty()).then(|| format!("verifies {}", test.verifies.join(", ")));
    let case = Element::new("testcase").with("name", &test.name).with("classname", verdict);
    case.holding(outcome).holding(verifies.map(|text| Element::new("system-out").saying(&text)))
}
