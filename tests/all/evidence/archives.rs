//! Archives and folders as untrusted input.

use std::process::Command;

use tar::{EntryType, Header};
use witness::evidence::pack;
use witness_verify::archive::{MAX_ENTRY_BYTES, unpack};
use witness_verify::{Contents, Measured};

use super::forger::{Forger, check_bytes};
use super::fuzz::gzip;
use super::sample;
use crate::support::{Ran, Scratch};

const INSIDE: &str = "compliance/verdict-evidence/a";

/// A header and its data, with none of the checks that a tar library makes.
fn entry(path: &str, kind: EntryType, size: u64, data: &[u8]) -> Vec<u8> {
    let mut header = Header::new_gnu();
    header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_cksum();
    let mut bytes = [header.as_bytes(), data].concat();
    bytes.resize(bytes.len().next_multiple_of(512), 0);
    bytes
}

fn plain(path: &str) -> Vec<u8> {
    entry(path, EntryType::Regular, 1, b"x")
}

#[test]
fn hostile_archives_are_refused_with_the_reason() {
    let end = vec![0; 1024];
    let long_name = vec![b'a'; 2 << 20];
    let cases = [
        (plain("../up"), "climbs out"),
        (plain("/etc/absolute"), "climbs out"),
        (plain("compliance/verdict-evidence/../../../up"), "climbs out"),
        (plain("compliance/verdict-evidence/..\\up"), "not a plain path"),
        (plain("compliance/verdict-evidence//a"), "not a plain path"),
        (plain("compliance/beside"), "outside the signed index"),
        (plain("compliance/verdict-evidence-2/a"), "outside the signed index"),
        (entry(INSIDE, EntryType::Symlink, 0, b""), "is a link"),
        (entry(INSIDE, EntryType::Link, 0, b""), "is a link"),
        (entry(INSIDE, EntryType::Fifo, 0, b""), "not a plain file"),
        (entry("compliance/verdict-evidence/a/", EntryType::Directory, 512, &plain(INSIDE)[..512]), "not a plain file"),
        ([plain(INSIDE), plain(INSIDE)].concat(), "duplicate entry"),
        ([plain(INSIDE), plain(&format!("./{INSIDE}"))].concat(), "duplicate entry"),
        ([plain(INSIDE), end.clone(), plain("hidden")].concat(), "data after the end"),
        (entry(INSIDE, EntryType::Regular, MAX_ENTRY_BYTES + 1, b""), "larger than the limit"),
        (entry(INSIDE, EntryType::Regular, 1 << 20, b""), "damaged"),
        ([entry("x", EntryType::GNULongName, 1 << 40, &long_name), plain(INSIDE)].concat(), "larger than the limit"),
        ([plain(INSIDE), vec![0; 3 << 20]].concat(), "larger than the limit"),
    ];
    for (tar, reason) in cases {
        let text = check_bytes(&gzip(&[tar, end.clone()].concat())).text();
        assert!(text.starts_with("FAILED") && text.contains(reason), "no `{reason}` in {text}");
    }
}

#[test]
fn duplicate_keys_and_deep_nesting_are_refused() {
    let honest = Forger::of_another_version();
    for path in honest.0.keys().filter(|path| path.ends_with(".json") && !path.contains("index")) {
        let with =
            |members: &str| honest.clone().put(path, [b"{", members.as_bytes(), &honest.0[path][1..]].concat()).clone();
        let is_copy = path.ends_with("predicate.json");
        with(r#""x":1,"\u0078":2,"#).is_caught(if is_copy { "is not what" } else { "duplicate key" });
        with(&format!(r#""x":{}"#, "[".repeat(100_000))).is_caught(if is_copy {
            "is not what"
        } else {
            "recursion limit"
        });
    }
}

#[test]
#[cfg(unix)]
fn a_link_in_a_folder_is_refused() {
    let scratch = sample::on_disk(&sample::files());
    let summary = scratch.path("compliance/verdict-evidence/SUMMARY.txt");
    std::fs::rename(&summary, scratch.path("moved")).unwrap();
    std::os::unix::fs::symlink(scratch.path("moved"), summary).unwrap();
    scratch.witness(&["verify", "compliance", "--public-key", "key.pub"]).exits(1).says("is a link");
}

#[test]
fn the_same_input_gives_the_same_bytes_which_tar_reads_and_can_pack_again() {
    let files = sample::files();
    assert!(pack(&files).unwrap() == pack(&sample::files()).unwrap());
    let scratch = Scratch::new();
    scratch.write("e.tar.gz", pack(&files).unwrap());
    let tar = |args: &[&str]| Ran::of(Command::new("tar").args(args).current_dir(scratch.root())).ok();
    assert_eq!(tar(&["-xzf", "e.tar.gz"]).stderr, "");
    for format in ["--format=gnu", "--format=pax"] {
        tar(&[format, "-czf", "again.tar.gz", "./compliance"]);
        assert!(unpack(&std::fs::read(scratch.path("again.tar.gz")).unwrap()).unwrap() == files);
    }
}

#[test]
fn sources_of_any_name_stay_inside_and_come_back() {
    let mut measured = sample::measured("leap");
    let paths = ["/usr/include/a.h", "../../b.c", "C:\\src\\c.c", "100%/%2E%2E/d.c", "./é//e.c"];
    measured.sources.extend(paths.map(|path| (path.to_owned(), path.into())));
    let files = unpack(&pack(&sample::assemble(&[measured.clone()], false).unwrap().files).unwrap()).unwrap();
    assert_eq!(Measured::all_in(&files).unwrap()[0].sources, measured.sources);
}

#[test]
fn readers_open_an_archive_each_folder_and_bare_reports() {
    let files = sample::files();
    let scratch = sample::on_disk(&files);
    for path in ["e.tar.gz", ".", "compliance", "compliance/verdict-evidence"] {
        let contents = witness::evidence::open(&scratch.path(path)).unwrap();
        assert_eq!(contents.verdicts[0].report.overall.conditions_proved, 3);
        assert!(contents.source("leap", "../calendar.c").unwrap().starts_with(b"int leap"));
        assert_eq!(contents.gate().unwrap().len(), 1);
    }
    let later =
        Forger(files.clone()).edit("traceability-matrix.json", |m| m["format_version"] = 99.into()).signed().clone();
    assert!(Contents::read(later).err().unwrap().to_string().contains("format version 99"));
    scratch.write("bare/mine/report.json", &files["leap/report.json"]).write("empty/file", "");
    assert_eq!(witness::evidence::open(&scratch.path("bare")).unwrap().verdicts[0].name, "mine");
    assert!(
        format!("{:#}", witness::evidence::open(&scratch.path("empty")).err().unwrap()).contains("no NAME/report.json")
    );
}

#[test]
fn a_large_archive_is_one_gzip_member() {
    let large: Vec<u8> = (0..900_000u32).flat_map(|n| n.wrapping_mul(n).to_le_bytes()).collect();
    let packed = pack(&[("large".to_owned(), large.clone())].into()).unwrap();
    // This decoder stops after the first member, and compares its checksum.
    let mut unpacked = Vec::new();
    std::io::copy(&mut flate2::read::GzDecoder::new(&packed[..]), &mut unpacked).unwrap();
    assert!(unpacked[512..].starts_with(&large));
}
