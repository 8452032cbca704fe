//! Rust's panics, which on WebAssembly end the whole program.
//!
//! libtest skips a `#[should_panic]` test there. So witness clears that mark in the test's description, which is a
//! constant in the binary's memory, lets libtest run it as an ordinary test, and judges the abort itself.

use wasmtime::Trap;

use super::session::{Attempt, Stop};

/// How many words from a test's name its mark may lie.
const DESCRIPTION_WORDS: usize = 24;
/// The tags of libtest's `ShouldPanic::Yes` and `ShouldPanic::YesWithMessage`.
const ANY_MESSAGE: usize = 1;
const WITH_MESSAGE: usize = 2;

/// A word of memory that may be a test's `#[should_panic]` mark.
pub struct Mark {
    pub address: usize,
    pub message: Option<String>,
}

/// The likeliest first. Rust promises no layout, so the caller must ask libtest which one is right.
pub fn possible_marks(memory: &[u8], name: &str) -> Vec<Mark> {
    let word = |index: usize| Some(u32::from_le_bytes(*memory.get(4 * index..)?.first_chunk()?) as usize);
    let text = |index: usize| memory.get(word(index)?..)?.get(..word(index + 1)?);
    let mark = |index: usize| {
        let message = match word(index)? {
            ANY_MESSAGE => None,
            WITH_MESSAGE => Some(str::from_utf8(text(index + 1)?).ok()?.to_owned()),
            _ => return None,
        };
        Some(Mark { address: 4 * index, message })
    };
    let length = (name.len() as u32).to_le_bytes();
    let slices = memchr::memmem::find_iter(memory, &length).filter(|at| at % 4 == 0 && *at > 0).map(|at| at / 4 - 1);
    let around = |at: usize| (1..=DESCRIPTION_WORDS).flat_map(move |step| [at.saturating_sub(step), at + step]);
    slices.filter(|&at| text(at) == Some(name.as_bytes())).flat_map(around).filter_map(mark).collect()
}

/// What the default hook printed for the panic that ended a program.
pub struct Panic {
    /// `FILE:LINE:COLUMN`.
    pub place: String,
    pub message: String,
}

pub fn last_panic(attempt: &Attempt) -> Option<Panic> {
    let Stop::Trapped { trap: Some(Trap::UnreachableCodeReached), .. } = attempt.stop else { return None };
    let stderr = attempt.stderr.text();
    let mut reports = stderr.rmatch_indices("thread '").map(|(at, _)| &stderr[at..]);
    reports.find_map(|report| {
        let (heading, rest) = report.split_once('\n')?;
        let place = heading.split_once(" panicked at ")?.1.strip_suffix(':')?;
        let ends = ["\nnote: run with `RUST_BACKTRACE", "\nstack backtrace:"].map(|trailer| rest.rfind(trailer));
        let message = &rest[..ends.into_iter().flatten().min().unwrap_or(rest.len())];
        Some(Panic { place: place.to_owned(), message: message.to_owned() })
    })
}

/// Why a `#[should_panic]` test has failed, if it has.
pub fn not_as_expected(attempt: &Attempt, expected: Option<&str>) -> Option<String> {
    let Stop::Trapped { cause, frames, .. } = &attempt.stop else { return Some("it did not panic".to_owned()) };
    let panic = last_panic(attempt);
    // `resume_unwind` and a hook of the test's own print nothing.
    let has_panicked = panic.is_some() || frames.iter().any(|frame| frame.function.contains("rust_start_panic"));
    // Elsewhere too, a panic that cannot unwind ends the program.
    if !has_panicked || attempt.stderr.text().trim_end().ends_with("aborting.") {
        return Some(format!("expected a panic, but it trapped: {cause}"));
    }
    let (expected, message) = (expected?, panic.map(|panic| panic.message).unwrap_or_default());
    (!message.contains(expected))
        .then(|| format!("expected a panic with `{expected:.200}`, but it was `{message:.200}`"))
}

/// Why a test that should panic may have done so only on WebAssembly. The standard library gives
/// some errors without asking the host.
pub fn caused_by_sandbox(attempt: &Attempt, expected: Option<&str>) -> Option<&'static str> {
    const NO_FILE: &str = "it should panic, but looks for a file that it was not given, which may be why it does; \
                           give it its folder with `dirs`, and name the message with `expected`";
    const NO_VARIABLE: &str = "it should panic, but may do so for want of a variable; set that with `env`, or name \
                               the message with `expected`";
    const NO_SUPPORT: &str = "it should panic, but did so because WebAssembly lacks what it uses";
    let Panic { place, message } = last_panic(attempt)?;
    // The standard library's errors, as `Debug` and as `Display` write them.
    let says = |errors: &[&str]| errors.iter().any(|error| message.contains(error));
    if says(&["pre-opened file descriptor", "Capabilities insufficient"]) {
        Some(NO_FILE)
    } else if says(&["kind: Unsupported", "not supported on this platform", "(os error 52)", "(os error 58)"])
        || place.contains("library/std/src/sys/") && !message.starts_with("failed to spawn thread")
    {
        Some(NO_SUPPORT)
    } else if expected.is_some() {
        None
    } else if says(&["code: 44, kind: NotFound", "(os error 44)"]) {
        Some(NO_FILE)
    } else {
        (attempt.missed_a_variable || says(&["NotPresent", "environment variable not found"])).then_some(NO_VARIABLE)
    }
}

/// What a Rust test that panicked would have needed of the platform.
pub fn unsupported(attempt: &Attempt) -> Option<&'static str> {
    let Stop::Trapped { frames, .. } = &attempt.stop else { return None };
    let message = last_panic(attempt).map(|panic| panic.message).unwrap_or_default();
    // The runtime catches panics too, further out than this frame.
    let own = frames.iter().position(|frame| frame.function.contains("rust_begin_short_backtrace"));
    let own = frames[..own.unwrap_or(0)].iter().map(|frame| &frame.function);
    if message.starts_with("failed to spawn thread") {
        Some("threads")
    } else if own.clone().any(|name| name.contains("rust_start_panic"))
        && own.clone().any(|name| name.contains("catch_unwind"))
    {
        Some("unwinding")
    } else {
        None
    }
}
