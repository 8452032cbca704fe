//! Text to copy: a test that would close a gap, and a justification for one that no test can close.
//!
//! witness knows the values that the conditions need, not the inputs that give them. So no stub passes as it is.

use std::borrow::Borrow;

use witness_core::judge::selectors_for;
use witness_core::ledger::{Ledger, Obligation};
use witness_core::model::{Justification, McdcReport, TestCase, TestResult, TestStyle};

use super::words::{brief, portable};
use crate::render::test_case::{self, Paste};

const BESIDE: &str = "Beside the other tests";
const TODO: &str = "choose the inputs";
const C_FILES: [&str; 9] = ["c", "h", "cc", "cpp", "cxx", "hh", "hpp", "hxx", "inl"];

pub struct Stub {
    /// The test in its language, or else as tables of witness.toml.
    pub text: String,
    /// Those tables as entries of an array.
    pub inline: Option<String>,
    /// All that has to be pasted. Where the evidence does not say which form witness.toml has, it holds both.
    pub pastes: Vec<Paste>,
}

/// A test that is missing.
pub struct Wanted {
    /// Tells it from the other test of its gap.
    pub suffix: String,
    pub purpose: String,
    pub details: Vec<String>,
    pub traps: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Language {
    Rust,
    C,
    Mojo,
    Other,
}

/// The kind of test that the verdict already has.
enum Form {
    /// Calls, in which one has a blank.
    Calls(Vec<String>),
    /// An export without parameters, which has its inputs inside it.
    Export,
    Command,
    /// A function or a case of a test program.
    Code(TestStyle),
    Harness,
}

/// One test, in the parts that go to different places.
#[derive(Default)]
struct Parts {
    code: Option<String>,
    registration: Option<Paste>,
    /// Of its entry in witness.toml.
    pairs: Vec<String>,
}

impl Language {
    fn of(file: &str) -> Self {
        match file.rsplit_once('.').map_or("", |(_, extension)| extension) {
            "rs" => Self::Rust,
            "mojo" | "🔥" => Self::Mojo,
            extension if C_FILES.contains(&extension) => Self::C,
            _ => Self::Other,
        }
    }
}

/// A test's invocation joins its calls with `; `, which a component's strings can hold too.
fn calls_of(invocation: &str) -> Vec<&str> {
    let (mut calls, mut start, mut quote, mut is_escaped) = (Vec::new(), 0, None, false);
    for (at, letter) in invocation.char_indices() {
        match letter {
            _ if is_escaped => {}
            '"' | '\'' if quote.is_none() => quote = Some(letter),
            _ if quote == Some(letter) => quote = None,
            ';' if quote.is_none() => calls.push(invocation[std::mem::replace(&mut start, at + 1)..at].trim()),
            _ => {}
        }
        is_escaped = letter == '\\' && !is_escaped;
    }
    calls.push(invocation[start..].trim());
    calls
}

/// The export of a call, and whether arguments follow. The name of an interface, before its `#`, has a colon too.
fn export_of(call: &str) -> (&str, bool) {
    let own = call.find(['#', '"', '\'', '=']).filter(|&at| call[at..].starts_with('#')).unwrap_or(0);
    call[own..].find([':', '=']).map_or((call, false), |at| (&call[..own + at], true))
}

/// `is_leap` of `dates::Year::is_leap<u8>`.
fn bare_name(function: &str) -> Option<&str> {
    let (mut depth, mut name, mut start) = (0_usize, None, 0);
    for (at, letter) in function.char_indices().chain([(function.len(), ' ')]) {
        if letter.is_ascii_alphanumeric() || letter == '_' {
            continue;
        }
        if depth == 0 && function[start..at].starts_with(|first: char| first.is_ascii_alphabetic()) {
            name = Some(&function[start..at]);
        }
        match letter {
            '(' if depth == 0 => break,
            '<' | '{' | '[' => depth += 1,
            '>' | '}' | ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        start = at + letter.len_utf8();
    }
    name
}

impl Form {
    /// `model` is a test that runs the gap's function.
    fn of(report: &McdcReport, language: Language, model: Option<&TestCase>) -> Self {
        let setting = &report.setting;
        // Evidence that names no style still shows Rust's own tests, by their paths or by their build.
        let is_libtest = || {
            let has_path = |test: &TestCase| test.invocation.contains("::") && test.name.ends_with(&test.invocation);
            language == Language::Rust
                && (report.tests.iter().any(has_path) || setting.build.iter().any(|own| own.starts_with("cargo test")))
        };
        match setting.test_style {
            _ if language == Language::Mojo => return Self::Code(TestStyle::Program),
            Some(TestStyle::Listed) => {}
            Some(style) => return Self::Code(style),
            None if setting.harness.is_some() => return Self::Harness,
            None if is_libtest() => return Self::Code(TestStyle::Libtest),
            None => {}
        }
        let any = model.or(report.tests.first()).map_or("", |test| &test.invocation);
        if any == "_start" || any.starts_with("_start ") || any.starts_with("wasi:cli/run") {
            return Self::Command;
        }
        let is_identifier =
            !any.is_empty() && any.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        if is_identifier && matches!(language, Language::Rust | Language::C) {
            return Self::Export;
        }
        let mut calls = model.map_or(vec!["EXPORT"], |test| calls_of(&test.invocation));
        let varied = calls.iter().rposition(|call| export_of(call).1).unwrap_or(calls.len() - 1);
        let blank = format!("{}=ARGUMENTS", export_of(calls[varied]).0);
        calls[varied] = &blank;
        Self::Calls(calls.into_iter().map(str::to_owned).collect())
    }

    fn parts(&self, language: Language, name: &str, traps: bool, model: Option<&TestCase>) -> Parts {
        let expect = if traps { test_case::EXPECT_TRAP } else { "expect = RESULT" };
        let listed = |input: String| vec![pair("name", name), input, expect.to_owned()];
        // A test that must panic would pass with `todo!`.
        let blank = &[match language {
            Language::Rust if traps => format!("compile_error!(\"{TODO}\");"),
            Language::Rust => format!("todo!(\"{TODO}\");"),
            _ => format!("#error \"{TODO}\""),
        }];
        let code = |code, registration| Parts { code: Some(code), registration, pairs: Vec::new() };
        match (self, language) {
            (Self::Calls(calls), _) => {
                let invoke =
                    if let [only] = &calls[..] { only.as_str().into() } else { toml::Value::from(calls.clone()) };
                Parts { pairs: listed(format!("invoke = {invoke}")), ..Parts::default() }
            }
            (Self::Command, _) => Parts { pairs: listed("args = [ARGUMENTS]".to_owned()), ..Parts::default() },
            (Self::Export, _) => {
                let head = match language {
                    Language::Rust => format!("#[unsafe(no_mangle)]\npub extern \"C\" fn {name}()"),
                    _ => format!("__attribute__((export_name(\"{name}\"))) void {name}(void)"),
                };
                let mut pairs = listed(pair("invoke", name));
                pairs.truncate(if traps { 3 } else { 2 });
                Parts { pairs, ..code(test_case::function(&head, blank), None) }
            }
            (Self::Code(_), Language::Mojo) => code(
                format!("def {name}() raises:\n    raise Error(\"{TODO}\")\n"),
                Some(Paste::new("In main, unless that discovers the tests", format!("{name}()\n"))),
            ),
            (Self::Code(TestStyle::Libtest), _) => code(test_case::rust("test", name, blank, traps), None),
            (Self::Code(TestStyle::Bindgen), _) => {
                code(test_case::rust("wasm_bindgen_test::wasm_bindgen_test", name, blank, traps), None)
            }
            (Self::Code(TestStyle::Program), Language::Rust) => code(
                test_case::function(&format!("fn {name}()"), blank),
                Some(Paste::new("In main", format!("{name}();\n"))),
            ),
            (Self::Code(TestStyle::Program), Language::Other) => code(format!("// Add a test named {name}.\n"), None),
            (&Self::Code(style), _) => {
                let (text, registration) = test_case::c(style, name, blank, model.map(|test| test.invocation.as_str()));
                code(text, registration)
            }
            (Self::Harness, _) => code(format!("// Add a row named {name} to the harness.\n"), None),
        }
    }
}

/// One of `ids` that passed, or else any of them.
pub fn best_test(report: &McdcReport, ids: impl IntoIterator<Item = impl Borrow<u32>>) -> Option<&TestCase> {
    let mut tests = ids.into_iter().filter_map(|id| report.tests.get(*id.borrow() as usize)).peekable();
    let first = tests.peek().copied();
    tests.find(|test| test.result == TestResult::Passed).or(first)
}

impl Stub {
    /// `is_inline` is absent if either form may be needed.
    fn of_tables(key: &str, text: String, inline: String, is_inline: Option<bool>) -> Self {
        let pastes = match is_inline {
            Some(true) => {
                vec![Paste::new(&format!("In witness.toml, inside the verdict's `{key} = [ … ]`"), inline.clone())]
            }
            Some(false) => vec![Paste::new("In witness.toml, after the verdict's other tests", text.clone())],
            None => vec![
                Paste::new(&format!("If the verdict has `[[verdict.{key}]]` tables, or nothing yet"), text.clone()),
                Paste::new(&format!("If it has `{key} = [ … ]`"), inline.clone()),
            ],
        };
        Self { text, inline: Some(inline), pastes }
    }

    /// `nearest` is the existing test that comes closest.
    pub fn tests(ledger: &Ledger, gap: &Obligation, wanted: &[Wanted], nearest: Option<&TestCase>) -> Self {
        let (report, function) = (ledger.report, bare_name(gap.place.function));
        let calls_it = |test: &&TestCase| {
            function.is_some_and(|name| test.invocation.contains(name))
                && calls_of(&test.invocation).last().map(|call| export_of(call).0) == function
        };
        let model = nearest
            .or_else(|| best_test(report, ledger.tests_in_function(gap.place)))
            .or_else(|| report.tests.iter().find(calls_it));
        let mut language = Language::of(gap.place.file.unwrap_or_default());
        let form = Form::of(report, language, model);
        // The tests' language holds, where the code under test has another.
        match form {
            Form::Code(TestStyle::Libtest | TestStyle::Bindgen) => language = Language::Rust,
            Form::Code(style) if style != TestStyle::Program => language = Language::C,
            _ => {}
        }
        let start = match (model, &form) {
            (Some(test), Form::Calls(_) | Form::Command) => {
                Some(format!("Start from {}: {}", test.name, test.invocation))
            }
            (Some(test), _) => Some(format!("Start from {}", test.name)),
            (None, Form::Calls(_)) => Some(format!("EXPORT is {}, or an export that calls it.", gap.place.function)),
            (None, _) => None,
        };
        // Unity's and Mojo's own scripts find a test by this prefix.
        let prefix = if matches!(form, Form::Code(_)) && language != Language::Rust { "test_" } else { "" };
        let line = gap.place.line.map(|line| format!("_{line}")).unwrap_or_default();
        let stem = format!("{prefix}{}{line}", function.unwrap_or("gap").trim_end_matches('_'));

        let (mut code, mut tables, mut inline, mut registration) =
            (Vec::new(), Vec::new(), String::new(), None::<Paste>);
        for wanted in wanted {
            let name = format!("{stem}_{}_{:.6}", wanted.suffix, ledger.gap_key(gap)).to_ascii_lowercase();
            let name = test_case::unused_name(name, |name| ledger.is_in_a_test_name(name));
            let parts = form.parts(language, &name, wanted.traps, model.or(report.tests.first()));
            let is_toml = parts.code.is_none();
            let mut heading =
                wanted.heading(if is_toml || language == Language::Mojo { "#" } else { "//" }, start.as_deref());
            code.extend(parts.code.map(|own| std::mem::take(&mut heading) + &own));
            if !parts.pairs.is_empty() {
                // Where both forms are shown, the comment stands once.
                if report.setting.inline_tests {
                    inline += &heading;
                }
                tables.push(heading + &test_case::toml("test", &parts.pairs, false));
                inline += &test_case::toml("test", &parts.pairs, true);
            }
            if let Some(own) = parts.registration {
                registration.get_or_insert_with(|| Paste::new(&own.place, String::new())).text += &own.text;
            }
        }
        let code = (!code.is_empty()).then(|| Paste::new(BESIDE, code.join("\n")));
        if tables.is_empty() {
            let text = code.as_ref().map(|own| own.text.clone()).unwrap_or_default();
            return Self { text, inline: None, pastes: code.into_iter().chain(registration).collect() };
        }
        let is_inline = report.setting.test_style.map(|_| report.setting.inline_tests);
        let mut stub = Self::of_tables("test", tables.join("\n"), inline, is_inline);
        stub.pastes.splice(0..0, code);
        stub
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
        let [text, inline] = [false, true].map(|is_inline| test_case::toml("justify", &pairs, is_inline));
        Self::of_tables("justify", text, inline, None)
    }
}

impl Wanted {
    pub fn new(suffix: &str, purpose: String, traps: bool) -> Self {
        Self { suffix: suffix.to_owned(), purpose, details: Vec::new(), traps }
    }

    fn heading(&self, mark: &str, start: Option<&str>) -> String {
        let line = |indent: &str, text: &str| test_case::comment(&format!("{mark}{indent}"), &brief(text, 300)) + "\n";
        let mut heading = line("", &self.purpose);
        heading.extend(self.details.iter().map(|detail| line("  ", detail)));
        heading.extend(self.traps.then(|| line("", "The code then panics or aborts, which the test must expect.")));
        heading.extend(start.map(|start| line("", start)));
        heading
    }
}

/// `nom-8.0.0/src/lib.rs:3`, or the function.
pub fn place_of(gap: &Obligation) -> String {
    brief(portable(&gap.place.to_string()), 200)
}

fn pair(key: &str, text: &str) -> String {
    format!("{key} = {}", toml::Value::from(text))
}
