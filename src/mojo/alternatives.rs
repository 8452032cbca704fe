//! The alternatives of a `case`, and the probes that tell which one was selected.
//!
//! `case 1 | 2: body` becomes `case (1 | 2) as name:`, and its body starts with `match name:`, which has a case for
//! each alternative. That repeats the comparisons that were just made, and makes no other.

use std::ops::Range;

use super::tokens::{Token, TokenKind, Tokens};

/// Empty if the pattern has none.
pub fn of(tokens: &Tokens, mut pattern: Range<usize>) -> Vec<Range<usize>> {
    while tokens.is(pattern.start, "(") && tokens.all[pattern.start].next == pattern.end {
        pattern = pattern.start + 1..pattern.end - 1;
    }
    let bars: Vec<usize> = tokens.outer(pattern.clone()).filter(|&token| tokens.is(token, "|")).collect();
    // In `1 | 2, 3` the bar is inside an element of a tuple.
    if bars.is_empty() || tokens.find(pattern.clone(), ",").is_some() {
        return Vec::new();
    }
    let starts = [pattern.start].into_iter().chain(bars.iter().map(|bar| bar + 1));
    let parts = starts.zip(bars.iter().copied().chain([pattern.end])).map(|(start, end)| start..end);
    parts.filter(|part| !part.is_empty()).collect()
}

/// Whether matching `pattern` a second time, after its `guard`, has no effect and gives the same answer.
pub fn can_repeat(tokens: &Tokens, subject: Range<usize>, pattern: Range<usize>, guard: Range<usize>) -> bool {
    let binds = |index: usize| {
        let starts_a_path = tokens.all.get(index + 1).is_some_and(|next| next.is_any(&[".", "(", "["]));
        let token = &tokens.all[index];
        token.kind == TokenKind::Word && !token.is_any(&["True", "False", "None", "_"]) && !starts_a_path
    };
    // Its copy would move the lines below it.
    let has_line_break = tokens.all[pattern.clone()].iter().any(|token| token.text.contains(['\n', '\r']));

    let (subject, guard) = (&tokens.all[subject], &tokens.all[guard]);
    let is_in_subject = |token: &Token| token.kind == TokenKind::Word && subject.iter().any(|own| own.is(token.text));
    let may_change_subject = guard.iter().any(|token| token.is_any(&["(", ":="])) && guard.iter().any(is_in_subject);
    !pattern.into_iter().any(binds) && !has_line_break && !may_change_subject
}
