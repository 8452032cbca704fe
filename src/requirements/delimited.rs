//! Requirements in CSV, as Excel, DOORS, DOORS Next and Jama export it.

use anyhow::{Context, Result, ensure};
use csv::StringRecord;
use witness_core::trace::Artifact;

use super::table::{Columns, MAX_TITLE_ROWS, NO_HEADER, Table, is_header};

/// Put after the last line. A quotation mark that is never closed swallows it, with every row between.
const END: &str = "\0";

pub(super) fn parse(text: &str) -> Result<Vec<Artifact>> {
    let text = format!("{}\n{END}", text.replace("\r\n", "\n").replace('\r', "\n"));
    let (separator, header, rows) = [b',', b';', b'\t', b'|']
        .into_iter()
        .find_map(|separator| {
            let mut reader = csv::ReaderBuilder::new();
            reader.has_headers(false).flexible(true).delimiter(separator);
            // Reading text from memory into rows of any length cannot fail.
            let mut rows = reader.from_reader(text.as_bytes()).into_records().flatten();
            let header = rows.by_ref().take(MAX_TITLE_ROWS + 1).find(|row| is_header(&cells(row)))?;
            Some((char::from(separator), header, rows))
        })
        .with_context(|| format!("it has {NO_HEADER}"))?;
    let at = |row: &StringRecord| format!("line {}", line(row, &text));
    let (mut table, mut artifacts) = (Table::new(&cells(&header)).with_context(|| at(&header))?, Vec::new());
    let mut rows = rows.peekable();
    ensure!(rows.peek().is_some(), "{}: a quotation mark is never closed", at(&header));
    while let Some(row) = rows.next() {
        let Some(next) = rows.peek() else {
            ensure!(row.iter().eq([END]), "{}: a quotation mark is never closed", at(&row));
            break;
        };
        check_quotes(&row, &text[start(&row)..start(next)], separator, &table.columns)
            .and_then(|()| table.read(&cells(&row), &mut artifacts))
            .with_context(|| at(&row))?;
    }
    Ok(artifacts)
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
fn check_quotes(row: &StringRecord, written: &str, separator: char, columns: &Columns) -> Result<()> {
    const ADVICE: &str = "if the mark is part of the text, double it and put the whole cell in quotation marks";
    let pattern = |id: &str| id.trim().replace(|letter: char| letter.is_ascii_digit(), "");
    for (index, cell) in row.iter().enumerate().filter(|(_, cell)| cell.contains('\n')) {
        let quoted = |cell: &str| written.contains(&format!("\"{}\"", cell.replace('"', "\"\"")));
        ensure!(
            quoted(cell) || quoted(cell.trim_end()),
            "a quotation mark opens a cell here, and the next one is in the middle of a later row; {ADVICE}"
        );
        let Some((column, own)) = columns.id.and_then(|column| Some((column, row.get(column)?))) else { continue };
        for later in cell.lines().skip(1).filter(|_| !columns.is_list(index)) {
            // Prose has a space after its commas.
            let is_row = later.split(separator).skip(1).any(|part| !part.is_empty() && !part.starts_with(' '));
            let is_whole = later.split(separator).count() == columns.width;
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
