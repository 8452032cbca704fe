//! Lists the uses of each macro that a justification names.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use witness_core::model::{Justification, MacroUses, Premises};
use witness_outline::{Extent, Extents, Macro, Outline, span};

use super::numbering::Numbering;

/// `comments` are the justifications in the sources.
pub fn uses(numbering: &Numbering, premises: &Premises, comments: &[Justification]) -> Vec<MacroUses> {
    let in_comments = comments.iter().filter_map(|own| own.macro_name.as_ref());
    let wanted: BTreeSet<&String> = premises.justified_macros.iter().chain(in_comments).collect();
    if wanted.is_empty() {
        return Vec::new();
    }
    let mut found: BTreeMap<(Macro, &str), Vec<Extent>> = BTreeMap::new();
    for (own, extent) in
        of_c(numbering).into_iter().chain(of_rust(numbering)).filter(|(own, _)| wanted.contains(&own.name))
    {
        // The forms of one header are one file to the report.
        let file = numbering.place(extent.start.whole_line()).0;
        let [start, end] = [extent.start, extent.end]
            .map(|point| witness_outline::Point { file: numbering.files[file as usize][0], ..point });
        found.entry((own, &numbering.sources.file(start.file).name)).or_default().push(start..end);
    }
    let listed = |((Macro { name, definition }, file), extents): ((Macro, &str), Vec<Extent>)| {
        let spans = Extents::from_iter(extents).parts().iter().map(span).collect();
        MacroUses { name, definition, source_file: file.to_owned(), spans }
    };
    found.into_iter().map(listed).collect()
}

fn of_c(numbering: &Numbering) -> Vec<(Macro, Extent)> {
    let mut found = Vec::new();
    for (_, outline) in numbering.outlines() {
        for used in &outline.expansions {
            found.extend(outline.macros_of(used).into_iter().map(|own| (own, used.0.clone())));
        }
    }
    found
}

/// A Rust macro has its own code in its rules, and that of its arguments where it is used.
fn of_rust(numbering: &Numbering) -> Vec<(Macro, Extent)> {
    let (mut found, mut definitions) = (Vec::new(), HashMap::<&str, BTreeSet<Macro>>::new());
    let outlines = || numbering.outlines().filter(|(_, outline)| has_macros(outline));
    for (file, outline) in outlines() {
        let digest = numbering.sources.file(file).written.as_deref().and_then(Macro::digest_of);
        for rule in &outline.macro_rules {
            let own = Macro::new(rule.name.clone(), digest.as_deref(), rule.definition.line);
            definitions.entry(&rule.name).or_default().insert(own.clone());
            found.push((own, rule.body.clone()));
        }
    }
    for used in outlines().flat_map(|(_, outline)| &outline.macro_uses) {
        // The syntax does not say which of two macros with one name is meant.
        let only = definitions.get(used.name.as_str()).filter(|all| all.len() == 1).and_then(BTreeSet::first);
        found
            .push((only.cloned().unwrap_or_else(|| Macro::new(used.name.clone(), None, 0)), used.quote.extent.clone()));
    }
    found
}

fn has_macros(outline: &Outline) -> bool {
    !outline.macro_rules.is_empty() || !outline.macro_uses.is_empty()
}
