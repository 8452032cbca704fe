//! Which pages there are, and their addresses on disk and on the server.

use std::fmt::Write;

use minijinja::Value;

use super::{FOLDER, FRONT_PAGE, List, MATRIX_PAGE};

/// On disk this many decisions share a file, and an anchor picks one.
pub const DECISIONS_PER_FILE: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Page<'a> {
    Dashboard,
    Matrix,
    /// A verdict's name, and one of its pages.
    Of(&'a str, Topic),
}

/// Files, parts and batches count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Overview,
    Source { file: usize, part: usize },
    List { list: List, part: usize },
    Decision { id: usize },
    Condition { id: usize, index: usize },
    Batch(usize),
}

/// A verdict's signed statement, by its path from the front page's folder.
pub fn signed_file(verdict: &str) -> String {
    format!("{verdict}/signed.dsse.json")
}

/// Leaves only characters that mean nothing in a path, a URL or an attribute.
fn encode(name: &str, escape: char) -> String {
    let mut encoded = String::new();
    for byte in name.bytes() {
        if byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-') {
            encoded.push(byte.into());
        } else {
            let _ = write!(encoded, "{escape}{byte:02X}");
        }
    }
    encoded
}

/// The anchor of something in the matrix.
pub fn anchor(kind: &str, name: &str) -> String {
    format!("{kind}-{}", encode(name, '~'))
}

impl Page<'_> {
    /// The file that holds it in the static site.
    pub(super) fn path(self) -> String {
        let (verdict, topic) = match self {
            Self::Dashboard => return FRONT_PAGE.to_owned(),
            Self::Matrix => return MATRIX_PAGE.to_owned(),
            Self::Of(verdict, topic) => (verdict, topic),
        };
        let name = match topic {
            Topic::Overview => "index".to_owned(),
            Topic::Source { file, part } => format!("source-{file}-{part}"),
            Topic::List { list, part } => format!("{}-{part}", list.name()),
            Topic::Decision { id } | Topic::Condition { id, .. } => format!("decisions-{}", id / DECISIONS_PER_FILE),
            Topic::Batch(batch) => format!("decisions-{batch}"),
        };
        format!("{FOLDER}/{}/{name}.html", encode(verdict, '~'))
    }

    fn route(self) -> String {
        let (verdict, topic) = match self {
            Self::Dashboard => return "/".to_owned(),
            Self::Matrix => return "/matrix".to_owned(),
            Self::Of(verdict, topic) => (encode(verdict, '%'), topic),
        };
        match topic {
            Topic::Overview => format!("/verdict/{verdict}"),
            Topic::Source { file, part } => format!("/source/{verdict}/{file}/{part}"),
            Topic::List { list, part } => format!("/verdict/{verdict}/{}/{part}", list.name()),
            Topic::Decision { id } => format!("/decision/{verdict}/{id}"),
            Topic::Condition { id, index } => format!("/gap/{verdict}/{id}/{index}"),
            Topic::Batch(batch) => format!("/decision/{verdict}/{}", batch * DECISIONS_PER_FILE),
        }
    }
}

/// Makes the links that stand on one page. They hold nothing that needs escaping.
pub struct Links {
    /// The page's folder on disk, with its final `/`. `None` on the server.
    folder: Option<String>,
}

impl Links {
    pub fn served() -> Self {
        Self { folder: None }
    }

    pub fn on_disk(from: Page) -> Self {
        let mut folder = from.path();
        folder.truncate(folder.rfind('/').map_or(0, |slash| slash + 1));
        Self { folder: Some(folder) }
    }

    fn relative(&self, path: &str) -> String {
        let Some(folder) = &self.folder else { return format!("/{path}") };
        match path.strip_prefix(folder) {
            Some(rest) => rest.to_owned(),
            None => "../".repeat(folder.matches('/').count()) + path,
        }
    }

    pub fn address(&self, page: Page) -> String {
        if self.folder.is_none() {
            return page.route();
        }
        let file = self.relative(&page.path());
        match page {
            Page::Of(_, Topic::Decision { id }) => format!("{file}#d{id}"),
            Page::Of(_, Topic::Condition { id, index }) => format!("{file}#d{id}c{index}"),
            _ => file,
        }
    }

    pub fn to(&self, page: Page) -> Value {
        Value::from_safe_string(self.address(page))
    }

    pub fn at(&self, page: Page, anchor: &str) -> Value {
        Value::from_safe_string(format!("{}#{anchor}", self.address(page)))
    }

    /// The folder of the style sheet and the script.
    pub fn assets(&self) -> Value {
        Value::from_safe_string(self.relative(FOLDER))
    }

    pub fn signed(&self, verdict: &str) -> Value {
        let name = encode(verdict, '%');
        let address =
            if self.folder.is_some() { self.relative(&signed_file(&name)) } else { format!("/signed/{name}") };
        Value::from_safe_string(address)
    }
}
