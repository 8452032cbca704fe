//! Takes out of an outline what is no obligation in this build. Code that is in the module is never configured out.

use witness_core::model::{Basis, BuildUnit, ConfiguredOut, Premises};

use super::file::SourceText;
use witness_outline::{
    Configuration, Constancy, Constants, Control, Decision, Extent, Extents, FunctionKind, Match, Outline, Point,
    Predicate, Preprocessed, Quote, Region, Role, Statement, StatementKind, split_path,
};

enum Fate {
    Stays,
    /// It counts, though some copies of its function may lack it.
    Selective,
    Doubtful,
    /// It may have been compiled, and nothing lists what it holds.
    Unseen,
    TestCode,
    ConfiguredOut(Basis),
}

/// Whether the verdict names this macro, with its path or without.
pub fn is_generated(premises: &Premises, name: &str) -> bool {
    let last = |path| split_path(str::trim_end_matches(path, '!')).1;
    premises.generated.iter().any(|named| last(named) == last(name))
}

impl SourceText {
    pub(super) fn configure(&mut self, premises: &Premises, is_test_build: bool) {
        let holds =
            |unit: &&BuildUnit| self.name.strip_prefix(&unit.folder).is_some_and(|rest| !rest.starts_with(['/', '.']));
        let unit = premises.units.iter().filter(holds).max_by_key(|unit| unit.folder.len());
        self.is_optimised =
            unit.is_some_and(|unit| unit.is_optimised) || self.facts.as_ref().is_some_and(|facts| facts.is_optimised);
        let Some(mut outline) = self.outline.take() else { return };

        let mut regions = std::mem::take(&mut outline.regions);
        regions.sort_by_key(|region| (region.extent.start, std::cmp::Reverse(region.extent.end)));
        // The code of one variant says nothing of how another was configured.
        let has_variants = unit.is_some_and(|unit| !unit.features_in_some.is_empty())
            || self.facts.as_ref().is_some_and(|facts| !facts.options.in_some.is_subset(&facts.options.in_all));
        let is_shown = |region: &&Region| {
            let has_own_code = self.has_code_in(&region.extent) && !self.has_only_borrowed_code_in(&region.extent);
            let is_for_tests = is_test_build && region.predicate.mentions_test();
            has_own_code && !is_for_tests && !is_opaque(&region.predicate)
        };
        let telling = if has_variants { &[] } else { &regions[..] };
        let shown: Vec<&Predicate> = telling.iter().filter(is_shown).map(|region| &region.predicate).collect();
        let known = Configuration {
            is_test: false,
            unit,
            options: self.facts.as_ref().map(|facts| &facts.options),
            shown: &shown,
        };
        let fates: Vec<Fate> = regions.iter().map(|region| self.fate(region, &outline, known, is_test_build)).collect();
        for atom in
            outline.decisions.iter_mut().chain(outline.operands.values_mut()).flat_map(|decision| &mut decision.atoms)
        {
            if let Constancy::Configuration(predicate) = &atom.constancy
                && !predicate.mentions_test()
                && let Some(value) = predicate.holds(known)
            {
                atom.constancy = Constancy::Configured(value);
            }
        }
        let (starts, mut removed) = (outline.starts(), Extents::default());
        let imports_in =
            |extent: Extent| outline.imports.iter().filter(move |import| extent.contains(&import.at)).cloned();
        for (Region { extent, text, predicate, .. }, fate) in regions.into_iter().zip(fates) {
            let is_directive = matches!(predicate, Predicate::Preprocessed(_));
            match fate {
                Fate::Stays => {}
                Fate::Selective => self.selective.push(extent),
                Fate::Unseen => self.unseen.push(Quote::new(extent.start.alone(), text)),
                Fate::Doubtful => _ = self.doubtful.add(extent),
                Fate::TestCode => {
                    self.test_imports.extend(imports_in(removed.add(extent.clone())));
                    self.test_code.push(extent);
                }
                Fate::ConfiguredOut(basis) => {
                    let new = removed.add(extent.clone());
                    let first = starts.get(starts.partition_point(|&start| start < new.start));
                    let holds_any = first.is_some_and(|start| new.contains(start));
                    self.unused_imports.extend(imports_in(new));
                    let last_line = (extent.end.line - u32::from(extent.end.column == 1)).max(extent.start.line);
                    if holds_any || is_directive {
                        self.configured_out.push(ConfiguredOut {
                            source_file: self.name.clone(),
                            source_line: extent.start.line,
                            last_line,
                            predicate: text,
                            basis,
                        });
                    }
                }
            }
        }
        outline.remove(&removed);
        self.removed = removed;
        outline.link();
        if !premises.generated.is_empty() {
            self.take_generated(&mut outline, premises);
        }
        let first_line = |operand: &Extent| operand.start..operand.end.min(Point { column: u32::MAX, ..operand.start });
        self.operands = outline.decisions.iter().flat_map(Decision::operands).map(first_line).collect();
        self.outline = Some(outline);
    }

