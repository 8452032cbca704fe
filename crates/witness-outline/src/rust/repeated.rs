//! A `match` whose arms a macro repeats has other arms at each use, which only rustc can list.

use witness_core::model::MatchKind;

use crate::rustc::{Asks, Repeated, RepeatedPattern, Spot, extent_in, point_in};
use crate::{Arm, Extent, FileId, Match, MatchForm, Pattern, Point, Quote};

/// The `match` that `repeated` is at a use in `file`. `head` is that of the macro's rule.
pub fn repeated_match(
    repeated: &Repeated,
    file: FileId,
    head: &Quote,
    locate: &dyn Fn(&Spot) -> Option<Point>,
) -> Option<Match> {
    let used = extent_in(file, repeated.used);
    let extent = |(start, end): &(Spot, _)| locate(start).map(|start| start..point_in(start.file, *end));
    let quote = |own: &RepeatedPattern| {
        let extent = extent(&own.at)?;
        let shown = if used.contains(&extent.start) { extent.clone() } else { used.start.alone() };
        Some(Quote { shown, ..Quote::new(extent, own.text.clone()) })
    };
    let bodies: Vec<Option<Extent>> = repeated.arms.iter().map(|arm| extent(&arm.body)).collect();
    let mut arms = Vec::new();
    for (arm, body) in repeated.arms.iter().zip(&bodies) {
        let whole = quote(&arm.pattern)?;
        let alternatives: Vec<Quote> = arm.alternatives.iter().map(quote).collect::<Option<_>>()?;
        let choices = arm.alternatives.iter().zip(&alternatives).enumerate();
        let choices: Vec<_> = choices.map(|(index, (own, quote))| (Some(index), pattern_of(own, quote))).collect();
        // Code that several arms have at one place does not show which of them ran.
        let is_own = |body: &&Extent| {
            bodies.iter().flatten().filter(|other| other.start < body.end && body.start < other.end).count() == 1
        };
        arms.push(Arm {
            pattern: if choices.is_empty() { pattern_of(&arm.pattern, &whole) } else { Pattern::Or(choices) },
            body: body.as_ref().filter(is_own).cloned(),
            last_line: whole.shown.end.line,
            quote: whole,
            alternatives,
            ..Arm::default()
        });
    }
    (!arms.is_empty()).then(|| Match {
        owner: None,
        kind: MatchKind::Match,
        form: MatchForm::Repeated,
        head: Quote { shown: used, ..head.clone() },
        tests_at: head.extent.start.alone(),
        arms,
        value_macro: None,
    })
}

fn pattern_of(own: &RepeatedPattern, quote: &Quote) -> Pattern {
    match &own.asks {
        Some(Asks::Nothing) => Pattern::Any,
        Some(Asks::Between(low, high)) => Pattern::Range([low.clone(), high.clone()], true),
        Some(Asks::Form) if !own.text.contains('$') => {
            Pattern::Named(own.text.clone(), quote.extent.clone(), Vec::new())
        }
        _ => Pattern::Unknown,
    }
}
