//! A scratch folder in which to run witness and outside programs.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

pub const WITNESS: &str = env!("CARGO_BIN_EXE_witness");

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// An outside program, which `scripts/tool` installs if it is missing.
pub fn tool(name: &str) -> Command {
    let mut command = Command::new(repository().join("scripts/tool"));
    command.arg(name);
    command
}

/// The fenced blocks of a page that are marked `language`.
pub fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

/// How a program ended.
#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let Output { status, stdout, stderr } = command.output().unwrap();
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        Self { code: status.code(), stdout: text(stdout), stderr: text(stderr) }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    /// Asserts that either stream holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let said = self.stdout.contains(text) || self.stderr.contains(text);
        assert!(said, "no `{text}` in stdout:\n{}\nor stderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        witness_io::files::write(&self.path(name), contents).unwrap();
        self
    }

    /// Writes a module or a component, given as text.
    pub fn wat(&self, name: &str, text: &str) -> &Self {
        self.write(name, wat::parse_str(text).unwrap())
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    #[track_caller]
    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// witness, not yet started, for tests that set its environment.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(WITNESS);
        command.args(args).current_dir(self.root());
        command
    }

    pub fn witness(&self, args: &[&str]) -> Ran {
        Ran::of(&mut self.command(args))
    }

    pub fn tool(&self, name: &str, args: &[&str]) -> Ran {
        Ran::of(tool(name).args(args).current_dir(self.root()))
    }

    /// git's answer, without the user's settings.
    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=Tester", "-c", "user.email=tester@example.com"]).args(args);
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1").current_dir(self.root());
        Ran::of(&mut git).ok().stdout.trim().to_owned()
    }

    /// Commits all that the folder holds, in a new repository if need be. Gives the commit.
    #[track_caller]
    pub fn commit(&self) -> String {
        for args in [&["init", "-q"][..], &["add", "-A"], &["commit", "-q", "--allow-empty", "-m", "A change"]] {
            self.git(args);
        }
        self.git(&["rev-parse", "HEAD"])
    }

    /// Compiles `source`, a C, C++ or Rust file in the folder, to `m.wasm` with debug information.
    #[track_caller]
    pub fn compile(&self, source: &str, opt: u8) -> &Self {
        let (compiler, flags) = match source.rsplit('.').next() {
            Some("rs") => {
                let flags = "--edition=2024 --crate-type=cdylib --target=wasm32-unknown-unknown -Cpanic=abort";
                ("rustc", format!("{flags} -Copt-level={opt}"))
            }
            _ => ("clang", format!("--target=wasm32 -nostdlib -Wl,--no-entry,--export-all -O{opt}")),
        };
        let args: Vec<&str> = flags.split(' ').chain(["-g", source, "-o", "m.wasm"]).collect();
        self.tool(compiler, &args).ok();
        self
    }
}
