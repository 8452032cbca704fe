//! The rows of a CSV file or of a sheet. Each is a header, an item, or listed as standing outside the table.

use anyhow::{Context, Result, bail, ensure};

use super::names::{Field, Meaning, entry, key, skip_entry};
use super::reading::{Reading, Record};
use super::wording::{is_code, says_shall};

/// How far down the header may stand.
pub(super) const MAX_TITLE_ROWS: usize = 50;

#[derive(Default)]
pub(super) struct Table {
    /// Such as ``sheet `Brakes`, ``, to stand before a row's number.
    place: String,
    /// Empty above the table, and below its end.
    header: Vec<String>,
    pub id_column: Option<usize>,
    /// The rows since the last table, each with its place. A header may yet follow them.
    outside: Vec<(String, Vec<String>)>,
    has_had_header: bool,
}

impl Table {
    pub fn new(place: String) -> Self {
        Self { place, ..Self::default() }
    }

    pub fn header(&self) -> &[String] {
        &self.header
    }

    /// An item's row may have cells such as `Key` and `Requirement` too, but it has an id where the table has them.
    pub fn begins_with(&self, row: &[&str], reading: &Reading) -> bool {
        let id = self.id_column.and_then(|column| row.get(column)).map_or("", |cell| cell.trim());
        (id.is_empty() || reading.names.meaning(id) != Meaning::Unknown) && is_header(row, reading)
    }

    /// `at` is such as `line 7`.
    pub fn read(&mut self, at: String, row: &[&str], reading: &mut Reading) -> Result<()> {
        if filled(row).next().is_none() {
            return Ok(());
        }
        if self.begins_with(row, reading) {
            self.list_outside(reading)?;
            if self.has_had_header && !filled(row).eq(self.header.iter().filter(|name| !name.is_empty())) {
                self.list(&at, &filled(row).collect::<Vec<_>>(), false, "it is the header of another table", reading)?;
            }
            return self.begin(row, reading).context(at);
        }
        // DOORS Next ends its export with a section about the export itself.
        let is_doors_next = || self.header.iter().any(|name| matches!(&*key(name), "primarytext" | "artifacttype"));
        if filled(row).eq(["METADATA"]) && is_doors_next() {
            (self.header, self.id_column) = (Vec::new(), None);
        }
        if self.header.is_empty() {
            self.outside.push((at, filled(row).map(str::to_owned).collect()));
            if !self.has_had_header && self.outside.len() > MAX_TITLE_ROWS {
                bail!(self.no_header(reading));
            }
            return Ok(());
        }
        let mut fields: Vec<(&str, &str)> = Vec::new();
        let mut beside = Vec::new();
        for index in 0..row.len().max(self.header.len()) {
            let cell = row.get(index).map_or("", |cell| cell.trim());
            match self.header.get(index).filter(|name| !name.is_empty()) {
                Some(name) => fields.push((name, cell)),
                None if cell.is_empty() => {}
                None => beside.push(cell),
            }
        }
        if !beside.is_empty() {
            let is_item = beside.iter().any(|cell| is_code(cell) || says_shall(cell));
            self.list(&at, &beside, is_item, "it stands in a column that has no name", reading)?;
        }
        if fields.iter().all(|(_, cell)| cell.is_empty()) {
            return Ok(());
        }
        let is_doors = self.header.iter().any(|name| name.eq_ignore_ascii_case("object text"));
        let has_heading =
            fields.iter().any(|(name, cell)| !cell.is_empty() && name.eq_ignore_ascii_case("object heading"));
        let record =
            Record { fields, may_be_heading: is_doors && has_heading, may_be_blank: is_doors, ..Record::default() };
        reading.add(record).context(at)
    }

    /// Fails if there were rows of what may be a table, and no header.
    pub fn finish(mut self, reading: &mut Reading) -> Result<()> {
        let is_note = |(_, cells): &(String, Vec<String>)| {
            let starts_with_id = cells[0].split_whitespace().next().is_some_and(is_code);
            cells.len() == 1 && !starts_with_id && reading.names.meaning(&cells[0]) == Meaning::Unknown
        };
        ensure!(self.has_had_header || self.outside.iter().all(is_note), self.no_header(reading));
        self.list_outside(reading)
    }

