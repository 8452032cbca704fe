//! Requirements in an Excel workbook: a table on each sheet.

use std::collections::BTreeMap;
use std::io::Cursor;

use anyhow::{Context, Result, anyhow, ensure};
use calamine::{Data, DataRef, Reader, SheetType, Xlsx};

use super::names::skip_entry;
use super::reading::Reading;
use super::table::Table;
use super::{TextBudget, xml, zipped};

/// Excel's own.
const MAX_COLUMNS: u32 = 16_384;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;
/// By row and column, the cells that are not empty.
type Cells = BTreeMap<u32, BTreeMap<u32, String>>;

pub(super) fn parse(bytes: &[u8], reading: &mut Reading) -> Result<()> {
    let parts = zipped::unpack(bytes, |_| true)?;
    // Libraries that write formulas save a blank or 0 for each, and ask Excel to work them out.
    let settings = parts.iter().find(|(name, _)| name == "xl/workbook.xml").map_or(&[][..], |(_, bytes)| bytes);
    let settings = witness_core::text::decode(settings)?;
    let is_stale =
        xml::parse(&settings)?.descendants().any(|node| matches!(node.attribute("fullCalcOnLoad"), Some("1" | "true")));
    let mut workbook = Workbook::new(Cursor::new(bytes)).context("it is not an Excel workbook")?;
    let sheets = workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let mut budget = TextBudget::default();
    for name in sheets.map(|sheet| sheet.name.clone()).collect::<Vec<_>>() {
        if reading.names.skips(&name) {
            reading.pass_over(format!("sheet `{name}`"), "`requirement_names` skips it")?;
            continue;
        }
        let items = reading.items.len();
        if let Err(error) = read_sheet(&mut workbook, &name, is_stale, &mut budget, reading) {
            let skip = format!(". If the sheet holds no requirements, add {}", skip_entry(&name));
            return Err(anyhow!("sheet `{name}`: {error:#}{}", if reading.items.len() == items { &skip } else { "" }));
        }
    }
    Ok(())
}

fn read_sheet(
    workbook: &mut Workbook,
    name: &str,
    is_stale: bool,
    budget: &mut TextBudget,
    reading: &mut Reading,
) -> Result<()> {
    let mut cells = cells(workbook, name, is_stale, budget)?;
    // A cell that is merged over several rows speaks for each of them, but only the first holds its value.
    for region in workbook.merge_cells_by_sheet_name(name)? {
        let ((top, column), (bottom, _)) = (region.start, region.end);
        let Some(value) = cells.get(&top).and_then(|row| row.get(&column)).cloned() else { continue };
        for (_, row) in cells.range_mut(top..=bottom.max(top)).skip(1) {
            budget.spend(&value)?;
            row.insert(column, value.clone());
        }
    }
    let mut table = Table::new(format!("sheet `{name}`, "));
    for (number, row) in &cells {
        let mut texts = Vec::new();
        for (&column, text) in row {
            texts.resize(column as usize, "");
            texts.push(text);
        }
        budget.spend(&" ".repeat(texts.len().max(table.header().len())))?;
        table.read(format!("row {}", u64::from(*number) + 1), &texts, reading)?;
    }
    table.finish(reading)
}

/// Cell by cell, since one stray cell far away makes a sheet's whole range huge. A formula gives its saved value.
fn cells(workbook: &mut Workbook, sheet: &str, is_stale: bool, budget: &mut TextBudget) -> Result<Cells> {
    let (mut reader, mut cells) = (workbook.worksheet_cells_reader(sheet)?, Cells::new());
    while let Some(cell) = reader.next_cell_with_formula_metadata()? {
        let (row, column) = cell.pos;
        ensure!(column < MAX_COLUMNS, "it has more columns than the limit of {MAX_COLUMNS}");
        let is_empty = cell.value == DataRef::Empty;
        let text = Data::from(cell.value).to_string();
        let has_no_value = is_empty || is_stale && matches!(text.as_str(), "" | "0");
        ensure!(
            cell.formula.is_none() || !has_no_value,
            "row {}: the formula in column {} has no saved value; open the workbook in Excel and save it",
            u64::from(row) + 1,
            column + 1
        );
        if !text.is_empty() {
            budget.spend(&text)?;
            cells.entry(row).or_default().insert(column, text.replace("\r\n", "\n"));
        }
    }
    Ok(cells)
}
