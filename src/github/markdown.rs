//! Users' text as Markdown that shows it and does nothing else.

use witness_core::text::plain;

const MAX_CODE_CHARS: usize = 160;
const MAX_PROSE_CHARS: usize = 1000;

fn one_line(text: &str, limit: usize) -> String {
    let text = plain(&text.split_whitespace().collect::<Vec<_>>().join(" "));
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_string(),
    }
}

fn entity(c: char) -> String {
    format!("&#{};", u32::from(c))
}

/// Inline code, in which GitHub links no mention or issue.
pub fn code(text: &str) -> String {
    let text = one_line(text, MAX_CODE_CHARS);
    let opens_tag = text.split('<').skip(1).any(|rest| !rest.starts_with([' ', '=']));
    // Backticks keep the raw text readable, but cannot hold everything inside a table or a link.
    if text.is_empty() || opens_tag || text.contains(['`', '\\', '|', '@', '[', ']']) {
        let escaped =
            |c: char| if c.is_ascii_punctuation() && !"%()+,-/;=?".contains(c) { entity(c) } else { c.to_string() };
        format!("<code>{}</code>", text.chars().map(escaped).collect::<String>())
    } else {
        format!("`{text}`")
    }
}

/// A sentence, with what stands in backticks as code. Misplaced backticks make it ugly, never unsafe.
pub fn prose(text: &str) -> String {
    let text = one_line(text, MAX_PROSE_CHARS);
    let part = |(index, part): (usize, &str)| match part {
        // Two spans with nothing between them would read as one with other limits.
        "" if index > 0 && index % 2 == 0 && index + 1 < text.split('`').count() => " ".to_owned(),
        _ if index % 2 == 1 => code(part),
        _ => words(part),
    };
    text.split('`').enumerate().map(part).collect()
}

fn words(text: &str) -> String {
    // Mentions, issue numbers and addresses are found after entities are decoded, so a joiner breaks them up.
    const JOINER: &str = "&#8288;";
    let escaped = |c: char| match c {
        '@' | '#' => entity(c) + JOINER,
        '\\' | '*' | '_' | '~' | '[' | ']' | '<' | '>' | '&' | '|' | '$' | '!' => entity(c),
        _ => c.to_string(),
    };
    let text: String = text.chars().map(escaped).collect();
    text.replace("://", &format!(":{JOINER}//")).replace("www.", &format!("www{JOINER}."))
}
