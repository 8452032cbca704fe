//! Takes out of the evidence what says more than the run needs: the project's place on this machine, and with
//! `omit_sources`, all quoted source but the text of decisions and arms.

use std::collections::HashSet;
use std::path::Path;

use witness_core::model::{Cause, Inventory, ItemKind, Level, Remapped, Run};

use super::config::Justify;
use super::programs::WORKSPACE;

const OMITTED: &str = "(text omitted)";

/// That a file of the project is named from its root is no renaming, and the root may hold the user's name.
pub fn drop_own_folder(inventory: &mut Inventory, root: &Path) {
    inventory.account.remapped.retain(|remapped| {
        let real = Path::new(&remapped.from).canonicalize().ok();
        let is_root = real.is_some() && real == root.join(&remapped.to).canonicalize().ok();
        !(may_be_own_folder(remapped) && (is_root || Path::new(&remapped.from).starts_with(WORKSPACE)))
    });
}

/// All that replay can tell, since it does not know where the project lay.
pub fn may_be_own_folder(remapped: &Remapped) -> bool {
    remapped.to.split('/').all(|part| part == "." || part == "..")
}

/// Build commands and the messages of failed assertions name files by their whole path.
pub fn make_relative(text: &mut String, root: &Path) {
    *text = text.replace(&format!("{WORKSPACE}/"), "");
    if root.parent().is_some() {
        *text = text.replace(&root.join("").display().to_string(), "");
    }
}

pub fn make_paths_relative(run: &mut Run, root: &Path) {
    let details = run.tests.iter_mut().filter_map(|test| test.detail.as_mut());
    let reasons = run.setting.not_run.iter_mut().map(|not_run| &mut not_run.reason);
    for text in details.chain(reasons).chain(&mut run.setting.build) {
        make_relative(text, root);
    }
}

/// A text by which one of `justify` selects stays: the evidence has it anyway, and it must go on matching.
pub fn omit_quotes(inventory: &mut Inventory, justify: &[Justify]) {
    let unspaced = |text: &str| text.split_whitespace().collect::<String>();
    let selectors: HashSet<String> =
        justify.iter().filter_map(|entry| entry.condition.as_deref()).map(unspaced).collect();
    let omit = |text: &mut String| {
        if !selectors.contains(&unspaced(text)) {
            *text = OMITTED.to_owned();
        }
    };
    // The use of a macro that may make code stands in for that code, and is no decision.
    let mut macro_uses = HashSet::new();
    for untraced in inventory.untraced.iter_mut().filter(|untraced| untraced.cause == Some(Cause::MadeByMacro)) {
        macro_uses.insert(untraced.text.clone());
        omit(&mut untraced.text);
    }
    for decision in &mut inventory.decisions {
        if decision.level == Level::Object {
            // It quotes the whole line.
            decision.text = None;
        } else if let Some(text) = &mut decision.text
            && macro_uses.contains(text)
        {
            omit(text);
            for text in decision.conditions.iter_mut().filter_map(|condition| condition.text.as_mut()) {
                omit(text);
            }
        }
    }
    for item in &mut inventory.items {
        if item.kind != ItemKind::Function || macro_uses.contains(&item.text) {
            omit(&mut item.text);
        }
    }
}
