//! Writes where the user says, and replaces only what witness wrote there. Every command's output goes through here.
//!
//! Runs, manifests, statements and instrumented modules say that they are witness's. For any other file, a hidden
//! list in its folder holds the digest that it was written with, so a file that someone edited is no longer ours.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use witness_core::model::sha256_hex;

use crate::files;

/// A line for each file, as `sha256sum` prints it.
const LIST: &str = ".witness-written";
const ENVELOPE: &str = "a signed envelope";
const MODULE: &str = "an instrumented module";
/// Holds signed files that a newer one took the place of.
pub const EARLIER: &str = "witness-earlier";
/// What shows that a folder is signed evidence, or the `compliance` folder around it.
const SIGNED_INDEXES: [&str; 2] = ["index.dsse.json", "verdict-evidence/index.dsse.json"];

/// Fails unless witness may write `path`. A command calls this before slow work, and before the first of several writes.
pub fn check(path: &Path) -> Result<()> {
    refuse_inside_evidence(path)?;
    Written::read(&folder_of(path))?.check(&files::file_name(path))
}

/// Whether witness wrote the file at `path` as it now is.
pub fn is_ours(path: &Path) -> bool {
    let name = files::file_name(path);
    let Ok(written) = Written::read(&folder_of(path)) else { return false };
    // Any other file may be huge, and is not read.
    let may_be_ours = name.ends_with(".json") || written.entries.iter().any(|(listed, _)| *listed == name);
    name == LIST || may_be_ours && path.metadata().is_ok_and(|file| file.len() > 0) && written.check(&name).is_ok()
}

pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let bytes = bytes.as_ref();
    refuse_inside_evidence(path)?;
    let is_unchanged = path.is_file() && files::read(path)? == bytes;
    if !is_unchanged {
        check(path)?;
        refuse_other_kind(path, bytes)?;
    }
    let is_device = path.exists() && !path.is_file();
    if !is_device && !path.starts_with("/dev") && !says_it_is_ours(bytes) {
        Written::read(&folder_of(path))?.add([(files::file_name(path).as_str(), bytes)])?;
    }
    files::write(path, bytes)
}

/// For a run or a manifest, which says by itself that witness wrote it.
pub fn write_stored(path: &Path, value: &impl Serialize) -> Result<()> {
    check(path)?;
    if path.is_file() {
        refuse_other_kind(path, &serde_json::to_vec(value)?)?;
    }
    files::write_json(path, value)
}

/// A run or a signature is not lost to an export that was given its name by mistake.
fn refuse_other_kind(path: &Path, bytes: &[u8]) -> Result<()> {
    // A module that had nothing to measure has no probes to be known by.
    let new = if bytes.starts_with(b"\0asm") { Some(MODULE) } else { kind(bytes) };
    if path.is_file()
        && !path.starts_with("/dev")
        && let Some(old) = kind(&files::read(path)?)
        && new != Some(old)
    {
        bail!("{} is {old}, and witness will not replace it with something else; choose another place", path.display());
    }
    Ok(())
}

/// As [`write`], and keeps the signed file that was there.
pub fn write_signed(path: &Path, bytes: &[u8]) -> Result<()> {
    if path.is_file() && path.metadata()?.len() > 0 && files::read(path)? != bytes {
        check(path)?;
        refuse_other_kind(path, bytes)?;
        keep(&[path.to_owned()])?;
    }
    write(path, bytes)
}

/// Copies files that belong together into a folder of [`EARLIER`], named after the digest of the first.
pub fn keep(signed: &[PathBuf]) -> Result<()> {
    let digest = sha256_hex(files::read(&signed[0])?);
    let folder = signed[0].with_file_name(EARLIER).join(&digest[..16]);
    for path in signed {
        files::write(&folder.join(files::file_name(path)), files::read(path)?)?;
    }
    crate::log!("kept the earlier {} in {}", files::file_name(&signed[0]), folder.display());
    Ok(())
}

