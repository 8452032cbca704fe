//! A source file as lines of HTML, with each obligation marked where it stands.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;

use memchr::{memchr, memchr_iter};
use witness_core::model::{FileReport, McdcReport, SourceLink, Span, sha256_hex};

use super::links::Sheet;
use super::marks::Mark;
use super::tokens::{Syntax, Token, TokenKind, tokens};

/// Nothing is marked on more lines than this.
const MOST_LINES_MARKED: u32 = 100;

pub struct Listing<'a> {
    text: &'a [u8],
    /// Where each line starts.
    starts: Vec<usize>,
    tokens: Vec<Token>,
    /// By line, each with its bytes in the text.
    marks: BTreeMap<u32, Vec<(Range<usize>, Mark<'a>)>>,
    states: BTreeMap<u32, &'static str>,
}

/// How one byte is shown: its colour, and which of the line's marks holds it.
#[derive(Clone, Copy, Default, PartialEq)]
struct Paint {
    kind: Option<TokenKind>,
    mark: Option<usize>,
}

/// How to write a line.
#[derive(Clone, Copy)]
pub struct Pen<'p> {
    /// The address of a sheet's panel.
    pub address: &'p dyn Fn(Sheet, usize) -> String,
    /// Leaves out every other sheet's marks.
    pub only: Option<Sheet>,
    pub most_bytes: usize,
}

impl<'a> Listing<'a> {
    /// `None` unless `text` is the text that was measured: marks on any other would mislead.
    pub fn new(
        report: &McdcReport,
        file: &FileReport,
        text: &'a [u8],
        marks: impl Iterator<Item = Mark<'a>>,
    ) -> Option<Self> {
        if file.link == SourceLink::Mismatched || file.sha256.as_ref().is_some_and(|sum| *sum != sha256_hex(text)) {
            return None;
        }
        let line_end = if memchr(b'\n', text).is_some() { b'\n' } else { b'\r' };
        let after_ends = memchr_iter(line_end, text).map(|end| end + 1);
        let starts: Vec<_> = [0].into_iter().chain(after_ends).filter(|&start| start < text.len()).collect();
        let states = states(report, file, starts.len() as u32);
        let tokens = tokens(text, Syntax::of(&file.source_file));
        let mut listing = Self { text, starts, tokens, marks: BTreeMap::new(), states };
        marks.for_each(|mark| listing.place(mark));
        Some(listing)
    }

    fn place(&mut self, mark: Mark<'a>) {
        let Some(mut bytes) = self.extent(mark.span) else { return };
        let first = mark.span.line;
        if let Some(opening) = mark.opening {
            let spelled = spelling_length(&self.text[bytes.clone()], opening).map(|length| bytes.start + length);
            bytes.end = spelled.unwrap_or(bytes.end.min(self.bytes(first).end));
        }
        for line in first..=first.saturating_add(MOST_LINES_MARKED).min(mark.span.end_line).min(self.lines()) {
            let whole = self.bytes(line);
            let indented = whole.end - self.text[whole.clone()].trim_ascii_start().len();
            let own = bytes.start.max(indented)..bytes.end.min(whole.end);
            if !own.is_empty() {
                self.marks.entry(line).or_default().push((own, mark));
            }
        }
    }

    /// `None` if it starts outside the text.
    fn extent(&self, span: Span) -> Option<Range<usize>> {
        let offset = |line: u32, column: u32| {
            let bytes = self.bytes(line);
            bytes.start + (column as usize).saturating_sub(1).min(bytes.len())
        };
        let start = self.has_line(span.line).then(|| offset(span.line, span.column))?;
        let end = if self.has_line(span.end_line) { offset(span.end_line, span.end_column) } else { start };
        Some(start..end.max(start))
    }

    /// What the source has at `span`, if that is not `text`: the use of a macro that `text` comes from.
    pub fn other_spelling(&self, span: Span, text: &str) -> Option<String> {
        let source = &self.text[self.extent(span)?];
        let name = source.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_').count();
        (name > 0 && spelling_length(source, text).is_none()).then(|| String::from_utf8_lossy(source).into_owned())
    }

    pub fn lines(&self) -> u32 {
        self.starts.len() as u32
    }

    pub fn has_line(&self, line: u32) -> bool {
        (1..=self.lines()).contains(&line)
    }

    /// The attribute that says whether a line ran, with a space before it.
    pub fn class(&self, line: u32) -> String {
        self.states.get(&line).map(|state| format!(" class={state}")).unwrap_or_default()
    }

    fn bytes(&self, line: u32) -> Range<usize> {
        let start = self.starts[line as usize - 1];
        let end = self.starts.get(line as usize).copied().unwrap_or(self.text.len());
        start..start + self.text[start..end].trim_ascii_end().len()
    }

