//! One source file: read, checked against the debug information, and parsed.

use std::collections::BTreeSet;

use md5::{Digest, Md5};
use witness_core::model::{Cause, ConfiguredOut, OutlineSource, Premises, SourceLink, sha256_hex};

use super::locate::Locator;
use super::scope::LeftOut;
use witness_outline::clang::{MAX_SOURCE_BYTES, renumbers_itself};
use witness_outline::rustc::Facts;
use witness_outline::{Extent, Extents, FileId, Import, Lines, Outline, Point, Quote, outline_of_syntax};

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
    /// A compiler read it as C or C++.
    pub is_c: bool,
    /// Some of its code was compiled as C++.
    pub is_cpp: bool,
    /// `include!` names it.
    pub(super) is_included: bool,
    /// What rustc says of it, if it was asked.
    pub facts: Option<Facts>,
    pub link: SourceLink,
    pub written: Option<Vec<u8>>,
    /// Absent unless the file is in scope, matches the code, and is in a language that can be parsed.
    pub outline: Option<Outline>,
    pub outline_source: Option<OutlineSource>,
    /// The build said that it is optimised.
    pub is_optimised: bool,
    /// What only tests compile.
    pub test_code: Vec<Extent>,
    /// The files that such code brings in, and those that code which is configured out does.
    pub test_imports: Vec<Import>,
    pub unused_imports: Vec<Import>,
    pub configured_out: Vec<ConfiguredOut>,
    /// Both that and the code of tests.
    pub(super) removed: Extents,
    /// Code that has no instructions, and that the configuration may have left out.
    pub doubtful: Extents,
    /// Code that one unit or instantiation may have and another lack, in order.
    pub(super) selective: Vec<Extent>,
    /// The first line of each condition and of each arm of `?:`, from where that starts. Code there shows its line to
    /// have run, which the code of an operator before it does not.
    pub operands: Extents,
    /// The code of macros that the verdict names.
    pub generated: Vec<(Extent, String)>,
    /// Source that the flags of the real build may have kept, and that nothing has looked into.
    pub unseen: Vec<Quote>,
    pub(super) is_read: bool,
    /// Its columns may count in preprocessed text.
    pub(super) has_other_columns: bool,
    pub(super) checksums: BTreeSet<[u8; 16]>,
    /// Where it has instructions, in order.
    pub(super) points: Vec<Point>,
    /// The same before linking, which drops what nothing calls.
    pub(super) twin_points: Vec<Point>,
    /// Those of its lines with instructions that may be optimised.
    pub(super) optimised_lines: BTreeSet<u32>,
    lines: Lines,
    /// Why it cannot be used.
    fault: Option<String>,
}

impl SourceText {
    pub(super) fn new(name: String, is_foreign: bool, left_out: Option<LeftOut>) -> Self {
        Self { name, is_foreign, left_out, ..Self::default() }
    }

    pub fn is_in_scope(&self) -> bool {
        self.left_out.is_none()
    }

    pub fn is_rust(&self) -> bool {
        !self.is_c && (self.name.ends_with(".rs") || self.is_included || self.facts.is_some())
    }

    /// No outline looks into the toolchain's headers, even if the scope takes them.
    pub(super) fn is_foreign_header(&self) -> bool {
        self.is_foreign && crate::read::package_of(&self.name).is_none()
    }

    /// The same text, with no code and no outline yet.
    pub(super) fn as_form(&self) -> Self {
        let (name, written) = (self.name.clone(), self.written.clone());
        let lines = Lines::of_c(written.as_deref().unwrap_or_default());
        Self {
            name,
            written,
            lines,
            is_foreign: self.is_foreign,
            link: self.link,
            is_c: true,
            is_read: true,
            ..Self::default()
        }
    }

    /// rustc drops the mark before it counts columns.
    fn compiled(&self) -> Option<&[u8]> {
        let text = self.written.as_deref()?;
        Some(text.strip_prefix(BYTE_ORDER_MARK).filter(|_| self.is_rust()).unwrap_or(text))
    }

