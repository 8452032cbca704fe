//! What a piece of text looks like: a demand, or an id.

/// "Must" counts too.
pub(super) fn says_shall(text: &str) -> bool {
    has_word(text, "shall") || has_word(text, "must")
}

/// Whether it may be a demand in a language whose word for "shall" witness does not know. A label of one word is none.
pub(super) fn is_foreign_prose(text: &str) -> bool {
    // None of these is common in another language. English without any of them is only counted once too often.
    const ENGLISH: [&str; 12] =
        ["the", "this", "that", "these", "those", "and", "with", "from", "which", "there", "it", "its"];
    // Some scripts put no space between words.
    let has_several_words = text.split_whitespace().count() > 1 || !text.is_ascii();
    has_several_words && !ENGLISH.iter().any(|word| has_word(text, word))
}

/// The same, and no mere title.
pub(super) fn is_foreign_sentence(text: &str) -> bool {
    is_foreign_prose(text) && text.trim_end().ends_with(['.', '!', '。', '．', '।', '۔'])
}

pub(super) fn has_word(text: &str, wanted: &str) -> bool {
    text.split(|c: char| !c.is_alphabetic()).any(|word| word.eq_ignore_ascii_case(wanted))
}

/// Such as `R7`, `req-7` or `BRAKE-STOP`.
pub(super) fn is_code(cell: &str) -> bool {
    let is_word =
        cell.starts_with(char::is_alphabetic) && cell.chars().all(|c| c.is_alphanumeric() || "-_.:".contains(c));
    let is_joined_capitals = cell.contains(['-', '_']) && !cell.contains(char::is_lowercase);
    is_word && (cell.contains(|c: char| c.is_ascii_digit()) || is_joined_capitals)
}
