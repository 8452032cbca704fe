//! Requirements in an Excel workbook: a table on each sheet.

use std::io::Cursor;

use anyhow::{Context, Result, bail, ensure};
use calamine::{Data, Reader, SheetType, Xlsx};
use witness_core::trace::Artifact;

use super::table::{MAX_TITLE_ROWS, NO_HEADER, Table, is_header};
use super::{TextBudget, zipped};

/// Excel's own.
const MAX_COLUMNS: usize = 16_384;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

pub(super) fn parse(bytes: &[u8], warnings: &mut Vec<String>) -> Result<Vec<Artifact>> {
    zipped::unpack(bytes, |_| true)?;
    let mut workbook = Workbook::new(Cursor::new(bytes)).context("it is not an Excel workbook")?;
    let sheets = workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let (mut artifacts, mut budget, mut has_table) = (Vec::new(), TextBudget::default(), false);
    for name in sheets.map(|sheet| sheet.name.clone()).collect::<Vec<_>>() {
        let (mut table, mut title_rows): (Option<Table>, _) = (None, 0);
        let read = each_row(&mut workbook, &name, &mut budget, |cells| {
            match &mut table {
                // A note beside the table is no part of it.
                Some(table) => table.read(&cells[..cells.len().min(table.columns.width)], &mut artifacts)?,
                None if title_rows <= MAX_TITLE_ROWS && is_header(cells) => table = Some(Table::new(cells)?),
                None => title_rows += 1,
            }
            Ok(())
        });
        read.with_context(|| format!("sheet `{name}`"))?;
        has_table |= table.is_some();
        if table.is_none() && title_rows > 0 {
            warnings.push(format!("sheet `{name}` is passed over: it has {NO_HEADER}"));
        }
    }
    ensure!(has_table, "each sheet has {NO_HEADER}");
    Ok(artifacts)
}

/// Cell by cell, since one stray cell far away makes a sheet's whole range huge. A formula gives its saved value.
fn each_row(
    workbook: &mut Workbook,
    sheet: &str,
    budget: &mut TextBudget,
    mut visit: impl FnMut(&[&str]) -> Result<()>,
) -> Result<()> {
    let mut reader = workbook.worksheet_cells_reader(sheet)?;
    let (mut number, mut row) = (0, Vec::<String>::new());
    loop {
        let cell = reader.next_cell()?;
        if cell.as_ref().is_none_or(|cell| cell.get_position().0 != number) && !row.is_empty() {
            let cells: Vec<&str> = row.iter().map(String::as_str).collect();
            visit(&cells).with_context(|| format!("row {}", u64::from(number) + 1))?;
            row.clear();
        }
        let Some(cell) = cell else { return Ok(()) };
        let (text, column) = (Data::from(cell.get_value().clone()).to_string(), cell.get_position().1 as usize);
        number = cell.get_position().0;
        if column >= MAX_COLUMNS {
            bail!("it has more columns than the limit of {MAX_COLUMNS}");
        } else if !text.is_empty() {
            budget.spend(&text)?;
            budget.spend(&" ".repeat(column.saturating_sub(row.len())))?;
            row.resize(row.len().max(column + 1), String::new());
            row[column] = text.replace("\r\n", "\n");
        }
    }
}
