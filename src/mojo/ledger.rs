//! Enters what the rewrite finds into the manifest.

use std::ops::Range;

use witness_core::build;
use witness_core::model::*;

use super::tokens::Tokens;

const GENERIC: &str = "all instantiations share this table, and a pair may span two of them";

#[derive(Default)]
pub struct Ledger {
    pub inventory: Inventory,
    pub branches: Vec<Branch>,
    pub warnings: Vec<String>,
    keys: Keys,
}

/// Everything is entered under the file that was begun last.
impl Ledger {
    pub fn begin_file(&mut self, path: &str, source: &str) {
        let sha256 = Some(sha256_hex(source));
        self.inventory.files.push(SourceFile {
            path: path.to_owned(),
            sha256,
            link: SourceLink::Build,
            lines: Vec::new(),
        });
    }

    fn place(&self, line: u32) -> Place {
        Place(self.inventory.files.len() as u32 - 1, line)
    }

    /// Lines come in order. Returns whether this one is new.
    pub fn line(&mut self, line: u32) -> bool {
        let file = self.place(line).0 as usize;
        let lines = &mut self.inventory.files[file].lines;
        let is_new = lines.last() != Some(&line);
        lines.extend(is_new.then_some(line));
        is_new
    }

    pub fn function(&mut self, name: String, Span { line, end_line, .. }: Span) -> u32 {
        self.inventory.functions.push(Function { name, place: Some(self.place(line)), last_line: Some(end_line) });
        self.inventory.functions.len() as u32 - 1
    }

    /// Says of the decisions from `first` on that they lie in code with parameters.
    pub fn mark_generic(&mut self, first: usize) {
        for decision in &mut self.inventory.decisions[first..] {
            decision.note.get_or_insert_with(|| GENERIC.to_owned());
        }
    }

    /// `note` says why it has no probes, if it has none.
    pub fn decision(&mut self, function: u32, tokens: &Tokens, shape: Shape, note: Option<&str>) {
        let (id, text) = (self.inventory.decisions.len() as u32, tokens.text(shape.tokens.clone()));
        let place = self.place(tokens.span(&shape.tokens).line);
        let condition = |leaf: &Range<usize>| {
            let (span, text) = (tokens.span(leaf), tokens.text(leaf.clone()));
            let branch = |ledger: &mut Self| ledger.branch(function, BranchKind::Value, span.line, vec![id]);
            let constant = [("True", true), ("False", false)].into_iter().find(|(word, _)| text == *word);
            build!(Condition {
                branch_id: note.is_none().then(|| branch(self)),
                constant: constant.map(|(_, value)| value),
                text: Some(text),
                span: Some(span),
            })
        };
        let conditions = shape.leaves.iter().map(condition).collect();
        let path = self.inventory.path(place);
        self.warnings.extend(note.map(|note| format!("{path}:{}: {note}", place.1)));
        let key = self.keys.next(path, &self.inventory.functions[function as usize].name, &text);
        self.inventory.decisions.push(build!(Decision {
            key,
            level: Level::Source,
            function,
            place: Some(place),
            text: Some(text),
            conditions,
            graph: shape.formula.graph(),
            instantiations: Vec::new(),
            note: note.map(str::to_owned),
        }));
    }

    /// A `match`, by the line of each case. `open` if a value can also fit none of them.
    pub fn switch(&mut self, function: u32, line: u32, cases: &[u32], open: bool) {
        let cases = cases.iter().map(|&line| (BranchKind::BrTableTarget, line));
        let targets = cases.chain(open.then_some((BranchKind::BrTableDefault, line)));
        let targets = targets.map(|(kind, line)| vec![self.branch(function, kind, line, Vec::new())]).collect();
        self.inventory.switches.push(Switch { function, place: Some(self.place(line)), targets });
    }

    fn branch(&mut self, function: u32, kind: BranchKind, line: u32, decisions: Vec<u32>) -> u32 {
        let id = self.branches.len() as u32;
        self.branches.push(build!(Branch {
            id,

            function_name: self.inventory.functions[function as usize].name.clone(),
            kind,

            decisions,
            place: Some(self.place(line)),
            inlined_at: Vec::new(),
        }));
        id
    }
}

pub struct Shape<'a> {
    pub tokens: Range<usize>,
    pub formula: &'a Formula,
    pub leaves: &'a [Range<usize>],
}
