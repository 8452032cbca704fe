//! Values that a build copied from its environment into its tests, as `ENVIRONMENT "TOKEN=$ENV{TOKEN}"` does.
//! The tests see them, and the evidence does not.

use std::path::Path;

use memchr::memmem;
use witness_core::model::TestCase;
use witness_io::files;
use witness_run::TestSpec;

use super::config::Verdict;
use super::tree;

/// Stands in the evidence where such a value was.
const MARK: &str = "WITHHELD";
/// A shorter value turns up inside other text by chance, so it is hidden only where it stands alone.
const MIN_SEARCHED_BYTES: usize = 4;
/// Where a test finds the project's files. What follows is a path of the project.
const PROJECT: &str = "/project";

/// The longest value first, since it may hold another.
#[derive(Default)]
pub struct Withheld(Vec<String>);

impl Withheld {
    /// `modules` are the tests' programs.
    pub fn find(verdict: &Verdict, root: &Path, tests: &[TestSpec], modules: &[Vec<u8>]) -> Self {
        // Everywhere else, tests get what witness.toml says and nothing more.
        if verdict.ctest.is_none() {
            return Self::default();
        }
        let written = project_text(verdict, root);
        let reads_environment = written.contains("$ENV{");
        let variables = std::env::vars_os().filter_map(|(name, value)| Some((name, value.into_string().ok()?)));
        let variables: Vec<_> = variables.filter(|(_, value)| !written.contains(value)).collect();
        let mut values = Vec::new();
        for test in tests {
            let arguments = test.environment.args.iter().map(|argument| (None, argument));
            for (name, text) in arguments.chain(test.environment.env.iter().map(|(name, value)| (Some(name), value))) {
                let text = text.split(PROJECT).next().unwrap_or_default();
                let is_in_module = |part: &str| memmem::find(&modules[test.binary], part.as_bytes()).is_some();
                for (variable, value) in &variables {
                    let is_passed_on = name.is_some_and(|name| variable == name.as_str()) && text == value;
                    let is_quoted = value.len() >= MIN_SEARCHED_BYTES && text.contains(value) && !is_in_module(value);
                    if is_passed_on || is_quoted {
                        values.push(value.clone());
                    }
                }
                // CMake may have run earlier, in another environment. So a word that the project does not have
                // counts as one from outside. Arguments are often computed, and get the benefit of the doubt.
                let mut words = text.split(|c: char| !c.is_alphanumeric());
                if (name.is_some() || reads_environment)
                    && words.any(|word| !written.contains(word) && !is_in_module(word))
                {
                    values.push(text.to_owned());
                    let words = text.split([' ', '=', ':', ';', ',', '@']);
                    let unknown = words.filter(|word| word.len() >= MIN_SEARCHED_BYTES && !written.contains(word));
                    values.extend(unknown.map(str::to_owned));
                }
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

    pub fn hide_in_case(&self, case: &mut TestCase) {
        for text in [&mut case.invocation].into_iter().chain(&mut case.detail).chain(&mut case.gave) {
            self.hide(text);
        }
    }

    /// Gives whether it had anything to hide.
    pub fn hide_in_test(&self, test: &mut TestSpec) -> bool {
        let before = test.environment.clone();
        for text in test.environment.args.iter_mut().chain(test.environment.env.values_mut()) {
            self.hide(text);
        }
        test.environment != before
    }
}

/// All that the project's own CMake files and the verdict say, without what CMake generated.
fn project_text(verdict: &Verdict, root: &Path) -> String {
    let is_generated = |path: &Path| {
        ["CMakeFiles", "CTestTestfile.cmake"].iter().any(|name| path.ends_with(name))
            || path.join("CMakeCache.txt").is_file()
    };
    let mut text = serde_json::to_string(verdict).unwrap_or_default();
    text.extend(verdict.env.values().cloned());
    for entry in tree::walk(root, false, |path| !is_generated(path)).flatten() {
        let name = files::file_name(entry.path());
        if name == "CMakeLists.txt" || name == "CMakePresets.json" || name.ends_with(".cmake") {
            // What cannot be read vouches for no value.
            text += &files::read_text(entry.path()).unwrap_or_default();
        }
    }
    text
}
