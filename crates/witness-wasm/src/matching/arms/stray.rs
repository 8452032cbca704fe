//! Tests that rustc places outside their `match`, because a macro gives its value or one of its patterns.

use std::collections::BTreeSet;

use super::dispatch::{Landing, Tree};
use crate::files::Sources;
use crate::matching::View;
use witness_outline::{Extent, Match, MatchForm};

pub struct Stray {
    pub places: Vec<Extent>,
    /// Each `match` on the same macro has its tests there.
    pub is_shared: bool,
}

impl Stray {
    pub fn of(written: &Match, view: &View, sources: &Sources) -> Option<Self> {
        let files: BTreeSet<u32> =
            view.owners.iter().map(|&(file, _)| file).filter(|_| written.form == MatchForm::Arms).collect();
        let outlines = files.into_iter().filter_map(|file| sources.outline(file));
        if let Some(name) = &written.value_macro {
            let rules = outlines.flat_map(|outline| &outline.macro_rules).filter(|rule| rule.name == *name);
            return Some(Self {
                places: rules.filter_map(|rule| Some(rule.expression?.alone())).collect(),
                is_shared: true,
            });
        }
        written.arms.iter().any(|arm| arm.quote.text.contains('$')).then(|| {
            // A range is tested where it is written.
            let ops =
                outlines.flat_map(|outline| &outline.macro_uses).flat_map(|used| view.all_ops_in(&used.quote.extent));
            let is_range = |text: &[u8]| {
                let word =
                    text.split(|byte| byte.is_ascii_whitespace() || b",)".contains(byte)).next().unwrap_or_default();
                word.windows(2).any(|pair| pair == b"..")
            };
            let points: BTreeSet<_> = ops.filter_map(|op| view.point(op)).collect();
            let ranges = points.into_iter().filter(|&at| sources.file(at.file).text_at(at).is_some_and(is_range));
            Self { places: ranges.map(|at| at.alone()).collect(), is_shared: false }
        })
    }

    /// Only a `match`'s own tests lead into its arms. Those of one that lies inside an arm lead into that arm alone.
    pub fn belongs(&self, tree: &Tree) -> bool {
        let arm = |landing: &Landing| {
            if let Landing::Arm(arm) | Landing::Selected(arm) = *landing { Some(arm) } else { None }
        };
        let arms: BTreeSet<usize> = tree.landings.values().filter_map(arm).collect();
        // Of several tests one may be another's, and then its way out would pass for an arm without code.
        let is_sure = tree.tests.len() == 1 || tree.unplaced.is_empty();
        if self.is_shared { arms.len() > 1 && is_sure } else { !arms.is_empty() }
    }
}
