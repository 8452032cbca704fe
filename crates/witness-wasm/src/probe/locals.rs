//! Renumbers a function's locals, so that the short-lived ones share a few.
//!
//! Unoptimised code has a local for each value. An engine's compiler needs memory for locals times blocks, and probes
//! add blocks. Engines also limit the locals of a function.

use anyhow::Result;
use wasm_encoder::{Encode, ValType};
use wasmparser::Operator;

use crate::read::Body;

pub struct Locals {
    parameters: u32,
    /// Of the new locals.
    types: Vec<ValType>,
    /// The new index for each `local.get`, `local.set` and `local.tee`, in order.
    accesses: std::vec::IntoIter<u32>,
}

/// A local of the original. A stretch is code that control can enter only at its start.
#[derive(Clone, Copy)]
struct Original {
    ty: ValType,
    written_in: Option<u32>,
    /// Some stretch reads it before writing it, so it needs a place of its own.
    is_lasting: bool,
    /// Its new index, and the stretch that it was given in.
    place: Option<(u32, u32)>,
}

/// The shared locals of one type, and how many of them the latest stretch has taken.
struct Pool {
    ty: ValType,
    places: Vec<u32>,
    stretch: u32,
    taken: usize,
}

impl Locals {
    pub fn of(body: &Body) -> Result<Self> {
        let parameters = body.validator().len_locals();
        let mut originals = Vec::new();
        for declared in body.code.get_locals_reader()? {
            let (count, ty) = declared?;
            let original = Original { ty: ty.try_into()?, written_in: None, is_lasting: false, place: None };
            originals.extend(std::iter::repeat_n(original, count as usize));
        }
        let accesses = find_accesses(body, parameters, &mut originals)?;

        let mut locals = Self { parameters, types: Vec::new(), accesses: Default::default() };
        let mut pools = Vec::new();
        let renumber = |(index, stretch): (u32, u32)| {
            let Some(original) = index.checked_sub(parameters).map(|own| &mut originals[own as usize]) else {
                return index;
            };
            let place = match original.place {
                Some((place, given_in)) if original.is_lasting || given_in == stretch => place,
                _ if original.is_lasting => locals.add(original.ty),
                _ => locals.share(&mut pools, original.ty, stretch),
            };
            original.place = Some((place, stretch));
            place
        };
        let accesses: Vec<u32> = accesses.into_iter().map(renumber).collect();
        Ok(Self { accesses: accesses.into_iter(), ..locals })
    }

    pub fn add(&mut self, ty: ValType) -> u32 {
        self.types.push(ty);
        self.parameters + self.types.len() as u32 - 1
    }

    pub fn next_access(&mut self) -> u32 {
        self.accesses.next().expect("the same code was read before")
    }

    /// As they stand at the start of a body.
    pub fn declare(&self, out: &mut Vec<u8>) {
        let groups = self.types.chunk_by(PartialEq::eq);
        groups.clone().count().encode(out);
        for group in groups {
            group.len().encode(out);
            group[0].encode(out);
        }
    }

    fn share(&mut self, pools: &mut Vec<Pool>, ty: ValType, stretch: u32) -> u32 {
        let index = pools.iter().position(|pool| pool.ty == ty).unwrap_or_else(|| {
            pools.push(Pool { ty, places: Vec::new(), stretch, taken: 0 });
            pools.len() - 1
        });
        let pool = &mut pools[index];
        if std::mem::replace(&mut pool.stretch, stretch) != stretch {
            pool.taken = 0;
        }
        if pool.taken == pool.places.len() {
            pool.places.push(self.add(ty));
        }
        pool.taken += 1;
        pool.places[pool.taken - 1]
    }
}

/// The index and the stretch of each access. Notes which of `originals` are lasting.
fn find_accesses(body: &Body, parameters: u32, originals: &mut [Original]) -> Result<Vec<(u32, u32)>> {
    use Operator::*;
    let (mut accesses, mut stretch) = (Vec::new(), 0);
    for operator in body.code.get_operators_reader()? {
        let (index, is_write) = match operator? {
            LocalGet { local_index } => (local_index, false),
            LocalSet { local_index } | LocalTee { local_index } => (local_index, true),
            Loop { .. } | Else | End | Catch { .. } | CatchAll | Delegate { .. } => {
                stretch += 1;
                continue;
            }
            _ => continue,
        };
        accesses.push((index, stretch));
        match index.checked_sub(parameters).map(|own| &mut originals[own as usize]) {
            Some(original) if is_write => original.written_in = Some(stretch),
            Some(original) => original.is_lasting |= original.written_in != Some(stretch),
            None => {}
        }
    }
    Ok(accesses)
}
