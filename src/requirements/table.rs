//! A table of requirements, whichever kind of file it is in.

use anyhow::{Result, bail, ensure};
use witness_core::trace::{Artifact, Link, Role, TRACING_LINKS, folded};

/// How far down the header may stand.
pub(super) const MAX_TITLE_ROWS: usize = 50;

// The names that each column goes by, best first.
pub(super) const ID: &[&str] = &[
    "id",
    "requirement id",
    "req id",
    "object identifier",
    "identifier",
    "item id",
    "document key",
    "key",
    "global id",
    "absolute number",
];
pub(super) const TITLE: &[&str] = &["title", "name", "summary", "object heading"];
pub(super) const TEXT: &[&str] =
    &["description", "object text", "primary text", "requirement text", "text", "requirement"];
pub(super) const TYPE: &[&str] = &["type", "item type", "artifact type", "object type"];
pub(super) const STATUS: &[&str] = &["status", "state", "workflow status"];
pub(super) const TAGS: &[&str] = &["tags", "labels"];

pub(super) const NO_HEADER: &str =
    "no header row with a column named `ID` and one named `Title`, `Name` or `Description`";

/// The rows below a header.
pub(super) struct Table {
    pub columns: Columns,
    header: Vec<String>,
    has_ended: bool,
}

impl Table {
    pub fn new(header: &[&str]) -> Result<Self> {
        Ok(Self {
            columns: Columns::of(header)?,
            header: filled(header).map(str::to_owned).collect(),
            has_ended: false,
        })
    }

    pub fn read(&mut self, row: &[&str], artifacts: &mut Vec<Artifact>) -> Result<()> {
        // DOORS Next ends its export with a section about the export itself.
        self.has_ended |= filled(row).eq(["METADATA"]);
        if self.has_ended || filled(row).next().is_none() || filled(row).eq(&self.header) {
            return Ok(());
        }
        self.columns.read(row)?.map_or(Ok(()), |artifact| super::admit(artifacts, artifact))
    }
}

fn filled<'a>(row: &[&'a str]) -> impl Iterator<Item = &'a str> {
    row.iter().map(|cell| cell.trim()).filter(|cell| !cell.is_empty())
}

pub(super) fn list(cell: &str) -> impl Iterator<Item = &str> {
    cell.split([',', ';', '\n']).map(str::trim).filter(|item| !item.is_empty())
}

pub(super) fn is_header(row: &[&str]) -> bool {
    let has = |names: &[&str]| filled(row).any(|cell| names.iter().any(|name| folded(name) == folded(cell)));
    has(ID) && (has(TITLE) || has(TEXT))
}

fn column(header: &[&str], names: &[&str]) -> Result<Option<usize>> {
    for name in names {
        let mut found = (0..header.len()).filter(|&index| folded(header[index]) == folded(name));
        match (found.next(), found.next()) {
            (Some(first), Some(second)) => {
                bail!("columns {} and {} are both named `{}`; rename one", first + 1, second + 1, header[first].trim())
            }
            (Some(only), None) => return Ok(Some(only)),
            (None, _) => {}
        }
    }
    Ok(None)
}

pub(super) struct Columns {
    pub width: usize,
    pub id: Option<usize>,
    title: Option<usize>,
    text: Option<usize>,
    kind: Option<usize>,
    status: Option<usize>,
    tags: Option<usize>,
    is_heading: Option<usize>,
    /// In DOORS an object without text is a heading, a picture or the frame of a table.
    object_text: Option<usize>,
    links: Vec<(&'static str, Option<usize>)>,
}

impl Columns {
    fn of(header: &[&str]) -> Result<Self> {
        let links = TRACING_LINKS.into_iter().map(|kind| Ok((kind, column(header, &[kind])?)));
        Ok(Self {
            width: header.len(),
            id: column(header, ID)?,
            title: column(header, TITLE)?,
            text: column(header, TEXT)?,
            kind: column(header, TYPE)?,
            status: column(header, STATUS)?,
            tags: column(header, TAGS)?,
            is_heading: column(header, &["is heading"])?,
            object_text: column(header, &["object text"])?,
            links: links.collect::<Result<_>>()?,
        })
    }

    pub fn is_list(&self, column: usize) -> bool {
        self.tags == Some(column) || self.links.iter().any(|(_, own)| *own == Some(column))
    }

    /// `None` for a heading that has no id.
    fn read(&self, row: &[&str]) -> Result<Option<Artifact>> {
        ensure!(
            row.iter().skip(self.width).all(|cell| cell.trim().is_empty()),
            "it has {} cells and the header has {}; put quotation marks around a cell that holds the separator",
            row.len(),
            self.width
        );
        let cell = |column: Option<usize>| column.and_then(|index| row.get(index).copied()).unwrap_or_default().trim();
        let list = |column| list(cell(column));
        let kind = match cell(self.kind) {
            _ if cell(self.is_heading).eq_ignore_ascii_case("true") => "heading",
            "" if self.object_text.is_some() && cell(self.object_text).is_empty() => "heading",
            "" => "requirement",
            kind => kind,
        };
        let (id, role) = (cell(self.id), Role::of(kind));
        let (title, description) = match (cell(self.title), cell(self.text)) {
            ("", text) => (text, ""),
            both => both,
        };
        if role == Role::Structure && id.is_empty() {
            return Ok(None);
        }
        ensure!(!id.is_empty(), "it has no id; give it one, or delete the row if it is no requirement");
        ensure!(
            role == Role::Structure || !title.is_empty(),
            "`{id}` has no title or text; give it one, or delete the row if it is no requirement"
        );
        let links = self.links.iter().flat_map(|&(kind, column)| {
            list(column).map(move |target| Link { kind: kind.to_owned(), target: target.to_owned() })
        });
        Ok(Some(Artifact {
            id: id.to_owned(),
            kind: kind.to_owned(),
            role,
            title: title.to_owned(),
            description: description.to_owned(),
            status: cell(self.status).to_owned(),
            tags: list(self.tags).map(str::to_owned).collect(),
            links: links.collect(),
        }))
    }
}
