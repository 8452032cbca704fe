//! The command lines and the reports of C and C++ test frameworks.

mod catch2;
mod cmocka;
mod cpputest;
mod doctest;
mod googletest;
pub mod old_formats;
pub mod unity;
mod xml;

use std::fmt;

use anyhow::Result;

use super::{Environment, Framework, module};

/// A case, as its program lists it.
pub struct Listed {
    pub name: String,
    /// Its place among the cases that [`Framework::select`] leaves.
    pub index: u32,
    /// The framework leaves it out unless it is asked for.
    pub is_disabled: bool,
}

/// What a program gave when it was asked for its cases.
pub struct Answer {
    pub stdout: String,
    pub stderr: String,
    /// Those that it offered to a gate.
    pub gated_cases: Vec<String>,
}

/// Runs a program with more arguments.
type Ask<'a> = &'a dyn Fn(&[&str]) -> Result<Answer>;

/// What a framework says of the one case that it was asked to run.
#[derive(PartialEq)]
pub enum Report {
    Held,
    Skipped,
    /// A check failed, though the framework may allow that.
    Failed,
    /// The set-up of the whole program skipped it, and the framework still counts it as passed.
    NeverStarted,
    /// It does not say that this case, and no other, ran to its end.
    Silent,
}

impl fmt::Display for Framework {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Unity => "Unity",
            Self::GoogleTest => "GoogleTest",
            Self::Catch2 => "Catch2",
            Self::Doctest => "doctest",
            Self::Cmocka => "cmocka",
            Self::CppUTest => "CppUTest",
        })
    }
}

impl Framework {
    pub const ALL: [Self; 6] =
        [Self::Unity, Self::Cmocka, Self::CppUTest, Self::GoogleTest, Self::Catch2, Self::Doctest];

    /// Whether a program was linked with it. Another program would take any flag for its own argument.
    pub fn is_in(self, program: &[u8]) -> bool {
        let text = match self {
            Self::Unity => return module::gate::has_unity(program),
            Self::Cmocka => return module::gate::has_cmocka(program),
            Self::CppUTest => cpputest::FILTERED_OUT,
            // cmocka prints the same marks.
            Self::GoogleTest if module::gate::has_cmocka(program) => return false,
            Self::GoogleTest => "[  PASSED  ] ",
            Self::Catch2 => "--list-tags",
            Self::Doctest => "[doctest] ",
        };
        memchr::memmem::find(program, text.as_bytes()).is_some()
    }

    /// Whether a case prints a report in XML, in place of the text that the program usually prints.
    pub fn reports_xml(self) -> bool {
        matches!(self, Self::Catch2 | Self::Doctest)
    }

    /// The cases that run, in order, and those that are disabled.
    pub(super) fn list(self, ask: Ask, has_arguments: bool) -> Result<Vec<Listed>> {
        match self {
            Self::Unity | Self::Cmocka => Ok(numbered(ask(&[])?.gated_cases, Vec::new())),
            Self::CppUTest => cpputest::list(ask),
            Self::GoogleTest => googletest::list(ask),
            Self::Catch2 => catch2::list(ask, has_arguments),
            Self::Doctest => doctest::list(ask),
        }
    }

    /// Takes away whatever makes the program run only some of its cases.
    pub fn select_all(self, environment: &mut Environment) {
        match self {
            Self::GoogleTest => environment.args.push("--gtest_filter=*".to_owned()),
            // A comma starts another choice.
            Self::Catch2 => environment.args.push(",*".to_owned()),
            Self::Doctest => environment.args.retain(|argument| !doctest::is_filter(argument)),
            Self::CppUTest => cpputest::select_all(environment),
            // Their cases are listed before any filter sees them.
            Self::Unity | Self::Cmocka => {}
        }
    }

    /// Makes the program run one case, and report on it.
    pub(super) fn select(self, name: &str, index: u32, environment: &mut Environment) {
        match self {
            Self::Unity => {}
            Self::Cmocka => cmocka::select(environment),
            Self::CppUTest => cpputest::select(name, environment),
            Self::GoogleTest => googletest::select(name, environment),
            Self::Catch2 => environment.args.extend(catch2::selecting(name)),
            Self::Doctest => environment.args.extend(doctest::selecting(index)),
        }
    }

    pub(super) fn report(self, name: &str, stdout: &str) -> Report {
        match self {
            Self::Unity => unity::report(stdout),
            Self::Cmocka => cmocka::report(name, stdout),
            Self::CppUTest => cpputest::report(stdout),
            Self::GoogleTest => googletest::report(name, stdout),
            Self::Catch2 => catch2::report(name, stdout),
            Self::Doctest => doctest::report(name, stdout),
        }
    }

    /// What a case printed, for a person to read.
    pub(super) fn readable(self, printed: String) -> String {
        if self.reports_xml() { xml::as_text(&printed) } else { printed }
    }
}

/// The cases that run, and then the rest of `all`. Two cases may have one name.
fn numbered(run: Vec<String>, mut all: Vec<String>) -> Vec<Listed> {
    for name in &run {
        if let Some(at) = all.iter().position(|other| other == name) {
            all.remove(at);
        }
    }
    let cases = run.into_iter().map(|name| (name, false)).chain(all.into_iter().map(|name| (name, true)));
    (0..).zip(cases).map(|(index, (name, is_disabled))| Listed { name, index, is_disabled }).collect()
}

/// Each line, with one space between its words.
fn spaced_lines(text: &str) -> impl Iterator<Item = String> {
    text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
}
