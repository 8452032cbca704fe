//! Whether a path is a toolchain's or a package's.

use std::path::Path;

/// Parts of the paths of toolchains.
const TOOLCHAINS: [&str; 20] = [
    "/rustc/",
    "/rust/deps/",
    "/rustlib/",
    "/usr/include/",
    "/usr/lib/",
    "/usr/local/include/",
    "/usr/share/",
    "/wasi-libc",
    "/wasi-sdk",
    "/wasisdk:",
    "/wasi-sysroot/",
    "/llvm-project/",
    "/llvm-toolchain",
    "/compiler-rt/",
    "/emsdk/",
    "/emscripten/",
    "/emscripten-",
    "/sysroot/include/",
    "/lib/clang/",
    "/lib/zig/",
];

/// The same for package caches, each with how many folders lie between it and a package's own.
const PACKAGE_CACHES: [(&str, usize); 4] =
    [("/registry/src/", 1), ("/git/checkouts/", 0), ("/.conan2/", 1), ("/vcpkg_installed/", 0)];

/// Toolchains record these relative paths, which are the project's own only if it has such a file.
const RELATIVE_TOOLCHAINS: [&str; 7] = [
    "~lib/",
    "sysroot/include/",
    "libc-top-half/",
    "libc-bottom-half/",
    "dlmalloc/src/",
    "cache/sysroot/",
    "system/lib/",
];

/// Folders whose files are the system's, or a package manager's, with nothing more to show for it.
const SYSTEM_FOLDERS: [&str; 3] = ["/usr/lib/", "/usr/local/include/", "/usr/share/"];
/// The same for folders that can lie anywhere, as that of a sysroot's headers can.
const INSTALLED: [&str; 3] = ["/usr/include/", "/.conan2/", "/vcpkg_installed/"];

/// One of these is in the root folder of each toolchain, of its library's sources, and of each package of cargo's.
const LANDMARKS: [&str; 11] = [
    ".cargo-ok",
    "lib/rustlib",
    "lib/wasm32-wasi",
    "lib/wasm32-wasip1",
    "lib/wasm32-wasip2",
    "lib/wasm32-emscripten",
    "include/wasm_simd128.h",
    "emcc.py",
    "std/std.zig",
    "libc-top-half",
    "compiler-rt/lib/builtins",
];

/// A name inside the project is the project's, whatever its folders are called.
pub fn is_outside(name: &str) -> bool {
    name.starts_with(['/', '.']) || name.contains(':')
}

/// Whether the name is like a toolchain's or a package's. Only for a file that is not there is that enough.
pub fn looks_foreign(name: &str) -> bool {
    let rooted = format!("/{name}");
    let is_installed = TOOLCHAINS.iter().any(|part| rooted.contains(part)) || package_of(name).is_some();
    let is_relative = |part: &&str| {
        name.trim_start_matches("../").starts_with(part)
            || !name.starts_with("../") && part.starts_with("libc-") && name.contains(part)
    };
    is_outside(name) && is_installed || RELATIVE_TOOLCHAINS.iter().any(is_relative)
}

/// The folder of the package that a file of a package cache belongs to.
pub fn package_of(name: &str) -> Option<&str> {
    PACKAGE_CACHES.iter().find_map(|(cache, between)| name.split_once(cache)?.1.split('/').nth(*between))
}

/// Whether a file that [`looks_foreign`] does lie in a toolchain or a package, and not in a folder with such a name.
pub fn is_installed(path: &str, project: &str) -> bool {
    // The system's own folders have landmarks too, and so may one that holds the project as well.
    let is_shared =
        |folder: &Path| Path::new(project).starts_with(folder) || Path::new("/usr/local").starts_with(folder);
    let has_landmark = |folder: &Path| LANDMARKS.iter().any(|landmark| folder.join(landmark).exists());
    let mut folders = Path::new(path).ancestors().skip(1).take_while(|folder| !is_shared(folder));
    SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder))
        || INSTALLED.iter().any(|folder| path.contains(folder))
        || folders.any(has_landmark)
}

/// Whether a function without debug information is the toolchain's. Only a name that a project cannot have chosen shows
/// that: one that the linker gives, one in a crate of Rust's own, or one that C keeps for its library.
pub fn is_toolchain_name(name: &str) -> bool {
    const CRATES: [&str; 5] = ["core", "alloc", "std", "compiler_builtins", "__rustc"];
    const STARTS: [&str; 6] = ["__wasm_", "__wasi", "__rust_", "__cxa_", "signature_mismatch:", "undefined_weak:"];
    const WHOLE: [&str; 7] = ["_start", "_initialize", "__main_void", "memcpy", "memmove", "memset", "memcmp"];
    // wasm-bindgen demangles names itself, and leaves `[HASH]` after the crate.
    let root = name.trim_start_matches('<').split_once("::").and_then(|(root, _)| root.split('[').next());
    root.is_some_and(|root| CRATES.contains(&root))
        || STARTS.iter().any(|start| name.starts_with(start))
        || WHOLE.contains(&name)
        || name.ends_with(".command_export")
}
