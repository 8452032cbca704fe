//! Writes the files with which clang, CMake and Meson build for WASI.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use witness_core::model::sha256_hex;
use witness_io::files;

use super::probe::Clang;
use crate::suite::config::Verdict;
use crate::suite::programs::WORKSPACE;

/// The builds of all verdicts lie in this folder of the project.
pub const BUILDS: &str = "witness-build";
const CACHE_TAG: &str = "Signature: 8a477f597d28d172789f06886806bc55\n# witness builds here.\n";
const CMAKE: &str = include_str!("../../../templates/toolchain/wasi.cmake.jinja");
const MESON: &str = include_str!("../../../templates/toolchain/wasi.ini.jinja");

const FLAGS: [&str; 7] = [
    // DWARF 5 holds a checksum of each source file.
    "-gdwarf-5",
    // The default stack is 64 KiB, and overflows into the program's data. At the start of memory, it traps.
    "-Wl,--stack-first,-z,stack-size=8388608",
    // Test frameworks, without what WASI lacks.
    "-DGTEST_HAS_STREAM_REDIRECTION=0",
    "-DGTEST_HAS_PTHREAD=0",
    "-DCATCH_CONFIG_NO_POSIX_SIGNALS=",
    "-DDOCTEST_CONFIG_NO_POSIX_SIGNALS=",
    "-DDOCTEST_CONFIG_NO_MULTITHREADING=",
];

/// A project's flags that are meant for the host, as patterns. `-Werror` is about the host's warnings.
const HOST_FLAGS: [&str; 5] = [
    "-m(32|64|arch=.*|tune=.*)",
    "(--coverage|-lgcov|-ftest-coverage|-fcoverage-mapping|-fprofile-(arcs|generate|instr-generate))",
    "-f(sanitize=.*|stack-protector.*|stack-clash-protection|cf-protection.*|lto.*|PIC|pic|PIE|pie)",
    "-(pthread|pie|rdynamic|Werror)",
    "-Wl,(--(start-group|end-group|as-needed|no-undefined)|-z,(relro|now|noexecstack).*|-rpath.*)",
];

pub struct Toolchain {
    /// `witness-build/VERDICT`.
    pub folder: PathBuf,
    /// Each compiler with its first argument.
    cc: [String; 2],
    cxx: [String; 2],
    /// Of all that is in its files.
    pub digest: String,
}

impl Toolchain {
    pub fn write(root: &Path, verdict: &str) -> Result<Self> {
        let builds = root.join(BUILDS);
        let is_ours = files::read_text(&builds.join("CACHEDIR.TAG")).is_ok_and(|tag| tag == CACHE_TAG);
        let is_empty = !builds.read_dir().is_ok_and(|mut entries| entries.next().is_some());
        ensure!(is_ours || is_empty, "witness builds in {BUILDS}, which holds files that it did not write; move them");
        let clang = Clang::find()?;
        let folder = builds.join(verdict);
        let home = folder.join("toolchain");
        let text = |path: &Path| path.to_string_lossy().replace('\\', "/");

        // The programs do not name the project's folder, so every clone gives the same archive.
        let prefix_map = format!("-ffile-prefix-map={}={WORKSPACE}", root.display());
        let flags = clang.flags.iter().map(String::as_str).chain(FLAGS).chain([prefix_map.as_str()]);
        let quoted = |flag: &str| format!("\"{}\"\n", flag.replace('\\', "\\\\").replace('"', "\\\""));
        let config = format!("--config={}", text(&home.join("clang.cfg")));
        let name = files::file_name(&clang.path).replacen("clang", "clang++", 1);
        let [cc, cxx] = [&clang.path, &clang.path.with_file_name(name)].map(|path| [text(path), config.clone()]);

        // A program that uses witness as a library is no emulator.
        let own = std::env::current_exe().ok().filter(|own| files::file_name(own).starts_with("witness"));
        let values = minijinja::context! {
            cc => cc.to_vec(),
            cxx => cxx.to_vec(),
            ar => text(&clang.tool("llvm-ar")?),
            ranlib => text(&clang.tool("llvm-ranlib")?),
            prefix => text(&folder.join("prefix")),
            emulator => own.map(|own| [text(&own), "emulate".to_owned(), text(root)]),
        };
        let templates = minijinja::Environment::new();
        let mut written = clang.support;
        written.push(("clang.cfg", flags.map(quoted).collect::<String>().into_bytes()));
        written.push(("wasi.cmake", (templates.render_str(CMAKE, &values)? + "\n").into_bytes()));
        written.push(("wasi.ini", (templates.render_str(MESON, &values)? + "\n").into_bytes()));

        files::write(&builds.join("CACHEDIR.TAG"), CACHE_TAG)?;
        files::write(&builds.join(".gitignore"), "*\n")?;
        // These stand in for the toolchain's own, which it may have by now.
        for header in home.join("include").read_dir().into_iter().flatten().flatten() {
            if written.iter().all(|(name, _)| home.join(name) != header.path()) {
                std::fs::remove_file(header.path())?;
            }
        }
        let mut digests = String::new();
        for (name, bytes) in &written {
            // A new date would have everything built again.
            if files::read(&home.join(name)).ok().as_ref() != Some(bytes) {
                files::write(&home.join(name), bytes).context("cannot write the toolchain's files")?;
            }
            digests += &sha256_hex(bytes);
        }
        Ok(Self { folder, cc, cxx, digest: sha256_hex(digests) })
    }

