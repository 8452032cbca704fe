//! A source file as lines of HTML, with each condition marked where it stands.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;

use memchr::{memchr, memchr_iter};
use witness_core::model::{DecisionReport, FileReport, SourceLink, Span, sha256_hex};

use super::decision::Standing;
use super::links::Topic;
use super::site::Scene;
use super::tokens::{Kind, Syntax, Token, tokens};

/// A condition is marked on no more lines than this.
const MOST_LINES_MARKED: u32 = 100;

pub struct Listing {
    text: Vec<u8>,
    /// Where each line starts.
    starts: Vec<usize>,
    tokens: Vec<Token>,
    marks: BTreeMap<u32, Vec<Mark>>,
    states: BTreeMap<u32, &'static str>,
}

#[derive(Clone, Copy)]
struct Mark {
    decision: u32,
    condition: u32,
    standing: Standing,
    span: Span,
}

/// How one byte is shown: its colour, and which of the line's marks holds it.
#[derive(Clone, Copy, Default, PartialEq)]
struct Paint {
    kind: Option<Kind>,
    mark: Option<usize>,
}

/// What to leave out of a line.
#[derive(Clone, Copy)]
pub struct Focus {
    pub only_decision: Option<u32>,
    pub most_bytes: usize,
}

impl Focus {
    pub const WHOLE: Self = Self { only_decision: None, most_bytes: usize::MAX };
}

impl Listing {
    /// `None` unless `text` is the text that was measured: marks on any other would mislead.
    pub fn new(file: &FileReport, text: &[u8], decisions: &[&DecisionReport]) -> Option<Self> {
        if file.link == SourceLink::Mismatched || file.sha256.as_ref().is_some_and(|sum| *sum != sha256_hex(text)) {
            return None;
        }
        let line_end = if memchr(b'\n', text).is_some() { b'\n' } else { b'\r' };
        let after_ends = memchr_iter(line_end, text).map(|end| end + 1);
        let starts = [0].into_iter().chain(after_ends).filter(|&start| start < text.len()).collect();
        let mut marks: BTreeMap<u32, Vec<Mark>> = BTreeMap::new();
        for decision in decisions {
            for (condition, span) in decision.conditions.iter().filter_map(|c| Some((c, c.span?))) {
                let standing = Standing::of(condition);
                let mark = Mark { decision: decision.id, condition: condition.index, standing, span };
                for line in span.line..=span.end_line.min(span.line.saturating_add(MOST_LINES_MARKED)) {
                    marks.entry(line).or_default().push(mark);
                }
            }
        }
        // A justified line is also among the missed ones, so it comes after them.
        let states = [("ran", &file.lines_run), ("missed", &file.lines_missed), ("excused", &file.lines_justified)];
        let states = states.into_iter().flat_map(|(state, lines)| lines.iter().map(move |&line| (line, state)));
        let tokens = tokens(text, Syntax::of(&file.source_file));
        Some(Self { text: text.to_vec(), starts, tokens, marks, states: states.collect() })
    }

    pub fn lines(&self) -> usize {
        self.starts.len()
    }

    /// The class that says whether a line ran.
    pub fn state(&self, line: u32) -> Option<&'static str> {
        self.states.get(&line).copied()
    }

    fn bytes(&self, line: u32) -> Range<usize> {
        let start = self.starts[line as usize - 1];
        let end = self.starts.get(line as usize).copied().unwrap_or(self.text.len());
        start..start + self.text[start..end].trim_ascii_end().len()
    }

    /// Appends line `line`, which counts from 1 and must exist.
    pub fn write_line(&self, html: &mut String, scene: Scene, line: u32, focus: Focus) {
        let whole = self.bytes(line);
        let bytes = whole.start..whole.start + whole.len().min(focus.most_bytes);
        let mut paints = vec![Paint::default(); bytes.len()];
        let first = self.tokens.partition_point(|token| token.bytes.end <= bytes.start);
        for token in self.tokens[first..].iter().take_while(|token| token.bytes.start < bytes.end) {
            let covered = token.bytes.start.saturating_sub(bytes.start)..token.bytes.end.min(bytes.end) - bytes.start;
            paints[covered].iter_mut().for_each(|paint| paint.kind = Some(token.kind));
        }

        let text = &self.text[bytes.clone()];
        let in_focus = |mark: &&Mark| focus.only_decision.is_none_or(|id| id == mark.decision);
        let marks = self.marks.get(&line).into_iter().flatten().filter(in_focus);
        let mut marks: Vec<_> = marks.map(|mark| (mark.columns(line, text), mark)).collect();
        // The last one painted shows: the innermost, and of several in one place the least proved.
        marks.sort_by_key(|(columns, mark)| (std::cmp::Reverse(columns.len()), mark.standing));
        for (index, (columns, _)) in marks.iter().enumerate() {
            paints[columns.clone()].iter_mut().for_each(|paint| paint.mark = Some(index));
        }

        let mut at = 0;
        for marked in paints.chunk_by(|a, b| a.mark == b.mark) {
            let mark = marked[0].mark.map(|index| marks[index].1);
            mark.inspect(|mark| mark.open(html, scene));
            for run in marked.chunk_by(|a, b| a.kind == b.kind) {
                write_run(html, &text[at..at + run.len()], run[0].kind);
                at += run.len();
            }
            mark.inspect(|_| html.push_str("</a>"));
        }
        if bytes != whole {
            html.push('…');
        }
    }
}

impl Mark {
    /// Its bytes within `text`, which is line `line`.
    fn columns(&self, line: u32, text: &[u8]) -> Range<usize> {
        let offset = |column: u32| (column as usize).saturating_sub(1).min(text.len());
        let indent = text.len() - text.trim_ascii_start().len();
        let start = if line == self.span.line { offset(self.span.column) } else { indent };
        let end = if line == self.span.end_line { offset(self.span.end_column) } else { text.len() };
        start..end.max(start)
    }

    fn open(&self, html: &mut String, scene: Scene) {
        let (standing, index) = (self.standing.name(), self.condition as usize);
        let href = scene.links.address(scene.page(Topic::Condition { id: self.decision as usize, index }));
        let _ =
            write!(html, r#"<a class="mark {standing}" href="{href}" data-c={index} title="c{index}: {standing}">"#);
    }
}

fn write_run(html: &mut String, bytes: &[u8], kind: Option<Kind>) {
    let (open, close) = match kind {
        Some(Kind::Comment) => ("<i>", "</i>"),
        Some(Kind::Keyword) => ("<b>", "</b>"),
        Some(Kind::Literal) => ("<span>", "</span>"),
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
