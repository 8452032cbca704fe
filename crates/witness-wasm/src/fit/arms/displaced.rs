//! Tests that rustc places outside their `match`, because a macro gives its scrutinee or one of its patterns.

use std::collections::BTreeSet;

use witness_outline::index::indexed;
use witness_outline::{Arm, ArmId, Extent, FileId, Match, MatchForm, Point};

use super::dispatch::Tree;
use super::landing::Landing;
use crate::fit::View;
use crate::sources::Sources;

pub struct Displaced {
    pub places: Vec<Extent>,
    /// Each `match` on the same macro has its tests there.
    is_shared: bool,
    /// The arms that use no macro, so that no other test of those places can lie in them.
    plain_arms: BTreeSet<ArmId>,
}

impl Displaced {
    pub fn of(written: &Match, view: &View, sources: &Sources) -> Option<Self> {
        if written.form != MatchForm::Arms {
            return None;
        }
        let files: BTreeSet<FileId> = view.owners.iter().map(|owner| owner.file).collect();
        let outlines = files.into_iter().map(|file| sources.outlined(file));
        let uses_macro = |arm: &Arm| {
            let mut uses = sources.outlined(arm.quote.extent.start.file).macro_uses.iter();
            uses.any(|used| arm.body.as_ref().is_some_and(|body| body.contains(&used.quote.extent.start)))
        };
        if let Some(name) = &written.value_macro {
            let plain = indexed(&written.arms).filter(|(_, arm)| arm.guard.is_none() && !uses_macro(arm));
            let rules = outlines.flat_map(|outline| &outline.macro_rules).filter(|rule| rule.name == *name);
            return Some(Self {
                places: rules.filter_map(|rule| Some(rule.expression?.alone())).collect(),
                is_shared: true,
                plain_arms: plain.map(|(id, _)| id).collect(),
            });
        }
        if !written.arms.iter().any(|arm| arm.quote.text.contains('$')) {
            return None;
        }
        // A range that is a macro's argument is tested where it is written.
        let uses = outlines.flat_map(|outline| &outline.macro_uses);
        let points: BTreeSet<Point> =
            uses.flat_map(|used| view.all_ops_in(&used.quote.extent)).filter_map(|op| view.point(op)).collect();
        let ranges = points.into_iter().filter(|&at| sources.file(at.file).text_at(at).is_some_and(starts_with_range));
        Some(Self { places: ranges.map(Point::alone).collect(), is_shared: false, plain_arms: BTreeSet::new() })
    }

    /// Only a `match`'s own tests lead into its arms. Those of one that lies inside an arm lead into that arm alone.
    pub fn owns(&self, tree: &Tree) -> bool {
        let mut arms: BTreeSet<ArmId> = BTreeSet::new();
        for landing in tree.landings.values() {
            if let Landing::Body(arm) | Landing::Selected(arm) = *landing {
                arms.insert(arm);
            }
        }
        // Of several tests one may be another's, and then its way out would pass for an arm without code.
        let is_sure = tree.tests.len() == 1 || tree.unplaced.is_empty();
        let lies_in_no_arm = arms.len() > 1 || arms.is_subset(&self.plain_arms);
        !tree.tests.is_empty() && !arms.is_empty() && (!self.is_shared || lies_in_no_arm && is_sure)
    }
}

fn starts_with_range(text: &[u8]) -> bool {
    let first_word = text.split(|byte| byte.is_ascii_whitespace() || b",)".contains(byte)).next().unwrap_or_default();
    first_word.windows(2).any(|pair| pair == b"..")
}
