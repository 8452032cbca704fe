//! The traceability matrix as an Excel workbook.

use std::collections::HashMap;

use anyhow::{Context, Result};
use rust_xlsxwriter::{DocProperties, ExcelDateTime, Format, FormatAlign, Workbook};
use witness_core::trace::{Matrix, Role};

/// Excel's own limit, in UTF-16 units.
const MAX_CELL_LENGTH: usize = 32_767;

/// The same matrix gives the same bytes.
pub fn of(matrix: &Matrix) -> Result<Vec<u8>> {
    let mut workbook = Workbook::new();
    let created = ExcelDateTime::from_ymd(2000, 1, 1)?;
    workbook
        .set_properties(&DocProperties::new().set_title(fitted(&matrix.release_label)).set_creation_datetime(&created));

    let texts: HashMap<&String, &String> = matrix.artifacts.iter().map(|own| (&own.id, &own.description)).collect();
    let requirements = matrix.requirements.iter().map(|requirement| {
        let tests = requirement.tests.iter().map(|test| {
            let via = test.via.as_ref().map(|via| format!(", through {via}")).unwrap_or_default();
            format!("{}: {} ({}{via})", test.verdict, test.name, test.result.name())
        });
        [
            requirement.id.clone(),
            requirement.title.clone(),
            requirement.status.clone(),
            requirement.verification.name().to_owned(),
            lines(
                requirement
                    .reason
                    .as_deref()
                    .into_iter()
                    .chain(requirement.catches_no_mutant.then_some("its tests catch no mutant")),
            ),
            lines(tests),
            lines(&requirement.refined_by),
            lines(requirement.supporting_decisions.iter().chain(&requirement.satisfied_by_features)),
            lines(requirement.records.iter().filter_map(|&index| matrix.records.get(index)).map(|own| {
                format!("{} of {}: {}, approved by {}", own.method.name(), own.requirement, own.record, own.approved_by)
            })),
            texts.get(&requirement.id).map_or(String::new(), |text| text.to_string()),
        ]
    });
    let columns = [
        ("ID", 16),
        ("Title", 60),
        ("Status", 12),
        ("Verification", 14),
        ("Reason", 36),
        ("Tests", 50),
        ("Refined by", 16),
        ("Supported by", 16),
        ("Verified without a test", 40),
        ("Text", 80),
    ];
    add_sheet(&mut workbook, "Requirements", columns, requirements)?;

    let tests = matrix.tests.iter().map(|test| {
        [
            test.verdict.clone(),
            test.name.clone(),
            test.result.name().to_owned(),
            lines(&test.verifies),
            lines(&test.requirements),
        ]
    });
    let columns = [("Verdict", 20), ("Test", 50), ("Result", 12), ("Verifies", 20), ("Requirements", 20)];
    add_sheet(&mut workbook, "Tests", columns, tests)?;

    let decisions = matrix.verdicts.iter().flat_map(|verdict| {
        verdict.decisions.iter().map(|decision| {
            let unrequired =
                decision.proved_without_requirement.iter().filter_map(|&index| decision.conditions.get(index as usize));
            [
                verdict.name.clone(),
                decision.location.clone(),
                decision.text.clone().unwrap_or_default(),
                decision.status.name().to_owned(),
                lines(&decision.requirements),
                lines(unrequired),
            ]
        })
    });
    let columns = [
        ("Verdict", 20),
        ("Location", 30),
        ("Decision", 60),
        ("MC/DC", 14),
        ("Requirements", 20),
        ("Proved without a requirement", 40),
    ];
    add_sheet(&mut workbook, "Decisions", columns, decisions)?;

    let items = matrix.artifacts.iter().filter(|item| item.role != Role::Requirement);
    let items = items.map(|item| [format!("{}: {}", item.id, item.title), item.reason.clone().unwrap_or_default()]);
    let parts = matrix.uncounted.iter().map(|part| [format!("{}: {}", part.file, part.what), part.reason.clone()]);
    add_sheet(&mut workbook, "Not counted", [("What", 70), ("Why", 50)], items.chain(parts))?;
    Ok(workbook.save_to_buffer()?)
}

fn lines(items: impl IntoIterator<Item: ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join("\n")
}

fn fitted(text: &str) -> String {
    const CUT: &str = " [cut short]";
    if text.encode_utf16().count() <= MAX_CELL_LENGTH {
        return text.to_owned();
    }
    text[..text.floor_char_boundary(MAX_CELL_LENGTH - CUT.len())].to_owned() + CUT
}

/// Each column is its heading and its width. Every cell is text, and stays text when it is edited.
fn add_sheet<const N: usize>(
    workbook: &mut Workbook,
    name: &str,
    columns: [(&str, u8); N],
    rows: impl Iterator<Item = [String; N]>,
) -> Result<()> {
    let sheet = workbook.add_worksheet().set_name(name)?;
    let text = Format::new().set_text_wrap().set_align(FormatAlign::Top).set_quote_prefix();
    for (column, (heading, width)) in (0..).zip(columns) {
        sheet.set_column_width(column, width)?.write_string_with_format(
            0,
            column,
            heading,
            &Format::new().set_bold(),
        )?;
    }
    let mut last = 0;
    for cells in rows {
        last += 1;
        for (column, cell) in (0..).zip(cells) {
            sheet
                .write_string_with_format(last, column, fitted(&cell), &text)
                .with_context(|| format!("sheet `{name}`"))?;
        }
    }
    sheet.set_freeze_panes(1, 0)?.autofilter(0, 0, last, N as u16 - 1)?;
    Ok(())
}
