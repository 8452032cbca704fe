//! The manifest while it is being made: what the rewrite has found so far.

use std::ops::Range;

use witness_core::model::*;

use super::tokens::Tokens;

const MAX_ITEM_LENGTH: usize = 60;

#[derive(Default)]
pub struct Draft {
    pub inventory: Inventory,
    pub branches: Vec<Branch>,
    pub warnings: Vec<String>,
    keys: Keys,
}

/// Everything is entered under the file that was begun last.
impl Draft {
    pub fn begin_file(&mut self, path: &str, source: &str) {
        let sha256 = Some(sha256_hex(source));
        self.inventory.files.push(SourceFile {
            outline: Some(OutlineSource::Syntax),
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

    pub fn function(&mut self, name: String, span: Span) -> u32 {
        self.item(ItemKind::Function, span, name.clone());
        let place = Some(self.place(span.line));
        self.inventory.functions.push(Function { name, place, last_line: Some(span.end_line), ..Default::default() });
        self.inventory.functions.len() as u32 - 1
    }

    pub fn statement(&mut self, tokens: &Tokens, statement: &Range<usize>) {
        let start = statement.start..statement.end.min(statement.start + MAX_ITEM_LENGTH);
        self.item(
            ItemKind::Statement,
            tokens.span(statement),
            tokens.text(start).chars().take(MAX_ITEM_LENGTH).collect(),
        );
    }

    fn item(&mut self, kind: ItemKind, Span { line, column, .. }: Span, text: String) {
        self.inventory.items.push(Item { kind, place: self.place(line), column, text, ..Default::default() });
    }

    /// Says of the decisions from `first` on that they lie in code with parameters.
    pub fn mark_generic(&mut self, first: usize) {
        for decision in &mut self.inventory.decisions[first..] {
            decision.cause.get_or_insert(Cause::SharedTable);
        }
    }

    /// `cause` says why it has no probes, if it has none.
    pub fn decision(&mut self, function: u32, tokens: &Tokens, shape: Shape, cause: Option<Cause>) {
        let (id, text) = (self.inventory.decisions.len() as u32, tokens.text(shape.tokens.clone()));
        let place = self.place(tokens.span(&shape.tokens).line);
        let condition = |leaf: &Range<usize>| {
            let (span, text) = (tokens.span(leaf), tokens.text(leaf.clone()));
            let branch = |draft: &mut Self| draft.branch(function, BranchKind::Value, span.line, vec![id]);
            let constant = [("True", true), ("False", false)].into_iter().find(|(word, _)| text == *word);
            Condition {
                branch_id: cause.is_none().then(|| branch(self)),
                constant: constant.map(|(_, value)| value),
                text: Some(text),
                span: Some(span),
                ..Default::default()
            }
        };
        let conditions: Vec<Condition> = shape.leaves.iter().map(condition).collect();
        let branches = conditions.iter().filter_map(|condition| condition.branch_id).collect();
        let path = self.inventory.path(place);
        self.warnings.extend(cause.map(|cause| format!("{path}:{}: {}", place.1, cause.meaning())));
        let key = self.keys.next(path, &self.inventory.functions[function as usize].name, &text);
        self.inventory.decisions.push(Decision {
            key,
            level: Level::Source,
            function,
            place: Some(place),
            text: Some(text),
            conditions,
            graph: shape.formula.graph(),
            branches,
            cause,
            ..Default::default()
        });
    }

    /// A `match`. `is_open` if a value can also fit none of its cases. An arm's choice is the id of its branch.
    pub fn cases(&mut self, function: u32, tokens: &Tokens, header: Range<usize>, cases: &[Case], is_open: bool) {
        let (span, text) = (tokens.span(&header), tokens.text(header));
        let (mut arms, mut branches) = (Vec::new(), Vec::new());
        for case in cases {
            let line = tokens.span(&case.whole).line;
            let choice = self.branch(function, BranchKind::BrTableTarget, line, Vec::new());
            branches.push(choice);
            let arm = |own: &Range<usize>, span, choice| Arm {
                text: tokens.text(own.clone()),
                span,
                choice,
                ..Default::default()
            };
            let mut alternatives = Vec::new();
            for part in &case.alternatives {
                let mut own = choice;
                if case.tells_alternatives {
                    own = self.branch(function, BranchKind::BrTableTarget, line, Vec::new());
                    branches.push(own);
                }
                alternatives.push(arm(part, tokens.span(part), own));
            }
            arms.push(Arm { alternatives, ..arm(&case.pattern, tokens.span(&case.whole), choice) });
        }
        if is_open {
            let choice = self.branch(function, BranchKind::BrTableDefault, span.line, Vec::new());
            branches.push(choice);
            arms.push(Arm { text: "_".to_owned(), span, choice, ..Default::default() });
        }
        let place = self.place(span.line);
        let key = self.keys.next(self.inventory.path(place), &self.inventory.functions[function as usize].name, &text);
        self.inventory.matches.push(Match { key, function, place, text, arms, branches, ..Default::default() });
    }

    fn branch(&mut self, function: u32, kind: BranchKind, line: u32, decisions: Vec<u32>) -> u32 {
        let id = self.branches.len() as u32;
        self.branches.push(Branch {
            id,
            function_name: self.inventory.functions[function as usize].name.clone(),
            kind,
            decisions,
            place: Some(self.place(line)),
            ..Default::default()
        });
        id
    }
}

pub struct Shape<'a> {
    pub tokens: Range<usize>,
    pub formula: &'a Formula,
    pub leaves: &'a [Range<usize>],
}

/// The tokens of one `case`.
pub struct Case {
    /// Without the guard.
    pub pattern: Range<usize>,
    /// From the keyword to the end of the body.
    pub whole: Range<usize>,
    pub alternatives: Vec<Range<usize>>,
    /// Whether each alternative has a probe of its own.
    pub tells_alternatives: bool,
}
