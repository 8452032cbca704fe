//! Notices when a module looks for a file outside the folders that it was given.

use std::path::{Component, Path, PathBuf};

use crate::Environment;

/// After the three standard streams.
const FIRST_FOLDER_FD: usize = 3;

/// How a test has looked for files that only the sandbox may have kept from it.
#[derive(Clone, Copy, Default)]
pub struct Strayed {
    /// With `..`, out of a folder.
    pub upward: bool,
    /// Into a folder that is not there. The C library makes this of an absolute path that no folder is given for.
    pub elsewhere: bool,
}

pub struct Reach {
    /// On the host, in the order of their descriptors.
    folders: Vec<PathBuf>,
    /// The test's arguments and variables. Whoever made the test has seen to the paths in them.
    given: Vec<String>,
    pub strayed: Strayed,
}

impl Reach {
    pub fn new(environment: &Environment) -> Self {
        Self {
            folders: environment.dirs.iter().map(|folder| folder.host.clone()).collect(),
            given: environment.args.iter().chain(environment.env.values()).cloned().collect(),
            strayed: Strayed::default(),
        }
    }

    /// `path` starts from the descriptor `fd`.
    pub fn note(&mut self, fd: usize, path: &str) {
        let Some(folder) = fd.checked_sub(FIRST_FOLDER_FD).and_then(|index| self.folders.get(index)) else { return };
        let mut parts = Vec::new();
        for part in Path::new(path).components() {
            match part {
                Component::Normal(name) => parts.push(name),
                Component::CurDir => {}
                Component::ParentDir if !parts.is_empty() => _ = parts.pop(),
                _ => self.strayed.upward = true,
            }
        }
        if parts.len() > 1 && !folder.join(parts[0]).exists() && !self.given.iter().any(|text| text.ends_with(path)) {
            self.strayed.elsewhere = true;
        }
    }
}
