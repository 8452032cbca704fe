//! Keeps a decision's path so far while an `.await` inside it waits, which a local cannot.
//!
//! Each such decision has a few globals. They hold its latest paths, each with the address of its future. A path that
//! others have pushed out is lost, and that evaluation then records nothing.

use wasm_encoder::InstructionSink as Sink;

/// The globals of one decision.
pub const PLACES: u32 = 8;
/// Above every path's number, and far from overflowing.
const LOST: i32 = 1 << 30;

/// `first` is the first of the globals, and `future` and `path` are locals.
pub fn park(first: u32, future: u32, path: u32, out: &mut Sink) {
    for place in (first + 1..first + PLACES).rev() {
        out.global_get(place - 1).global_set(place);
    }
    out.local_get(future).i64_extend_i32_u().i64_const(32).i64_shl();
    out.local_get(path).i64_extend_i32_u().i64_or().global_set(first);
}

/// Goes from the oldest to the latest, so that the latest of this future stays.
pub fn resume(first: u32, future: u32, path: u32, out: &mut Sink) {
    out.i32_const(LOST);
    for place in (first..first + PLACES).rev() {
        out.global_get(place).i32_wrap_i64();
        out.global_get(place).i64_const(32).i64_shr_u().i32_wrap_i64().local_get(future).i32_ne().select();
    }
    out.local_set(path);
}

/// Pushes whether the path is known.
pub fn is_known(path: u32, out: &mut Sink) {
    out.local_get(path).i32_const(LOST).i32_lt_u();
}
