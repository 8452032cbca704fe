//! Messages for whoever is watching. A reader that has gone, or a full disk, is no reason to lose a run.

/// Like `eprint!`, which would panic.
pub fn write(text: &str) {
    if !crate::brief::hold(text) {
        _ = std::io::Write::write_all(&mut std::io::stderr(), inert(text).as_bytes());
    }
}

/// `text` with nothing that a terminal or a CI runner would obey, whichever of the users' names it holds.
///
/// A runner finds `##[error]` and `##vso[` anywhere in a line, and `::error::` at its start. The escapes are JSON's.
pub fn inert(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let mut line = line.replace("##[", "##\\u005b").replace("##vso[", "##vso\\u005b").replace("\r\n", "\n");
        if line.trim_start().starts_with("::") {
            line = line.replacen(':', "\\u003a", 1);
        }
        for character in line.chars() {
            if character.is_control() && !matches!(character, '\n' | '\t') {
                out += &format!("\\u{:04x}", u32::from(character));
            } else {
                out.push(character);
            }
        }
    }
    out
}

/// Like `eprintln!`.
#[macro_export]
macro_rules! log {
    ($($message:tt)*) => { $crate::log::write(&(format!($($message)*) + "\n")) };
}
