//! What a piece of text looks like: a demand, or an id.

/// "Must" counts too.
pub(super) fn says_shall(text: &str) -> bool {
    has_word(text, "shall") || has_word(text, "must")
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
