//! Files that a commit does not hold, and that are no change to it: what the build and witness make, and the keys.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use witness_io::{files, outputs};
use witness_verify::layout::{ARCHIVE, FOLDER, INDEX};

use crate::evidence::{SecretKey, read_public_key};
use crate::suite::{Config, Options, TIMINGS, tree};

/// A folder that holds one of these is a tool's own: cargo's, CMake's or Meson's.
const BUILD_FOLDER_MARKS: [&str; 3] = ["CACHEDIR.TAG", "CMakeCache.txt", "meson-private"];
const MAX_KEY_BYTES: u64 = 1 << 12;

pub struct Products {
    root: PathBuf,
    /// Files and folders that the configuration or the command line names.
    named: Vec<PathBuf>,
    /// Of `modules`, from `root`.
    programs: GlobSet,
    key: Option<witness_verify::PublicKey>,
}

impl Products {
    pub fn new(config: &Config, options: &Options, root: &Path) -> Self {
        let mut named: Vec<PathBuf> = options.from_shards.clone();
        named.extend(
            [&options.secret_key, &options.timings, &options.signing_config, &options.trusted_root]
                .into_iter()
                .flatten()
                .cloned(),
        );
        named.extend(options.baseline.clone());
        named.extend(config.timings.iter().map(|path| root.join(path)));
        let mut programs = GlobSetBuilder::new();
        for verdict in &config.verdicts {
            named.extend([&verdict.module, &verdict.debug].into_iter().flatten().map(|path| root.join(path)));
            for glob in verdict.modules.iter().flat_map(|glob| GlobBuilder::new(glob).literal_separator(true).build()) {
                programs.add(glob);
            }
        }
        let mut named: Vec<PathBuf> = named.iter().filter_map(|path| dunce::canonicalize(path).ok()).collect();
        named.retain(|path| !root.starts_with(path));
        let key = options.secret_key.as_deref().and_then(|path| SecretKey::read(path).ok()).map(|key| key.public());
        Self { root: root.to_owned(), named, programs: programs.build().unwrap_or_default(), key }
    }

    /// `path` is whole, and lies in the checkout at `top`.
    pub fn holds(&self, path: &Path, top: &Path) -> bool {
        // A build in the project's own folder leaves its marks among the sources.
        let mut folders = path.ancestors().take_while(|folder| *folder != top && !self.root.starts_with(folder));
        let is_a_tools = |folder: &Path| {
            files::file_name(folder) == ".witness" || BUILD_FOLDER_MARKS.iter().any(|mark| folder.join(mark).exists())
        };
        self.named.iter().any(|named| path.starts_with(named))
            || tree::relative(path, &self.root).is_some_and(|path| self.programs.is_match(path))
            || folders.any(is_a_tools)
            || is_evidence(path)
            || self.is_public_key(path)
            || outputs::is_ours(path)
    }

    fn is_public_key(&self, path: &Path) -> bool {
        let is_small = path.metadata().is_ok_and(|found| found.is_file() && found.len() <= MAX_KEY_BYTES);
        is_small && self.key.is_some() && read_public_key(path).ok() == self.key
    }
}

/// Whether `path` is a part of what a run leaves in its output folder. Even a tracked one is no change.
pub fn is_evidence(path: &Path) -> bool {
    let name = files::file_name(path);
    let is_ours = |folder: &Path| {
        folder.ends_with(FOLDER) && folder.join(INDEX).exists()
            || folder.ends_with(outputs::EARLIER)
            || folder.ends_with(tree::WORK)
    };
    name.starts_with(ARCHIVE) || name == TIMINGS || path.ancestors().any(is_ours)
}
