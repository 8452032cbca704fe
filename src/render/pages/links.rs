//! Which pages there are, and their addresses on disk and on the server.

use std::ops::Range;

use minijinja::{Value, context};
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
    Matrix(Part),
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
        part: Part,
    },
    Sheet(Sheet),
    /// A sheet, with one of its conditions or arms chosen.
    Panel(Sheet, usize),
    Batch(SheetKind, usize),
}

/// Long tables come in parts, which open quickly, and also whole, for printing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum Part {
    Nth(usize),
    Whole,
}

impl Part {
    pub const FIRST: Self = Self::Nth(0);

    /// The pages of `rows` rows, with `size` to a part.
    pub(super) fn all(rows: usize, size: usize) -> impl Iterator<Item = Self> {
        (0..rows.div_ceil(size).max(1)).map(Self::Nth).chain((rows > size).then_some(Self::Whole))
    }

    /// Which of `rows` rows it shows.
    pub(super) fn of(self, rows: usize, size: usize) -> Range<usize> {
        match self {
            Self::Nth(part) => {
                part.saturating_mul(size).min(rows)..part.saturating_add(1).saturating_mul(size).min(rows)
            }
            Self::Whole => 0..rows,
        }
    }
}

impl std::fmt::Display for Part {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Nth(part) => part.fmt(out),
            Self::Whole => out.write_str("all"),
        }
    }
}

impl TryFrom<String> for Part {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text == "all" {
            Ok(Self::Whole)
        } else {
            text.parse().map(Self::Nth).or(Err("a part is a number, or `all`"))
        }
    }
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
        Topic::List { list: self, part: Part::FIRST }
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
            Self::Matrix(Part::FIRST) => return MATRIX_PAGE.to_owned(),
            // No verdict's folder has a full stop in its name.
            Self::Matrix(part) => return format!("{FOLDER}/matrix.parts/{part}.html"),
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
            Self::Matrix(Part::FIRST) => return "/matrix".to_owned(),
            Self::Matrix(part) => return format!("/matrix/{part}"),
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
    /// The page stands alone, and every address of another is empty.
    is_alone: bool,
}

impl Links {
    pub fn served() -> Self {
        Self { folder: None, is_alone: false }
    }

    pub fn none() -> Self {
        Self { folder: None, is_alone: true }
    }

    pub fn on_disk(from: Page) -> Self {
        let mut folder = from.path();
        folder.truncate(folder.rfind('/').map_or(0, |slash| slash + 1));
        Self { folder: Some(folder), is_alone: false }
    }

    fn relative(&self, path: &str) -> String {
        let Some(folder) = &self.folder else { return format!("/{path}") };
        match path.strip_prefix(folder) {
            Some(rest) => rest.to_owned(),
            None => "../".repeat(folder.matches('/').count()) + path,
        }
    }

    pub fn address(&self, page: Page) -> String {
        if self.is_alone {
            return String::new();
        }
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
        Value::from_safe_string(if self.is_alone { String::new() } else { format!("{}#{anchor}", self.address(page)) })
    }

    /// Links to the other pages of `rows` rows, if there are any.
    pub fn pager<'a>(&self, current: Part, rows: usize, size: usize, page: impl Fn(Part) -> Page<'a>) -> Option<Value> {
        let link = |part| context! { first => part * size + 1, href => self.to(page(Part::Nth(part))) };
        let shown = current.of(rows, size);
        (rows > size).then(|| {
            context! {
                current => if let Part::Nth(part) = current { Some(part) } else { None },
                parts => (0..rows.div_ceil(size)).map(link).collect::<Value>(),
                whole => self.to(page(Part::Whole)),
                first => shown.start + 1,
                last => shown.end,
                rows,
            }
        })
    }

    /// The file of the matrix's record with this index and path.
    pub fn record(&self, index: usize, record: &str) -> Value {
        let path: Vec<String> = layout::verification_path(record).split('/').map(|part| encode(part, "%")).collect();
        Value::from_safe_string(match &self.folder {
            _ if self.is_alone => String::new(),
            Some(_) => self.relative(&path.join("/")),
            None => format!("/record/{index}"),
        })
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
        Value::from_safe_string(match &self.folder {
            _ if self.is_alone => String::new(),
            Some(_) => self.relative(&signed_file(&name)),
            None => format!("/signed/{name}"),
        })
    }
}
