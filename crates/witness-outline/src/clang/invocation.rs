//! How one unit is compiled, and the runs of the compiler that witness adds to that.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

/// Flags whose value is the next argument.
const WITH_VALUE: &str = "-o -x -D -U -I -MF -MT -MQ -MJ -include -imacros -isystem -iquote -idirafter -isysroot \
    -iprefix -iwithprefix -iwithprefixbefore -iwithsysroot -include-pch -target --sysroot -resource-dir -mllvm -Xclang \
    -Xlinker -Xassembler -Xpreprocessor -L -l -z -u -e -s -B -dumpdir -gen-cdb-fragment-path -serialize-diagnostics \
    --serialize-diagnostics -fdebug-compilation-dir -mthread-model --param --config";
/// The starts of flags that choose what is written and where, or that would change no code of the unit.
const DROPPED: &str = "-o -M -Wp,-M -dumpdir -gen-cdb -serialize-diagnostics --serialize-diagnostics -save-temps \
    -ftime-trace -fsave-optimization-record -fstack-usage -gsplit-dwarf -flto -mexec-model -fplugin \
    -fcolor-diagnostics -fdiagnostics-color -Wl, -Xlinker -l -L -fsyntax-only -fdriver-only -ftest-coverage -emit-";

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Invocation {
    /// Where the compiler runs.
    pub directory: PathBuf,
    pub compiler: PathBuf,
    pub source: String,
    pub is_cpp: bool,
    /// Each with its value.
    pub flags: Vec<Vec<String>>,
}

impl Invocation {
    /// `arguments` start with the compiler. `None` unless they compile C or C++.
    pub fn new(directory: PathBuf, source: String, arguments: &[String]) -> Option<Self> {
        let (compiler, arguments) = arguments.split_first()?;
        let is_named_cpp = compiler.contains("++") || !source.ends_with(".c");
        let mut language = if source.to_lowercase().ends_with(".s") { "assembler" } else { "" }.to_owned();
        let (mut flags, mut arguments): (Vec<Vec<String>>, _) = (Vec::new(), arguments.iter().cloned());
        while let Some(flag) = arguments.next() {
            let value = WITH_VALUE.split(' ').any(|known| known == flag).then(|| arguments.next()).flatten();
            let is_dropped = DROPPED.split(' ').any(|start| flag.starts_with(start))
                || ["-c", "-S", "-E", "-v", "-H", "--"].contains(&&*flag);
            if let Some(joined) = flag.strip_prefix("-x") {
                language = value.unwrap_or(joined.to_owned());
            } else if flag.starts_with('-') && !is_dropped {
                flags.push([flag].into_iter().chain(value).collect());
            }
        }
        // CMake names a precompiled header's source too, which is read in its place.
        let is_passed =
            |flag: &[String], wanted: &str| matches!(flag, [passer, own] if passer == "-Xclang" && own == wanted);
        if let Some(at) = flags.iter().position(|flag| is_passed(flag, "-include-pch")) {
            flags.drain(at..flags.len().min(at + 2));
        }
        let is_cpp = match language.as_str() {
            "" | "none" => is_named_cpp,
            "c" => false,
            "c++" => true,
            _ => return None,
        };
        Some(Self { directory, compiler: compiler.into(), source, is_cpp, flags })
    }

    pub fn path(&self) -> PathBuf {
        self.directory.join(&self.source)
    }

    pub fn is_optimised(&self) -> bool {
        self.flags.iter().rfind(|flag| flag[0].starts_with("-O")).is_some_and(|flag| flag[0] != "-O0")
    }

    /// The preprocessor's output, with the definitions of macros.
    pub fn preprocess(&self) -> Result<Vec<u8>> {
        let language = if self.is_cpp { "c++" } else { "c" };
        self.run(&["-E", "-dD", "-x", language, &self.source])
    }

    /// Compiles the preprocessed file `text` to the object file `object`.
    pub(super) fn compile(&self, text: &Path, object: &Path) -> Result<()> {
        let [text, object] = [text, object].map(|path| path.to_string_lossy());
        // The text has the source of a precompiled header already.
        let flags = self.flags.iter().filter(|flag| flag[0] != "-include-pch").cloned().collect();
        Self { flags, ..self.clone() }
            .run(&["-g", "-gcolumn-info", "-c", "-o", &object, "-x", self.preprocessed_language(), &text])
            .map(drop)
    }

    fn preprocessed_language(&self) -> &'static str {
        if self.is_cpp { "c++-cpp-output" } else { "cpp-output" }
    }

    /// The flags that bear on the meaning of preprocessed text, for libclang. None of them names a file.
    pub(super) fn parser_flags(&self) -> Vec<String> {
        let bears = |flag: &&Vec<String>| {
            let starts = ["-std", "--std", "-target", "--target", "-ansi", "-pthread", "-Wno-", "-f", "-m"];
            starts.iter().any(|start| flag[0].starts_with(start))
                && !flag.concat().contains(['/', '\\'])
                && flag[0] != "-mllvm"
        };
        let last = ["-w", "-x", self.preprocessed_language()].map(str::to_owned);
        self.flags.iter().filter(bears).flatten().cloned().chain(last).collect()
    }

    fn run(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        let output = Command::new(&self.compiler)
            .current_dir(&self.directory)
            .args(self.flags.iter().flatten())
            .args(["-w", "-Qunused-arguments"])
            .args(arguments)
            .stdin(Stdio::null())
            .output()
            .with_context(|| format!("cannot start {}", self.compiler.display()))?;
        if !output.status.success() {
            let messages = String::from_utf8_lossy(&output.stderr);
            bail!("{}", messages.lines().find(|line| line.contains("error")).unwrap_or("the compiler failed"));
        }
        Ok(output.stdout)
    }
}
