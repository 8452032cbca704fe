//! Lists the uses of each macro that a justification names.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use witness_core::model::{Justification, MacroUses, Premises};
use witness_outline::{Extent, Extents, Macro, Outline, Point, span};

use super::numbering::Numbering;

/// Where a macro has code.
struct Used {
    of: Macro,
    extent: Extent,
    /// As in `LOCKED(count++)`.
    is_passed_statements: bool,
}

impl Used {
    fn at(extent: &Extent, outline: &Outline, of: Macro) -> Self {
        let owner = outline.owner_of(extent.start);
        let mut statements = outline.statements_in(extent).map(|id| &outline.statements[id]);
        let is_passed_statements =
            statements.any(|own| own.owner == owner && own.quote.shown.start.as_written() > extent.start.as_written());
        Self { of, extent: extent.clone(), is_passed_statements }
    }
}

/// `comments` are the justifications in the sources.
pub fn uses(numbering: &Numbering, premises: &Premises, comments: &[Justification]) -> Vec<MacroUses> {
    let in_comments = comments.iter().filter_map(|own| own.macro_name.as_ref());
    let wanted: BTreeSet<&String> = premises.justified_macros.iter().chain(in_comments).collect();
    if wanted.is_empty() {
        return Vec::new();
    }
    let mut found: BTreeMap<(Macro, &str), [Vec<Extent>; 2]> = BTreeMap::new();
    for Used { of, extent, is_passed_statements } in of_c(numbering).into_iter().chain(of_rust(numbering)) {
        if !wanted.contains(&of.name) {
            continue;
        }
        // The forms of one header are one file to the report.
        let file = numbering.place(extent.start.whole_line()).0;
        let [start, end] =
            [extent.start, extent.end].map(|point| Point { file: numbering.files[file as usize][0], ..point });
        let [spans, except] = found.entry((of, &numbering.sources.file(start.file).name)).or_default();
        spans.push(start..end);
        if is_passed_statements {
            except.push(Point { column: start.column + 1, ..start }..end);
        }
    }
    let listed = |((Macro { name, definition }, file), extents): ((Macro, &str), [Vec<Extent>; 2])| {
        let [spans, except] = extents.map(|all| Extents::from_iter(all).parts().iter().map(span).collect());
        MacroUses { name, definition, source_file: file.to_owned(), spans, except }
    };
    found.into_iter().map(listed).collect()
}

fn of_c(numbering: &Numbering) -> Vec<Used> {
    let mut found = Vec::new();
    for (_, outline) in numbering.outlines() {
        for used in &outline.expansions {
            found.extend(outline.macros_of(used).into_iter().map(|own| Used::at(&used.0, outline, own)));
        }
    }
    found
}

/// A Rust macro has its own code in its rules, and that of its arguments where it is used.
fn of_rust(numbering: &Numbering) -> Vec<Used> {
    let (mut found, mut definitions) = (Vec::new(), HashMap::<&str, BTreeSet<Macro>>::new());
    let outlines = || numbering.outlines().filter(|(_, outline)| has_macros(outline));
    for (file, outline) in outlines() {
        let digest = numbering.sources.file(file).written.as_deref().and_then(Macro::digest_of);
        for rule in &outline.macro_rules {
            let own = Macro::new(rule.name.clone(), digest.as_deref(), rule.definition.line);
            definitions.entry(&rule.name).or_default().insert(own.clone());
            found.push(Used { of: own, extent: rule.body.clone(), is_passed_statements: false });
        }
    }
    for (outline, used) in outlines().flat_map(|(_, own)| own.macro_uses.iter().map(move |used| (own, used))) {
        // The syntax does not say which of two macros with one name is meant.
        let only = definitions.get(used.name.as_str()).filter(|all| all.len() == 1).and_then(BTreeSet::first);
        let own = only.cloned().unwrap_or_else(|| Macro::new(used.name.clone(), None, 0));
        found.push(Used::at(&used.quote.extent, outline, own));
    }
    found
}

fn has_macros(outline: &Outline) -> bool {
    !outline.macro_rules.is_empty() || !outline.macro_uses.is_empty()
}