    fn set_text(&mut self, text: Vec<u8>) {
        self.written = Some(text);
        let count_lines = if self.is_c { Lines::of_c } else { Lines::of };
        self.lines = count_lines(self.compiled().unwrap_or_default());
    }

    pub(super) fn read(&mut self, id: FileId, locator: &Locator, premises: &Premises) {
        self.is_read = true;
        match locator.read(&self.name, MAX_SOURCE_BYTES) {
            Ok(text) => self.set_text(text),
            Err(error) => return self.note_missing(locator, &error),
        }
        // Evidence could pair any facts with any text.
        let is_of_other_text = |facts: &Facts| Some(&facts.sha256) != self.written.as_ref().map(sha256_hex).as_ref();
        match self.check().filter(|_| !self.facts.as_ref().is_some_and(is_of_other_text)) {
            Some(link) => self.link = link,
            None => self.note_mismatch(),
        }
        // The `main` that libtest generates lies on line 1 with no column, and may be all the code that a file has.
        if self.is_rust()
            && self.points.iter().any(|point| point.line > 1)
            && self.points.iter().all(|point| point.column == 0)
        {
            self.refuse("was compiled without column information");
        }
        if let (true, Some(text), None) = (self.is_rust(), self.compiled(), &self.fault) {
            let source = if self.facts.is_some() { OutlineSource::Launcher } else { OutlineSource::Syntax };
            (self.outline, self.outline_source) =
                (Some(outline_of_syntax(&self.name, id, text, self.facts.as_ref(), premises)), Some(source));
        }
    }

    pub(super) fn note_mismatch(&mut self) {
        self.link = SourceLink::Mismatched;
        self.fault =
            Some(format!("{} does not match the module, so it earns nothing; build the module again", self.name));
    }

