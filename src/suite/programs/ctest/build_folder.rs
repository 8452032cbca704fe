//! What a CMake build folder says beyond CTest's list of tests.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use regex::Regex;

use witness_io::files;

/// With these in `CTestCustom.cmake`, CTest runs more than its list, or lists fewer tests than there are.
const CUSTOM_SETTINGS: [&str; 3] = ["CTEST_CUSTOM_PRE_TEST", "CTEST_CUSTOM_POST_TEST", "CTEST_CUSTOM_TESTS_IGNORE"];

pub struct BuildFolder {
    pub path: PathBuf,
    /// The variables of `CMakeCache.txt`.
    cache: HashMap<String, String>,
}

impl BuildFolder {
    pub fn open(path: PathBuf) -> Result<Self> {
        for name in ["CTestCustom.cmake", "CTestCustom.ctest"] {
            let text = files::read_text(&path.join(name)).unwrap_or_default();
            let mut code = text.lines().map(|line| line.split('#').next().unwrap_or_default());
            if let Some(setting) = code.find_map(|line| CUSTOM_SETTINGS.into_iter().find(|name| line.contains(name))) {
                bail!("{name} sets {setting}, which witness cannot follow; use `build`, or mark the tests DISABLED");
            }
        }
        // A folder below the top of the build has no cache of its own.
        let cache = path.ancestors().find_map(|folder| files::read_text(&folder.join("CMakeCache.txt")).ok());
        let variable = |line: &str| {
            let (typed, value) = line.split_once('=')?;
            Some((typed.split_once(':')?.0.to_owned(), value.to_owned()))
        };
        Ok(Self { cache: cache.unwrap_or_default().lines().filter_map(variable).collect(), path })
    }

    /// The items of a cached list.
    pub fn list(&self, variable: &str) -> Vec<&str> {
        self.cache.get(variable).map_or("", String::as_str).split(';').filter(|item| !item.is_empty()).collect()
    }

    /// The configurations that the verdict's `build` may have made, the likeliest first.
    pub fn configurations<'a>(&'a self, build: &'a str) -> Vec<&'a str> {
        let all = self.list("CMAKE_CONFIGURATION_TYPES");
        if all.is_empty() {
            return self.list("CMAKE_BUILD_TYPE");
        }
        let words: Vec<&str> = build.split([' ', '\t', '\n', '=', '"', '\'', ';']).filter(|w| !w.is_empty()).collect();
        match words.windows(2).rfind(|pair| pair[0] == "--config" && all.contains(&pair[1])) {
            Some(pair) => vec![pair[1]],
            None => [self.list("CMAKE_DEFAULT_BUILD_TYPE"), all].concat(),
        }
    }

    /// The tests of every configuration. CTest lists only those of one.
    pub fn declared_tests(&self) -> BTreeSet<String> {
        let call = Regex::new(r#"(?m)^\s*(add_test|subdirs)\((?:\[=+\[(.*?)\]=+\]|"([^"]*)"|([^\s)]+))"#);
        let call = call.expect("the pattern is valid");
        let (mut names, mut seen, mut open) = (BTreeSet::new(), BTreeSet::new(), vec![self.path.clone()]);
        while let Some(folder) = open.pop() {
            if !dunce::canonicalize(&folder).is_ok_and(|real| seen.insert(real)) {
                continue;
            }
            let text = files::read_text(&folder.join("CTestTestfile.cmake")).unwrap_or_default();
            for (_, [command, argument]) in call.captures_iter(&text).map(|found| found.extract()) {
                if command == "subdirs" {
                    open.push(folder.join(Path::new(argument)));
                } else {
                    names.insert(argument.to_owned());
                }
            }
        }
        names
    }
}
