//! Text to copy: a test that would close a gap, and a justification for one that no test can close.
//!
//! witness knows the values that the conditions need, not the inputs that give them. So no stub passes as it is.

use witness_core::model::{ConditionReport, DecisionReport, McdcReport, Row, TestCase, TestResult, Vector};

use super::gap::{MOST_SPELLED_OUT, evaluated};
use super::templates::brief;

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
    fn of(report: &McdcReport, decision: &DecisionReport, model: Option<&'a TestCase>) -> Self {
        let file = decision.source_file.as_deref().unwrap_or_default();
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

    fn body(self, name: &str) -> String {
        let table = |input: String| format!("[[verdict.test]]\nname = \"{name}\"\n{input}\nexpect = RESULT\n");
        match self {
            Self::Call(export) => table(format!("invoke = {}", quoted(&format!("{export}=ARGUMENTS")))),
            Self::Command => table("args = [ARGUMENTS]".to_owned()),
            Self::Libtest => format!("#[test]\nfn {name}() {{\n    todo!(\"choose the inputs\");\n}}\n"),
            Self::Mojo => format!("def test_{name}() raises:\n    raise Error(\"choose the inputs\")\n"),
            Self::Harness => format!("// Add a row named {name} to the harness.\n"),
        }
    }
}

/// A test that produced `row`, and that passed if any did.
pub fn best_test<'a>(report: &'a McdcReport, row: &Row) -> Option<&'a TestCase> {
    let tests = || row.tests.iter().filter_map(|&id| report.tests.get(id as usize));
    tests().find(|test| test.result == TestResult::Passed).or(tests().next())
}

/// One test for each needed row.
pub fn tests(
    report: &McdcReport,
    decision: &DecisionReport,
    needed: &[(Vector, bool)],
    paired: Option<&Row>,
) -> String {
    let nearest = paired.or(decision.truth_table.first()).and_then(|row| best_test(report, row));
    let form = Form::of(report, decision, nearest.or(report.tests.first()));
    let test = |(vector, outcome): &(Vector, bool)| {
        let values = match evaluated(decision, vector) {
            many if many.len() > MOST_SPELLED_OUT => vec![format!("  the conditions are {vector}")],
            few => few.into_iter().map(|(condition, value)| format!("  {} is {value}", condition.label())).collect(),
        };
        let heading = format!("Make the decision at {} {outcome}:", brief(&decision.location(), 200));
        let start = nearest.map(|test| match form {
            Form::Call(_) | Form::Command => format!("Start from {}: {}", test.name, test.invocation),
            _ => format!("Start from {}", test.name),
        });
        let comment = |line: String| {
            let indent = if line.starts_with(' ') { "   " } else { " " };
            format!("{}{indent}{}\n", form.comment(), brief(&line.replace(char::is_control, " "), 300))
        };
        let comments: String = [heading].into_iter().chain(values).chain(start).map(comment).collect();
        comments + &form.body(&test_name(decision, vector))
    };
    needed.iter().map(test).collect::<Vec<_>>().join("\n")
}

/// `is_leap_3_tft`.
fn test_name(decision: &DecisionReport, vector: &Vector) -> String {
    let path = decision.function.split(['<', '(']).find(|part| !part.is_empty()).unwrap_or_default();
    let word = path.rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_').next();
    let function = word.filter(|word| word.starts_with(|c: char| c.is_ascii_alphabetic())).unwrap_or("decision");
    let place = decision.source_line.unwrap_or(decision.id);
    format!("{function}_{place}_{}", vector.0.replace('-', "x")).to_ascii_lowercase()
}

/// The narrowest selectors that witness.toml has for the condition.
pub fn justification(decision: &DecisionReport, condition: &ConditionReport) -> String {
    let mut stub = "[[verdict.justify]]\n".to_owned();
    stub.extend(decision.source_file.iter().map(|file| format!("file = {}\n", quoted(file))));
    stub += &format!("function = {}\n", quoted(&decision.function));
    stub += &match (&condition.text, decision.source_line) {
        (Some(text), _) => format!("condition = {}\n", quoted(text)),
        (None, Some(line)) => format!("lines = [{line}, {line}]\n"),
        (None, None) => String::new(),
    };
    stub + "category = CATEGORY\nreason = REASON\n"
}

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}
