//! The file of `verify --module`, which may have been stripped or labelled since it was measured.

use std::path::Path;

use anyhow::Result;
use witness_core::model::{Subject, sha256_hex};
use witness_core::text::plain;
use witness_verify::FileSet;
use witness_verify::layout::is_original;

use witness_io::files;
use witness_wasm::Sections;

pub struct GivenModule {
    pub subject: Subject,
    bytes: Vec<u8>,
}

impl GivenModule {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = files::read(path)?;
        Ok(Self { subject: Subject::of(&path.display().to_string(), &bytes), bytes })
    }

    /// What must be signed: the file itself, or else a measured module that differs from it only in custom sections.
    pub fn among(&self, files: &FileSet) -> Subject {
        let originals = || files.iter().filter(|(path, _)| is_original(path)).map(|(_, bytes)| bytes);
        let given = Sections::read(&self.bytes).ok().filter(|_| originals().all(|bytes| *bytes != self.bytes));
        let alike = |bytes: &Vec<u8>| {
            let (given, measured) = (given.as_ref()?, Sections::read(bytes).ok()?);
            let apart = match &given.differing_custom(&measured)[..] {
                _ if !given.runs_as(&measured) => return None,
                [] => "how its sections are framed".to_owned(),
                names => plain(&format!("the custom sections `{}`", names.join("`, `"))),
            };
            Some(Subject { name: format!("{}, apart from {apart},", self.subject.name), sha256: sha256_hex(bytes) })
        };
        originals().find_map(alike).unwrap_or_else(|| self.subject.clone())
    }
}
