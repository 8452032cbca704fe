//! The decisions that only the compiled code shows.

use std::collections::HashMap;

use witness_core::model::{Condition, Decision, Keys};
use witness_outline::{Construct, Point};

use super::numbering::{Numbering, Part};
use super::tables::CopyIn;
use crate::analysis::Original;
use crate::sources::Sources;

/// The longest source line that is quoted.
const MAX_QUOTED_BYTES: usize = 200;

/// One decision, without its key, and its copies.
pub struct ObjectTable<'a> {
    decision: Decision,
    /// Of its first test that has one.
    pub position: Option<Point>,
    pub copies: Vec<CopyIn<'a>>,
}

/// Two are copies of one decision if they lie at the same place in the same code, or if they have the same graph at the
/// same positions without optimisation.
pub fn group<'a>(numbering: &Numbering, parts: &'a [Part<'a>]) -> Vec<ObjectTable<'a>> {
    let mut tables: Vec<ObjectTable> = Vec::new();
    let mut known = HashMap::new();
    for part in parts {
        let mut earlier_alike: HashMap<_, usize> = HashMap::new();
        for copy in &part.analysis.copies {
            let Original::Object { graph, positions, location } = &copy.of else { continue };
            let rank = earlier_alike.entry((positions, graph)).or_default();
            *rank += 1;
            let code = (!part.analysis.is_unoptimised || positions.contains(&None)).then_some(part.code);
            // A macro's code has the same positions in every function that uses it.
            let function = part.function(*location);
            let index = *known.entry((positions, graph, function, *rank, code)).or_insert(tables.len());
            if index == tables.len() {
                let position = positions.iter().flatten().next().copied();
                let decision = Decision {
                    function,
                    place: numbering.place_of(location.line),
                    text: position.and_then(|at| quoted_line(numbering.sources, at)),
                    conditions: vec![Condition::default(); copy.steps.0.iter().map(|step| step.conditions.len()).sum()],
                    graph: graph.clone(),
                    note: position.and_then(|at| why_object_level(numbering.sources, at, part.analysis.is_unoptimised)),
                    ..Decision::default()
                };
                tables.push(ObjectTable { decision, position, copies: Vec::new() });
            }
            tables[index].copies.push(CopyIn { part, copy });
        }
    }
    tables
}

impl<'a> ObjectTable<'a> {
    pub fn with_key(self, numbering: &Numbering, keys: &mut Keys) -> (Decision, Vec<CopyIn<'a>>) {
        let Self { decision, copies, .. } = self;
        let file = decision.place.map_or("", |place| numbering.file_name(place));
        let function = format!("{}\nobject", numbering.function_name(decision.function));
        let what = format!("{} {}", decision.conditions.len(), decision.text.as_deref().unwrap_or_default());
        (Decision { key: keys.next(file, &function, &what), ..decision }, copies)
    }
}

fn quoted_line(sources: &Sources, at: Point) -> Option<String> {
    sources.outline(at.file)?;
    let line = sources.file(at.file).line(at.line)?.trim_ascii();
    (line.len() <= MAX_QUOTED_BYTES).then(|| String::from_utf8_lossy(line).into_owned())
}

fn why_object_level(sources: &Sources, at: Point, is_unoptimised: bool) -> Option<String> {
    let file = sources.file(at.file);
    if !file.is_c && !file.is_rust() {
        return Some("witness does not parse its language".to_owned());
    }
    if !is_unoptimised {
        return Some("in optimised code".to_owned());
    }
    match file.outline.as_ref().and_then(|outline| outline.constructs_at(at).next()) {
        Some((_, Construct::Macro(name) | Construct::Derive(name))) => {
            Some(format!("inside the macro `{name}`, which `generated` can name"))
        }
        _ => file.obstacle().map(str::to_owned),
    }
}