    fn begin(&mut self, header: &[&str], reading: &mut Reading) -> Result<()> {
        let meanings: Vec<Meaning> = header.iter().map(|name| reading.meaning(name.trim())).collect();
        let mut ids = Vec::new();
        for (index, meaning) in meanings.iter().enumerate() {
            let Meaning::Field(field, rank) = *meaning else { continue };
            let is_namesake = |other: &&str| key(other) == key(header[index]);
            if let Some(first) = header[..index].iter().position(is_namesake) {
                let (first, second, name) = (first + 1, index + 1, header[first].trim());
                ensure!(field == Field::Ignore, "columns {first} and {second} are both named `{name}`; rename one");
            }
            if field == Field::Id {
                ids.push((rank, index));
            }
        }
        let has_words = |part: &&[&str]| filled(part).any(|name| holds_words(reading.names.meaning(name)));
        let parts = header.split(|name| name.trim().is_empty()).filter(|part| part.len() > 1).filter(has_words);
        ensure!(
            parts.count() < 2,
            "two tables stand side by side; put one below the other, or delete the empty column"
        );

        self.id_column = ids.into_iter().min().map(|(_, index)| index);
        self.header = header.iter().map(|name| name.trim().to_owned()).collect();
        self.has_had_header = true;
        Ok(())
    }

    fn list_outside(&mut self, reading: &mut Reading) -> Result<()> {
        let mut follows_cells = false;
        for (at, cells) in std::mem::take(&mut self.outside) {
            let cells: Vec<&str> = cells.iter().map(String::as_str).collect();
            // `Project:,Car` is a label with its value. Other rows of several cells may be those of a table.
            let has_cells = cells.len() > 1 && !cells[0].ends_with(':');
            let has_sentence = cells.iter().any(|cell| cell.split_whitespace().count() > 2);
            let is_in_table = follows_cells && (has_sentence || cells.iter().any(|cell| is_code(cell)));
            let starts_with_id = is_code(cells[0]) || cells[0].starts_with(|c: char| c.is_ascii_digit());
            let is_item = cells.iter().any(|cell| says_shall(cell)) || has_cells && (starts_with_id || is_in_table);
            self.list(&at, &cells, is_item, "it stands outside the table", reading)?;
            follows_cells = has_cells;
        }
        Ok(())
    }

    /// Cells that look like an item are passed over only on the user's word.
    fn list(&self, at: &str, cells: &[&str], is_item: bool, reason: &str, reading: &mut Reading) -> Result<()> {
        let text = cells.join(" | ");
        ensure!(
            !is_item || reading.names.skips(cells[0]),
            "{at}: `{text}` may be a requirement or a link, but {reason}. Name its columns in witness.toml, as in {}, \
             or pass over it with {}",
            entry("fields", "Req No", "id"),
            skip_entry(cells[0])
        );
        reading.pass_over(format!("{}{at}: `{text}`", self.place), reason)
    }

    fn no_header(&self, reading: &Reading) -> String {
        let widest = self.outside.iter().rev().map(|(_, cells)| cells).max_by_key(|cells| cells.len());
        no_header(&widest.into_iter().flatten().map(String::as_str).collect::<Vec<_>>(), reading)
    }
}

/// `likely` is the row that is most like a header.
pub(super) fn no_header(likely: &[&str], reading: &Reading) -> String {
    let meanings = || filled(likely).map(|name| reading.names.meaning(name));
    let mut unknown = filled(likely).filter(|name| reading.names.meaning(name) == Meaning::Unknown);
    let mut entries = Vec::new();
    if !meanings().any(|meaning| matches!(meaning, Meaning::Field(Field::Id, _))) {
        entries.push(entry("fields", unknown.next().unwrap_or("Req No"), "id"));
    }
    if entries.is_empty() || !meanings().any(holds_words) {
        entries.push(entry("fields", unknown.next().unwrap_or("Wording"), "text"));
    }
    format!(
        "it has no header row with a column named `ID` and one named `Title`, `Name` or `Description`. \
         Give your own names in witness.toml, as in {}",
        entries.join(" and ")
    )
}

fn filled<'a>(row: &[&'a str]) -> impl Iterator<Item = &'a str> {
    row.iter().map(|cell| cell.trim()).filter(|cell| !cell.is_empty())
}

fn holds_words(meaning: Meaning) -> bool {
    matches!(meaning, Meaning::Field(Field::Title | Field::Text, _))
}

pub(super) fn is_header(row: &[&str], reading: &Reading) -> bool {
    let meanings = || filled(row).map(|name| reading.names.meaning(name));
    meanings().any(|meaning| matches!(meaning, Meaning::Field(Field::Id, _))) && meanings().any(holds_words)
}
