//! No program can tell a good reason, or a real approver. This only keeps out what nobody would take for one.

/// What a text starts with that is still to be written. Spaces and signs do not count.
const UNFINISHED: [&str; 6] = ["todo", "tbd", "tbc", "tba", "fixme", "xxx"];
/// Whole texts that say that there is none.
const NONE: [&str; 10] =
    ["na", "no", "none", "nobody", "noone", "noreason", "notyet", "pending", "reasonhere", "unknown"];

pub fn is_a_reason(reason: &str) -> bool {
    let words = words(reason);
    let letters = || words.iter().flat_map(|word| word.chars()).filter(|letter| letter.is_alphabetic());
    // Thai, Chinese and Japanese put no space between words.
    let is_unspaced = letters().filter(|&letter| letter >= '\u{e00}').count() >= 4;
    let has_two_words = words.len() >= 2 && letters().count() >= 4;
    (has_two_words || is_unspaced) && !is_placeholder(&words)
}

pub fn is_an_approver(name: &str) -> bool {
    !is_placeholder(&words(name))
}

fn is_placeholder(words: &[String]) -> bool {
    let Some(first) = words.first() else { return true };
    let whole = words.concat();
    UNFINISHED.contains(&first.as_str()) || UNFINISHED.contains(&whole.as_str()) || NONE.contains(&whole.as_str())
}

/// In lower case, and without signs.
fn words(text: &str) -> Vec<String> {
    let bare = |word: &str| word.chars().filter(|own| own.is_alphanumeric()).flat_map(char::to_lowercase).collect();
    text.split_whitespace().map(bare).filter(|word: &String| !word.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_placeholder_is_neither_a_reason_nor_an_approver() {
        for text in ["", " - ", "TBD", "TODO: ask QA", "To do", "fix me", "N/A", "No reason.", "<reason here>"] {
            assert!(!is_a_reason(text) && !is_an_approver(text), "{text}");
        }
        assert!(["No caller passes null.", "To do so needs a fault.", "入力は常に正"].into_iter().all(is_a_reason));
        assert!(["QA", "Na Li", "J. Doe"].into_iter().all(is_an_approver));
    }
}
