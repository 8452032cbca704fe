//! With only this file in scope, the workloads run without probes.

#[unsafe(no_mangle)]
pub extern "C" fn idle(rounds: u32) -> u32 {
    rounds + 1
}
