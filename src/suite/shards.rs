//! Stores what one machine measured, and joins the parts of all.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use witness_core::model::{FORMAT_VERSION, Run, merge_runs, sha256_hex};
use witness_verify::{FileSet, Measured, Provenance, VerdictRecord, json, layout};

use super::config::{Config, Verdict};
use super::execute::Part;
use super::plan::{self, Plan};
use super::records::depends_on_tests;
use super::schedule::{Shard, Timings};
use crate::evidence;
use witness_io::{files, outputs};

const EXTENSION: &str = "witness";
/// No verdict's name starts with a dot.
const HEADER: &str = ".shard.json";
/// Room for the folder that a download adds for each artifact, and for the output folder.
const SEARCH_DEPTH: usize = 3;

#[derive(Serialize, Deserialize)]
struct Header {
    format_version: u32,
    witness_version: String,
    shard: Shard,
    config_sha256: String,
    verdicts: Vec<VerdictRecord>,
    positions: Vec<Vec<usize>>,
    totals: Vec<usize>,
    timings: Timings,
    #[serde(default)]
    provenance: Provenance,
}

/// Of all in witness.toml that bears on what a shard holds.
fn config_digest(config: &Config, verdicts: &[&Verdict]) -> Result<String> {
    Ok(sha256_hex(serde_json::to_vec(&(verdicts, config.criterion, &config.gate, config.omit_sources))?))
}

pub fn write(
    config: &Config,
    verdicts: &[&Verdict],
    shard: Shard,
    part: Part,
    provenance: Provenance,
    out: &Path,
) -> Result<PathBuf> {
    let Part { measured, positions, totals, timings } = part;
    let header = Header {
        format_version: FORMAT_VERSION,
        witness_version: crate::VERSION.to_owned(),
        shard,
        config_sha256: config_digest(config, verdicts)?,
        verdicts: measured.iter().map(Measured::record).collect(),
        positions,
        totals,
        timings,
        provenance,
    };
    let mut packed = FileSet::from([(HEADER.to_owned(), serde_json::to_vec(&header)?)]);
    for verdict in &measured {
        packed.extend(verdict.to_files()?.into_iter().map(|(file, bytes)| (layout::path(&verdict.name, &file), bytes)));
    }
    let path = out.join(format!("shard-{}-of-{}.{EXTENSION}", shard.index, shard.count));
    outputs::write(&path, evidence::pack(&packed)?)?;
    Ok(path)
}

fn find(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in walkdir::WalkDir::new(folder).max_depth(SEARCH_DEPTH).sort_by_file_name() {
        let path = entry.with_context(|| format!("cannot read {}", folder.display()))?.into_path();
        found.extend(Some(path).filter(|path| path.extension().is_some_and(|e| e == EXTENSION) && path.is_file()));
    }
    ensure!(!found.is_empty(), "{} holds no shard; `witness suite --shard I/N` writes one", folder.display());
    Ok(found)
}

fn read(path: &Path, digest: &str, verdicts: usize) -> Result<(Shard, Part, Provenance)> {
    let packed = witness_verify::archive::unpack(&files::read(path)?)?;
    let header: Header = json::parse(packed.get(HEADER).context("it is not a shard")?)?;
    let Header { shard, positions, totals, timings, witness_version, provenance, .. } = header;
    let is_ours = header.format_version == FORMAT_VERSION && witness_version == crate::VERSION;
    ensure!(is_ours, "it is foreign: witness {witness_version} made it");
    ensure!(header.config_sha256 == digest, "it is foreign: it was made with another witness.toml or other verdicts");
    ensure!([header.verdicts.len(), positions.len(), totals.len()] == [verdicts; 3], "it is damaged");
    let measured = header.verdicts.iter().map(|record| Measured::from_files(record, &packed)).collect::<Result<_>>()?;
    Ok((shard, Part { measured, positions, totals, timings }, provenance))
}

/// One verdict, as far as it has been joined.
struct Joining {
    first: Measured,
    total: usize,
    runs: Vec<Run>,
    positions: Vec<Vec<usize>>,
}

