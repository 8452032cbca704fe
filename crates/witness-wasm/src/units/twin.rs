//! The functions of a unit's twin: the same code as the real unit has, with a position for every token.

use std::collections::HashMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use witness_outline::clang::Unit;
use witness_outline::tree::Place;
use witness_outline::{FileId, Point};

use crate::read::{Body, DebugInfo, Descriptions, Module, UnitId, unit_paths};

/// An instruction that the linker may fill in has an operand of five bytes.
const RELOCATABLE_BYTES: usize = 6;
/// `i64.const`, `f32.const` and `f64.const`, which it never does.
const WIDE_CONSTANTS: std::ops::RangeInclusive<u8> = 0x42..=0x44;

/// What tells a function's twin.
#[derive(Clone, Serialize, Deserialize)]
pub struct Fingerprint {
    /// Of its instructions, without what the linker fills in.
    pub digest: u64,
    pub name: String,
    /// The line that declares it.
    pub line: Option<u32>,
}

/// An index into the unit's files, and a place there. Without an index it lies in a file that has no outline.
pub type Position = Option<(Option<u32>, Place)>;

#[derive(Clone, Serialize, Deserialize)]
pub struct TwinFunction {
    pub fingerprint: Fingerprint,
    /// By their offsets from its start, in order.
    pub rows: Vec<(u32, Position)>,
    /// Where each call that was inlined into it is made.
    pub calls: Vec<Position>,
}

impl Fingerprint {
    pub fn of(module: &Module, debug: &DebugInfo, body: &Body) -> Result<Self> {
        let (range, mut plain) = (body.code.range(), Vec::with_capacity(body.code.range().len()));
        let mut operators = body.code.get_operators_reader()?;
        plain.extend_from_slice(&module.bytes[range.start..operators.original_position()]);
        while !operators.eof() {
            let (_, start) = operators.read_with_offset()?;
            let bytes = &module.bytes[start..operators.original_position()];
            if bytes.len() < RELOCATABLE_BYTES || WIDE_CONSTANTS.contains(&bytes[0]) {
                plain.extend_from_slice(bytes);
            } else {
                plain.extend([bytes[0], bytes.len() as u8]);
            }
        }
        let routine = debug.routine_of(range);
        let digest = Sha256::digest(plain).iter().take(6).fold(0, |digest, &byte| digest << 8 | u64::from(byte));
        let name = routine.map_or_else(|| module.label(body.index()), |routine| routine.name.clone());
        Ok(Self { digest, name, line: routine.and_then(|routine| Some(routine.declared?.line)) })
    }

    pub(super) fn key(&self) -> (u64, &str) {
        (self.digest, &self.name)
    }

    /// What its twin may be called. With `-gline-tables-only`, it has only the name that the linker knows.
    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        let is_main = ["__original_main", "__main_argc_argv"].contains(&self.name.as_str());
        std::iter::once(self.name.as_str()).chain(is_main.then_some("main"))
    }
}

/// `numbers` has the index among the unit's files of each of its readings.
pub fn read_twin(object: &[u8], unit: &Unit, numbers: &[Option<u32>]) -> Result<Vec<TwinFunction>> {
    let module = Module::read(object)?;
    let paths = unit_paths(&module)?.pop().map(|unit| unit.files).unwrap_or_default();
    let file = |_: UnitId, index: u64| Some(FileId::new(index as usize));
    let debug = Descriptions::read(&module, &file)?.checked(&module);
    let mut known: HashMap<Point, Position> = HashMap::new();
    let mut position = |point: Option<Point>| {
        *known.entry(point?).or_insert_with_key(|point| {
            let segment = paths.get(point.file.index())?.as_ref()?.recorded.rsplit('/').next()?;
            let (reading, place) = unit.place_of(segment, point.line, point.column)?;
            Some(numbers[reading].map_or((None, Place::default()), |file| (Some(file), place)))
        })
    };
    let mut functions = Vec::new();
    for body in &module.bodies {
        let range = body.code.range();
        let rows = debug.rows_in(range.clone()).iter().filter(|row| row.unit.is_some());
        let rows: Vec<(u32, Position)> =
            rows.map(|row| (row.offset - range.start as u32, position(row.position))).collect();
        if rows.iter().any(|(_, position)| matches!(position, Some((Some(_), _)))) {
            let calls =
                debug.frames_in(range).iter().filter_map(|frame| frame.caller).map(|(_, at)| position(at)).collect();
            functions.push(TwinFunction { fingerprint: Fingerprint::of(&module, &debug, body)?, rows, calls });
        }
    }
    functions.sort_by(|a, b| a.fingerprint.key().cmp(&b.fingerprint.key()));
    Ok(functions)
}
