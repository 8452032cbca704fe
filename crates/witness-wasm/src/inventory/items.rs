//! Lists what is covered as soon as it is reached: statements, functions, calls and lines.
//!
//! A line counts if one of the others starts on it, or a condition does. So no figure depends on where a compiler puts
//! the code that no one wrote, and a function that the linker drops has no fewer lines than it would have with code.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use rustc_hash::{FxHashMap, FxHashSet};
use witness_core::model::{Cause, Item, ItemKind, Place, SourceLink};
use witness_outline::index::indexed;
use witness_outline::{
    Call, Callee, Control, Extent, FileId, FunctionKind, Line, Outline, Point, Quote, Statement, StatementId,
    StatementKind, brief,
};

use super::numbering::Numbering;
use super::presence::Presence;
use crate::analysis::FunctionAnalysis;
use crate::reach::Credit;
use crate::sources::{InFile, Owner};

#[derive(Default)]
pub struct Items {
    pub all: Vec<Item>,
    pub lines: BTreeSet<Place>,
    /// What each credit covers. One that is absent is for something that does not count.
    pub covered_by: FxHashMap<Credit, Covered>,
}

#[derive(Clone, Copy)]
pub struct Covered {
    pub item: Option<u32>,
    pub line: Place,
}

/// The forms of one header share the items that are the same in all this.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Identity {
    place: Place,
    column: u32,
    kind: ItemKind,
    text: String,
    /// One use of a macro can make many that read alike, in one function or in several.
    function: String,
    rank: usize,
}

#[derive(Default)]
struct Listed {
    /// Those that some probe gives, each with the line that it covers.
    credits: Vec<(Credit, Place)>,
    /// Why it has no probe, if it has none.
    cause: Option<Cause>,
}

struct Lister<'a> {
    numbering: &'a Numbering<'a>,
    presence: &'a Presence<'a>,
    /// All that some probe can show.
    observable: FxHashSet<Credit>,
    function_names: HashSet<&'a str>,
    listed: BTreeMap<Identity, Listed>,
    /// How many of the current outline's items so far are alike in all but their rank.
    alike: BTreeMap<(Point, ItemKind, String, String), usize>,
    items: Items,
}

pub const ALL_OF_THE_FILE: &str = "all of this file";

/// Where the obligations lie that stand for all of a file.
pub fn stand_in(file: FileId) -> Point {
    Point::new(file, 1, 1)
}

/// A block counts through what it holds. A loop that holds nothing, such as the trap `for (;;) {}`, counts itself.
fn is_only_a_frame(outline: &Outline, statement: &Statement) -> bool {
    let mut inner = outline.statements_in(&statement.quote.extent).map(|id| &outline.statements[id]);
    statement.kind == StatementKind::Block
        && (statement.control != Control::Loop || inner.any(|own| own.kind != StatementKind::Block))
}

pub fn list(numbering: &Numbering, presence: &Presence, analyses: &[&FunctionAnalysis]) -> Items {
    let segments = analyses.iter().flat_map(|analysis| &analysis.segments);
    let functions = numbering.outlines().flat_map(|(_, outline)| &outline.functions);
    let mut lister = Lister {
        numbering,
        presence,
        observable: segments.flat_map(|segment| &segment.credits).copied().collect(),
        function_names: functions.map(|function| function.name.as_str()).collect(),
        listed: BTreeMap::new(),
        alike: BTreeMap::new(),
        items: Items::default(),
    };
    let if_unlisted =
        |credit: &Credit| if let Credit::UnlistedCall(at, rank) = *credit { Some((at, rank)) } else { None };
    let unlisted: BTreeSet<(Point, u32)> = lister.observable.iter().filter_map(if_unlisted).collect();
    for (file, outline) in numbering.outlines() {
        lister.alike.clear();
        lister.add_functions(file, outline);
        lister.add_statements(file, outline);
        lister.add_calls(file, outline);
        lister.add_unlisted_calls(unlisted.iter().filter(|(at, _)| at.file == file));
        lister.add_operand_lines(outline);
    }
    for (id, made) in indexed(&numbering.sources.made.all) {
        if presence.is_countable(numbering.sources.owner_of(made.start.unwrap_or(made.quote.extent.start))) {
            lister.add(ItemKind::Function, Credit::Made(id), &made.quote, made.quote.extent.start);
            // One of the project's own macros needs only a test that calls it.
            if !lister.observable.contains(&Credit::Made(id)) {
                lister.entry(ItemKind::Function, &made.quote).cause = (!made.is_own).then_some(Cause::MadeByMacro);
            }
        }
    }
    for used in
        presence.unmade.iter().filter(|used| presence.is_countable(numbering.sources.owner_of(used.extent.start)))
    {
        lister.add_stand_in(ItemKind::Function, used.shown.start, &used.text, None);
    }
    for &file in numbering.files.iter().flatten() {
        lister.add_if_unread(file);
        for (quote, cause) in presence.hidden(file) {
            for kind in [ItemKind::Statement, ItemKind::Function, ItemKind::Call] {
                lister.add_stand_in(kind, quote.shown.start, &quote.text, Some(cause));
            }
        }
    }
    lister.finish()
}

