//! Columns that never touch.

/// One long cell pushes its own row along, and does not widen every other.
const MAX_PADDED_WIDTH: usize = 72;

/// Lays out rows of cells, which may be users' text, with two spaces between columns.
pub fn table<R: IntoIterator<Item: AsRef<str>>>(rows: impl IntoIterator<Item = R>) -> String {
    let rows: Vec<Vec<String>> =
        rows.into_iter().map(|row| row.into_iter().map(|cell| plain(cell.as_ref())).collect()).collect();
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for (column, cell) in rows.iter().flat_map(|row| row.iter().enumerate()) {
        widths[column] = widths[column].max(cell.chars().count().min(MAX_PADDED_WIDTH));
    }
    let mut out = String::new();
    for row in &rows {
        let used = row.iter().zip(&widths).filter(|(_, width)| **width > 0);
        let line: String = used.map(|(cell, &width)| format!("{cell:width$}  ")).collect();
        out.push_str(line.trim_end());
        out.push('\n');
    }
    out
}

/// Users' text on one line, with nothing in it that a terminal would obey or reorder.
pub fn plain(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\n' | '\r' | '\t' => out.push(' '),
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => out.extend(c.escape_unicode()),
            _ if c.is_control() => out.extend(c.escape_unicode()),
            _ => out.push(c),
        }
    }
    out
}
