//! What takes more than one file to know: constants, and the decisions that macros compose.

use std::collections::{BTreeSet, HashMap};

use witness_outline::index::indexed;
use witness_outline::{Constants, Decision, DecisionId, compose, split_patterns};

use super::{InFile, Owner, Sources};
use crate::read::DebugInfo;

impl Sources<'_> {
    pub(super) fn join(&mut self, debug: &[DebugInfo]) {
        self.leave_out_compile_time();
        let mut constants = Constants::of(self.outlines().map(|(_, outline)| outline));
        constants.add_compiled(debug.iter().flat_map(|debug| &debug.enums));
        for file in self.files.values_mut().filter(|file| !file.is_c) {
            file.settle_constants(&constants);
        }
        self.constants = constants;

        compose(&mut self.files.values_mut().map(|file| file.outline.as_mut()).collect::<Vec<_>>());
        self.follow_expansions();
        self.list_hidden();
        self.list_repeated_arms();
        self.list_hidden_alternatives();
        let mut of_rust: Vec<_> =
            self.files.values_mut().map(|file| file.outline.as_mut().filter(|_| !file.is_c)).collect();
        split_patterns(&mut of_rust, &self.constants);
        for outline in of_rust.into_iter().flatten() {
            outline.link();
        }
        self.made = self.list_made_functions();
        self.composed = self.composed_by_user();
    }

    fn composed_by_user(&self) -> HashMap<Owner, Vec<InFile<DecisionId>>> {
        let mut composed: HashMap<Owner, Vec<InFile<DecisionId>>> = HashMap::new();
        for (file, outline) in self.outlines() {
            for (id, decision) in indexed(&outline.decisions).filter(|(_, decision)| decision.is_composed) {
                for user in self.users_of(decision) {
                    composed.entry(user).or_default().push(InFile { file, id });
                }
            }
        }
        composed
    }

    /// The function that uses the macro. Where that is a macro too, or there is none, the atoms' owners stand in.
    fn users_of(&self, decision: &Decision) -> BTreeSet<Owner> {
        let user = self.owner_of(decision.quote.shown.start);
        if user.id.is_some() && self.outline(user.file).is_some_and(|outline| !outline.is_macro(user.id)) {
            return BTreeSet::from([user]);
        }
        decision.atoms.iter().map(|atom| InFile { file: atom.extent.start.file, id: atom.owner }).collect()
    }
}
