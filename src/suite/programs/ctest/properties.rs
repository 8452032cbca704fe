//! A test as CTest lists it, and which of its properties witness can honour.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;
use witness_run::CtestRules;

use crate::suite::programs::declared::Settings;

/// They mean to witness what they mean to CTest.
const HONOURED: [&str; 11] = [
    "DISABLED",
    "ENVIRONMENT",
    "ENVIRONMENT_MODIFICATION",
    "FAIL_REGULAR_EXPRESSION",
    "PASS_REGULAR_EXPRESSION",
    "REQUIRED_FILES",
    "SKIP_REGULAR_EXPRESSION",
    "SKIP_RETURN_CODE",
    "TIMEOUT",
    "WILL_FAIL",
    "WORKING_DIRECTORY",
];
/// They change nothing of whether their test passes.
const HARMLESS: [&str; 14] = [
    "ATTACHED_FILES",
    "ATTACHED_FILES_ON_FAIL",
    "COST",
    "DEF_SOURCE_LINE",
    "FIXTURES_CLEANUP",
    "FIXTURES_SETUP",
    "LABELS",
    "MEASUREMENT",
    "PROCESSORS",
    "PROCESSOR_AFFINITY",
    "RESOURCE_LOCK",
    "RUN_SERIAL",
    "TIMEOUT_SIGNAL_GRACE_PERIOD",
    "TIMEOUT_SIGNAL_NAME",
];

/// The properties that CMake defines, a line each. Newer versions also list a project's own, which CTest does not read.
static BUILT_IN: LazyLock<Option<Vec<u8>>> = LazyLock::new(|| {
    let output = Command::new("cmake").arg("--help-property-list").stdin(Stdio::null()).output().ok()?;
    Some(output.stdout).filter(|list| output.status.success() && !list.is_empty())
});

#[derive(Deserialize)]
pub struct Entry {
    pub name: String,
    /// Absent if the program was not built.
    #[serde(default)]
    pub command: Vec<String>,
    #[serde(default)]
    properties: Vec<Property>,
}

#[derive(Deserialize)]
struct Property {
    name: String,
    value: Value,
}

impl Entry {
    pub fn property(&self, name: &str) -> &Value {
        self.properties.iter().find(|property| property.name == name).map_or(&Value::Null, |property| &property.value)
    }

    fn texts(&self, name: &str) -> Vec<String> {
        let items = self.property(name).as_array().into_iter().flatten();
        items.filter_map(|text| Some(text.as_str()?.to_owned())).collect()
    }

    /// `build` is where CTest starts.
    pub fn settings(&self, build: &Path) -> Result<Settings> {
        self.check(build)?;
        Ok(Settings { variables: self.variables()?, rules: self.rules(), timeout: self.property("TIMEOUT").as_f64() })
    }

    /// Says why the test would not run as it does under CTest.
    fn check(&self, build: &Path) -> Result<()> {
        for name in self.properties.iter().map(|property| property.name.as_str()) {
            if name == "DEPENDS" || name == "FIXTURES_REQUIRED" {
                bail!("it has {name}, but here no test sees what another has left behind");
            }
            if !HONOURED.contains(&name) && !HARMLESS.contains(&name) {
                let is_listed = |list: &Vec<u8>| list.split(u8::is_ascii_whitespace).any(|own| own == name.as_bytes());
                ensure!(!BUILT_IN.as_ref().is_none_or(is_listed), "it has {name}, which witness cannot honour");
            }
        }
        for file in self.texts("REQUIRED_FILES") {
            ensure!(build.join(&file).exists(), "{file} of its REQUIRED_FILES is missing");
        }
        Ok(())
    }

    fn rules(&self) -> CtestRules {
        CtestRules {
            pass_patterns: self.texts("PASS_REGULAR_EXPRESSION"),
            fail_patterns: self.texts("FAIL_REGULAR_EXPRESSION"),
            skip_patterns: self.texts("SKIP_REGULAR_EXPRESSION"),
            skip_status: self.property("SKIP_RETURN_CODE").as_i64().and_then(|status| status.try_into().ok()),
            will_fail: self.property("WILL_FAIL") == true,
            error_status: None,
        }
    }

    /// `ENVIRONMENT`, and then `ENVIRONMENT_MODIFICATION`.
    fn variables(&self) -> Result<BTreeMap<String, String>> {
        let pair = |text: &String| text.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned()));
        let given: BTreeMap<String, String> = self.texts("ENVIRONMENT").iter().filter_map(pair).collect();
        let mut variables = given.clone();
        for change in self.texts("ENVIRONMENT_MODIFICATION") {
            let unknown = || format!("witness does not know `{change}` of its ENVIRONMENT_MODIFICATION");
            let (name, rest) = change.split_once('=').with_context(unknown)?;
            let (operation, value) = rest.split_once(':').with_context(unknown)?;
            let old = variables.remove(name).unwrap_or_default();
            let between = |separator: &'static str| if old.is_empty() { "" } else { separator };
            let path_separator = if cfg!(windows) { ";" } else { ":" };
            let new = match operation {
                "unset" => None,
                "reset" => given.get(name).cloned(),
                "set" => Some(value.to_owned()),
                "string_append" => Some([&old, value].concat()),
                "string_prepend" => Some([value, &old].concat()),
                "path_list_append" => Some([&old, between(path_separator), value].concat()),
                "path_list_prepend" => Some([value, between(path_separator), &old].concat()),
                "cmake_list_append" => Some([&old, between(";"), value].concat()),
                "cmake_list_prepend" => Some([value, between(";"), &old].concat()),
                _ => bail!(unknown()),
            };
            variables.extend(new.map(|new| (name.to_owned(), new)));
        }
        Ok(variables)
    }
}
