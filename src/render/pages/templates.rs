//! The templates, the style sheet and the script, built into the binary.

use std::sync::LazyLock;

use anyhow::Result;
use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, HtmlEscape, UndefinedBehavior, Value};
use witness_core::text::counted;

use super::words::{Words, portable, short_place};

pub struct Asset {
    pub name: &'static str,
    pub media_type: &'static str,
    pub text: &'static str,
}

/// The files' texts, one after another.
macro_rules! embed {
    ($($name:literal),*) => { concat!($(include_str!(concat!("../../../templates/pages/", $name))),*) };
}

macro_rules! named {
    ($($name:literal),*) => { [$(($name, embed!($name))),*] };
}

const CSS: &str = "text/css; charset=utf-8";

pub const ASSETS: [Asset; 3] = [
    Asset { name: "frame.css", media_type: CSS, text: embed!("frame.css") },
    Asset { name: "evidence.css", media_type: CSS, text: embed!("evidence.css", "narrow.css", "print.css") },
    Asset { name: "witness.js", media_type: "text/javascript; charset=utf-8", text: embed!("witness.js", "tables.js") },
];

static TEMPLATES: LazyLock<Environment> = LazyLock::new(|| {
    let mut environment = Environment::new();
    let syntax = SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build();
    environment.set_syntax(syntax.expect("the delimiters are the default ones"));
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    environment.add_filter("grouped", grouped);
    environment.add_filter("count", count);
    environment.add_filter("breakable", breakable);
    environment.add_filter("place", place);
    environment.add_filter("portable", |place: &str| portable(place).to_owned());
    environment.add_filter("css_string", css_string);
    environment.add_filter("prose", |message: &str| Words::default().message(message).html());
    let templates = named!(
        "frame.html",
        "parts.html",
        "tables.html",
        "dashboard.html",
        "trend.html",
        "verdict.html",
        "source.html",
        "sheets.html",
        "list.html",
        "lists.html",
        "report.html",
        "traces.html",
        "shipped.html",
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

/// The style sheets, for a page that holds them itself.
pub fn styles() -> Value {
    let sheets = ASSETS.iter().filter(|asset| asset.media_type == CSS);
    Value::from_safe_string(sheets.map(|asset| asset.text.replace('\r', "")).collect())
}

/// A string of CSS, in which nothing means anything to CSS or to HTML.
fn css_string(text: &str) -> Value {
    let letter = |letter: char| match letter.is_alphanumeric() || " .,:-_/".contains(letter) {
        true => letter.to_string(),
        false => format!("\\{:x} ", u32::from(letter)),
    };
    Value::from_safe_string(format!("'{}'", text.chars().map(letter).collect::<String>()))
}

/// `12,345`.
fn grouped(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// `1 test`, `2 tests`.
fn count(number: u64, noun: &str) -> String {
    counted(number as usize, noun).replacen(&number.to_string(), &grouped(number), 1)
}

/// A name that can wrap between its words.
fn breakable(name: &str) -> Value {
    Value::from_safe_string(HtmlEscape(name).to_string().replace('_', "_<wbr>"))
}

/// `FILE:LINE`, which can wrap between its folders, and never within its line number.
fn place(location: &str) -> Value {
    let escaped = |text: &str| HtmlEscape(text).to_string().replace("&#x2f;", "/<wbr>");
    let location = short_place(location);
    let numbered = location.rsplit_once(':').filter(|(_, line)| line.parse::<u32>().is_ok());
    Value::from_safe_string(match numbered {
        Some((file, line)) => format!("{}<span class=whole>:{line}</span>", escaped(file)),
        None => escaped(&location),
    })
}
