//! Requirements in CSV, as Excel, DOORS, DOORS Next and Jama export it.

use anyhow::{Context, Result, bail, ensure};
use csv::StringRecord;
use witness_core::trace::{Artifact, Link, Role, TRACING_LINKS, folded};

/// How far down the header may stand.
const MAX_TITLE_ROWS: usize = 50;

// The names that each column goes by, best first.
const ID: &[&str] = &[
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
const TITLE: &[&str] = &["title", "name", "summary", "object heading"];
const TEXT: &[&str] = &["description", "object text", "primary text", "requirement text", "text", "requirement"];
const TYPE: &[&str] = &["type", "item type", "artifact type", "object type"];
const STATUS: &[&str] = &["status", "state", "workflow status"];
const TAGS: &[&str] = &["tags", "labels"];

/// Put after the last line. A quotation mark that is never closed swallows it, with every row between.
const END: &str = "\0";

pub(super) fn parse(text: &str) -> Result<Vec<Artifact>> {
    let text = format!("{}\n{END}", text.replace("\r\n", "\n").replace('\r', "\n"));
    let (header, rows) = [b',', b';', b'\t', b'|']
        .into_iter()
        .find_map(|separator| {
            let mut reader = csv::ReaderBuilder::new();
            reader.has_headers(false).flexible(true).delimiter(separator);
            // Reading text from memory into rows of any length cannot fail.
            let rows = reader.from_reader(text.as_bytes()).into_records().flatten();
            let mut rows = rows.map(|row| past_blank_lines(row, &text));
            let header = rows.by_ref().take(MAX_TITLE_ROWS + 1).find(is_header)?;
            Some((header, rows))
        })
        .context("it has no header row with a column named `ID` and one named `Title`, `Name` or `Description`")?;
    let columns = Columns::of(&header)?;
    let mut rows: Vec<StringRecord> = rows.collect();
    let last = rows.pop().unwrap_or_else(|| header.clone());
    ensure!(last.iter().eq([END]), "line {}: a quotation mark is never closed", line(&last));

    let is_content = |row: &&StringRecord| filled(row).next().is_some() && !filled(row).eq(filled(&header));
    // DOORS Next ends its export with a section about the export itself.
    let body = rows.iter().take_while(|row| !filled(row).eq(["METADATA"])).filter(is_content);
    body.filter_map(|row| columns.read(row).with_context(|| format!("line {}", line(row))).transpose()).collect()
}

/// The reader places a row where the one before it ended.
fn past_blank_lines(mut row: StringRecord, text: &str) -> StringRecord {
    if let Some(mut position) = row.position().cloned() {
        let blank = text.as_bytes()[position.byte() as usize..].iter().take_while(|&&byte| byte == b'\n').count();
        position.set_line(position.line() + blank as u64);
        row.set_position(Some(position));
    }
    row
}

fn line(row: &StringRecord) -> u64 {
    row.position().map_or(0, csv::Position::line)
}

fn filled(row: &StringRecord) -> impl Iterator<Item = &str> {
    row.iter().map(str::trim).filter(|cell| !cell.is_empty())
}

fn is_header(row: &StringRecord) -> bool {
    let has = |names: &[&str]| row.iter().any(|cell| names.iter().any(|name| folded(name) == folded(cell)));
    has(ID) && (has(TITLE) || has(TEXT))
}

fn column(header: &StringRecord, names: &[&str]) -> Result<Option<usize>> {
    for name in names {
        let mut found = (0..header.len()).filter(|&index| folded(&header[index]) == folded(name));
        match (found.next(), found.next()) {
            (Some(first), Some(second)) => bail!(
                "line {}: columns {} and {} are both named `{}`; rename one",
                line(header),
                first + 1,
                second + 1,
                header[first].trim()
            ),
            (Some(only), None) => return Ok(Some(only)),
            (None, _) => {}
        }
    }
    Ok(None)
}

struct Columns {
    width: usize,
    id: Option<usize>,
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
    fn of(header: &StringRecord) -> Result<Self> {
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

    /// `None` for a heading that has no id.
    fn read(&self, row: &StringRecord) -> Result<Option<Artifact>> {
        ensure!(
            row.iter().skip(self.width).all(|cell| cell.trim().is_empty()),
            "it has {} cells and the header has {}; put quotation marks around a cell that holds the separator",
            row.len(),
            self.width
        );
        let cell = |column: Option<usize>| column.and_then(|index| row.get(index)).unwrap_or_default().trim();
        let list = |column| cell(column).split([',', ';', '\n']).map(str::trim).filter(|item| !item.is_empty());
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
