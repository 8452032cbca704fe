//! Text for people: sentences that hold code, short names, and paths.

use std::fmt::Write;

use minijinja::{HtmlEscape, Value};

/// Paragraphs in which users' text is kept apart from ours, so that it cannot become markup.
#[derive(Default)]
pub struct Words(Vec<Word>);

enum Word {
    Prose(String),
    Code(String),
    Break,
}

impl Words {
    pub fn say(&mut self, text: impl Into<String>) -> &mut Self {
        self.0.push(Word::Prose(text.into()));
        self
    }

    pub fn paragraph(&mut self, text: impl Into<String>) -> &mut Self {
        if !self.0.is_empty() {
            self.0.push(Word::Break);
        }
        self.say(text)
    }

    pub fn code(&mut self, text: &str) -> &mut Self {
        self.verbatim(brief(text, 200))
    }

    /// Code that must not be cut.
    pub fn verbatim(&mut self, text: String) -> &mut Self {
        self.0.push(Word::Code(text));
        self
    }

    /// Adds a message that has its code in backticks. One without a partner stays as it is.
    pub fn message(&mut self, mut text: &str) -> &mut Self {
        while let Some((before, (code, after))) = text.split_once('`').and_then(|(a, b)| Some((a, b.split_once('`')?)))
        {
            self.say(before).verbatim(code.to_owned());
            text = after;
        }
        self.say(text)
    }

    /// On one line, with code in backticks.
    pub fn plain(&self) -> String {
        let text = |word: &Word| match word {
            Word::Prose(text) => text.clone(),
            Word::Code(text) => format!("`{text}`"),
            Word::Break => " ".to_owned(),
        };
        self.0.iter().map(text).collect()
    }

    /// Without the tag that opens the first paragraph.
    pub fn html(&self) -> Value {
        let mut html = String::new();
        for word in &self.0 {
            let _ = match word {
                Word::Prose(text) => write!(html, "{}", HtmlEscape(text)),
                Word::Code(text) => write!(html, "<code>{}</code>", HtmlEscape(text)),
                Word::Break => write!(html, "<p>"),
            };
        }
        Value::from_safe_string(html)
    }
}

/// Where builders keep code that is not the project's, and how many more folders lie above the package's own.
const CACHES: [(&str, usize); 4] =
    [("/registry/src/", 1), ("/git/checkouts/", 0), ("/rustlib/src/rust/", 0), ("/rustc/", 1)];

/// A text that starts with a path, less the builder's package cache: `nom-8.0.0/src/lib.rs:3`.
pub fn portable(place: &str) -> &str {
    let is_absolute = place.starts_with('/') || place.get(1..3) == Some(":/");
    let within = |&(cache, folders): &(&str, usize)| place.split_once(cache)?.1.splitn(folders + 1, '/').nth(folders);
    CACHES.iter().filter(|_| is_absolute).find_map(within).unwrap_or(place)
}

/// A place that fits a table's cell.
pub fn short_place(place: &str) -> String {
    const MOST_BYTES: usize = 56;
    let place = portable(place);
    let mut tails = place.match_indices('/').map(|(slash, _)| &place[slash..]);
    match tails.find(|tail| tail.len() <= MOST_BYTES) {
        Some(tail) if place.len() > MOST_BYTES => format!("…{tail}"),
        _ => place.to_owned(),
    }
}

/// `text` on one line, cut to `most` characters.
pub fn brief(text: &str, most: usize) -> String {
    let mut characters = text.split_whitespace().flat_map(|word| [' '].into_iter().chain(word.chars())).skip(1);
    let mut brief: String = characters.by_ref().take(most).collect();
    brief.extend(characters.next().map(|_| '…'));
    brief
}

/// A phrase, with a capital and a full stop.
pub fn sentence(phrase: &str) -> String {
    let mut characters = phrase.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).chain(['.']).collect()
}
