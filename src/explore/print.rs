//! Writes suggestions for people: tests to paste, then findings, then what was not found.

use witness_core::model::TestStyle;
use witness_core::text::{counted, plain};

use super::gaps::Named;
use super::results::{Exploration, Invocation, Language, NotFound};
use crate::render::test_case::{self, comment};

pub fn describe(gap: &Named) -> String {
    let place = gap.source_file.as_ref().zip(gap.source_line).map(|(file, line)| format!("at {file}:{line}"));
    let change = gap.change.map(|change| format!(" as `{}`", change.name())).unwrap_or_default();
    format!("{} `{}`{change} {}", gap.kind, gap.text, place.unwrap_or_else(|| format!("in {}", gap.function)))
}

/// A basic string on one line, whatever it holds.
fn quoted(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        '\n' => "\\n".to_owned(),
        _ if plain(&c.to_string()) != c.to_string() => format!("\\u{:04X}", u32::from(c)),
        _ => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

fn keys(Invocation { program, invoke, args, stdin, .. }: &Invocation) -> Vec<String> {
    let list = |items: &[String]| format!("[{}]", items.iter().map(|item| quoted(item)).collect::<Vec<_>>().join(", "));
    let invoke = match &invoke[..] {
        [] => None,
        [one] => Some(quoted(one)),
        several => Some(list(several)),
    };
    let stdin = stdin.as_deref().filter(|text| !text.is_empty()).map(quoted);
    let keys = [
        ("program", program.as_deref().map(quoted)),
        ("invoke", invoke),
        ("args", args.as_deref().map(list)),
        ("stdin", stdin),
    ];
    keys.into_iter().filter_map(|(key, value)| Some(format!("{key} = {}", value?))).collect()
}

/// A found input, to be written as a test.
pub struct Draft<'a> {
    pub name: &'a str,
    pub invocation: &'a Invocation,
    /// It comes above the test.
    pub purpose: Vec<String>,
    /// It comes where the expectation belongs.
    pub observed: String,
    pub traps: bool,
}

impl Draft<'_> {
    fn heading(&self, start: &str) -> String {
        self.purpose.iter().map(|line| comment(start, line) + "\n").collect()
    }

    fn observed(&self, start: &str) -> String {
        comment(
            start,
            &format!("Observed: {}. Check the result against the requirement, not against this.", self.observed),
        )
    }

    pub fn toml(&self, is_inline: bool) -> String {
        let mut pairs = [vec![format!("name = {}", quoted(self.name))], keys(self.invocation)].concat();
        pairs.extend(self.traps.then(|| test_case::EXPECT_TRAP.to_owned()));
        format!("{}{}{}\n", self.heading("#"), test_case::toml("test", &pairs, is_inline), self.observed("#"))
    }

    pub fn rust(&self) -> String {
        let statement = |line: &String| match line.split(' ').next() {
            Some("let") => format!("{line};"),
            Some("for") => line.clone(),
            _ => format!("let _ = {line};"),
        };
        let body: Vec<String> = self.invocation.invoke.iter().map(statement).chain([self.observed("//")]).collect();
        self.heading("//") + &test_case::rust("test", self.name, &body, self.traps)
    }

    /// Also gives the line that registers it. `model` is the name of a case of its program.
    pub fn c(&self, style: Option<TestStyle>, model: Option<&str>) -> (String, Option<String>) {
        let calls = self.invocation.invoke.iter().map(|call| format!("{call};"));
        let body: Vec<String> = calls.chain([self.observed("//")]).collect();
        let (code, registration) = test_case::c(style.unwrap_or(TestStyle::Program), self.name, &body, model);
        let note = registration.as_ref().map(|own| format!("// {}: {}\n", own.place, own.text.trim_end()));
        (self.heading("//") + &note.unwrap_or_default() + &code, registration.map(|own| own.text))
    }
}

impl Exploration {
    pub fn text(&self) -> String {
        let mut parts: Vec<String> = self.tests.iter().map(|test| test.code.clone()).collect();
        parts.push(self.remarks());
        parts.join("\n")
    }

    /// What is not TOML is in comments.
    pub fn toml(&self) -> String {
        let commented =
            |text: &str| text.lines().map(|line| format!("# {line}").trim_end().to_owned() + "\n").collect::<String>();
        let code = |test: &super::results::Test| {
            if test.language == Language::Toml { test.code.clone() } else { commented(&test.code) }
        };
        self.tests.iter().map(code).chain([commented(&self.remarks())]).collect::<Vec<_>>().join("\n")
    }

    fn remarks(&self) -> String {
        let mut lines = Vec::new();
        if !self.findings.is_empty() {
            lines.push("Findings, which are not suggested as tests:".to_owned());
            for finding in &self.findings {
                let invocation = &finding.invocation;
                let input = if invocation.invoke.is_empty() {
                    keys(invocation).join(", ")
                } else {
                    invocation.invoke.join("; ")
                };
                lines.push(format!("  {}: {input}: {}", invocation.verdict, finding.detail));
            }
            lines.push(String::new());
        }
        if !self.not_found.is_empty() {
            lines.push("Not found:".to_owned());
            let alike = |a: &NotFound, b: &NotFound| a.verdict == b.verdict && a.reason == b.reason;
            for group in self.not_found.chunk_by(alike) {
                let named = |open: &NotFound| {
                    if open.gap.kind == "verdict" { "all of it".to_owned() } else { describe(&open.gap) }
                };
                lines.extend(group.iter().map(|open| format!("  {}: {}", open.verdict, named(open))));
                lines.push(format!("    {}", group[0].reason));
            }
            lines.push(String::new());
        }
        let closed: usize = self.found.iter().map(|found| found.closes.len()).sum();
        let all = closed + self.not_found.iter().filter(|open| open.gap.kind != "verdict").count();
        lines.push(match all {
            0 if self.not_found.is_empty() => "There are no open conditions or arms.".to_owned(),
            0 => "Nothing was searched.".to_owned(),
            _ => format!("{} would close {closed} of {}.", counted(self.tests.len(), "test"), counted(all, "gap")),
        });
        lines.iter().map(|line| plain(line) + "\n").collect()
    }
}
