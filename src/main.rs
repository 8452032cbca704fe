/// Syntax trees and instructions are many small allocations, made on one thread and freed on another.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    witness::cli::main()
}
