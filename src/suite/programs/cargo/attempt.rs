//! One run of `cargo test --no-run`, and what it says of its products and its failures.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use cargo_metadata::diagnostic::DiagnosticLevel;
use cargo_metadata::{Artifact, CompilerMessage, Message, Target};
use regex::Regex;
use witness_core::text::counted;
use witness_io::brief::is_brief;
use witness_io::log;
use witness_run::ProcessGroup;

/// Such as ``could not compile `a` (bin "b" test)``. cargo's JSON does not tell a library from its tests.
static FAILED: LazyLock<Regex> = LazyLock::new(|| {
    let compile = r#"could not compile `([^`]+)`(?: \((build script|\w+)(?: "([^"]+)")?( test)?\))?"#;
    Regex::new(&format!("{compile}|failed to run custom build command for `([^` ]+)")).expect("the pattern is valid")
});

pub struct Attempt {
    pub status: ExitStatus,
    pub artifacts: Vec<Artifact>,
    diagnostics: Vec<CompilerMessage>,
    /// cargo's standard error.
    said: String,
}

pub struct Failure {
    pub package: String,
    /// The manifest's table for the target, and its name unless it is the library.
    pub table: String,
    pub target: Option<String>,
    pub is_test: bool,
}

impl Attempt {
    pub fn run(mut cargo: Command) -> Result<Self> {
        let _group = ProcessGroup::of(&mut cargo)?;
        cargo.args(["--no-run", "--message-format=json"]).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = cargo.spawn().context("cannot start cargo")?;
        let stderr = BufReader::new(child.stderr.take().expect("it is piped"));
        let listener = std::thread::spawn(move || {
            let mut said = String::new();
            for line in stderr.split(b'\n').map_while(Result::ok) {
                let line = String::from_utf8_lossy(&line) + "\n";
                if !is_brief() || line.contains("waiting for file lock on build") {
                    pass_on(&line);
                } else if let Some(warning) = line.strip_prefix("witness rustc: ") {
                    log::write(warning);
                }
                said += &line;
            }
            said
        });
        let output = child.wait_with_output().context("cannot wait for cargo")?;
        let said = listener.join().unwrap_or_default();
        let mut attempt = Self { status: output.status, artifacts: Vec::new(), diagnostics: Vec::new(), said };
        for message in Message::parse_stream(&output.stdout[..]) {
            match message {
                Ok(Message::CompilerArtifact(artifact)) => attempt.artifacts.push(artifact),
                // A library and its tests give the same ones.
                Ok(Message::CompilerMessage(own)) if !attempt.diagnostics.contains(&own) => {
                    attempt.diagnostics.push(own)
                }
                _ => {}
            }
        }
        if !is_brief() {
            attempt.diagnostics.iter().flat_map(|own| &own.message.rendered).for_each(|text| pass_on(text));
        }
        Ok(attempt)
    }

    pub fn failures(&self) -> Vec<Failure> {
        let failure = |found: regex::Captures| {
            let part = |index| found.get(index).map(|part| part.as_str().to_owned());
            let table = part(2).unwrap_or_default();
            let is_test = part(4).is_some() || table == "test" || table == "bench";
            Failure { package: part(1).or(part(5)).unwrap_or_default(), table, target: part(3), is_test }
        };
        FAILED.captures_iter(&self.said).map(failure).collect()
    }

    fn errors(&self) -> impl Iterator<Item = &CompilerMessage> {
        self.diagnostics.iter().filter(|own| matches!(own.message.level, DiagnosticLevel::Error | DiagnosticLevel::Ice))
    }

    pub fn errors_of(&self, target: &Target) -> impl Iterator<Item = &CompilerMessage> {
        self.errors().filter(|own| own.target.src_path == target.src_path)
    }

    /// For the attempt that decides. Unless messages are brief, all of it has been printed.
    pub fn report(&self) {
        if !is_brief() {
            return;
        }
        if self.status.success() {
            let warnings = self.diagnostics.iter().filter(|own| own.message.level == DiagnosticLevel::Warning).count();
            if warnings > 0 {
                log!("warning: rustc gave {}, which --verbose shows", counted(warnings, "warning"));
            }
            return;
        }
        self.errors().flat_map(|own| &own.message.rendered).for_each(|text| pass_on(text));
        // The lines before its first error only say what it was doing.
        let start = self.said.find("error").and_then(|at| self.said[..at].rfind('\n')).map_or(0, |at| at + 1);
        pass_on(&self.said[start..]);
    }
}

/// As cargo would have printed it, with its colours.
fn pass_on(text: &str) {
    _ = std::io::stderr().write_all(text.as_bytes());
}
