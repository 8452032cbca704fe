//! Has cargo's wrapper compile an empty crate in place of a dependency or a target.
//!
//! cargo builds every dev-dependency before any test, and stops at the first thing that does not build. This leaves one
//! out with no change to a manifest or a lock file. Code that uses an empty crate does not compile.

use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use anyhow::Result;
use witness_core::model::sha256_hex;
use witness_io::files;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PackageName {
    pub name: String,
    pub version: String,
}

pub enum Emptied<'a> {
    /// With its build script.
    Package(&'a PackageName),
    Target {
        source: &'a Path,
        is_test: bool,
    },
}

impl Emptied<'_> {
    /// Set it for cargo. The empty crate reads it, so cargo builds the real one as soon as it is not set.
    pub fn variable(&self) -> String {
        let key = match self {
            Self::Package(PackageName { name, version }) => format!("{name} {version}"),
            Self::Target { source, is_test } => {
                format!("{} {is_test}", dunce::canonicalize(source).unwrap_or(source.to_path_buf()).display())
            }
        };
        format!("WITNESS_EMPTY_{}", sha256_hex(key)[..16].to_uppercase())
    }
}

/// The command that compiles an empty crate, if that is wanted for this `command` of cargo's.
pub fn substitute(command: &[OsString]) -> Result<Option<Vec<OsString>>> {
    let value_of = |option: &'static str| command.windows(2).filter(move |pair| pair[0] == option).map(|pair| &pair[1]);
    let (Ok(name), Ok(version), Some(folder)) =
        (env::var("CARGO_PKG_NAME"), env::var("CARGO_PKG_VERSION"), value_of("--out-dir").next())
    else {
        return Ok(None);
    };
    // cargo starts with `--crate-name NAME --edition=YEAR SOURCE`.
    let mut after_name = command.iter().skip_while(|word| *word != "--crate-name").skip(2);
    let Some(source) = after_name.find(|word| !word.as_encoded_bytes().starts_with(b"-")) else { return Ok(None) };
    let is_test = command.iter().any(|word| word == "--test") || value_of("--cfg").any(|option| option == "test");
    let package = PackageName { name, version };
    let candidates = [Emptied::Package(&package), Emptied::Target { source: Path::new(source), is_test }];
    let Some(variable) = candidates.iter().map(Emptied::variable).find(|name| env::var_os(name).is_some()) else {
        return Ok(None);
    };
    let empty = PathBuf::from(folder).join(format!("{variable}.rs"));
    if !empty.exists() {
        files::write(&empty, format!("const _: &str = env!(\"{variable}\");\nfn main() {{}}\n"))?;
        // cargo would take a file that is newer than the start of its build for a change.
        File::options().write(true).open(&empty)?.set_modified(UNIX_EPOCH + std::time::Duration::from_secs(1 << 30))?;
    }
    let replace = |word: &OsString| if word == source { empty.clone().into() } else { word.clone() };
    let mut command: Vec<OsString> = command.iter().map(replace).collect();
    if !command.iter().any(|word| word.as_encoded_bytes().starts_with(b"--cap-lints")) {
        command.push("--cap-lints=allow".into());
    }
    Ok(Some(command))
}
