//! Seeded fuzzing of the scanner and of the record reader. `PROPTEST_CASES` raises the count.

use witness_core::model::{Run, Stored};

use super::definition::Random;
use super::records::{CAPTURE, calendar};
use super::{LANGUAGE, instrument};
use crate::support::Scratch;

const SOURCE_PIECES: &str = "and~or~not~if~elif~else~for~in~while~match~case~lambda~def~comptime~async~return~assert~\
    (~)~[~]~{~}~:~;~,~=~:=~.~...~@~#~\\~`~'~\"~\"\"\"~t\"~\n~\r~\x0c~\n    ~\t~é~0x~\0";
const RECORD_PIECES: &str =
    "COVLINE:~COVEVAL2:~COVBRANCH:~COV~calendar~:~;~.~#2~T~F~-~0~4~99999999999999999999~\n~\r~é";

fn damage(text: &str, pieces: &str, random: &mut Random) -> Vec<u8> {
    let pieces: Vec<&str> = pieces.split('~').collect();
    let mut bytes = text.as_bytes().to_vec();
    for _ in 0..=random.below(4) {
        let at = random.below(bytes.len() + 1);
        let end = bytes.len().min(at + random.below(24));
        let piece = pieces[random.below(pieces.len())];
        match random.below(8) {
            0 => bytes.truncate(at),
            1 => drop(bytes.drain(at..end)),
            2 => drop(bytes.splice(at..at, bytes[at..end].to_vec())),
            3 => drop(bytes.splice(at..end, piece.bytes())),
            4 => drop(bytes.splice(at..at, piece.bytes())),
            _ => drop(bytes.splice(at..at, format!(" {piece} ").bytes())),
        }
    }
    bytes
}

#[test]
fn damaged_source_is_refused_or_only_added_to() {
    let (scratch, parts) = (Scratch::new(), Vec::from_iter(LANGUAGE.split("\n\n\n")));
    let mut accepted = 0;
    for (seed, mut random) in Random::cases().enumerate() {
        let source = damage(parts[random.below(parts.len())], SOURCE_PIECES, &mut random);
        let case = format!("seed {seed}:\n{}", String::from_utf8_lossy(&source));
        scratch.write("project/m.mojo", &source);
        let outcome = std::panic::catch_unwind(|| instrument(&scratch)).expect(&case);
        let Ok(instrumented) = outcome.inspect_err(|error| assert!(error.to_string().starts_with("m.mojo"), "{case}"))
        else {
            continue;
        };
        instrumented.tree.manifest().validate().expect(&case);
        let rewritten = scratch.read("tree/m.mojo");
        assert!(rewritten.split('\n').count() == source.split(|&byte| byte == b'\n').count() + 2, "{case}");
        for (before, after) in source.split(|&byte| byte == b'\n').zip(rewritten.split('\n')) {
            let mut after = after.bytes();
            assert!(before.iter().all(|&byte| after.any(|kept| kept == byte)), "{case}");
        }
        accepted += 1;
    }
    println!("{accepted} accepted");
    assert!(accepted > 0);
}

#[test]
fn a_damaged_capture_is_refused_or_holds_every_vector_that_it_earns() {
    let (_scratch, tree) = calendar();
    let mut accepted = 0;
    for (seed, mut random) in Random::cases().enumerate() {
        for _ in 0..10 {
            let capture = damage(CAPTURE, RECORD_PIECES, &mut random);
            let Ok(Run { rows, .. }) = tree.read_capture("log", Some(0), &capture[..], std::io::sink()) else {
                continue;
            };
            let text = String::from_utf8_lossy(&capture);
            let mut compound = rows.iter().filter(|row| row.decision == 1);
            assert!(compound.all(|row| text.contains(&format!(":{};", row.vector))), "seed {seed}: {text}");
            accepted += 1;
        }
    }
    println!("{accepted} accepted");
    assert!(accepted > 0);
}
