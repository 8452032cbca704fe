//! What a test asked of its host and did not get.

/// The most telling comes first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Refusal {
    /// A part of one of its own folders that the copy lacks, such as `.git` or a link out of the project.
    LeftOut,
    /// A path that none of its folders covers.
    NoFolder,
    /// A path that leaves a folder with `..`.
    AboveFolder,
    /// A path into a folder that is not there. The C library makes this of an absolute path.
    MissingFolder,
    /// A file that exists, and is not in the test's copy.
    WithheldFile,
    Unsupported(&'static str),
    Stub(String),
    Memory,
    Stack,
}

impl Refusal {
    /// What the test did, and the remedy. It goes into evidence, so it names no path.
    pub fn describe(&self) -> String {
        match self {
            Self::LeftOut => "it looks for what its folder's copy leaves out, such as `.git` or a link out of the \
                              project; name that itself in `dirs`"
                .to_owned(),
            Self::NoFolder | Self::WithheldFile => {
                "it looks for a file that it was not given; give its folder with `dirs`".to_owned()
            }
            Self::AboveFolder | Self::MissingFolder => {
                "it looks for a file outside its folders; name the file in an argument, or give its folder with `dirs`"
                    .to_owned()
            }
            Self::Unsupported(what) => format!("it uses {what}, which the sandbox does not support"),
            Self::Stub(name) => format!("it calls `{name}`, which is only a stub; run it through a harness"),
            Self::Memory => "it met the memory limit; `max_memory` (--max-memory) allows more".to_owned(),
            Self::Stack => "it ran out of call stack; `max_stack` (--max-stack) allows more".to_owned(),
        }
    }
}
