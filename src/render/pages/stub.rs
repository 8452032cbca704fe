//! Text to copy: a test that would close a gap, and a justification for one that no test can close.
//!
//! witness knows the values that the conditions need, not the inputs that give them. So no stub passes as it is.

use witness_core::judge::selectors_for;
use witness_core::ledger::{Ledger, Obligation};
use witness_core::model::{Justification, McdcReport, TestCase, TestResult};

use super::words::{brief, portable};

pub struct Stub {
    pub text: String,
    /// The same as entries of an array. TOML allows no `[[verdict.test]]` beside `test = [...]`,
    /// and the evidence does not say which of them witness.toml has.
    pub inline: Option<String>,
}

/// Where an obligation lies.
#[derive(Clone, Copy)]
pub struct Spot<'a> {
    pub file: Option<&'a str>,
    pub line: Option<u32>,
    pub function: &'a str,
}

/// A test that is missing.
pub struct Wanted {
    /// Ends its name.
    pub suffix: String,
    pub purpose: String,
    pub details: Vec<String>,
}

/// The kind of test that the verdict already has.
#[derive(Clone, Copy)]
enum Form<'a> {
    /// A call of this export.
    Call(&'a str),
    Command,
    Libtest,
    Mojo,
    Harness,
}

impl<'a> Form<'a> {
    fn of(report: &McdcReport, file: &str, model: Option<&'a TestCase>) -> Self {
        let invocation = model.map_or("EXPORT", |test| &test.invocation);
        let program = invocation.split(' ').next().unwrap_or_default();
        // A libtest test is invoked by its name.
        let is_named = model.is_some_and(|test| test.name.ends_with(invocation)) && !invocation.contains([':', '=']);
        if file.ends_with(".mojo") || file.ends_with(".🔥") {
            Self::Mojo
        } else if report.setting.harness.is_some() {
            Self::Harness
        } else if file.ends_with(".rs") && (is_named || invocation.contains("::")) {
            Self::Libtest
        } else if program == "_start" || program.starts_with("wasi:cli/run") {
            Self::Command
        } else {
            let last_call = invocation.rsplit("; ").next().unwrap_or(invocation);
            let export = last_call.split_once('=').or(last_call.rsplit_once(':'));
            Self::Call(export.map_or(last_call, |(export, _)| export))
        }
    }

    fn comment(self) -> &'static str {
        if matches!(self, Self::Libtest | Self::Harness) { "//" } else { "#" }
    }

    fn body(self, name: &str) -> Stub {
        let listed = |input| Stub::table("test", &[pair("name", name), input, "expect = RESULT".to_owned()]);
        let text = match self {
            Self::Call(export) => return listed(pair("invoke", &format!("{export}=ARGUMENTS"))),
            Self::Command => return listed("args = [ARGUMENTS]".to_owned()),
            Self::Libtest => format!("#[test]\nfn {name}() {{\n    todo!(\"choose the inputs\");\n}}\n"),
            Self::Mojo => format!("def test_{name}() raises:\n    raise Error(\"choose the inputs\")\n"),
            Self::Harness => format!("// Add a row named {name} to the harness.\n"),
        };
        Stub { text, inline: None }
    }
}

/// One of `ids` that passed, or else any of them.
pub fn best_test<'a>(report: &'a McdcReport, ids: &[u32]) -> Option<&'a TestCase> {
    let tests = || ids.iter().filter_map(|&id| report.tests.get(id as usize));
    tests().find(|test| test.result == TestResult::Passed).or(tests().next())
}

impl Stub {
    fn table(key: &str, pairs: &[String]) -> Self {
        let inline = Some(format!("{{ {} }},\n", pairs.join(", ")));
        Self { text: format!("[[verdict.{key}]]\n{}\n", pairs.join("\n")), inline }
    }

    /// `nearest` is the existing test that comes closest.
    pub fn tests(report: &McdcReport, spot: Spot, wanted: &[Wanted], nearest: Option<&TestCase>) -> Self {
        let form = Form::of(report, spot.file.unwrap_or_default(), nearest.or(report.tests.first()));
        let start = nearest.map(|test| match form {
            Form::Call(_) | Form::Command => format!("Start from {}: {}", test.name, test.invocation),
            _ => format!("Start from {}", test.name),
        });
        let comment = |indent: &str, line: &String| {
            format!("{}{indent}{}\n", form.comment(), brief(&line.replace(char::is_control, " "), 300))
        };
        let test = |wanted: &Wanted| {
            let mut text = comment(" ", &wanted.purpose);
            text.extend(wanted.details.iter().map(|line| comment("   ", line)));
            text.extend(start.iter().map(|line| comment(" ", line)));
            let body = form.body(&spot.test_name(&wanted.suffix));
            (text + &body.text, body.inline)
        };
        let (texts, inline): (Vec<_>, Vec<_>) = wanted.iter().map(test).unzip();
        Self { text: texts.join("\n"), inline: inline.into_iter().collect() }
    }

    /// Its selectors fit `gap` and nothing else.
    pub fn justification(ledger: &Ledger, gap: &Obligation) -> Self {
        // A path into a package cache holds on one machine only.
        let with_file = gap.place.file.is_some_and(|file| portable(file) == file);
        let Justification { file, function, condition, arm, mutant, lines, nth, .. } =
            selectors_for(ledger, gap, with_file);
        let texts = [
            ("file", file),
            ("function", function),
            ("condition", condition),
            ("arm", arm),
            ("mutant", mutant.map(|change| change.name().to_owned())),
        ];
        let mut pairs: Vec<String> = texts.into_iter().filter_map(|(key, text)| Some(pair(key, &text?))).collect();
        pairs.extend(lines.map(|[first, last]| format!("lines = [{first}, {last}]")));
        pairs.extend(nth.map(|nth| format!("nth = {nth}")));
        pairs.extend(["category = CATEGORY", "reason = REASON"].map(str::to_owned));
        Self::table("justify", &pairs)
    }
}

impl Spot<'_> {
    /// `nom-8.0.0/src/lib.rs:3`, or the function.
    pub fn name(self) -> String {
        let place = self.file.zip(self.line).map(|(file, line)| format!("{}:{line}", portable(file)));
        brief(place.as_deref().unwrap_or(self.function), 200)
    }

    /// `is_leap_3_tft`.
    fn test_name(self, suffix: &str) -> String {
        let path = self.function.split(['<', '(']).find(|part| !part.is_empty()).unwrap_or_default();
        let word = path.rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_').next();
        let function = word.filter(|word| word.starts_with(|c: char| c.is_ascii_alphabetic())).unwrap_or("decision");
        let line = self.line.map(|line| format!("_{line}")).unwrap_or_default();
        format!("{function}{line}_{suffix}").to_ascii_lowercase()
    }
}

fn pair(key: &str, text: &str) -> String {
    format!("{key} = {}", toml::Value::from(text))
}
