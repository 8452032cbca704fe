//! What a comment stands above, and the names that frameworks give the tests that come of it.

use witness_run::{Action, TestSpec};
use witness_wasm::Declaration;

#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    /// Every run of the program.
    Main,
    /// With its path inside the crate.
    RustTest(String),
    /// A function of C or C++, or one that Rust exports.
    Function(String),
    /// `TEST(Group, name)` and its like.
    Grouped(String, String),
    /// `TEST_CASE("a title")` and its like.
    Titled(String),
}

impl Subject {
    /// `below` are the functions that the program has on the lines of `head`. Without any, that code was not compiled.
    pub fn of(head: &[String], below: &[&Declaration], is_test_crate: impl Fn(&str) -> bool) -> Option<Self> {
        let is_written = |name: &str| head.windows(2).any(|pair| pair[0] == name && ["(", "<"].contains(&&*pair[1]));
        let Some(function) = below.iter().find(|function| is_written(&function.name)) else {
            return Self::of_macro(head).filter(|_| below.first().is_some_and(|made| !made.file.ends_with(".rs")));
        };
        Some(match &function.scopes[..] {
            [] | [_] if function.name == "main" => Self::Main,
            [krate, modules @ ..] if function.file.ends_with(".rs") && is_test_crate(krate) => {
                Self::RustTest([modules, std::slice::from_ref(&function.name)].concat().join("::"))
            }
            _ => Self::Function(function.name.clone()),
        })
    }

    fn of_macro(head: &[String]) -> Option<Self> {
        let open = head.iter().position(|token| token == "(")?;
        let (name, arguments) = (head[..open].last()?, &head[open + 1..]);
        if let Some(first) = arguments.iter().position(|token| token.starts_with('"')) {
            let literals = arguments[first..].iter().map_while(|token| token.strip_prefix('"')?.strip_suffix('"'));
            let title = literals.collect::<String>().replace("\\\"", "\"").replace("\\\\", "\\");
            return Some(Self::Titled(if name.contains("SCENARIO") { format!("Scenario: {title}") } else { title }));
        }
        match arguments {
            [group, comma, case, ..] if comma == "," => Some(Self::Grouped(group.clone(), case.clone())),
            _ => None,
        }
    }

    /// For a test of the program that has this subject.
    pub fn is_run_by(&self, test: &TestSpec) -> bool {
        match (&test.action, self) {
            (Action::Calls(calls), Self::Function(name)) => {
                calls.last().is_some_and(|call| call.split([':', '=']).next() == Some(name))
            }
            (Action::Calls(_), _) => false,
            (Action::Libtest { .. } | Action::ShouldPanic { .. }, Self::Main | Self::Function(_)) => false,
            (_, Self::Main) => true,
            _ => self.is_named(&test.name),
        }
    }

    pub fn is_named(&self, test: &str) -> bool {
        let test = test.trim();
        match self {
            Self::Main => false,
            // A macro such as rstest makes a module of cases.
            Self::RustTest(path) => {
                test.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
            }
            // Unity adds the arguments of a case.
            Self::Function(name) => test.split('(').next().and_then(|path| path.rsplit("::").next()) == Some(name),
            Self::Grouped(group, case) => {
                // GoogleTest has `Prefix/Group.name/0` and `Group/0.name`, and Unity's fixtures `TEST(Group, name)`.
                test.strip_prefix("IGNORE_").unwrap_or(test) == format!("TEST({group}, {case})")
                    || test.split_once('.').is_some_and(|(own_group, own_case)| {
                        let group_at = usize::from(own_case.contains('/') || own_group.matches('/').count() == 2);
                        own_group.split('/').nth(group_at) == Some(group) && own_case.split('/').next() == Some(case)
                    })
            }
            Self::Titled(title) => test == title.trim(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Subject;

    #[test]
    fn a_case_is_known_under_each_name_that_its_framework_gives_it() {
        let grouped = Subject::Grouped("Pump".into(), "stops".into());
        for name in ["Pump.stops", "All/Pump.stops/3", "Pump/0.stops", "My/Pump/1.stops", "IGNORE_TEST(Pump, stops)"] {
            assert!(grouped.is_named(name), "{name}");
        }
        for name in ["Pump.stops_late", "Pump/Valve.stops/0", "Pumps.stops", "TEST(Pump, stops_late)", "stops"] {
            assert!(!grouped.is_named(name), "{name}");
        }
        let rust = Subject::RustTest("a::stops".into());
        assert!(rust.is_named("a::stops") && rust.is_named("a::stops::case_1"));
        assert!(!rust.is_named("a::stops_late") && !rust.is_named("b::a::stops") && !rust.is_named("stops"));
    }
}
