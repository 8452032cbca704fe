//! Seeded fuzzing. `WITNESS_FUZZ_ROUNDS` makes each test go on for longer.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use rayon::prelude::*;
use serde_json::{Value, json};
use witness::evidence::pack;
use witness_core::model::{Manifest, McdcReport, Run, parse};
use witness_verify::archive::unpack;
use witness_verify::{Contents, Envelope, FileSet, Measured};

use super::forger::{ENVELOPE, Forger, check_bytes, pointers, rehash, seal};
use super::sample;

/// SplitMix64.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mix = |z: u64, shift: u32, factor: u64| (z ^ (z >> shift)).wrapping_mul(factor);
        mix(mix(mix(self.0, 30, 0xbf58_476d_1ce4_e5b9), 27, 0x94d0_49bb_1331_11eb), 31, 1) as usize % bound
    }

    fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }

    fn damage(&mut self, bytes: &mut Vec<u8>) {
        let at = self.below(bytes.len());
        let end = bytes.len().min(at + 1 + self.below(600));
        match self.below(6) {
            0 => bytes.truncate(at),
            1 => drop(bytes.drain(at..end)),
            2 => drop(bytes.splice(at..at, bytes[at..end].to_vec())),
            3 => bytes[at] = *self.pick(b"\0\xff\x80/.\\\"[{7xLKS125"),
            _ => bytes[at] ^= 1 << self.below(8),
        }
    }

    /// Puts an extreme, or another part of the document, in a few places.
    fn distort(&mut self, document: &mut Value) {
        for _ in 0..=self.below(3) {
            let places = pointers(document);
            let other = document.pointer(self.pick(&places).as_str()).unwrap().clone();
            let field = document.pointer_mut(self.pick(&places).as_str()).unwrap();
            *field = match &*field {
                Value::Number(_) => json!(self.pick(&[0, 1, 2, 1024, u32::MAX.into(), u64::MAX])),
                Value::String(_) => json!(self.pick(&["", "é", "T", "TTTTT", "../..", "\n<b>\u{202e}"])),
                Value::Array(items) => json!([&items[..], &items[..]].concat()[self.below(2 * items.len() + 1)..]),
                Value::Bool(truth) => json!(!truth),
                _ => other,
            };
        }
    }
}

fn rounds(usual: u64, round: impl Fn(&mut Random) + Sync) {
    let count = std::env::var("WITNESS_FUZZ_ROUNDS").map_or(usual, |count| count.parse().unwrap());
    (0..count).into_par_iter().for_each(|seed| {
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| round(&mut Random(seed))));
        assert!(outcome.is_ok(), "seed {seed}");
    });
}

fn small() -> FileSet {
    [("a", "one"), ("b/c", ""), (&"long/".repeat(30)[..149], "three")]
        .map(|(path, text)| (path.into(), text.into()))
        .into()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    packed.write_all(bytes).unwrap();
    packed.finish().unwrap()
}

#[test]
fn a_damaged_archive_is_refused_or_unchanged() {
    let packed = pack(&small()).unwrap();
    rounds(1000, |random| {
        let mut packed = packed.clone();
        random.damage(&mut packed);
        assert!(unpack(&packed).ok().is_none_or(|files| files == small()));
    });
}

#[test]
fn damaged_tar_headers_never_give_a_path_that_climbs() {
    let mut tar = Vec::new();
    GzDecoder::new(&pack(&small()).unwrap()[..]).read_to_end(&mut tar).unwrap();
    rounds(1000, |random| {
        let mut tar = tar.clone();
        let block = *random.pick(&[0, 2, 3, 4, 5]) * 512;
        tar[block + *random.pick(&[0, 1, 27, 28, 29, 124, 125, 134, 156, 257, 345])] =
            *random.pick(b"\0\xff\x80./\\7xgLKS125");
        random.damage(&mut tar);
        // With a wrong checksum, nothing else in a header would be read.
        for header in tar.chunks_exact_mut(512).filter(|block| block[258..].starts_with(b"star")) {
            header[148..156].fill(b' ');
            let sum: u32 = header.iter().map(|&byte| u32::from(byte)).sum();
            header[148..155].copy_from_slice(format!("{sum:06o}\0").as_bytes());
        }
        for path in unpack(&gzip(&tar)).unwrap_or_default().keys() {
            assert!(path.split(['/', '\\']).all(|part| !matches!(part, "" | "." | "..")), "{path:?}");
        }
    });
}

#[test]
fn a_damaged_envelope_is_refused_or_unchanged() {
    let (statement, key) = (json!({"_type": "some statement"}), sample::key().public());
    let envelope = seal(&statement);
    rounds(1000, |random| {
        let mut envelope = envelope.clone();
        random.damage(&mut envelope);
        assert!(Envelope::open(&envelope, &key).ok().is_none_or(|signed| signed == statement.to_string().as_bytes()));
    });
}

#[test]
fn a_distorted_statement_is_refused_or_adds_up() {
    let honest = Forger::new().get(ENVELOPE);
    rounds(60, |random| {
        let mut statement = honest.clone();
        random.distort(&mut statement["predicate"]["report"]);
        rehash(&mut statement);
        if let Some(totals) = check_bytes(&seal(&statement)).recomputed {
            assert!(totals.overall.conditions_proved <= totals.overall.conditions_total);
            assert_eq!(totals.metrics.mcdc.covered, totals.overall.conditions_proved);
        }
    });
}

#[test]
fn distorted_evidence_is_refused_or_has_the_honest_figures() {
    let honest = Forger::of_another_version();
    let figures = honest.clone().check().recomputed.unwrap().metrics;
    let paths: Vec<_> = honest.0.keys().filter(|path| path.ends_with(".json")).collect();
    rounds(60, |random| {
        let mut forger = honest.clone();
        let path = random.pick(&paths);
        // The forger needs the frame of a statement.
        forger.edit(path, |file| random.distort(if path.contains("dsse") { &mut file["predicate"] } else { file }));
        assert!(forger.check().recomputed.is_none_or(|totals| totals.metrics == figures));
        let verdicts = Contents::read(forger.0).map(|contents| contents.verdicts).unwrap_or_default();
        assert!(verdicts.len() <= 1);
    });
}

#[test]
fn whatever_run_can_be_assembled_also_verifies() {
    let honest = sample::measured("leap");
    rounds(20, |random| {
        let mut run = json!(honest.run);
        random.distort(&mut run);
        let Ok(run) = parse::<Run>(run.to_string().as_bytes()) else { return };
        let manifest = Manifest { inventory: run.inventory.clone(), ..honest.manifest.clone() };
        let Ok(contents) = sample::assemble(&[Measured { run, manifest, ..honest.clone() }], false) else { return };
        parse::<McdcReport>(&contents.files["leap/report.json"]).unwrap();
        let verification = Forger(contents.files).check();
        assert!(verification.ok, "{}", verification.text());
    });
}
