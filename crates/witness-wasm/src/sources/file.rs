//! One source file: read, checked against the debug information, and parsed.

use std::collections::BTreeSet;

use md5::{Digest, Md5};
use witness_core::model::{ConfiguredOut, Premises, SourceLink};

use super::expansion::Expanded;
use super::locate::Locator;
use super::scope::LeftOut;
use witness_outline::{Extent, Extents, FileId, Import, Language, Outline, Point, Text, is_renumbered, outline};

/// The largest source file that is read. A larger one is measured at object level.
pub const MAX_SOURCE_BYTES: u64 = 64 << 20;
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// A header that units expand differently is several of these, under one name.
#[derive(Default)]
pub struct SourceText {
    pub name: String,
    /// `None` if it is in scope.
    pub left_out: Option<LeftOut>,
    /// It is a toolchain's or a package's.
    pub is_foreign: bool,
    /// Whether the debug information names it.
    pub is_recorded: bool,
    pub link: SourceLink,
    pub written: Option<Vec<u8>>,
    /// Absent unless the file is in scope, matches the code, and is in a language that can be parsed.
    pub outline: Option<Outline>,
    /// The build said that it is optimised.
    pub is_optimised: bool,
    /// What only tests compile.
    pub test_code: Vec<Extent>,
    /// The files that such code brings in, and those that code which is configured out does.
    pub test_imports: Vec<Import>,
    pub unused_imports: Vec<Import>,
    pub configured_out: Vec<ConfiguredOut>,
    /// Code that has no instructions, and that the configuration may have left out.
    pub doubtful: Extents,
    /// Code that one unit or instantiation may have and another lack, in order.
    pub(super) selective: Vec<Extent>,
    /// The first line of each condition and of each arm of `?:`, from where that starts. Code there shows its line to
    /// have run, which the code of an operator before it does not.
    pub operands: Extents,
    /// The code of macros that the verdict names.
    pub generated: Vec<(Extent, String)>,
    pub(super) expanded: Option<Expanded>,
    pub(super) checksums: BTreeSet<[u8; 16]>,
    /// Where it has instructions, in order.
    pub(super) points: Vec<Point>,
    /// Those of its lines with instructions that may be optimised.
    pub(super) optimised_lines: BTreeSet<u32>,
    line_starts: Vec<usize>,
    /// The lines that have an `#include`, in order.
    include_lines: Vec<u32>,
    /// Why it cannot be used.
    fault: Option<String>,
}

impl SourceText {
    pub(super) fn new(name: String, is_foreign: bool, left_out: Option<LeftOut>, expanded: Option<Expanded>) -> Self {
        Self { name, is_foreign, left_out, expanded, ..Self::default() }
    }

    pub fn is_in_scope(&self) -> bool {
        self.left_out.is_none()
    }

    pub fn is_expanded(&self) -> bool {
        self.expanded.is_some()
    }

    /// What the compiler's positions point into.
    fn compiled(&self) -> Option<&[u8]> {
        match &self.expanded {
            Some(Expanded::Text { text, .. }) => Some(text),
            Some(Expanded::Ambiguous | Expanded::Lost) => None,
            None => self.written.as_deref(),
        }
    }

    pub(super) fn read(&mut self, id: FileId, locator: &Locator, premises: &Premises) {
        match locator.read(&self.name, MAX_SOURCE_BYTES) {
            Ok(bytes) => self.written = Some(bytes),
            Err(error) => return self.note_missing(locator, &error),
        }
        self.line_starts = line_starts(self.compiled().unwrap_or_default());
        self.include_lines = include_lines(self.written.as_deref().unwrap_or_default());
        let name = &self.name;
        (self.link, self.fault) = match (self.hindrance(), self.check()) {
            (Some(why), link) => (
                link.unwrap_or(SourceLink::Unverified),
                Some(format!("{name} {why}, so its code is measured at object level")),
            ),
            (None, None) => (
                SourceLink::Mismatched,
                Some(format!("{name} does not match the module, so it earns nothing; build the module again")),
            ),
            (None, Some(link)) => (link, None),
        };

        let (Some(language), Some(text), None) = (Language::of(name), &self.written, &self.fault) else { return };
        // rustc drops the mark before it counts columns.
        let written = text.strip_prefix(BYTE_ORDER_MARK).filter(|_| language == Language::Rust).unwrap_or(text);
        let lines_with_code = &self.points.iter().map(|point| point.line).collect();
        let expanded = self.compiled().filter(|_| self.is_expanded());
        self.outline =
            Some(outline(Text { path: name, number: id, language, written, expanded, lines_with_code }, premises));
    }

