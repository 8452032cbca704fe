//! The XML reports of Catch2 and doctest. What a case prints lands between the tags, so no XML parser would take them.

use std::sync::LazyLock;

use regex::{Captures, Regex};

static TAG: LazyLock<Regex> = LazyLock::new(|| {
    let names = "xml|Catch\\w*|doctest|Options|Randomness|Group|TestSuite|TestCase|Section|SubCase|Overall\\w+|Expression\
                 |Original|Expanded|Expected\\w+|Exception|Failure|FatalErrorCondition|Message|Text|Info|Warning|Skip\
                 |StdOut|StdErr";
    Regex::new(&format!(r#"<(?<end>/)?\??(?<name>{names})(?<attributes>(?:\s+[\w-]+="[^"]*")*)\s*[/?]?>"#))
        .expect("the pattern is valid")
});

/// A tag that starts an element.
pub struct Tag<'t> {
    pub name: &'t str,
    attributes: &'t str,
}

impl<'t> Tag<'t> {
    fn of(found: &Captures<'t>) -> Option<Self> {
        let (name, attributes) = (found.name("name")?.as_str(), found.name("attributes")?.as_str());
        found.name("end").is_none().then_some(Self { name, attributes })
    }

    pub fn get(&self, attribute: &str) -> Option<String> {
        let (_, rest) = self.attributes.split_once(&format!(" {attribute}=\""))?;
        Some(unescaped(rest.split_once('"')?.0))
    }

    pub fn has(&self, attribute: &str, value: &str) -> bool {
        self.get(attribute).is_some_and(|found| found == value)
    }

    /// The place and the macro of a failed check or of a message.
    fn heading(&self) -> Option<String> {
        if ["TestCase", "Section", "SubCase"].contains(&self.name) {
            return None;
        }
        let kind = self.get("type").unwrap_or_else(|| self.name.to_owned());
        Some(format!("{}:{}: {kind}", self.get("filename")?, self.get("line")?))
    }
}

pub fn tags(report: &str) -> Vec<Tag<'_>> {
    TAG.captures_iter(report).filter_map(|found| Tag::of(&found)).collect()
}

/// What the case printed and the checks that failed, without the tags.
pub fn as_text(report: &str) -> String {
    let text =
        TAG.replace_all(report, |found: &Captures| Tag::of(found).and_then(|tag| tag.heading()).unwrap_or_default());
    text.lines().map(str::trim).filter(|line| !line.is_empty()).map(|line| unescaped(line) + "\n").collect()
}

fn unescaped(text: &str) -> String {
    text.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", "\"").replace("&apos;", "'").replace("&amp;", "&")
}
