//! What the `witness cc` of 1.0 and 1.1 left in a module. It compiled the preprocessed text, and put that into a section.

use super::Module;

/// Whatever strips debug information strips this too.
pub const EXPANSION_SECTION: &str = ".debug_witness";

impl Module<'_> {
    /// Whether its columns may count in preprocessed text.
    pub fn is_expanded(&self) -> bool {
        self.custom(EXPANSION_SECTION).is_some()
    }
}

/// Whether a module or a component holds source text.
pub fn holds_sources(binary: &[u8]) -> bool {
    let mut payloads = wasmparser::Parser::new(0).parse_all(binary).map_while(Result::ok);
    payloads
        .any(|payload| matches!(payload, wasmparser::Payload::CustomSection(own) if own.name() == EXPANSION_SECTION))
}
