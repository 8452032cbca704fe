//! The command lines and the output of C and C++ test frameworks.

use std::fmt;

use anyhow::{Result, ensure};

use super::Framework;
use super::module::unity;

/// A case's name, and whether the framework leaves it out unless it is asked for.
pub type Listed = (String, bool);

impl fmt::Display for Framework {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Unity => "Unity",
            Self::GoogleTest => "GoogleTest",
            Self::Catch2 => "Catch2",
            Self::Doctest => "doctest",
        })
    }
}

impl Framework {
    /// Whether a program was linked with it. Another program would take any flag for its own argument.
    pub fn is_in(self, program: &[u8]) -> bool {
        let text = match self {
            Self::Unity => return unity::is_in(program),
            Self::GoogleTest => "[  PASSED  ] ",
            Self::Catch2 => "--list-tags",
            Self::Doctest => "[doctest] ",
        };
        memchr::memmem::find(program, text.as_bytes()).is_some()
    }

    /// The cases that run, in order, and those that do not. `print` runs the program with more arguments.
    pub(super) fn list(self, print: impl Fn(&[&str]) -> Result<Answer>) -> Result<Vec<Listed>> {
        let (run, all) = match self {
            Self::Unity => (print(&[])?.unity_cases, Vec::new()),
            Self::GoogleTest => return Ok(googletest_cases(&print(&["--gtest_list_tests"])?.stdout)),
            Self::Catch2 => {
                let is_version_2 = !print(&["--list-test-names-only"])?.stderr.contains("Unrecognised token");
                let flags: &[&str] =
                    if is_version_2 { &["--list-test-names-only"] } else { &["--list-tests", "--verbosity=quiet"] };
                let names = |more: &[&str]| {
                    print(&[flags, &["--order=decl"], more].concat()).map(|answer| catch2_cases(&answer.stdout))
                };
                (names(&[])?, names(&["[.]"])?)
            }
            Self::Doctest => {
                let names = |skip: &str| doctest_cases(&print(&["--list-test-cases", "--no-colors", skip])?.stdout);
                (names("--no-skip=false")?, names("--no-skip=true")?)
            }
        };
        let left_out: Vec<Listed> =
            all.into_iter().filter(|name| !run.contains(name)).map(|name| (name, true)).collect();
        Ok(run.into_iter().map(|name| (name, false)).chain(left_out).collect())
    }

    /// The arguments that run one case alone.
    pub(super) fn selecting(self, name: &str, index: u32) -> Vec<String> {
        match self {
            Self::Unity => Vec::new(),
            Self::GoogleTest => vec![format!("--gtest_filter={name}"), "--gtest_color=no".to_owned()],
            Self::Catch2 => {
                let is_special = |at: usize, c: char| "\\,[]\"~".contains(c) || at == 0 && "-#".contains(c);
                let escaped =
                    name.char_indices().flat_map(|(at, c)| is_special(at, c).then_some('\\').into_iter().chain([c]));
                vec![escaped.collect()]
            }
            Self::Doctest => {
                vec![format!("--first={}", index + 1), format!("--last={}", index + 1), "--no-colors".to_owned()]
            }
        }
    }

    /// Whether the summary says that one case ran, and passed. A status of 0 alone does not show that.
    pub(super) fn passed_one(self, stdout: &str) -> bool {
        let has_line = |is_it: fn(&str) -> bool| stdout.lines().any(|line| is_it(&spaced(line)));
        match self {
            Self::Unity => unity_totals(stdout) == [1, 0, 0],
            Self::GoogleTest => has_line(|line| line.ends_with("[ PASSED ] 1 test.")),
            Self::Catch2 => has_line(|line| {
                line.starts_with("All tests passed (") && line.ends_with(" in 1 test case)")
                    || ["test cases: 1 | 1 passed", "test cases: 1 | 1 failed as expected"].contains(&line)
            }),
            // Its count includes the cases outside `--first` and `--last`.
            Self::Doctest => has_line(|line| line == "[doctest] Status: SUCCESS!"),
        }
    }

    pub(super) fn skipped_one(self, stdout: &str) -> bool {
        let has_line = |start: &str| stdout.lines().any(|line| spaced(line).starts_with(start));
        match self {
            Self::Unity => unity_totals(stdout) == [1, 0, 1],
            Self::GoogleTest => has_line("[ SKIPPED ] 1 test") && has_line("[ PASSED ] 0 tests"),
            Self::Catch2 => has_line("test cases: 1 | 1 skipped"),
            Self::Doctest => false,
        }
    }
}

/// What a program gave when it was asked for its cases.
pub struct Answer {
    pub stdout: String,
    pub stderr: String,
    pub unity_cases: Vec<String>,
}

/// With one space between words.
fn spaced(line: &str) -> String {
    line.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Tests, failures and ignored tests, over all summaries such as `3 Tests 1 Failures 0 Ignored`.
pub fn unity_totals(stdout: &str) -> [u64; 3] {
    let summary = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [tests, "Tests", failures, "Failures", ignored, "Ignored"] => {
            Some([tests.parse::<u32>().ok()?, failures.parse().ok()?, ignored.parse().ok()?])
        }
        _ => None,
    };
    stdout.lines().filter_map(summary).fold([0; 3], |sum, counts| [0, 1, 2].map(|i| sum[i] + u64::from(counts[i])))
}

/// A suite's name ends with a dot, and its cases are indented below it. Parameters follow as comments.
fn googletest_cases(listing: &str) -> Vec<Listed> {
    let (mut cases, mut suite) = (Vec::new(), None);
    for line in listing.lines().map(|line| line.split("  # ").next().unwrap_or(line)) {
        match (line.strip_prefix("  "), suite) {
            (Some(case), Some(suite)) => {
                let name = format!("{suite}{case}");
                let is_disabled = name.split(['.', '/']).any(|part| part.starts_with("DISABLED_"));
                cases.push((name, is_disabled));
            }
            _ => suite = Some(line).filter(|line| line.ends_with('.') && !line.contains(' ')),
        }
    }
    cases
}

fn catch2_cases(listing: &str) -> Vec<String> {
    let unquoted = |line: &str| {
        line.strip_prefix('"')
            .filter(|rest| rest.starts_with('#'))
            .and_then(|rest| rest.strip_suffix('"'))
            .unwrap_or(line)
            .to_owned()
    };
    listing.lines().filter(|line| !line.is_empty()).map(unquoted).collect()
}

/// The names lie between two rules.
fn doctest_cases(listing: &str) -> Result<Vec<String>> {
    let is_rule = |line: &&str| line.len() > 70 && line.bytes().all(|byte| byte == b'=');
    let lines = listing.lines().skip_while(|line| !line.starts_with("[doctest] listing all test case names"));
    ensure!(lines.clone().filter(is_rule).count() >= 2, "it does not answer `--list-test-cases` as doctest does");
    Ok(lines.skip(2).take_while(|line| !is_rule(line)).map(str::to_owned).collect())
}
