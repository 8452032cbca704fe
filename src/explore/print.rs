//! Writes suggestions for people: tests to paste, then findings, then what was not found.

use witness_core::text::{counted, plain};

use super::gaps::Named;
use super::results::{Exploration, Invocation, Language, NotFound};

pub fn describe(gap: &Named) -> String {
    let place = gap.source_file.as_ref().zip(gap.source_line).map(|(file, line)| format!("at {file}:{line}"));
    format!("{} `{}` {}", gap.kind, gap.text, place.unwrap_or_else(|| format!("in {}", gap.function)))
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

/// `purpose` comes above the test, and `observed` where the expectation belongs.
pub fn test(language: Language, name: &str, invocation: &Invocation, purpose: &[String], observed: &str) -> String {
    // In C, a backslash at the end would carry a comment on.
    let comment = |start: &str, text: &str| format!("{start} {}\n", plain(text).trim_end_matches('\\'));
    let heading = |start| purpose.iter().map(|line| comment(start, line)).collect::<String>();
    let observed = format!("Observed: {observed}. Check the result against the requirement, not against this.");
    let body = |start: &str| {
        let calls: String = invocation.invoke.iter().map(|call| format!("    {start}{call};\n")).collect();
        calls + &comment("    //", &observed)
    };
    match language {
        Language::Toml => {
            let keys = keys(invocation).join("\n");
            format!("{}[[verdict.test]]\nname = {}\n{keys}\n{}", heading("#"), quoted(name), comment("#", &observed))
        }
        Language::Rust => format!("{}#[test]\nfn {name}() {{\n{}}}\n", heading("//"), body("let _ = ")),
        Language::C => format!("{}void {name}(void) {{\n{}}}\n", heading("//"), body("")),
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
