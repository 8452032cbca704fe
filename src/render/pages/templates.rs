//! The templates, the style sheet and the script, built into the binary.

use std::sync::LazyLock;

use anyhow::Result;
use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, HtmlEscape, UndefinedBehavior, Value};

pub struct Asset {
    pub name: &'static str,
    pub media_type: &'static str,
    pub text: &'static str,
}

macro_rules! embed {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../../templates/pages/", $name)))),*] };
}

pub const ASSETS: [Asset; 3] = {
    let [frame, evidence, script] = embed!("frame.css", "evidence.css", "witness.js");
    [
        Asset { name: frame.0, media_type: "text/css; charset=utf-8", text: frame.1 },
        Asset { name: evidence.0, media_type: "text/css; charset=utf-8", text: evidence.1 },
        Asset { name: script.0, media_type: "text/javascript; charset=utf-8", text: script.1 },
    ]
};

static TEMPLATES: LazyLock<Environment> = LazyLock::new(|| {
    let mut environment = Environment::new();
    let syntax = SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build();
    environment.set_syntax(syntax.expect("the delimiters are the default ones"));
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    environment.add_filter("grouped", grouped);
    environment.add_filter("count", count);
    environment.add_filter("breakable", breakable);
    environment.add_filter("short_place", short_place);
    let templates = embed!(
        "frame.html",
        "parts.html",
        "dashboard.html",
        "verdict.html",
        "source.html",
        "decisions.html",
        "list.html",
        "matrix.html",
        "error.html"
    );
    for (name, text) in templates {
        // A checkout with CRLF would otherwise change the evidence.
        environment.add_template_owned(name, text.replace('\r', "")).expect("the built-in templates parse");
    }
    environment
});

/// The names end in `.html`, so every value is escaped unless it was made as a safe string.
pub fn render(template: &str, context: Value) -> Result<String> {
    Ok(TEMPLATES.get_template(template)?.render(context)?)
}

/// `12,345`.
pub fn grouped(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// `1 test`, `2 tests`.
fn count(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// A name that can wrap between its words.
fn breakable(name: &str) -> Value {
    Value::from_safe_string(HtmlEscape(name).to_string().replace('_', "_<wbr>"))
}

/// A long path without its leading folders, such as those of a package cache.
pub fn short_place(path: &str) -> String {
    const MOST_BYTES: usize = 48;
    let mut tails = path.match_indices('/').map(|(slash, _)| &path[slash..]);
    match tails.find(|tail| tail.len() <= MOST_BYTES) {
        Some(tail) if path.len() > MOST_BYTES => format!("…{tail}"),
        _ => path.to_owned(),
    }
}

/// `text` on one line, cut to `most` characters.
pub fn brief(text: &str, most: usize) -> String {
    let mut characters = text.split_whitespace().flat_map(|word| [' '].into_iter().chain(word.chars())).skip(1);
    let mut brief: String = characters.by_ref().take(most).collect();
    brief.extend(characters.next().map(|_| '…'));
    brief
}
