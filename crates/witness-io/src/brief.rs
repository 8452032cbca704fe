//! Keeps a command's messages short: its warnings wait for its end, where each kind is given once.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// The warnings so far. `None` unless a [`Brief`] lives.
static HELD: Mutex<Option<Vec<String>>> = Mutex::new(None);

fn held() -> MutexGuard<'static, Option<Vec<String>>> {
    HELD.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Messages are short while this lives. Dropping it prints the warnings.
pub struct Brief(());

impl Brief {
    pub fn start() -> Self {
        *held() = Some(Vec::new());
        Self(())
    }
}

impl Drop for Brief {
    fn drop(&mut self) {
        let warnings = held().take().unwrap_or_default();
        crate::log::write(&once_each(&warnings));
    }
}

pub fn is_brief() -> bool {
    held().is_some()
}

/// Whether `message` is kept for the end.
pub(crate) fn hold(message: &str) -> bool {
    let mut held = held();
    let Some(warnings) = held.as_mut().filter(|_| message.starts_with("warning: ")) else { return false };
    warnings.push(message.trim_end().to_owned());
    true
}

/// The first warning of each kind, with the number of the others.
fn once_each(warnings: &[String]) -> String {
    let mut kinds: Vec<(String, &str, usize)> = Vec::new();
    for warning in warnings {
        let kind = kind_of(warning);
        match kinds.iter_mut().find(|(known, ..)| *known == kind) {
            Some((.., others)) => *others += 1,
            None => kinds.push((kind, warning, 0)),
        }
    }
    let line = |(_, first, others): &(String, &str, usize)| match others {
        0 => format!("{first}\n"),
        _ => format!("{first} (and {others} more like it, which --verbose lists)\n"),
    };
    kinds.iter().map(line).collect()
}

/// The sentence without what it is about: quoted names, paths, numbers, and the labels before it.
fn kind_of(warning: &str) -> String {
    let words = warning.split('`').step_by(2).flat_map(str::split_whitespace).skip_while(|word| word.ends_with(':'));
    let is_prose = |word: &&str| word.trim_end_matches([',', ';', ':', '.']).chars().all(char::is_alphabetic);
    words.filter(is_prose).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    #[test]
    fn warnings_that_differ_only_in_their_subject_are_one() {
        let warnings = [
            "warning: a: src/x.c:1: this comment justifies nothing: it has no reason",
            "warning: no test matches `one two`",
            "warning: b: y.c:20: this comment justifies nothing: it has no reason",
            "warning: b: y.c:21: this comment justifies nothing: it has no category",
            "warning: no test matches `three`",
        ];
        let expected = "\
warning: a: src/x.c:1: this comment justifies nothing: it has no reason (and 1 more like it, which --verbose lists)
warning: no test matches `one two` (and 1 more like it, which --verbose lists)
warning: b: y.c:21: this comment justifies nothing: it has no category
";
        assert_eq!(super::once_each(&warnings.map(String::from)), expected);
    }
}
