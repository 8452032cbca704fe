//! Which pages there are, and their addresses on disk and on the server.

use minijinja::Value;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use witness_verify::layout::{self, ENVELOPE, FRONT_PAGE, MATRIX, MATRIX_PAGE, PAGES as FOLDER};

/// On disk this many sheets share a file, and an anchor picks one.
pub const SHEETS_PER_FILE: usize = 50;
pub const LINES_PER_PAGE: usize = 2000;
pub const ROWS_PER_PAGE: usize = 1000;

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
    Source {
        file: usize,
        part: usize,
    },
    List {
        list: List,
        part: usize,
    },
    Sheet(Sheet),
    /// A sheet, with one of its conditions or arms chosen.
    Panel(Sheet, usize),
    Batch(SheetKind, usize),
}

/// The page of one decision, match or switch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sheet {
    pub kind: SheetKind,
    /// Its index in the report's list of that kind.
    pub id: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SheetKind {
    Decision,
    Match,
    /// A jump table, at object level.
    Switch,
}

impl SheetKind {
    pub const ALL: [Self; 3] = [Self::Decision, Self::Match, Self::Switch];

    pub fn sheet(self, id: usize) -> Sheet {
        Sheet { kind: self, id }
    }

    /// The first part of a sheet's route.
    pub fn name(self) -> &'static str {
        match self {
            Self::Decision => "decision",
            Self::Match => "match",
            Self::Switch => "switch",
        }
    }

    /// The first part of a panel's route.
    pub fn panel_name(self) -> &'static str {
        match self {
            Self::Decision => "gap",
            Self::Match => "arm",
            Self::Switch => "targets",
        }
    }

    fn file_stem(self) -> &'static str {
        match self {
            Self::Decision => "decisions",
            Self::Match => "arms",
            Self::Switch => "targets",
        }
    }
}

impl Sheet {
    /// `d3`. With `c1` after it, it is a panel's.
    pub fn anchor(self) -> String {
        format!("{}{}", &self.kind.name()[..1], self.id)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum List {
    Gaps,
    OtherGaps,
    Tests,
    Matches,
    NeverRun,
    Untraced,
    Switches,
    Guards,
    Justifications,
    Account,
    SourceToObject,
}

impl List {
    pub const ALL: [Self; 11] = {
        use List::*;
        [Gaps, OtherGaps, Tests, Matches, NeverRun, Untraced, Switches, Guards, Justifications, Account, SourceToObject]
    };

    pub fn title(self) -> &'static str {
        match self {
            Self::Gaps => "Gaps",
            Self::OtherGaps => "Other gaps",
            Self::Tests => "Tests",
            Self::Matches => "Matches",
            Self::NeverRun => "Never run",
            Self::Untraced => "Untraced",
            Self::Switches => "Switches",
            Self::Guards => "Guards",
            Self::Justifications => "Justifications",
            Self::Account => "Account",
            Self::SourceToObject => "Source to object",
        }
    }

    pub fn name(self) -> String {
        self.title().to_ascii_lowercase().replace(' ', "-")
    }

    pub fn start(self) -> Topic {
        Topic::List { list: self, part: 0 }
    }
}

/// A verdict's signed statement, by its path from the front page's folder.
pub fn signed_file(verdict: &str) -> String {
    layout::path(verdict, ENVELOPE)
}

/// Leaves only characters that mean nothing in a path, a URL or an attribute.
fn encode(name: &str, escape: &str) -> String {
    const UNSAFE: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-');
    utf8_percent_encode(name, UNSAFE).to_string().replace('%', escape)
}

/// The anchor of a requirement, or of another item of the matrix.
pub fn requirement_anchor(id: &str) -> String {
    format!("r-{}", encode(id, "~"))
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
            Topic::Sheet(Sheet { kind, id }) | Topic::Panel(Sheet { kind, id }, _) => {
                format!("{}-{}", kind.file_stem(), id / SHEETS_PER_FILE)
            }
            Topic::Batch(kind, batch) => format!("{}-{batch}", kind.file_stem()),
        };
        format!("{FOLDER}/{}/{name}.html", encode(verdict, "~"))
    }

    fn route(self) -> String {
        let (verdict, topic) = match self {
            Self::Dashboard => return "/".to_owned(),
            Self::Matrix => return "/matrix".to_owned(),
            Self::Of(verdict, topic) => (encode(verdict, "%"), topic),
        };
        match topic {
            Topic::Overview => format!("/verdict/{verdict}"),
            Topic::Source { file, part } => format!("/source/{verdict}/{file}/{part}"),
            Topic::List { list, part } => format!("/verdict/{verdict}/{}/{part}", list.name()),
            Topic::Sheet(Sheet { kind, id }) => format!("/{}/{verdict}/{id}", kind.name()),
            Topic::Panel(Sheet { kind, id }, index) => format!("/{}/{verdict}/{id}/{index}", kind.panel_name()),
            Topic::Batch(kind, batch) => format!("/{}/{verdict}/{}", kind.name(), batch * SHEETS_PER_FILE),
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
            Page::Of(_, Topic::Sheet(sheet)) => format!("{file}#{}", sheet.anchor()),
            Page::Of(_, Topic::Panel(sheet, index)) => format!("{file}#{}c{index}", sheet.anchor()),
            _ => file,
        }
    }

    pub fn to(&self, page: Page) -> Value {
        Value::from_safe_string(self.address(page))
    }

    pub fn at(&self, page: Page, anchor: &str) -> Value {
        Value::from_safe_string(format!("{}#{anchor}", self.address(page)))
    }

    /// The folder of the style sheets and the script.
    pub fn assets(&self) -> Value {
        Value::from_safe_string(self.relative(FOLDER))
    }

    pub fn matrix_data(&self) -> Value {
        Value::from_safe_string(self.relative(MATRIX))
    }

    pub fn signed(&self, verdict: &str) -> Value {
        let name = encode(verdict, "%");
        let address =
            if self.folder.is_some() { self.relative(&signed_file(&name)) } else { format!("/signed/{name}") };
        Value::from_safe_string(address)
    }
}
