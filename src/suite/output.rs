//! The output folder. The evidence folder and the archive are each replaced whole, or not at all.
//! Evidence that someone signed is never lost: a throwaway key may not follow it, and any other keeps a copy.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use witness_verify::layout::{ARCHIVE, BUNDLE_SUFFIX, FOLDER, INDEX, RECORD, STATEMENT_BUNDLE_SUFFIX};
use witness_verify::{FileSet, Record};

use super::schedule::Timings;
use super::signed_before::Signed;
use super::tree::{self, WORK};
use crate::evidence::{self, KeyBundle};
use witness_io::{files, outputs};

pub const TIMINGS: &str = "witness-timings.json";

pub struct Output {
    folder: PathBuf,
    writes_bundles: bool,
    may_follow_signed: bool,
    /// Whether it had to be created.
    is_new: bool,
    _lock: File,
}

impl Output {
    /// Fails at once if [`Self::publish`] would have to replace a file of someone else's.
    pub fn claim(folder: &Path, writes_bundles: bool, may_follow_signed: bool) -> Result<Self> {
        outputs::refuse_inside_evidence(folder)?;
        let claim = || -> Result<Self> {
            let is_new = !folder.exists();
            fs::create_dir_all(folder.join(WORK))?;
            let lock = File::create(folder.join(WORK).join(tree::LOCK))?;
            match lock.try_lock() {
                Err(TryLockError::WouldBlock) => bail!("another witness is writing there"),
                locked => locked?,
            }
            let output = Self { folder: folder.to_owned(), writes_bundles, may_follow_signed, is_new, _lock: lock };
            output.check_ownership()?;
            output.check_signer()?;
            Ok(output)
        };
        claim().with_context(|| format!("cannot write to {}", folder.display()))
    }

    /// Gives the paths of the evidence folder and the archive.
    pub fn publish(&self, files: &FileSet, timings: &Timings) -> Result<(PathBuf, PathBuf)> {
        let (evidence, archive) = (self.folder.join(FOLDER), self.folder.join(ARCHIVE));
        let drafts = self.folder.join(WORK).join("drafts");
        let (new_evidence, new_archive) = (drafts.join("folder"), drafts.join("archive"));
        let publish = || -> Result<()> {
            if drafts.exists() {
                fs::remove_dir_all(&drafts)?;
            }
            let (written, packed) = rayon::join(|| write_folder(&new_evidence, files), || evidence::pack(files));
            written?;
            let mut draft = File::create_new(&new_archive)?;
            let packed = packed?;
            draft.write_all(&packed)?;
            draft.sync_all()?;
            drop(draft);
            let stale_bundles = self.check_ownership()?;
            self.keep_signed(&packed, &stale_bundles)?;
            fs::create_dir_all(evidence.with_file_name(""))?;
            files::write_json(&self.folder.join(TIMINGS), timings)?;
            self.hide_from_git()?;

            // Nothing from here on needs room on the disk.
            fs::rename(&new_archive, &archive)?;
            stale_bundles.iter().try_for_each(fs::remove_file)?;
            if evidence.exists() {
                replace_folder(&new_evidence, &evidence)?;
            } else {
                fs::rename(&new_evidence, &evidence)?;
            }
            Ok(())
        };
        publish().with_context(|| format!("cannot write to {}", self.folder.display()))?;
        Ok((evidence, archive))
    }

    /// Only a folder that witness has to itself: in any other, the user's files would be hidden too.
    fn hide_from_git(&self) -> Result<()> {
        let is_ours = |name: &str| {
            name.starts_with(ARCHIVE)
                || FOLDER.split('/').next() == Some(name)
                || [WORK, TIMINGS, outputs::EARLIER].contains(&name)
        };
        for entry in self.folder.read_dir()? {
            if !is_ours(&files::file_name(&entry?.path())) {
                return Ok(());
            }
        }
        files::write(&self.folder.join(".gitignore"), "# Written by witness.\n*\n")
    }

    /// Gives how the archive and the folder that are there now were signed.
    fn check_signer(&self) -> Result<[Signed; 2]> {
        let archive = self.folder.join(ARCHIVE);
        let has_bundle = files::with_suffix(&archive, BUNDLE_SUFFIX).exists() && archive.exists();
        let of_archive = if has_bundle { Signed::BySomeone } else { Signed::archive(&archive) };
        let signed = [of_archive, Signed::folder(&self.folder.join(FOLDER))];
        ensure!(
            self.may_follow_signed || !signed.contains(&Signed::BySomeone),
            "it holds signed evidence, which a throwaway key will not replace; move that, choose another --out, or pass --secret-key"
        );
        Ok(signed)
    }

