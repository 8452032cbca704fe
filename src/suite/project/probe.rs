//! Finds a clang that builds for WASI, and learns what it can do by linking small programs.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use witness_io::files;
use witness_run::ScratchFolder;

const CLANGS: [&str; 7] = ["clang-23", "clang-22", "clang-21", "clang-20", "clang-19", "clang-18", "clang"];
/// Older C libraries know only the second name, of which newer compilers warn.
const TARGETS: [&[&str]; 2] = [&["--target=wasm32-wasip1"], &["--target=wasm32-wasi", "-Wno-deprecated"]];
/// What wasi-libc has only on request: `clock`, `signal`, `mmap` and `getpid`.
const EMULATED: [&str; 4] = ["process-clocks", "signal", "mman", "getpid"];
/// The engine runs only the standard form of exception handling, which clang has had since 20.
const STANDARD_EH: [&str; 2] = ["-mllvm", "-wasm-use-legacy-eh=false"];
const SJLJ: [&str; 3] = ["-mllvm", "-wasm-enable-sjlj", "-mexception-handling"];

const PLAIN: &str = "#include <stdio.h>\nint main(void) { return puts(\"\"); }\n";
const JUMPING: &str = "#include <setjmp.h>\njmp_buf b;\nint main(void) { if (!setjmp(b)) longjmp(b, 1); }\n";
const THROWING: &str = "int main() { try { throw 1; } catch (int) {} }\n";
const STREAMING: &str = "#include <fstream>\nint main() { return sizeof(std::ofstream); }\n";
const FSTREAM: &str = include_str!("../../../templates/toolchain/fstream");
const SETJMP_H: &str = include_str!("../../../templates/toolchain/setjmp.h");
const SUPPORT: &str = include_str!("../../../templates/toolchain/support.c");

/// How `setjmp` and `longjmp` are provided.
#[derive(Clone, Copy, PartialEq)]
enum Jumps {
    /// By the C library.
    Library,
    /// By witness's header and functions.
    Supplied,
    /// `setjmp` returns 0, and `longjmp` ends the test with a message.
    Trap,
}

pub struct Clang {
    pub path: PathBuf,
    /// For compiling and linking.
    pub flags: Vec<String>,
    /// The files that `flags` need beside their configuration file, by their paths from there.
    pub support: Vec<(&'static str, Vec<u8>)>,
}

struct Prober {
    clang: PathBuf,
    scratch: ScratchFolder,
}

impl Prober {
    /// An error has the compiler's first complaint.
    fn compile(&self, file: &str, text: &str, flags: &[&str]) -> Result<()> {
        files::write(&self.scratch.path().join(file), text)?;
        let mut clang = Command::new(&self.clang);
        clang.args(file.ends_with(".cpp").then_some("--driver-mode=g++")).arg(file).args(flags);
        let output = clang.current_dir(self.scratch.path()).stdin(Stdio::null()).output()?;
        let said = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{}", said.lines().find(|line| line.contains("error")).unwrap_or("it failed"));
        Ok(())
    }