    fn fate(&self, region: &Region, outline: &Outline, known: Configuration, is_test_build: bool) -> Fate {
        let has_code = self.has_code_in(&region.telling);
        let around = || outline.owner_of(region.extent.start).map(|owner| &outline.functions[owner].extent);
        match &region.predicate {
            Predicate::Preprocessed(arm) if *arm == Preprocessed::Kept || self.has_code_in(&region.extent) => {
                Fate::Stays
            }
            Predicate::Preprocessed(Preprocessed::NotForTarget) => Fate::ConfiguredOut(Basis::Target),
            Predicate::Preprocessed(Preprocessed::Skipped) => Fate::ConfiguredOut(Basis::Build),
            // The code of another arm shows that the real flags left this one out too. So does that of its function, if it
            // has no statement, which might be one without code.
            Predicate::Preprocessed(_) => {
                let is_linked = |extent: &Extent| self.points.iter().any(|point| extent.contains(point));
                let has_statement = (region.extent.start.line..region.extent.end.line)
                    .any(|line| self.line(line).is_some_and(|text| text.contains(&b';')));
                if is_linked(around().filter(|_| !has_statement).unwrap_or(&region.telling)) {
                    Fate::ConfiguredOut(Basis::Code)
                } else {
                    Fate::Unseen
                }
            }
            Predicate::Instantiated => Fate::Selective,
            predicate if predicate.needs_test() && (is_test_build || !has_code) => Fate::TestCode,
            predicate if has_code && (is_opaque(predicate) || !self.has_only_borrowed_code_in(&region.telling)) => {
                Fate::Selective
            }
            Predicate::Discarded if self.has_code_in(&region.extent) => Fate::Selective,
            Predicate::Discarded => Fate::ConfiguredOut(Basis::Build),
            // A use of a macro has its code elsewhere.
            Predicate::Selected
                if outline.macro_uses.iter().any(|used| {
                    region.telling.contains(&used.quote.extent.start)
                        && outline.macro_rules.iter().any(|rule| rule.name == used.name)
                }) =>
            {
                Fate::Selective
            }
            Predicate::Selected if self.only_jumps(outline, &region.telling) => Fate::Selective,
            Predicate::Selected if around().is_some_and(|function| self.has_only_plain_code_in(function)) => {
                Fate::ConfiguredOut(Basis::Code)
            }
            Predicate::Selected => Fate::Selective,
            predicate => {
                let bases = [
                    (Configuration::default(), Basis::Target),
                    (Configuration { shown: &[], ..known }, Basis::Build),
                    (known, Basis::Code),
                ];
                match bases.into_iter().find_map(|(known, basis)| Some((predicate.holds(known)?, basis))) {
                    Some((false, basis)) => Fate::ConfiguredOut(basis),
                    // It ships, and a build of tests lacks it.
                    Some((true, _)) if predicate.mentions_test() => Fate::Selective,
                    Some((true, _)) => Fate::Stays,
                    None => Fate::Doubtful,
                }
            }
        }
    }

    /// In a macro's rule, rustc can put code at an earlier use of a parameter, even at one that `cfg` left out.
    fn has_only_borrowed_code_in(&self, extent: &Extent) -> bool {
        let is_parameter = |at: &Point| {
            self.line(at.line).and_then(|line| line.get((at.column as usize).checked_sub(1)?)) == Some(&b'$')
        };
        let later = &self.points[self.points.partition_point(|&at| at < extent.start)..];
        !self.is_c && later.iter().take_while(|&&at| at < extent.end).all(is_parameter)
    }

    /// A jump can be compiled and have no instruction, so having none shows nothing. A value that it returns needs one,
    /// unless the function has no other way to end.
    fn only_jumps(&self, outline: &Outline, extent: &Extent) -> bool {
        let statements = || outline.statements_in(extent).map(|id| &outline.statements[id]);
        let function = outline.owner_of(extent.start).map(|owner| &outline.functions[owner].extent);
        let last_brace = |function: &Extent| Point { column: function.end.column.saturating_sub(1), ..function.end };
        let goes_on = function.is_some_and(|function| self.has_code_in(&(extent.end..last_brace(function))));
        let is_work = |statement: &Statement| match statement.kind {
            StatementKind::Jump => goes_on && statement.quote.text.trim_end_matches(';').starts_with("return "),
            kind => matches!(kind, StatementKind::Plain | StatementKind::Macro | StatementKind::Argument),
        };
        statements().any(|statement| statement.kind == StatementKind::Jump) && !statements().any(is_work)
    }