    /// Copies signed evidence aside, before the archive `packed` takes its place.
    fn keep_signed(&self, packed: &[u8], bundles: &[PathBuf]) -> Result<()> {
        let archive = self.folder.join(ARCHIVE);
        let [of_archive, of_folder] = self.check_signer()?;
        // The same archive has the same key, which signs it in the same way again.
        let is_repeatable = bundles.iter().all(|bundle| KeyBundle::read(bundle).is_some());
        if !archive.exists() && of_folder != Signed::ByNobody {
            files::write(&archive, evidence::pack_folder(&self.folder.join(FOLDER))?)?;
        } else if of_archive == Signed::ByNobody || is_repeatable && files::read(&archive)? == packed {
            return Ok(());
        }
        outputs::keep(&[&[archive], bundles].concat())
    }

    /// Gives the bundles that witness made for the archive that is there now.
    fn check_ownership(&self) -> Result<Vec<PathBuf>> {
        let [evidence, archive, timings] = [FOLDER, ARCHIVE, TIMINGS].map(|name| self.folder.join(name));
        let check = |path: &Path, is_ours: bool| {
            let is_in_the_way = !is_ours && path.symlink_metadata().is_ok();
            ensure!(
                !is_in_the_way,
                "witness did not write {}, and will not delete it; move it, or choose another --out",
                path.display()
            );
            Ok(())
        };
        check(&archive, is_evidence_archive(&archive))?;
        check(&timings, Timings::load(Some(&timings)).is_ok())?;
        check(&evidence, evidence.is_dir() && !evidence.is_symlink())?;
        if evidence.is_dir() {
            let indexed = files::read(&evidence.join(INDEX)).and_then(|index| witness_verify::indexed_digests(&index));
            let ours: HashSet<String> =
                indexed.into_iter().flat_map(|paths| paths.into_keys().chain([INDEX.into()])).collect();
            for entry in walkdir::WalkDir::new(&evidence).sort_by_file_name() {
                let entry = entry?;
                let is_indexed = tree::relative(entry.path(), &evidence).is_some_and(|path| ours.contains(&path));
                check(entry.path(), entry.file_type().is_dir() || entry.file_type().is_file() && is_indexed)?;
            }
        }
        let was_keyless = files::load::<Record>(&evidence.join(RECORD)).is_ok_and(|record| record.keyless);
        let bundles = [BUNDLE_SUFFIX, STATEMENT_BUNDLE_SUFFIX].map(|suffix| files::with_suffix(&archive, suffix));
        let is_ours = |bundle: &PathBuf| was_keyless || KeyBundle::read(bundle).is_some();
        bundles.iter().try_for_each(|bundle| check(bundle, is_ours(bundle) || !self.writes_bundles))?;
        Ok(bundles.into_iter().filter(|bundle| bundle.exists() && is_ours(bundle)).collect())
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        // Whatever stays is only drafts. The folder itself goes only if it is empty.
        let _ = fs::remove_dir_all(self.folder.join(WORK));
        if self.is_new {
            let _ = fs::remove_dir(&self.folder);
        }
    }
}

fn is_evidence_archive(path: &Path) -> bool {
    let Ok(file) = File::open(path) else { return false };
    let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(file));
    let first = archive.entries().ok().and_then(|mut entries| entries.next()?.ok());
    first.is_some_and(|entry| entry.path_bytes().starts_with(FOLDER.as_bytes()))
}

/// The index goes last, so a folder that has one is whole.
fn write_folder(folder: &Path, files: &FileSet) -> Result<()> {
    let (index, rest): (Vec<_>, Vec<_>) = files.iter().partition(|(path, _)| *path == INDEX);
    for (path, bytes) in rest.into_iter().chain(index) {
        let write = |full: &Path| {
            fs::create_dir_all(full.with_file_name(""))?;
            File::create_new(full)?.write_all(bytes)
        };
        write(&folder.join(path)).with_context(|| path.clone())?;
    }
    Ok(())
}

/// In one step where the file system can. The old folder ends up beside where the new one was.
fn replace_folder(new: &Path, old: &Path) -> io::Result<()> {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        if renameat_with(CWD, new, CWD, old, RenameFlags::EXCHANGE).is_ok() {
            return Ok(());
        }
    }
    fs::rename(old, new.with_file_name("previous"))?;
    fs::rename(new, old)
}
