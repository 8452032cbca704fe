//! The names that a module gives its functions.

use wasmparser::{KnownCustom, Name, Parser, Payload};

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
