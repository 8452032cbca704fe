//! Messages for whoever is watching. A reader that has gone, or a full disk, is no reason to lose a run.

/// Like `eprint!`, which would panic.
pub fn write(text: &str) {
    _ = std::io::Write::write_all(&mut std::io::stderr(), text.as_bytes());
}

/// Like `eprintln!`.
#[macro_export]
macro_rules! log {
    ($($message:tt)*) => { $crate::log::write(&(format!($($message)*) + "\n")) };
}
