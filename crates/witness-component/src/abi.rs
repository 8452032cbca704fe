//! The canonical ABI of `witness.wit`. The page calls these exports too, so one module serves both.

use std::alloc::{Layout, alloc, handle_alloc_error, realloc};
use std::cell::RefCell;

use anyhow::Result;
use witness_core::model::Criterion;

thread_local! {
    /// The last answer, which the host copies before it calls again: its strings, and the words that describe them.
    static ANSWER: RefCell<(Vec<String>, Vec<usize>)> = const { RefCell::new((Vec::new(), Vec::new())) };
}

/// Lays out a `result` of strings: 0 for success or 1 for an error, then the address and the length of each.
fn answer(result: Result<Vec<String>>) -> *const usize {
    let case = usize::from(result.is_err());
    let strings = result.unwrap_or_else(|error| vec![format!("{error:#}")]);
    let words = strings.iter().flat_map(|text| [text.as_ptr() as usize, text.len()]);
    let mut words: Vec<usize> = [case].into_iter().chain(words).collect();
    // The host checks the bounds of the largest case.
    words.resize(5, 0);
    let address = words.as_ptr();
    ANSWER.set((strings, words));
    address
}

/// # Safety
/// The host filled these bytes after `cabi_realloc` gave them, and hands them over.
unsafe fn list(start: *mut u8, length: usize) -> Vec<u8> {
    if length == 0 { Vec::new() } else { unsafe { Vec::from_raw_parts(start, length, length) } }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cabi_realloc(old: *mut u8, old_size: usize, align: usize, size: usize) -> *mut u8 {
    let layout = |size| Layout::from_size_align(size, align).expect("the input is too large");
    let new = match (old_size, size) {
        (_, 0) => return std::ptr::without_provenance_mut(align),
        // SAFETY: the size is not 0, and `old` is what an earlier call gave for `old_size`.
        (0, _) => unsafe { alloc(layout(size)) },
        _ => unsafe { realloc(old, layout(old_size), size) },
    };
    if new.is_null() { handle_alloc_error(layout(size)) } else { new }
}

#[unsafe(export_name = "pulseengine:witness/reporter@1.1.0#judge")]
unsafe extern "C" fn judge(run: *mut u8, length: usize, has_criterion: u32, criterion: u32) -> *const usize {
    let criterion = (has_criterion == 1).then(|| [Criterion::Masking, Criterion::UniqueCause][criterion as usize]);
    answer(super::judge(&unsafe { list(run, length) }, criterion))
}

#[unsafe(export_name = "pulseengine:witness/reporter@1.1.0#verify")]
unsafe extern "C" fn verify(evidence: *mut u8, length: usize, key: *mut u8, key_length: usize) -> *const usize {
    answer(super::verify(&unsafe { list(evidence, length) }, &unsafe { list(key, key_length) }))
}
