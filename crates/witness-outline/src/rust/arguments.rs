//! Which tokens in the use of a macro are code. Only rustc knows, since a macro can give its arguments any form.

use std::cmp::Reverse;
use std::ops::Range;

use tree_sitter::Node;

use crate::parse::syntax::operands;
use crate::parse::{Builder, PieceRole};
use crate::rustc::{Facts, place_of, point_in, stretch_of};
use crate::{Extent, FileId, FunctionKind, MacroUse, Outline, Point, Predicate, Region};

/// Whether rustc says that a use expands to no code, as one that logs does when logging is off.
pub fn is_empty(builder: &Builder, node: Node) -> bool {
    let has_own_code = |facts: &Facts| facts.with_code.contains(&place_of(builder.extent(node).start));
    let running = operands(node).last().and_then(|tokens| running_parts(builder, tokens));
    running.is_some_and(|parts| parts.is_empty()) && !builder.facts.is_some_and(has_own_code)
}

/// The offsets in the piece of the commas between arguments. That of `f::<A, B>(x)` is none.
pub fn separating_commas(builder: &Builder, tokens: Node, starts_with_expression: bool) -> Vec<usize> {
    let (mut commas, mut open_angles, mut previous) = (Vec::new(), 0, "");
    for token in tokens.children(&mut tokens.walk()) {
        let is_first = starts_with_expression && commas.is_empty();
        match builder.raw(token) {
            b"<" if is_first && (previous == "::" || open_angles > 0) => open_angles += 1,
            closing @ (b">" | b">>") if open_angles > 0 => open_angles -= closing.len().min(open_angles),
            b"," if open_angles == 0 => commas.push(token.start_byte()),
            _ => {}
        }
        previous = token.kind();
    }
    commas
}

/// The expressions that rustc has among `tokens`, by their bytes after the opening delimiter. `None` if it has not
/// expanded the use, or if that passes on a parameter, which can stand for anything.
pub fn running_parts(builder: &Builder, tokens: Node) -> Option<Vec<Range<usize>>> {
    let (bytes, used) = (builder.bytes(tokens), place_of(builder.extent(tokens.parent()?).start));
    let passes_on = || !matches!(builder.piece.role, PieceRole::Code) && builder.file[bytes.clone()].contains(&b'$');
    let facts = builder.facts.filter(|facts| facts.expanded.contains(&used) && !passes_on())?;
    let inside = builder.point(bytes.start + 1)..builder.point(bytes.end - 1);
    let offset = |(line, column)| builder.lines.offset(line, column)?.checked_sub(bytes.start + 1);
    facts.running_in(stretch_of(&inside)).into_iter().map(|(start, end)| Some(offset(start)?..offset(end)?)).collect()
}

/// The arguments that are one word. rustc may give those the position of the parameter that takes them.
pub fn lone_tokens(tokens: Node, is_item: bool) -> Vec<Range<usize>> {
    let (all, start): (Vec<Node>, usize) = (tokens.children(&mut tokens.walk()).collect(), tokens.start_byte() + 1);
    let arguments = all
        .get(1..all.len().saturating_sub(1))
        .unwrap_or_default()
        .split(|token| token.kind() == ",")
        .filter(|_| !is_item);
    let words = arguments.filter_map(|own| own.first().filter(|only| own.len() == 1 && only.kind() != "token_tree"));
    words.map(|word| word.start_byte() - start..word.end_byte() - start).collect()
}

/// `text` with only these parts left in their places, and `;` after each.
pub fn as_statements(text: &[u8], mut parts: Vec<Range<usize>>) -> Vec<u8> {
    // The facts may come from an archive that anyone made.
    parts.retain(|part| text.get(part.clone()).is_some());
    parts.sort_by_key(|part| (part.start, Reverse(part.end)));
    parts.dedup_by(|inner, outer| inner.start < outer.end);
    let mut list = vec![b' '; text.len()];
    for part in parts {
        list[part.clone()].copy_from_slice(&text[part.clone()]);
        list.get_mut(part.end).into_iter().for_each(|after| *after = b';');
    }
    list
}

/// Text in a macro's arguments that rustc has no expression in is no code, as in the arms that `cfg_if!` does not take.
pub fn mark_unused_arguments(outline: &mut Outline, file: FileId, facts: &Facts) {
    let is_expanded =
        |used: &&MacroUse| !used.is_standard() && facts.expanded.contains(&place_of(used.quote.extent.start));
    let has_code = |extent: &Extent| {
        let first = facts.arguments.range(place_of(extent.start)..).next();
        let used = facts.expanded.range(place_of(extent.start)..).next();
        [first, used].into_iter().flatten().any(|&place| point_in(file, place) < extent.end)
    };
    let mut unused = Vec::new();
    for used in outline.macro_uses.iter().filter(is_expanded).filter(|used| used.name != "thread_local") {
        let inside = used.quote.extent.start.next()..used.quote.extent.end;
        // Another use of the macro around it may keep what this one drops.
        if outline.is_macro(outline.owner_of(inside.start).map(|owner| outline.named(owner))) {
            continue;
        }
        let functions = outline
            .functions
            .iter()
            .filter(|own| own.kind == FunctionKind::Named && inside.contains(&own.extent.start));
        let functions = functions.map(|own| &own.extent);
        unused.extend(
            functions
                .filter(|own| !has_code(own))
                .map(|own| Region::new(own.clone(), Predicate::Discarded, format!("{}!", used.name))),
        );
        // What only looks like a decision, such as `if #[cfg(unix)]`, lies outside every function.
        let is_stray = |start: Point, extent: &Extent| {
            inside.contains(&start) && outline.owner_of(start).is_none() && !has_code(extent)
        };
        let strays: Vec<Point> = outline
            .decisions
            .iter()
            .filter(|own| is_stray(own.start(), &own.quote.extent))
            .map(|own| own.start())
            .collect();
        outline.decisions.retain(|own| !strays.contains(&own.start()));
    }
    outline.regions.extend(unused);
}
