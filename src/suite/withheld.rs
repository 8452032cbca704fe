//! Values that a build copied from its environment into its tests, as `ENVIRONMENT "TOKEN=$ENV{TOKEN}"` does.
//! The tests see them, and the evidence does not. CMake has many ways to learn a value, so witness does not look for
//! those: it archives only text whose words it finds in the project.

use std::collections::HashSet;
use std::path::Path;

use memchr::memmem;
use witness_core::model::{TestCase, sha256_hex};
use witness_io::files;
use witness_run::{Ending, TestSpec};

use super::config::Verdict;
use super::programs::{PROJECT, path_in};
use super::tree;

/// Stands in the evidence where such a value was.
const MARK: &str = "WITHHELD";
/// A shorter value turns up inside other text by chance, so it is hidden only where it stands alone.
const MIN_SEARCHED_BYTES: usize = 4;
/// What `$<CONFIG>` gives, in a project that never names them.
const CONFIGURATIONS: &str = "Debug Release RelWithDebInfo MinSizeRel";
const BUILD_FILES: [&str; 5] =
    ["CMakeLists.txt", "CMakePresets.json", "meson.build", "meson_options.txt", "meson.options"];

/// The longest value first, since it may hold another.
#[derive(Default)]
pub struct Withheld(Vec<String>);

impl Withheld {
    /// `modules` are the tests' programs.
    pub fn find(verdict: &Verdict, root: &Path, tests: &[TestSpec], modules: &[Vec<u8>]) -> Self {
        // Everywhere else, tests get what witness.toml says and nothing more.
        if !verdict.has_test_list() {
            return Self::default();
        }
        let configured = verdict_text(verdict);
        let written = configured.clone() + &project_text(root);
        let vocabulary: HashSet<&str> = words(&written).chain(words(CONFIGURATIONS)).collect();
        // Each with whether CMake reads it by name. Then nothing but the verdict vouches for its value.
        let mut variables = Vec::new();
        for (name, value) in std::env::vars_os() {
            let (Ok(name), Ok(value)) = (name.into_string(), value.into_string()) else { continue };
            let is_read = written.contains(&format!("$ENV{{{name}}}"));
            if !configured.contains(&value) && (is_read || !written.contains(&value)) {
                variables.push((name, value, is_read));
            }
        }
        let mut values = Vec::new();
        for test in tests {
            let is_in_module = |part: &str| memmem::find(&modules[test.binary], part.as_bytes()).is_some();
            // A short word is in every module by chance.
            let is_known = |word: &str| {
                vocabulary.contains(word)
                    || words(&test.name).any(|own| own == word)
                    || word.len() >= MIN_SEARCHED_BYTES && is_in_module(word)
            };
            // A few bytes, such as a loop's counter, are no secret.
            let is_foreign = |text: &str| {
                words(text).filter(|word| !is_known(word)).map(str::len).sum::<usize>() >= MIN_SEARCHED_BYTES
            };
            for (name, text) in texts(test, root) {
                for (variable, value, is_read) in &variables {
                    let is_passed_on = (*is_read || name == Some(variable)) && text == value;
                    let is_quoted = value.len() >= MIN_SEARCHED_BYTES && text.contains(value);
                    if is_passed_on || is_quoted && (*is_read || !is_in_module(value)) {
                        values.push(value.clone());
                    }
                }
                // CMake may have run earlier, in another environment.
                if is_foreign(text) {
                    values.push(text.to_owned());
                    let parts = text.split([' ', '=', ':', ';', ',', '@']);
                    values.extend(parts.filter(|part| is_foreign(part)).map(str::to_owned));
                }
            }
        }
        // A test's invocation, and a reason for its failure, quote text with escapes.
        for value in values.clone() {
            for quoted in [format!("{value:?}"), serde_json::Value::from(value).to_string()] {
                values.push(quoted[1..quoted.len() - 1].to_owned());
            }
        }
        values.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
        values.dedup();
        Self(values)
    }

