//! Quotes a text before and after a change.

/// How much that two texts have in common is quoted before and after where they differ.
const CONTEXT_WORDS: usize = 5;

/// The two texts without most of their common start and end, since a comment cuts long quotes.
pub fn where_they_differ(old: &str, new: &str) -> (String, String) {
    let [old, new] = [old, new].map(|text| text.split_whitespace().collect::<Vec<_>>());
    let start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    let (start, end) = (start.saturating_sub(CONTEXT_WORDS), end.saturating_sub(CONTEXT_WORDS));
    let quote = |words: &[&str]| {
        let [before, after] = [start, end].map(|cut| if cut > 0 { "…" } else { "" });
        // A backtick would end the quote.
        format!("{before}{}{after}", words[start..words.len() - end].join(" ")).replace('`', "'")
    };
    (quote(&old), quote(&new))
}