/// Writes `contents` below `folder`, and removes the files that an earlier call wrote and for which `is_part` holds.
pub fn write_tree(folder: &Path, contents: &BTreeMap<String, Vec<u8>>, is_part: impl Fn(&str) -> bool) -> Result<()> {
    let written = Written::read(folder)?;
    refuse_inside_evidence(folder)?;
    for (name, bytes) in contents {
        let path = folder.join(name);
        refuse_inside_evidence(&path)?;
        if !path.is_file() || files::read(&path)? != *bytes {
            written.check(name)?;
        }
    }
    written.add(contents.iter().map(|(name, bytes)| (name.as_str(), bytes.as_slice())))?;
    contents.par_iter().try_for_each(|(name, bytes)| files::write(&folder.join(name), bytes))?;
    for (name, digest) in &written.entries {
        let path = folder.join(name);
        let is_stale = is_part(name) && !contents.contains_key(name) && path.is_file();
        if is_stale && sha256_hex(files::read(&path)?) == *digest {
            std::fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
    }
    Ok(())
}

/// One file more or less, and evidence no longer matches its signed index.
pub fn refuse_inside_evidence(path: &Path) -> Result<()> {
    for folder in real_path(path)?.ancestors() {
        if SIGNED_INDEXES.iter().any(|index| folder.join(index).exists()) {
            bail!(
                "cannot write {}: {} is signed evidence, which would no longer verify; choose another place",
                path.display(),
                folder.display()
            );
        }
    }
    Ok(())
}

/// Where `path` leads through links and `..`, though its last parts may not exist yet.
fn real_path(path: &Path) -> Result<PathBuf> {
    let mut real = PathBuf::new();
    for part in std::path::absolute(path).with_context(|| format!("cannot write {}", path.display()))?.components() {
        if part == Component::ParentDir {
            real.pop();
        } else {
            real.push(part);
        }
        if real.is_symlink() {
            real = real.canonicalize().unwrap_or(real);
        }
    }
    Ok(real)
}

fn folder_of(path: &Path) -> PathBuf {
    path.parent().unwrap_or(path).to_owned()
}

/// The list of one folder.
struct Written {
    folder: PathBuf,
    /// Each path from the folder, with a digest that it was written with.
    entries: BTreeSet<(String, String)>,
}

impl Written {
    fn read(folder: &Path) -> Result<Self> {
        let list = folder.join(LIST);
        let text = if list.is_file() { files::read_text(&list)? } else { String::new() };
        let mut entries = BTreeSet::new();
        for (digest, name) in text.lines().filter_map(|line| line.split_once("  ")) {
            if Path::new(name).components().all(|part| matches!(part, Component::Normal(_))) {
                entries.insert((name.to_owned(), digest.to_owned()));
            }
        }
        Ok(Self { folder: folder.to_owned(), entries })
    }

    fn check(&self, name: &str) -> Result<()> {
        let path = self.folder.join(name);
        // Standard output may be redirected to a file.
        if !path.is_file() || path.starts_with("/dev") {
            return Ok(());
        }
        let bytes = files::read(&path)?;
        ensure!(
            bytes.is_empty()
                || says_it_is_ours(&bytes)
                || self.entries.contains(&(name.to_owned(), sha256_hex(&bytes))),
            "witness did not write {} as it now is, and will not replace it; move it, or choose another place",
            path.display()
        );
        Ok(())
    }

    /// It only appends, so that commands that run side by side lose none of each other's lines.
    fn add<'a>(&self, contents: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> Result<()> {
        let mut lines = String::new();
        for (name, bytes) in contents {
            let digest = sha256_hex(bytes);
            if !self.entries.contains(&(name.to_owned(), digest.clone())) {
                lines += &format!("{digest}  {name}\n");
            }
        }
        let append = || {
            std::fs::create_dir_all(&self.folder)?;
            std::fs::File::options().create(true).append(true).open(self.folder.join(LIST))?.write_all(lines.as_bytes())
        };
        append().with_context(|| format!("cannot write in {}", self.folder.join(".").display()))
    }
}

/// Other tools write envelopes too.
fn says_it_is_ours(bytes: &[u8]) -> bool {
    kind(bytes).is_some_and(|kind| kind != ENVELOPE)
}

/// What a file says that it is, in the words of a message.
fn kind(bytes: &[u8]) -> Option<&'static str> {
    #[derive(Deserialize)]
    struct Labels {
        witness_version: Option<String>,
        schema: Option<String>,
        #[serde(rename = "predicateType")]
        predicate_type: Option<String>,
        #[serde(rename = "payloadType")]
        payload_type: Option<String>,
        branches: Option<IgnoredAny>,
        invoked: Option<IgnoredAny>,
    }
    if bytes.starts_with(b"\0asm") {
        return memchr::memmem::find(bytes, b"__witness_trace_reset").map(|_| MODULE);
    }
    if !bytes.starts_with(b"{") {
        return None;
    }
    let is_ours = |name: &str| name.starts_with("https://pulseengine.eu/witness");
    match serde_json::from_slice(bytes).ok()? {
        Labels { payload_type: Some(_), .. } => Some(ENVELOPE),
        Labels { predicate_type: Some(name), .. } if is_ours(&name) => Some("a statement"),
        Labels { schema: Some(name), .. } if is_ours(&name) && name.contains("delta") => Some("a comparison"),
        Labels { schema: Some(name), .. } if is_ours(&name) => Some("a report"),
        Labels { witness_version: Some(_), branches: Some(_), invoked: Some(_), .. } => Some("a run"),
        Labels { witness_version: Some(_), branches: Some(_), .. } => Some("a manifest"),
        _ => None,
    }
}