    pub fn hide(&self, text: &mut String) {
        for value in &self.0 {
            if text == value || value.len() >= MIN_SEARCHED_BYTES && text.contains(value) {
                *text = text.replace(value, MARK);
            }
        }
    }

    pub fn is_in(&self, test: &TestSpec) -> bool {
        !self.0.is_empty() && self.hide_in_test(&mut test.clone())
    }

    pub fn hide_in_case(&self, test: &TestSpec, case: &mut TestCase) {
        for text in [&mut case.invocation].into_iter().chain(&mut case.detail) {
            self.hide(text);
        }
        // It may have printed the value in any form.
        if let Some(gave) = &mut case.gave
            && self.is_in(test)
        {
            *gave = format!("gave a result with SHA-256 {}", sha256_hex(gave.as_bytes()));
        }
    }

    /// Gives whether it had anything to hide.
    pub fn hide_in_test(&self, test: &mut TestSpec) -> bool {
        let before = test.clone();
        for text in test.environment.args.iter_mut().chain(test.environment.env.values_mut()) {
            self.hide(text);
        }
        if let Ending::Ctest(rules) = &mut test.expect.ending {
            for pattern in
                rules.pass_patterns.iter_mut().chain(&mut rules.fail_patterns).chain(&mut rules.skip_patterns)
            {
                let mut hidden = pattern.clone();
                self.hide(&mut hidden);
                // What is left of a pattern may not be one.
                if hidden != *pattern {
                    *pattern = MARK.to_owned();
                }
            }
        }
        *test != before
    }
}

/// What CMake gave a test: its arguments, its patterns, and its variables with their names.
fn texts<'a>(test: &'a TestSpec, root: &Path) -> Vec<(Option<&'a String>, &'a str)> {
    let mut whole: Vec<_> = test.environment.args.iter().map(|argument| (None, argument)).collect();
    whole.extend(test.environment.env.iter().map(|(name, value)| (Some(name), value)));
    if let Ending::Ctest(rules) = &test.expect.ending {
        let patterns = rules.pass_patterns.iter().chain(&rules.fail_patterns).chain(&rules.skip_patterns);
        whole.extend(patterns.map(|pattern| (None, pattern)));
    }
    whole.into_iter().flat_map(|(name, text)| around_project_path(text, root).map(|part| (name, part))).collect()
}

/// The text before and after a path that exists in the project, which is no secret.
fn around_project_path<'a>(text: &'a str, root: &Path) -> [&'a str; 2] {
    let path = path_in(text);
    let Ok(inside) = path.strip_prefix(PROJECT) else { return [text, ""] };
    let existing = inside.ancestors().find(|known| root.join(known).exists()).unwrap_or(Path::new(""));
    let (before, path) = text.split_at(text.len() - path.as_os_str().len());
    let after = path[PROJECT.len()..].trim_start_matches('/');
    [before, after.strip_prefix(&*existing.to_string_lossy()).unwrap_or(after).trim_start_matches('/')]
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

fn verdict_text(verdict: &Verdict) -> String {
    let mut text = serde_json::to_string(verdict).unwrap_or_default();
    text.extend(verdict.env.values().cloned());
    text
}

/// All that the project's own build files say, and the names of its files, without what the build generated.
fn project_text(root: &Path) -> String {
    let is_generated = |path: &Path| {
        ["CMakeFiles", "CTestTestfile.cmake"].iter().any(|name| path.ends_with(name)) || tree::is_build_folder(path)
    };
    let mut text = String::new();
    for entry in tree::walk(root, false, |path| !is_generated(path)).flatten() {
        let name = files::file_name(entry.path());
        text += &format!("\n{name}\n");
        if BUILD_FILES.contains(&name.as_str()) || name.ends_with(".cmake") {
            // What cannot be read vouches for no value.
            text += &files::read_text(entry.path()).unwrap_or_default();
        }
    }
    text
}