impl Joining {
    fn add(&mut self, other: Measured, positions: Vec<usize>, total: usize) -> Result<()> {
        let (ours, name) = (&self.first, &other.name);
        let digests = [&other.manifest.module.sha256, &ours.manifest.module.sha256];
        ensure!(
            digests[0] == digests[1],
            "it is foreign: it measured another build of `{name}` (sha256 {}, and not {})",
            digests[0],
            digests[1]
        );
        let [theirs, inputs] =
            [&other.replay, &ours.replay].map(|files| files.iter().filter(|(path, _)| !depends_on_tests(path)));
        let is_same = other.manifest == ours.manifest && theirs.eq(inputs) && total == self.total;
        let is_same = is_same && Plan::join(&mut self.first.replay, &other.replay)?;
        ensure!(is_same, "it is foreign: it measured `{name}` with other sources, tests or inputs");
        if !positions.is_empty() {
            ensure!(total == 1 || positions.len() == other.run.tests.len(), "it is damaged");
            self.first.replay.extend(other.replay.into_iter().filter(|(path, _)| path != plan::FILE));
            self.runs.push(other.run);
            self.positions.push(positions);
        }
        Ok(())
    }

    fn finish(self, root: &Path) -> Result<Measured> {
        let Self { first, total, mut runs, positions } = self;
        let mut all = positions.concat();
        all.sort_unstable();
        ensure!(
            all.len() == total && all.into_iter().eq(0..total),
            "the shards did not run each test of `{}` exactly once; give them all the same timings",
            first.name
        );
        for file in &first.manifest.inventory.files {
            let here = root.join(&file.path);
            let here = here.is_file().then(|| files::read(&here)).transpose()?.map(sha256_hex);
            let is_same = here.is_none() || file.sha256.is_none() || here == file.sha256;
            ensure!(is_same, "the shards are foreign: they measured another version of {}", file.path);
        }
        // A harness has one position for all its tests.
        let run = match runs.len() {
            0 => return Ok(first),
            1 => runs.remove(0),
            _ => merge_runs(runs, |run, test| positions[run][test])?,
        };
        Ok(Measured { run, ..first })
    }
}

/// Adds what the shards say of their commit to `provenance`.
pub fn join(
    config: &Config,
    verdicts: &[&Verdict],
    folders: &[PathBuf],
    provenance: &mut Provenance,
) -> Result<(Vec<Measured>, Timings)> {
    let digest = config_digest(config, verdicts)?;
    let paths = folders.iter().map(|folder| find(folder)).collect::<Result<Vec<_>>>()?.concat();
    let (mut joined, mut timings, mut count) = (Vec::<Joining>::new(), Timings::default(), None);
    let mut seen: BTreeMap<u32, &Path> = BTreeMap::new();
    for path in &paths {
        let mut add = || -> Result<()> {
            let (shard, part, of_shard) = read(path, &digest, verdicts.len())?;
            let count = *count.get_or_insert(shard.count);
            ensure!(
                shard.count == count,
                "it is foreign: it is shard {shard}, and {} is one of {count}",
                paths[0].display()
            );
            if let Some(earlier) = seen.insert(shard.index, path) {
                bail!("shard {shard} is repeated: {} is that shard too", earlier.display());
            }
            timings.extend(part.timings);
            for (index, (measured, positions)) in part.measured.into_iter().zip(part.positions).enumerate() {
                let total = part.totals[index];
                if index == joined.len() {
                    joined.push(Joining { first: measured.clone(), total, runs: Vec::new(), positions: Vec::new() });
                }
                joined[index].add(measured, positions, total)?;
            }
            super::provenance::join(provenance, of_shard)
        };
        add().with_context(|| format!("cannot join {}", path.display()))?;
    }
    let count = count.context("there are no shards")?;
    let missing: BTreeSet<u32> = (1..=count).filter(|index| !seen.contains_key(index)).collect();
    if let Some(index) = missing.first() {
        bail!("shard {index}/{count} is missing; {} of {count} were found", seen.len());
    }
    Ok((joined.into_iter().map(|verdict| verdict.finish(&config.root)).collect::<Result<_>>()?, timings))
}