    /// Appends line `line`, which counts from 1 and must exist.
    pub fn write_line(&self, html: &mut String, line: u32, pen: Pen) {
        let whole = self.bytes(line);
        let bytes = whole.start..whole.start + whole.len().min(pen.most_bytes);
        let within = |at: usize| at.clamp(bytes.start, bytes.end) - bytes.start;
        let mut paints = vec![Paint::default(); bytes.len()];
        let first = self.tokens.partition_point(|token| token.bytes.end <= bytes.start);
        for token in self.tokens[first..].iter().take_while(|token| token.bytes.start < bytes.end) {
            let covered = &mut paints[within(token.bytes.start)..within(token.bytes.end)];
            covered.iter_mut().for_each(|paint| paint.kind = Some(token.kind));
        }

        let mut marks: Vec<_> = self.marks.get(&line).into_iter().flatten().collect();
        marks.retain(|(_, mark)| pen.only.is_none() || pen.only == mark.panel.map(|(sheet, _)| sheet));
        // The last one painted shows: the innermost, and of several in one place the least proved.
        marks.sort_by_key(|(own, mark)| (std::cmp::Reverse(own.len()), own.start, mark.standing));
        let places: Vec<_> = marks.chunk_by(|a, b| a.0 == b.0).collect();
        for (index, place) in places.iter().enumerate() {
            let own = &place[0].0;
            paints[within(own.start)..within(own.end)].iter_mut().for_each(|paint| paint.mark = Some(index));
        }

        let mut at = bytes.start;
        for marked in paints.chunk_by(|a, b| a.mark == b.mark) {
            let place = marked[0].mark.map(|index| places[index]);
            place.inspect(|place| open_mark(html, place, pen));
            for run in marked.chunk_by(|a, b| a.kind == b.kind) {
                write_run(html, &self.text[at..at + run.len()], run[0].kind);
                at += run.len();
            }
            place.inspect(|_| html.push_str("</a>"));
        }
        if bytes != whole {
            html.push('…');
        }
    }
}

fn states(report: &McdcReport, file: &FileReport, lines: u32) -> BTreeMap<u32, &'static str> {
    let regions = report.account.configured_out.iter().filter(|region| region.source_file == file.source_file);
    let off = regions.flat_map(|region| region.source_line..=region.last_line.min(lines));
    let mut states: BTreeMap<_, _> = off.map(|line| (line, "off")).collect();
    if !report.setting.counts_only {
        // A justified line is also among the missed ones, so it comes after them.
        for (state, own) in
            [("ran", &file.lines_run), ("missed", &file.lines_missed), ("excused", &file.lines_justified)]
        {
            states.extend(own.iter().map(|&line| (line, state)));
        }
    }
    states
}

/// How many bytes at the start of `source` spell `text`, spacing aside.
fn spelling_length(source: &[u8], text: &str) -> Option<usize> {
    let mut solid = source.iter().enumerate().filter(|(_, byte)| !byte.is_ascii_whitespace());
    let mut wanted = text.trim_end_matches('…').bytes().filter(|byte| !byte.is_ascii_whitespace());
    wanted.try_fold(0, |_, byte| solid.next().filter(|(_, own)| **own == byte).map(|(at, _)| at + 1))
}

/// The conditions of a macro all stand in one place, and the last of them is the least proved.
fn open_mark(html: &mut String, place: &[&(Range<usize>, Mark)], pen: Pen) {
    let Mark { panel, noun, standing, .. } = place[place.len() - 1].1;
    let _ = write!(html, r#"<a class="mark {}""#, standing.class());
    if let Some((sheet, index)) = panel {
        let indices: Vec<_> = place.iter().filter_map(|(_, mark)| Some(mark.panel?.1.to_string())).collect();
        let _ = write!(html, r#" href="{}" data-c="{}""#, (pen.address)(sheet, index), indices.join(" "));
    }
    let _ = write!(html, r#" title="{noun}: {}">"#, standing.name());
}

fn write_run(html: &mut String, bytes: &[u8], kind: Option<TokenKind>) {
    let (open, close) = match kind {
        Some(TokenKind::Comment) => ("<i>", "</i>"),
        Some(TokenKind::Keyword) => ("<b>", "</b>"),
        Some(TokenKind::Literal) => ("<span>", "</span>"),
        None => ("", ""),
    };
    html.push_str(open);
    for character in String::from_utf8_lossy(bytes).chars() {
        match character {
            '<' => html.push_str("&lt;"),
            '&' => html.push_str("&amp;"),
            '\t' | ' '..='~' => html.push(character),
            '\u{feff}' => {}
            // These would hide text from the reviewer, or show it in another order than the compiler reads it.
            '\0'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                let _ = write!(html, "<mark>U+{:04X}</mark>", u32::from(character));
            }
            _ => html.push(character),
        }
    }
    html.push_str(close);
}
