//! Wording that a verifier needs too: counts, tables, and what stands beside the figures.

mod decode;
mod placeholder;
mod refusal;
mod scope;
mod suggest;
mod table;

pub use decode::decode;
pub(crate) use placeholder::{is_a_reason, is_an_approver};
pub use refusal::refusal;
pub use scope::{mutants_line, qualifiers, scope_lines, trace_line};
pub use suggest::did_you_mean;
pub use table::{plain, table};

/// `1 test`, `2 tests`.
pub fn counted(count: usize, noun: &str) -> String {
    let ending = match count {
        1 => "",
        _ if noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{count} {noun}{ending}")
}
