//! Requirements in CSV, as Excel, DOORS, DOORS Next and Jama export it.

use anyhow::{Context, Result, bail, ensure};
use csv::StringRecord;

use super::names::{Field, Meaning};
use super::reading::Reading;
use super::table::{MAX_TITLE_ROWS, Table, is_header, no_header};

/// Put after the last line. A quotation mark that is never closed swallows it, with every row between.
const END: &str = "\0";

const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];

pub(super) fn parse(text: &str, reading: &mut Reading) -> Result<()> {
    let text = format!("{}\n{END}", text.replace("\r\n", "\n").replace('\r', "\n"));
    let top = |separator: u8| rows(&text, separator).take(MAX_TITLE_ROWS + 1);
    let has_header = |&separator: &u8| top(separator).any(|row| is_header(&cells(&row), reading));
    let Some(separator) = SEPARATORS.into_iter().find(has_header) else {
        let widest = SEPARATORS.into_iter().flat_map(top).min_by_key(|row| std::cmp::Reverse(row.len()));
        bail!(no_header(&cells(&widest.unwrap_or_default()), reading));
    };
    let (mut table, mut rows) = (Table::default(), rows(&text, separator).peekable());
    while let Some(row) = rows.next() {
        let at = format!("line {}", line(&row, &text));
        let Some(next) = rows.peek() else {
            ensure!(row.iter().eq([END]), "{at}: a quotation mark is never closed");
            break;
        };
        let written = &text[start(&row)..start(next)];
        check_quotes(&row, written, char::from(separator), &table, reading).with_context(|| at.clone())?;
        let (cells, width) = (cells(&row), table.header().len());
        ensure!(
            width == 0
                || cells.iter().skip(width).all(|cell| cell.trim().is_empty())
                || table.begins_with(&cells, reading),
            "{at}: it has {} cells and the header has {width}; put quotation marks around a cell that holds the separator",
            cells.len()
        );
        table.read(at, &cells, reading)?;
    }
    table.finish(reading)
}

fn rows(text: &str, separator: u8) -> impl Iterator<Item = StringRecord> {
    let mut reader = csv::ReaderBuilder::new();
    reader.has_headers(false).flexible(true).delimiter(separator);
    // Reading text from memory into rows of any length cannot fail.
    reader.from_reader(text.as_bytes()).into_records().flatten()
}

fn cells(row: &StringRecord) -> Vec<&str> {
    row.iter().collect()
}

fn start(row: &StringRecord) -> usize {
    row.position().map_or(0, |position| position.byte() as usize)
}

/// The reader places a row where the one before it ended, which is before any blank lines.
fn line(row: &StringRecord, text: &str) -> usize {
    let blank = text[start(row)..].bytes().take_while(|&byte| byte == b'\n').count();
    row.position().map_or(0, |position| position.line() as usize) + blank
}

/// Two stray quotation marks make one cell of all the rows between them.
fn check_quotes(row: &StringRecord, written: &str, separator: char, table: &Table, reading: &Reading) -> Result<()> {
    const ADVICE: &str = "if the mark is part of the text, double it and put the whole cell in quotation marks";
    let pattern = |id: &str| id.trim().replace(|letter: char| letter.is_ascii_digit(), "");
    for (index, cell) in row.iter().enumerate().filter(|(_, cell)| cell.contains('\n')) {
        let quoted = |cell: &str| written.contains(&format!("\"{}\"", cell.replace('"', "\"\"")));
        ensure!(
            quoted(cell) || quoted(cell.trim_end()),
            "a quotation mark opens a cell here, and the next one is in the middle of a later row; {ADVICE}"
        );
        let Some((column, own)) = table.id_column.and_then(|column| Some((column, row.get(column)?))) else { continue };
        let meaning = table.header().get(index).map(|name| reading.names.meaning(name));
        if matches!(meaning, Some(Meaning::Links | Meaning::Field(Field::Tags, _))) {
            continue;
        }
        for later in cell.lines().skip(1) {
            // Prose has a space after its commas.
            let is_row = later.split(separator).skip(1).any(|part| !part.is_empty() && !part.starts_with(' '));
            let is_whole = later.split(separator).count() == table.header().len();
            let is_alike = |id: &&str| {
                let is_code =
                    id.starts_with(char::is_uppercase) && !id.contains(|c: char| c.is_lowercase() || c == ' ');
                id.contains(|letter: char| letter.is_ascii_digit()) && pattern(id) == pattern(own)
                    || is_code && is_whole
            };
            let id = later.split(separator).nth(column).filter(is_alike).filter(|_| is_row);
            ensure!(
                id.is_none(),
                "a quotation mark opens a cell here that takes in the row of `{}`; {ADVICE}",
                id.unwrap_or_default()
            );
        }
    }
    Ok(())
}