    fn learn(self, target: &[&str]) -> Result<Clang> {
        let links =
            |file: &str, text: &str, flags: &[&str]| self.compile(file, text, &[target, flags].concat()).is_ok();
        let mut flags: Vec<String> = target.iter().map(ToString::to_string).collect();
        let libraries = EMULATED.map(|name| format!("-lwasi-emulated-{name}"));
        for (name, library) in EMULATED.iter().zip(&libraries) {
            if links("plain.c", PLAIN, &[library]) {
                flags.extend([format!("-D_WASI_EMULATED_{}", name.to_uppercase().replace('-', "_")), library.clone()]);
            }
        }

        let (jumping, throwing) = ([&SJLJ[..], &STANDARD_EH].concat(), ["-fwasm-exceptions", "-lunwind"]);
        files::write(&self.scratch.path().join("include/setjmp.h"), SETJMP_H)?;
        files::write(&self.scratch.path().join("support.c"), SUPPORT)?;
        let jumps = if links("jumping.c", JUMPING, &[&jumping[..], &["-lsetjmp"]].concat()) {
            Jumps::Library
        } else if links("jumping.c", JUMPING, &[&jumping[..], &["-Iinclude", "-DJUMPS_SUPPLIED", "support.c"]].concat())
        {
            Jumps::Supplied
        } else {
            Jumps::Trap
        };
        // Without them, a `throw` ends the test with a message.
        let has_exceptions = links("throwing.cpp", THROWING, &[&throwing[..], &STANDARD_EH].concat());

        let (mut added, mut support, mut defines) = (Vec::new(), Vec::new(), Vec::new());
        match jumps {
            Jumps::Library => added.extend([&jumping[..], &["-lsetjmp"]].concat()),
            Jumps::Supplied => {
                added.extend(&jumping);
                defines.extend(["-DJUMPS_SUPPLIED", "-mexception-handling"]);
            }
            Jumps::Trap => {
                added.push("-DUNITY_EXCLUDE_SETJMP_H=");
                defines.push("-DJUMPS_TRAP");
            }
        }
        if jumps != Jumps::Library {
            support.push(("include/setjmp.h", SETJMP_H.into()));
        }
        if !links("streaming.cpp", STREAMING, &["-fsyntax-only"]) {
            support.push(("include/fstream", FSTREAM.into()));
        }
        if has_exceptions {
            added.extend(throwing);
        } else {
            defines.push("-DTHROWS_TRAP");
        }
        let compiling = [target, &defines, &["-w", "-fno-builtin", "-c", "-o", "support.o"]].concat();
        self.compile("support.c", SUPPORT, &compiling).context("cannot compile witness's support code")?;
        support.push(("support.o", files::read(&self.scratch.path().join("support.o"))?));
        added.extend(["-isystem", "<CFGDIR>/include", "-Xlinker", "<CFGDIR>/support.o"]);
        flags.extend(added.into_iter().map(str::to_owned));
        Ok(Clang { path: self.clang, flags, support })
    }
}

impl Clang {
    /// That of the wasi-sdk that `WASI_SDK_PATH` names, or else the newest on the path that can link a program.
    pub fn find() -> Result<Self> {
        let candidates: Vec<PathBuf> = match std::env::var_os("WASI_SDK_PATH").filter(|sdk| !sdk.is_empty()) {
            Some(sdk) => {
                let clang = which::which(std::path::absolute(Path::new(&sdk).join("bin/clang"))?);
                vec![
                    clang
                        .ok()
                        .with_context(|| format!("WASI_SDK_PATH is {}, which has no bin/clang", sdk.display()))?,
                ]
            }
            None => CLANGS.iter().filter_map(|name| which::which(name).ok()).collect(),
        };
        let mut tried = String::new();
        for clang in candidates {
            let (prober, mut complaint) = (Prober { clang, scratch: ScratchFolder::new()? }, String::new());
            for target in TARGETS {
                match prober.compile("plain.c", PLAIN, target) {
                    Ok(()) => return prober.learn(target),
                    Err(error) => complaint = error.to_string(),
                }
            }
            tried += &format!("\n  {}: {complaint}", prober.clang.display());
        }
        bail!(
            "there is no clang that can link a program for WASI. Name a wasi-sdk in WASI_SDK_PATH, or on Debian run \
             `apt install clang lld llvm wasi-libc libclang-rt-dev-wasm32 libc++-dev-wasm32 libc++abi-dev-wasm32`{tried}"
        )
    }

    /// One of LLVM's programs that belong to this clang. The host's `ar` cannot index WebAssembly.
    pub fn tool(&self, name: &str) -> Result<PathBuf> {
        let beside = which::which(dunce::canonicalize(&self.path)?.with_file_name(name));
        let of_any_version = || CLANGS.iter().find_map(|clang| which::which(clang.replace("clang", name)).ok());
        beside.ok().or_else(of_any_version).with_context(|| format!("{name} is missing; on Debian, `llvm` has it"))
    }
}