    /// The optimiser leaves statements without instructions of their own, so there having none shows nothing.
    fn has_only_plain_code_in(&self, extent: &Extent) -> bool {
        let lines = extent.start.line..=extent.end.line.max(extent.start.line);
        !self.is_optimised && self.has_code_in(extent) && self.optimised_lines.range(lines).next().is_none()
    }

    fn take_generated(&mut self, outline: &mut Outline, premises: &Premises) {
        let rules = outline
            .functions
            .iter()
            .filter(|function| function.kind == FunctionKind::Macro && is_generated(premises, &function.name));
        let mut found: Vec<(Extent, String)> = rules.map(|rule| (rule.extent.clone(), rule.name.clone())).collect();
        outline.remove(&found.iter().map(|(extent, _)| extent.clone()).collect());
        let named = |used: &(Extent, String)| {
            let own = outline.macros_of(used).into_iter().find(|own| is_generated(premises, &own.name))?;
            Some((used.0.clone(), own.name))
        };
        let uses: Vec<(Extent, String)> = outline.expansions.iter().filter_map(named).collect();
        found.extend(take_expansions(outline, uses));
        outline.link();
        self.generated = found;
    }

    /// Gives each condition that may be constant the value that the source has for it.
    pub(super) fn settle_constants(&mut self, constants: &Constants) {
        let Some(outline) = &mut self.outline else { return };
        for decision in outline.decisions.iter_mut().chain(outline.operands.values_mut()) {
            for atom in decision
                .atoms
                .iter_mut()
                .filter(|atom| atom.constancy == Constancy::Possible && atom.conditions.len() == 1)
            {
                atom.constancy = constants
                    .value(&decision.conditions[atom.conditions.start].text)
                    .map_or(Constancy::Possible, |value| Constancy::Known(value != 0));
            }
        }
    }
}

/// Takes out what lies wholly in some uses of C macros, and gives those that are no part of a decision which stays.
fn take_expansions(outline: &mut Outline, mut uses: Vec<(Extent, String)>) -> Vec<(Extent, String)> {
    let is_inside = |used: &Extent, part: &Extent| used.start <= part.start && part.end <= used.end;
    let is_users_own = |used: &Extent, decision: &Decision| {
        // The macro gives only the test, and what that chooses between is written outside it.
        let statement = outline.statement_at(decision.start()).map(|id| outline.statements[id].start());
        let chooses_outside = match decision.role {
            Role::If | Role::Loop => statement.is_some_and(|start| start < used.start),
            _ => decision.arms.iter().flatten().any(|arm| !is_inside(used, arm)),
        };
        let is_test = chooses_outside && used.contains(&decision.start());
        let joins_it = decision.atoms.len() > 1 && decision.atoms.iter().any(|atom| is_inside(used, &atom.extent));
        is_test || joins_it && !is_inside(used, &decision.quote.extent)
    };
    uses.retain(|(used, _)| {
        let around = outline.statement_at(used.start).map_or(used.start, |id| outline.statements[id].start());
        let mut statements = outline.statements_in(used).map(|id| &outline.statements[id]);
        let opens = |part: &Extent| used.contains(&part.start) && part.end > used.end;
        let has_arm_outside = |found: &Match| found.arms.iter().any(|arm| arm.quote.extent.start >= used.end);
        // It may give only the head of the user's function or `switch`.
        let is_head = outline.owner_of(used.end).is_some_and(|id| opens(&outline.functions[id].extent))
            || outline.matches_in(used).any(|id| has_arm_outside(&outline.matches[id]));
        // A statement that is written in an argument is the user's own, and so is all around it.
        !is_head
            && !statements.any(|own| own.quote.shown.start > used.start)
            && !outline.decisions_in(&(around..used.end)).any(|id| is_users_own(used, &outline.decisions[id]))
    });
    // A statement that starts with such a use still counts, as a plain one. So do a decision and a call around it.
    let inner: Extents = uses.iter().map(|(used, _)| used.start.next()..used.end).collect();
    let is_made = |part: &Extent| {
        uses.get(uses.partition_point(|(used, _)| used.end < part.end)).is_some_and(|(used, _)| is_inside(used, part))
    };
    outline.decisions.retain(|decision| !is_made(&decision.quote.extent));
    outline.calls.retain(|call| !is_made(&call.quote.extent));
    outline.functions.retain(|function| !is_made(&function.extent));
    outline.remove(&inner);
    for statement in outline
        .statements
        .iter_mut()
        .filter(|own| inner.contains(own.start().next()) && own.kind == StatementKind::Block)
    {
        *statement = Statement { kind: StatementKind::Plain, control: Control::Other, ..statement.clone() };
    }
    uses
}

fn is_opaque(predicate: &Predicate) -> bool {
    predicate.any_part(&|part| !matches!(part, Predicate::Cfg(..)))
}