impl Lister<'_> {
    fn add_functions(&mut self, file: FileId, outline: &Outline) {
        for (id, function) in indexed(&outline.functions) {
            let made = self.numbering.sources.made_from(InFile { file, id: Some(id) }).len();
            let name = match function.kind {
                // It counts at each use of its macro.
                FunctionKind::Named if made > 1 || made == 1 && outline.is_macro(function.parent) => continue,
                FunctionKind::Named => function.name.clone(),
                FunctionKind::Closure => format!("a closure in {}", function.name),
                FunctionKind::Future | FunctionKind::Macro => continue,
            };
            if self.presence.is_countable(InFile { file, id: Some(id) }) {
                let head = Quote::new(function.extent.start.alone(), name);
                self.add(ItemKind::Function, Credit::Function(InFile { file, id }), &head, function.extent.start);
            }
        }
    }

    fn add_statements(&mut self, file: FileId, outline: &Outline) {
        for (id, statement) in indexed(&outline.statements) {
            let (owner, credit) = (InFile { file, id: statement.owner }, Credit::Statement(InFile { file, id }));
            if is_only_a_frame(outline, statement) || owner.id.is_none() || !self.presence.is_countable(owner) {
                continue;
            }
            let (quote, is_observable) = (&statement.quote, self.observable.contains(&credit));
            if !is_observable && !self.counts_without_probe(outline, id, owner) {
                continue;
            }
            if !is_observable && self.is_hidden_by_macro(outline, statement, owner) {
                // It counts as a statement, and puts no line into the count.
                self.entry(ItemKind::Statement, quote).cause = self.why_unobservable(&quote.extent);
            } else {
                self.add(ItemKind::Statement, credit, quote, quote.shown.start);
            }
        }
    }

    fn counts_without_probe(&self, outline: &Outline, id: StatementId, owner: Owner) -> bool {
        let statement = &outline.statements[id];
        match statement.kind {
            // In a macro's rule, these may stand for a type, a pattern or nothing.
            StatementKind::Macro | StatementKind::Idle if outline.is_macro(owner.id) => false,
            StatementKind::Argument if self.presence.has_code(owner) => false,
            // The first of a block is reached with the decision or the function that leads there, which counts, unless the
            // compiler found that the whole block can never run.
            StatementKind::Idle => {
                let is_next_unseen = || {
                    let next = indexed(&outline.statements).skip(id.index()).find(|(_, own)| own.previous == Some(id));
                    next.is_some_and(|(next, _)| !self.observable.contains(&Credit::Statement(owner.beside(next))))
                };
                !self.presence.has_code(owner) || statement.previous.is_some() || is_next_unseen()
            }
            _ => !self.presence.is_idle_macro(owner),
        }
    }

    /// A Rust macro has its code on the lines of its definition. So its use has none, and nothing shows where it ends.
    fn is_hidden_by_macro(&self, outline: &Outline, statement: &Statement, owner: Owner) -> bool {
        let previous = statement.previous.map(|id| outline.statements[id].kind);
        let is_beside_macro = match statement.kind {
            StatementKind::Macro => previous.is_some_and(|kind| kind != StatementKind::Jump),
            StatementKind::Jump => previous == Some(StatementKind::Macro),
            _ => false,
        };
        is_beside_macro && self.presence.has_code(owner)
    }

    fn add_calls(&mut self, file: FileId, outline: &Outline) {
        for (id, call) in indexed(&outline.calls) {
            let (owner, credit) = (InFile { file, id: outline.owner_of(call.at) }, Credit::Call(InFile { file, id }));
            if self.presence.is_countable(owner)
                && (self.observable.contains(&credit) || self.may_be_call(outline, call, owner))
            {
                self.add(
                    ItemKind::Call,
                    credit,
                    &call.quote,
                    if call.at.part > 0 { call.quote.shown.start } else { call.at },
                );
            }
        }
    }

    fn add_unlisted_calls<'c>(&mut self, calls: impl Iterator<Item = &'c (Point, u32)>) {
        let sources = self.numbering.sources;
        for &(at, rank) in calls.filter(|(at, _)| self.presence.is_countable(sources.owner_of(*at))) {
            let rest = sources.file(at.file).text_at(at.as_written()).unwrap_or_default();
            let text = rest.split(|byte| b";\n".contains(byte)).next().unwrap_or_default();
            let quote = Quote::new(at.alone(), brief(text));
            self.add(ItemKind::Call, Credit::UnlistedCall(at, rank), &quote, at);
        }
    }

    /// For what looks like a call and has no call instruction. Where the code around it was compiled, it is a constructor,
    /// a macro or a built-in, unless it names a function of the project.
    fn may_be_call(&self, outline: &Outline, call: &Call, owner: Owner) -> bool {
        if self.presence.is_in_dropped_part(call.at) {
            return true;
        }
        let names_function =
            call.quote.text.split_once('(').is_some_and(|(callee, _)| self.function_names.contains(callee.trim()));
        // Outside functions, the compiler works out whatever it can.
        if owner.id.is_none() {
            return matches!(call.callee, Callee::Function(_));
        }
        let statement = outline.statement_at(call.at).map(|id| Credit::Statement(owner.beside(id)));
        let has_no_code = !statement.is_some_and(|statement| self.observable.contains(&statement));
        match call.callee {
            Callee::Function(_) => true,
            Callee::MaybeInPlace(_) => has_no_code && statement.is_some() || !self.presence.has_code(owner),
            Callee::Spelt => names_function || has_no_code,
            Callee::SpeltAsConstructor => {
                names_function && !self.presence.has_code(owner) && !outline.is_macro(owner.id)
            }
        }
    }

    /// Those that have code are listed with their credits.
    fn add_operand_lines(&mut self, outline: &Outline) {
        for decision in outline.decisions.iter().filter(|decision| !decision.is_composed) {
            let owner = self.numbering.sources.owner_of(decision.start());
            if owner.id.is_some() && !self.presence.has_code(owner) && self.presence.is_countable(owner) {
                self.items.lines.extend(
                    decision
                        .operands()
                        .filter_map(|operand| outline.line_of(operand.start))
                        .map(|line| self.numbering.place(line)),
                );
            }
        }
    }

    /// Nothing lists what such a file holds, so one of each kind stands for all of it.
    fn add_if_unread(&mut self, file: FileId) {
        let source = self.numbering.sources.file(file);
        if source.is_unread() {
            let cause = if source.link == SourceLink::Mismatched { Cause::Changed } else { Cause::Unread };
            for kind in [ItemKind::Statement, ItemKind::Function, ItemKind::Call] {
                self.add_stand_in(kind, stand_in(file), ALL_OF_THE_FILE, Some(cause));
            }
        }
    }

    fn entry(&mut self, kind: ItemKind, quote: &Quote) -> &mut Listed {
        let (sources, start, text) = (self.numbering.sources, quote.shown.start, quote.text.clone());
        let (mut function, mut rank) = (String::new(), 0);
        if sources.file(start.file).is_c {
            let owner = sources.owner_of(quote.extent.start);
            let (name, signature) =
                sources.outline(owner.file).map(|own| own.identity_of(owner.id)).unwrap_or_default();
            function = format!("{name} {signature}");
            rank = *self
                .alike
                .entry((start.as_written(), kind, text.clone(), function.clone()))
                .and_modify(|count| *count += 1)
                .or_default();
        }
        let place = self.numbering.place(start.whole_line());
        self.listed.entry(Identity { place, column: start.column, kind, text, function, rank }).or_default()
    }

    /// `on` is where it puts a line into the count.
    fn add(&mut self, kind: ItemKind, credit: Credit, quote: &Quote, on: Point) {
        let line = self.numbering.place(on.whole_line());
        self.items.lines.insert(line);
        if self.observable.contains(&credit) {
            self.entry(kind, quote).credits.push((credit, line));
        } else {
            self.entry(kind, quote).cause = self.why_unobservable(&quote.extent);
        }
    }

    fn add_stand_in(&mut self, kind: ItemKind, start: Point, text: &str, cause: Option<Cause>) {
        self.entry(kind, &Quote::new(start.alone(), text.to_owned())).cause = cause;
        self.items.lines.insert(self.numbering.place(start.whole_line()));
    }

    /// `None` where a test that calls its function is all that is needed.
    fn why_unobservable(&self, extent: &Extent) -> Option<Cause> {
        match self.presence.why_absent(&extent.start.alone()) {
            Cause::Dropped => None,
            Cause::Folded => Some(Cause::NoCode),
            cause => Some(cause),
        }
    }

    fn finish(self) -> Items {
        let Self { numbering, observable, listed, mut items, .. } = self;
        let is_usable = |line: Line| {
            let file = numbering.sources.file(line.file);
            file.link != SourceLink::Mismatched && !(file.is_unread() && line == stand_in(line.file).whole_line())
        };
        for credit in observable {
            if let Credit::Line(line) = credit
                && is_usable(line)
            {
                items.lines.insert(numbering.place(line));
                items.covered_by.insert(credit, Covered { item: None, line: numbering.place(line) });
            }
        }
        for (Identity { place, column, kind, text, .. }, Listed { credits, cause }) in listed {
            let item = Some(items.all.len() as u32);
            items.all.push(Item { kind, place, column, text, cause: cause.filter(|_| credits.is_empty()) });
            items.covered_by.extend(credits.into_iter().map(|(credit, line)| (credit, Covered { item, line })));
        }
        items
    }
}