    pub fn cmake_file(&self) -> PathBuf {
        self.folder.join("toolchain/wasi.cmake")
    }

    pub fn meson_file(&self) -> PathBuf {
        self.folder.join("toolchain/wasi.ini")
    }

    /// Where dependencies are installed.
    pub fn prefix(&self) -> PathBuf {
        self.folder.join("prefix")
    }

    /// Whether a `build` command uses one of [`Self::variables`].
    pub fn is_named_in(command: &str) -> bool {
        ["WITNESS_CC", "WITNESS_CXX", "WITNESS_CMAKE", "WITNESS_MESON"].iter().any(|name| command.contains(name))
    }

    /// For a `build` command that runs in `root`. The shell splits a compiler at spaces, so its file is named from there.
    pub fn variables(&self, root: &Path) -> [(&'static str, String); 4] {
        let from_root = format!("--config={}/", root.to_string_lossy().replace('\\', "/"));
        let command = |[compiler, config]: &[String; 2]| match config.contains(' ') {
            true => format!("{compiler} {}", config.replacen(&from_root, "--config=./", 1)),
            false => format!("{compiler} {config}"),
        };
        [
            ("WITNESS_CC", command(&self.cc)),
            ("WITNESS_CXX", command(&self.cxx)),
            ("WITNESS_CMAKE", self.cmake_file().display().to_string()),
            ("WITNESS_MESON", self.meson_file().display().to_string()),
        ]
    }
}

/// The folder of the headers that witness supplies, from the project's folder.
pub fn headers(verdict: &Verdict) -> String {
    format!("{BUILDS}/{}/toolchain", verdict.name)
}

/// Edits that clang applies to its own command line, for code that is measured. A shipped build stays optimised.
pub fn edits(verdict: &Verdict) -> String {
    edits_ending(if verdict.source_verdict.is_some() { &["-gdwarf-5"] } else { &["-O0", "-gdwarf-5"] })
}

/// Without debug information, a dependency is not measured, and names no folder of this machine.
pub fn edits_for_dependency() -> String {
    // CppUTest's extensions name the floating-point exceptions, of which WebAssembly has none.
    edits_ending(&[
        "-g0",
        "-DFE_DIVBYZERO=0",
        "-DFE_INEXACT=0",
        "-DFE_INVALID=0",
        "-DFE_OVERFLOW=0",
        "-DFE_UNDERFLOW=0",
    ])
}

/// They leave out the host's flags, and then add `last`.
fn edits_ending(last: &[&str]) -> String {
    // clang can delete a flag only by its exact text, so another that changes nothing takes its place.
    let replaced = HOST_FLAGS.iter().map(|pattern| format!("s/^{pattern}$/-Qunused-arguments/"));
    replaced.chain(last.iter().map(|flag| format!("+{flag}"))).collect::<Vec<_>>().join(" ")
}
