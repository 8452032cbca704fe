//! One gzip member, compressed on every core. Some readers stop after a first member, so there is only one.

use std::io::{Result, Write};

use flate2::write::DeflateEncoder;
use flate2::{Compression, Crc};
use rayon::prelude::*;

/// Pieces are cut by size alone, so the bytes do not depend on the number of threads.
const PIECE_BYTES: usize = 1 << 20;
/// Higher levels take twice as long on modules, and save a few percent.
const LEVEL: Compression = Compression::new(3);
/// Deflate, with no name, time or system (RFC 1952).
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 255];
/// An empty block that is marked as the last (RFC 1951).
const END: [u8; 2] = [3, 0];

pub fn compress(bytes: &[u8]) -> Result<Vec<u8>> {
    let pieces: Vec<(Vec<u8>, Crc)> = bytes.par_chunks(PIECE_BYTES).map(deflate).collect::<Result<_>>()?;
    let (mut packed, mut whole) = (HEADER.to_vec(), Crc::new());
    for (piece, crc) in pieces {
        packed.extend(piece);
        whole.combine(&crc);
    }
    packed.extend([&END[..], &whole.sum().to_le_bytes(), &whole.amount().to_le_bytes()].concat());
    Ok(packed)
}

/// Ends on a whole byte and leaves the stream open, so that the next piece can follow.
fn deflate(piece: &[u8]) -> Result<(Vec<u8>, Crc)> {
    let (mut encoder, mut crc) = (DeflateEncoder::new(Vec::new(), LEVEL), Crc::new());
    crc.update(piece);
    encoder.write_all(piece)?;
    Ok((encoder.flush_finish()?, crc))
}
