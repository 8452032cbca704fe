//! Shared by the verdicts that do without `std`, whose debug information would be most of the archive.

#[panic_handler]
fn trap(_: &core::panic::PanicInfo) -> ! {
    core::arch::wasm32::unreachable()
}
