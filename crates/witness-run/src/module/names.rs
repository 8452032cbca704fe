//! The names that a module gives its functions.

use std::borrow::Cow;
use std::collections::BTreeMap;

use wasm_encoder::{NameMap, NameSection, Section};
use wasmparser::{KnownCustom, Name, Parser, Payload};

/// The functions that run one case or one group, which get a gate, and one that marks a generated Unity runner.
pub const UNITY: [&str; 5] =
    ["UnityDefaultTestRun", "UnityTestRunner", "UnityIgnoreTest", "run_test", "UnityConcludeTest"];
pub const CATCH2: &str = "Catch::RunContext::runTest(Catch::TestCase const&)";
pub const CMOCKA: &str = "_cmocka_run_group_tests";

/// The functions of test frameworks that the runner finds by name, with their indices.
pub fn needed(module: &[u8]) -> BTreeMap<String, u32> {
    let is_needed = |name: &str| UNITY.contains(&name) || [CATCH2, CMOCKA].contains(&name);
    functions(module).into_iter().filter(|(name, _)| is_needed(name)).map(|(name, at)| (name.to_owned(), at)).collect()
}

/// A stripped module, with those names.
pub fn restored<'b>(module: &'b [u8], names: &BTreeMap<String, u32>) -> Cow<'b, [u8]> {
    if names.is_empty() || !functions(module).is_empty() {
        return module.into();
    }
    let (mut map, mut section, mut named) = (NameMap::new(), NameSection::new(), module.to_vec());
    for (index, name) in names.iter().map(|(name, index)| (*index, name)).collect::<BTreeMap<_, _>>() {
        map.append(index, name);
    }
    section.functions(&map);
    section.append_to(&mut named);
    named.into()
}

/// Each name with its function's index. A stripped module has none.
pub fn functions(module: &[u8]) -> Vec<(&str, u32)> {
    let mut found = Vec::new();
    for payload in Parser::new(0).parse_all(module).map_while(Result::ok) {
        let Payload::CustomSection(section) = payload else { continue };
        let KnownCustom::Name(section) = section.as_known() else { continue };
        for names in section.into_iter().map_while(Result::ok) {
            if let Name::Function(map) = names {
                found.extend(map.into_iter().map_while(Result::ok).map(|naming| (naming.name, naming.index)));
            }
        }
    }
    found
}