    /// The first reason stands.
    pub(super) fn refuse(&mut self, why: &str) {
        self.fault.get_or_insert(format!("{} is measured at object level, since it {why}", self.name));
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

    pub(super) fn md5(&self) -> [u8; 16] {
        Md5::digest(self.written.as_deref().unwrap_or_default()).into()
    }

    /// How the text is known to be what was compiled. `None` if it is not.
    fn check(&self) -> Option<SourceLink> {
        let says_nothing = || {
            self.has_other_columns
                || self.is_c && renumbers_itself(&self.name, self.written.as_deref().unwrap_or_default())
        };
        match self.checksums.len() {
            0 if self.points.iter().all(|&point| self.could_have_code_at(point)) || says_nothing() => {
                Some(SourceLink::Unverified)
            }
            1 if self.checksums.contains(&self.md5()) => Some(SourceLink::Checksum),
            _ => None,
        }
    }

    /// Whether it has code, and nothing but its path ties that code to this text.
    pub(super) fn rests_on_its_path(&self) -> bool {
        !self.points.is_empty() && self.checksums.is_empty() && !self.has_other_columns
    }

    /// Whether its code could as well have been compiled from `text`.
    pub(super) fn could_be(&self, text: Vec<u8>) -> bool {
        let mut other = Self { name: self.name.clone(), is_c: self.is_c, ..Self::default() };
        other.set_text(text);
        self.points.iter().all(|&point| other.could_have_code_at(point))
    }

    /// Compilers point at the start of a token, or just past the end of one.
    fn could_have_code_at(&self, point: Point) -> bool {
        let Some(line) = self.line(point.line) else { return false };
        let at = |column: u32| line.get((column as usize).wrapping_sub(1)).filter(|byte| !byte.is_ascii_whitespace());
        let is_exact = (self.is_c || self.is_rust()) && point.line > 1 && point.column > 1;
        !is_exact || at(point.column).or(at(point.column - 1)).is_some()
    }

    pub fn line(&self, number: u32) -> Option<&[u8]> {
        self.compiled()?.get(self.lines.line(number)?)
    }

    /// The rest of a file that is known to match the code.
    pub fn text_at(&self, point: Point) -> Option<&[u8]> {
        self.compiled()?.get(self.lines.offset(point.line, point.column)?..).filter(|_| self.outline.is_some())
    }

    pub fn text_in(&self, extent: &Extent) -> Option<&[u8]> {
        let text = self.text_at(extent.start)?;
        Some(&text[..text.len().checked_sub(self.text_at(extent.end).map_or(0, <[u8]>::len))?])
    }

    /// rustc can give `b < $limit` the position of the rule's first `$limit`, so code there may be a later statement's, or
    /// after a guard a later arm's.
    pub fn may_be_borrowed(&self, point: Point) -> bool {
        let end = |outline: &Outline| {
            let guards = outline.matches.iter().flat_map(|own| &own.arms).filter_map(|arm| arm.guard.as_ref());
            let statement = outline.statement_at(point).map(|id| &outline.statements[id].quote.extent);
            guards.filter(|guard| guard.contains(&point)).chain(statement).map(|own| own.end).min()
        };
        self.before_later_uses(point, end).is_some_and(|mut uses| uses.next().is_some())
    }

    /// Whether a branch at the start of `condition` may for that reason be a later comparison's.
    pub fn may_share_branches(&self, condition: &Extent) -> bool {
        let compares =
            |before: &[u8]| matches!(before, [.., b'=' | b'!' | b'<' | b'>', b'='] | [.., b'<'] | [.., b' ', b'>']);
        self.before_later_uses(condition.start, |_| Some(condition.end)).is_some_and(|mut uses| uses.any(compares))
    }

    /// For the metavariable at `point`, the text before each of its uses from `from` to the end of its rule.
    pub(super) fn before_later_uses(
        &self,
        point: Point,
        from: impl FnOnce(&Outline) -> Option<Point>,
    ) -> Option<impl Iterator<Item = &[u8]>> {
        let (text, outline) = (self.text_at(point).filter(|text| text.starts_with(b"$"))?, self.outline.as_ref()?);
        let name = &text[..1 + text[1..].iter().position(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_')?];
        let rule = outline.macro_rules.iter().find(|rule| rule.body.contains(&point))?;
        let later = self.text_in(&(from(outline)?.min(rule.body.end)..rule.body.end))?;
        Some(memchr::memmem::find_iter(later, name).map(move |at| later[..at].trim_ascii_end()))
    }

    /// Whether any instruction lies in `extent`, linked or not.
    pub fn has_code_in(&self, extent: &Extent) -> bool {
        [&self.points, &self.twin_points].iter().any(|points| {
            points.get(points.partition_point(|&point| point < extent.start)).is_some_and(|&point| point < extent.end)
        })
    }

    /// The parts of `extent` that one unit or instantiation may have and another lack.
    pub fn selective_in(&self, extent: &Extent) -> &[Extent] {
        let index = |point: Point| self.selective.partition_point(|part| part.start < point);
        &self.selective[index(extent.start)..index(extent.end.max(extent.start))]
    }

    /// Whether `point` lies in Rust that a constant or `cfg` selects.
    pub fn is_selected(&self, point: Point) -> bool {
        !self.is_c && self.selective.iter().any(|part| part.contains(&point))
    }

    /// Source that may hold obligations, and that nothing lists.
    pub fn hidden(&self) -> impl Iterator<Item = (&Quote, Cause)> {
        let unknown = self.outline.iter().flat_map(|outline| &outline.unknown).map(|quote| (quote, Cause::Hidden));
        let unlisted = self.outline.iter().flat_map(|outline| &outline.unlisted);
        unknown
            .chain(unlisted.map(|quote| (quote, Cause::RepeatedArms)))
            .chain(self.unseen.iter().map(|quote| (quote, Cause::Conditional)))
    }

    /// Whether it is in a language that witness parses, and yet has no outline.
    pub fn is_unread(&self) -> bool {
        self.fault.is_some() && (self.is_c || self.is_rust())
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
