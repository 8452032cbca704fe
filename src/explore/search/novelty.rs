//! What inputs have reached so far. One that reaches more is kept, and varied further.

use rustc_hash::FxBuildHasher;

use crate::explore::comparisons::Comparison;
use crate::explore::sandbox::{Sighting, Slot};

type Map<K, V> = std::collections::HashMap<K, V, FxBuildHasher>;

/// Below this, every step toward equality counts, as a counter makes it. Above, only a step of a quarter does.
const CLOSE: f64 = 64.0;

#[derive(Default)]
pub struct Reached {
    slots: Map<Slot, ()>,
    sites: Map<u32, Site>,
}

#[derive(Clone, Copy)]
struct Site {
    /// A bit each for less, equal, greater and unordered.
    relations: u8,
    nearest: f64,
    /// The latest of its runs that found equality: how far a `memcmp` got.
    deepest: u32,
}

const UNSEEN: Site = Site { relations: 0, nearest: f64::INFINITY, deepest: 0 };

impl Site {
    /// `None` if the comparison adds nothing.
    fn improved(mut self, comparison: &Comparison, has_lists: bool) -> Option<Self> {
        let (difference, before) = (comparison.difference(), self);
        self.relations |= difference.partial_cmp(&0.0).map_or(8, |order| 1 << (order as i8 + 1));
        let (distance, is_counting) = (difference.abs(), self.nearest <= CLOSE && difference.fract() == 0.0);
        if distance < self.nearest * if is_counting { 1.0 } else { 0.75 } {
            self.nearest = distance;
        }
        // Without a string or a list, a later run is only a repeated call or a longer loop.
        if distance == 0.0 && (has_lists || !comparison.is_in_measured_code()) {
            self.deepest = self.deepest.max(comparison.nth);
        }
        (self.relations != before.relations || self.nearest != before.nearest || self.deepest != before.deepest)
            .then_some(self)
    }
}

impl Reached {
    fn site(&self, comparison: &Comparison) -> Site {
        self.sites.get(&comparison.site).copied().unwrap_or(UNSEEN)
    }

    pub fn has_slots(&self, sighting: &Sighting) -> bool {
        sighting.slots.iter().all(|slot| self.slots.contains_key(slot))
    }

    pub fn has(&self, sighting: &Sighting) -> bool {
        self.has_slots(sighting)
            && sighting.comparisons.iter().all(|seen| self.site(seen).improved(seen, sighting.has_lists).is_none())
    }

    pub fn add(&mut self, sighting: &Sighting) {
        self.slots.extend(sighting.slots.iter().map(|&slot| (slot, ())));
        for comparison in &sighting.comparisons {
            if let Some(site) = self.site(comparison).improved(comparison, sighting.has_lists) {
                self.sites.insert(comparison.site, site);
            }
        }
    }

    /// Whether no input has made its operands equal this late.
    pub fn is_unsolved(&self, comparison: &Comparison) -> bool {
        let site = self.site(comparison);
        site.nearest > 0.0 || comparison.nth > site.deepest
    }
}
