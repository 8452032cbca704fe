//! Says where one branch comes from: by its own position first, and then by that of the value that it tests.

use witness_core::model::{ObjectClass, ScopeRule};

use super::zones::{Written, Zone, Zones};
use crate::analysis::{Generator, frame_generators, named_macro};
use crate::find::Checks;
use crate::read::{Compiled, FrameId, OpId, OpKind, Provenance, is_toolchain_name};
use crate::sources::Sources;
use witness_outline::Point;
use witness_outline::index::PrimaryMap;

/// The most values that are looked at for one branch.
const MAX_TESTED: usize = 32;

pub struct Explanation<'a> {
    pub class: ObjectClass,
    pub detail: String,
    pub position: Option<Point>,
    pub owner: Option<Written<'a>>,
}

pub struct Explainer<'a> {
    function: &'a Compiled<'a>,
    sources: &'a Sources<'a>,
    checks: Checks,
    generators: PrimaryMap<FrameId, Option<Generator>>,
    /// For each frame, where its function is declared, or else its first position.
    homes: PrimaryMap<FrameId, Option<Point>>,
}

impl Explanation<'_> {
    pub fn unexplained(why: &str, position: Option<Point>) -> Self {
        Self { class: ObjectClass::Unexplained, detail: why.to_owned(), position, owner: None }
    }
}

impl<'a> Explainer<'a> {
    pub fn new(function: &'a Compiled, sources: &'a Sources) -> Self {
        let mut homes: PrimaryMap<FrameId, Option<Point>> =
            function.frames().map(|frame| function.declared(frame)).collect();
        for origin in function.origins.values() {
            homes[origin.frame] = homes[origin.frame].or(origin.position);
        }
        Self {
            function,
            sources,
            checks: Checks::find(function, sources),
            generators: frame_generators(function, sources),
            homes,
        }
    }

    pub fn explain<'z>(&self, site: OpId, zones: &Zones<'z>) -> Explanation<'z> {
        let own = self.function.origins[site];
        let here =
            |class: ObjectClass, detail: String| Explanation { class, detail, position: own.position, owner: None };
        if let Some(check) = self.checks.get(site) {
            return here(ObjectClass::Guard, check.purpose.clone());
        }
        if let Some(found) = self.in_source(own, zones).or_else(|| self.in_library(own)) {
            return found;
        }
        if let Some(generator) = self.generator(site) {
            return here(ObjectClass::Guard, format!("generated: {}", generator.name));
        }
        let tested: Vec<Provenance> = self.tested(site).into_iter().map(|op| self.function.origins[op]).collect();
        if let Some(found) =
            tested.iter().copied().chain(self.predicate_call(own)).find_map(|origin| self.in_source(origin, zones))
        {
            return found;
        }
        let in_library = match own.position {
            Some(point) => self.standard_macro(point).map(|name| here(ObjectClass::Library, name)),
            None => {
                tested.into_iter().filter(|origin| origin.position.is_some()).find_map(|origin| self.in_library(origin))
            }
        };
        in_library.unwrap_or_else(|| Explanation::unexplained(self.obstacle(own), own.position))
    }

    fn in_source<'z>(&self, origin: Provenance, zones: &Zones<'z>) -> Option<Explanation<'z>> {
        let &Zone { written, arm, .. } = *self.zones_at(origin, zones).first()?;
        let (class, text) = arm.map_or((ObjectClass::Decision, written.text), |text| (ObjectClass::Arm, text));
        Some(Explanation { class, detail: text.to_owned(), position: origin.position, owner: Some(written) })
    }

    pub fn zones_at<'s, 'z>(&self, origin: Provenance, zones: &'s Zones<'z>) -> Vec<&'s Zone<'z>> {
        origin.position.map(|at| zones.around(at, self.homes[origin.frame])).unwrap_or_default()
    }

    /// The ops that work out what a branch tests, down to its comparisons.
    pub fn tested(&self, site: OpId) -> Vec<OpId> {
        let code = &self.function.code;
        let (mut found, mut next) = (Vec::from_iter(code.ops[site].operands[0]), 0);
        while let Some(&op) = found.get(next).filter(|_| found.len() < MAX_TESTED) {
            match code.peel(op) {
                Some((inner, _)) => found.push(inner),
                None if matches!(code.kind(op), OpKind::And | OpKind::Or) => {
                    found.extend(code.ops[op].operands.iter().flatten())
                }
                None => {}
            }
            next += 1;
        }
        // Reading a local or a constant has no position of its own.
        found.retain(|&op| !matches!(code.kind(op), OpKind::Get(_) | OpKind::Const(_)));
        found
    }

    /// Where a function of one statement was called, if `origin` lies in one. Its value is then what the caller tests.
    fn predicate_call(&self, origin: Provenance) -> Option<Provenance> {
        let point = origin.position?;
        let outline = self.sources.outline(point.file)?;
        let statements: Vec<_> =
            outline.statements_in(&outline.functions[outline.owner_of(point)?].extent).take(2).collect();
        if statements == [outline.statement_at(point)?] { self.function.call_site(origin.frame) } else { None }
    }

    fn generator(&self, site: OpId) -> Option<Generator> {
        let by_frame = self.function.chain(site).find_map(|origin| self.generators[origin.frame].clone());
        by_frame.or_else(|| named_macro(self.sources, self.function.position(site)?))
    }

    /// rustc gives the code of such a macro the position of its use.
    fn standard_macro(&self, point: Point) -> Option<String> {
        let mut uses = self.sources.outline(point.file)?.macro_uses.iter();
        uses.find(|used| used.quote.extent.start == point && used.is_standard()).map(|used| format!("{}!", used.name))
    }

    /// The class of code at `point`, if no source of it is measured.
    fn left_out(&self, point: Point) -> Option<ObjectClass> {
        let file = self.sources.file(point.file);
        match file.left_out {
            Some((ScopeRule::Package | ScopeRule::Toolchain, _)) => Some(ObjectClass::Library),
            _ if !self.sources.contains(point) => Some(ObjectClass::OutOfScope),
            _ => (file.outline.is_none() && file.is_foreign).then_some(ObjectClass::Library),
        }
    }

    /// Both the position and the function must be a library's.
    fn in_library<'z>(&self, origin: Provenance) -> Option<Explanation<'z>> {
        let function = self.function;
        let described = function.routine(origin.frame).map(|routine| routine.name.as_str());
        let compiled = function.module.name(function.index).filter(|_| origin.frame == FrameId::FIRST);
        let name = compiled.or(described).filter(|name| !name.is_empty())?;
        let class = match self.homes[origin.frame] {
            Some(home) => self.left_out(home).filter(|_| origin.position.is_none_or(|at| self.left_out(at).is_some())),
            None => is_toolchain_name(name).then_some(ObjectClass::Library),
        };
        Some(Explanation { class: class?, detail: name.to_owned(), position: origin.position, owner: None })
    }

    fn obstacle(&self, origin: Provenance) -> &'static str {
        match origin.position {
            None if self.homes[FrameId::FIRST].is_none() => "its function has no debug information",
            None => "neither it nor what it tests has a position in a decision",
            Some(at) if self.left_out(at).is_some() => {
                "its position is out of scope, and no named function accounts for that"
            }
            Some(at) if self.sources.outline(at.file).is_none() => "witness could not read the decisions of its source",
            Some(_) => "the source has no decision at its position",
        }
    }
}