    fn note_missing(&mut self, locator: &Locator, error: &anyhow::Error) {
        let name = &self.name;
        let advice = if locator.exists(name) {
            error.root_cause().to_string()
        } else {
            "see --source-root and --remap-path".to_owned()
        };
        self.link = SourceLink::Missing;
        if !self.is_foreign {
            self.fault =
                Some(format!("cannot read the source file {name}, so its code is measured at object level; {advice}"));
        }
    }

    /// Why positions cannot be followed into the text.
    fn hindrance(&self) -> Option<&'static str> {
        let language = Language::of(&self.name)?;
        // The `main` that libtest generates lies on line 1 with no column, and may be all the code that a file has.
        let has_code = self.points.iter().any(|point| point.line > 1 || language != Language::Rust);
        if language != Language::Rust && is_renumbered(&self.name, self.written.as_deref().unwrap_or_default()) {
            Some("renumbers its own lines with #line")
        } else if self.expanded == Some(Expanded::Ambiguous) {
            Some("is included in several forms by one unit")
        } else if self.expanded == Some(Expanded::Lost) {
            Some("was compiled through `witness cc`, whose `.witness` folder is not in the project")
        } else if has_code && self.points.iter().all(|point| point.column == 0) {
            Some("was compiled without column information")
        } else {
            None
        }
    }

    /// How the text is known to be what was compiled. `None` if it is not.
    fn check(&self) -> Option<SourceLink> {
        let checksums = match &self.expanded {
            Some(Expanded::Text { md5, .. }) => md5.iter().copied().collect(),
            Some(_) => BTreeSet::new(),
            None => self.checksums.clone(),
        };
        let own = || <[u8; 16]>::from(Md5::digest(self.written.as_deref().unwrap_or_default()));
        match checksums.len() {
            0 if self.points.iter().all(|&point| self.could_have_code_at(point)) => Some(SourceLink::Unverified),
            1 if checksums.contains(&own()) => Some(SourceLink::Checksum),
            _ => None,
        }
    }

    /// Whether it has code, and nothing but its path ties that code to this text.
    pub(super) fn rests_on_its_path(&self) -> bool {
        !self.points.is_empty() && self.checksums.is_empty() && !self.is_expanded()
    }

    /// Whether its code could as well have been compiled from `text`.
    pub(super) fn could_be(&self, text: Vec<u8>) -> bool {
        let other =
            Self { name: self.name.clone(), line_starts: line_starts(&text), written: Some(text), ..Self::default() };
        self.points.iter().all(|&point| other.could_have_code_at(point))
    }

    /// Compilers point at the start of a token, or just past the end of one.
    fn could_have_code_at(&self, point: Point) -> bool {
        let Some(line) = self.line(point.line) else { return false };
        let at = |column: u32| line.get((column as usize).wrapping_sub(1)).filter(|byte| !byte.is_ascii_whitespace());
        let is_exact = Language::of(&self.name).is_some() && point.line > 1 && point.column > 1;
        !is_exact || at(point.column).or(at(point.column - 1)).is_some()
    }

    pub fn line(&self, number: u32) -> Option<&[u8]> {
        let (text, index) = (self.compiled()?, (number as usize).checked_sub(1)?);
        Some(&text[*self.line_starts.get(index)?..self.line_starts.get(index + 1).copied().unwrap_or(text.len())])
    }

    /// The rest of a file that is known to match the code.
    pub fn text_at(&self, point: Point) -> Option<&[u8]> {
        let skipped = (point.column as usize)
            .checked_sub(1)
            .filter(|&skipped| self.line(point.line).is_some_and(|line| skipped <= line.len()))?;
        self.compiled()?.get(self.line_starts[point.line as usize - 1] + skipped..).filter(|_| self.outline.is_some())
    }

    pub fn text_in(&self, extent: &Extent) -> Option<&[u8]> {
        let text = self.text_at(extent.start)?;
        Some(&text[..text.len().checked_sub(self.text_at(extent.end).map_or(0, <[u8]>::len))?])
    }

    /// rustc can give `b < $limit` the position of the rule's first `$limit`, so code there may be a later statement's.
    pub fn may_be_borrowed(&self, point: Point) -> bool {
        let end = |outline: &Outline| Some(outline.statements[outline.statement_at(point)?].quote.extent.end);
        self.before_later_uses(point, end).is_some_and(|mut uses| uses.next().is_some())
    }

    /// Whether a branch at the start of `condition` may for that reason be a later comparison's.
    pub fn may_share_branches(&self, condition: &Extent) -> bool {
        let compares =
            |before: &[u8]| matches!(before, [.., b'=' | b'!' | b'<' | b'>', b'='] | [.., b'<'] | [.., b' ', b'>']);
        self.before_later_uses(condition.start, |_| Some(condition.end)).is_some_and(|mut uses| uses.any(compares))
    }

    /// For the metavariable at `point`, the text before each of its uses from `from` to the end of its rule.
    fn before_later_uses(
        &self,
        point: Point,
        from: impl FnOnce(&Outline) -> Option<Point>,
    ) -> Option<impl Iterator<Item = &[u8]>> {
        let (text, outline) = (self.text_at(point).filter(|text| text.starts_with(b"$"))?, self.outline.as_ref()?);
        let name = &text[..1 + text[1..].iter().position(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_')?];
        let rule = outline.macro_rules.iter().find(|rule| rule.body.contains(&point))?;
        let later = self.text_in(&(from(outline)?..rule.body.end))?;
        Some(memchr::memmem::find_iter(later, name).map(move |at| later[..at].trim_ascii_end()))
    }

    /// Whether another file is included in `extent`. Nothing here knows what its statements do.
    pub fn includes_in(&self, extent: &Extent) -> bool {
        let next = self.include_lines.partition_point(|&line| line <= extent.start.line);
        self.include_lines.get(next).is_some_and(|&line| line < extent.end.line)
    }

    /// Whether any instruction lies in `extent`.
    pub fn has_code_in(&self, extent: &Extent) -> bool {
        let from = self.points.partition_point(|&point| point < extent.start);
        self.points.get(from).is_some_and(|&point| point < extent.end)
    }

    /// The parts of `extent` that one unit or instantiation may have and another lack.
    pub fn selective_in(&self, extent: &Extent) -> &[Extent] {
        let index = |point: Point| self.selective.partition_point(|part| part.start < point);
        &self.selective[index(extent.start)..index(extent.end.max(extent.start))]
    }

    /// Whether it is in a language that witness parses, and yet has no outline.
    pub fn is_unread(&self) -> bool {
        self.fault.is_some() && Language::of(&self.name).is_some()
    }

    /// Why its code is at object level, if all of it is.
    pub fn obstacle(&self) -> Option<&str> {
        self.fault.as_deref().filter(|_| self.link != SourceLink::Missing)
    }

    /// What a user should know about a file that has code in scope.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.fault.iter().chain(self.outline.iter().flat_map(|outline| &outline.warnings)).cloned()
    }
}

fn line_starts(text: &[u8]) -> Vec<usize> {
    std::iter::once(0).chain(memchr::memchr_iter(b'\n', text).map(|end| end + 1)).collect()
}

fn include_lines(text: &[u8]) -> Vec<u32> {
    let is_include = |line: &[u8]| {
        line.trim_ascii_start().strip_prefix(b"#").is_some_and(|rest| rest.trim_ascii_start().starts_with(b"include"))
    };
    (1..)
        .zip(text.split(|&byte| byte == b'\n'))
        .filter(|(_, line)| is_include(line))
        .map(|(number, _)| number)
        .collect()
}
