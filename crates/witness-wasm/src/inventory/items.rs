//! Lists the statements, functions and calls of the source.

use std::collections::{BTreeMap, HashSet};

use rustc_hash::{FxHashMap, FxHashSet};
use witness_core::model::{Item, ItemKind};

use super::numbering::Numbering;
use super::presence::Presence;
use crate::analysis::{FunctionAnalysis, SourceItem};
use witness_outline::{FunctionKind, Point, StatementKind};

/// The items in order, and the id of each. What is no obligation has none.
pub fn items(
    numbering: &Numbering,
    compiled: &Presence,
    analyses: &[Vec<FunctionAnalysis>],
) -> (Vec<Item>, FxHashMap<SourceItem, u32>) {
    let mut observable = FxHashSet::default();
    for analysis in analyses.iter().flatten() {
        let shown = analysis.segments.iter().flat_map(|segment| &segment.items);
        observable.extend(shown.map(|&item| analysis.items[item as usize]));
    }
    let functions = numbering.outlines().flat_map(|(_, outline)| &outline.functions);
    let defined: HashSet<&str> = functions.map(|function| function.name.as_str()).collect();
    // The forms of one header share their items.
    let mut listed: BTreeMap<_, Vec<SourceItem>> = BTreeMap::new();
    let mut list = |item: Option<SourceItem>, kind: ItemKind, start: Point, text: &str| {
        listed.entry((numbering.place(start.place()), start.column, kind, text.to_owned())).or_default().extend(item)
    };
    for (file, outline) in numbering.outlines() {
        for (index, function) in outline.functions.iter().enumerate() {
            let name = match function.kind {
                FunctionKind::Named => function.name.clone(),
                FunctionKind::Closure => format!("a closure in {}", function.name),
                FunctionKind::Future | FunctionKind::Macro => continue,
            };
            list(Some((ItemKind::Function, (file, index))), ItemKind::Function, function.extent.start, &name);
        }
        // The blocks in which a later statement counts, and can be reached only through this one. For each, whether
        // the configuration may have left that statement out.
        let mut leading_on = FxHashMap::default();
        for (index, statement) in
            outline.statements.iter().enumerate().rev().filter(|(_, statement)| statement.owner.is_some())
        {
            let item = (ItemKind::Statement, (file, index));
            let is_doubtful = numbering.sources.file(file).doubtful.contains(statement.quote.extent.start);
            let leads_on = leading_on
                .get(&statement.block)
                .is_some_and(|&later_is_doubtful: &bool| is_doubtful || !later_is_doubtful);
            let is_certain = match statement.kind {
                StatementKind::Block => false,
                _ if compiled.is_idle_macro(file, statement.owner) => false,
                StatementKind::Macro if outline.is_macro(statement.owner) => false,
                StatementKind::Idle if outline.is_macro(statement.owner) => false,
                StatementKind::Idle => !compiled.has_code(file, statement.owner) || leads_on,
                _ => true,
            };
            if statement.is_labelled {
                leading_on.remove(&statement.block);
            } else if is_certain {
                *leading_on.entry(statement.block).or_insert(true) &= is_doubtful;
            }
            if is_certain || statement.kind != StatementKind::Block && observable.contains(&item) {
                list(Some(item), ItemKind::Statement, statement.quote.shown.start, &statement.quote.text);
            }
        }
        for (index, call) in outline.calls.iter().enumerate() {
            let (item, owner) = ((ItemKind::Call, (file, index)), outline.owner_of(call.at));
            // In a statement that has code, what looks like a call and has none is a constructor, a macro or a built-in,
            // unless it names a function of the project.
            let statement = outline.statement_at(call.at).filter(|_| !compiled.is_optimised(file, owner));
            let has_code =
                statement.is_some_and(|statement| observable.contains(&(ItemKind::Statement, (file, statement))));
            let is_function =
                || call.quote.text.split_once('(').is_some_and(|(callee, _)| defined.contains(callee.trim()));
            if observable.contains(&item) || owner.is_some() && (!has_code || is_function()) && !call.may_construct {
                list(Some(item), ItemKind::Call, call.quote.shown.start, &call.quote.text);
            }
        }
    }
    compiled.unmade.iter().for_each(|used| list(None, ItemKind::Function, used.shown.start, &used.text));
    let ids = listed.values().zip(0..).flat_map(|(forms, id)| forms.iter().map(move |&item| (item, id))).collect();
    (
        listed
            .into_keys()
            .map(|(place, column, kind, text)| Item { kind, place, column, text, ..Default::default() })
            .collect(),
        ids,
    )
}
