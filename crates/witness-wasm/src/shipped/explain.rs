//! Says where one branch comes from: by its own position first, and then by that of the value that it tests.

use witness_core::model::{ObjectClass, ScopeRule};

use super::zones::{Written, Zone, Zones};
use crate::analysis::{Generator, frame_generators, named_macro};
use crate::files::{Sources, is_foreign};
use crate::find::Guards;
use crate::read::{Compiled, Kind, Origin};
use witness_outline::Point;

/// Without debug information, only names that a project cannot have chosen show that a function is a library's.
const LIBRARY_CRATES: [&str; 5] = ["core", "alloc", "std", "compiler_builtins", "__rustc"];
const LINKER_FUNCTIONS: [&str; 5] =
    ["__wasm_call_ctors", "__wasm_call_dtors", "__wasm_init_memory", "__wasm_init_tls", "__wasm_apply_data_relocs"];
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
    guards: Guards,
    generators: Vec<Option<Generator>>,
    /// For each frame, where its function is declared, or else its first position.
    homes: Vec<Option<Point>>,
}

impl Explanation<'_> {
    pub fn unexplained(why: &str, position: Option<Point>) -> Self {
        Self { class: ObjectClass::Unexplained, detail: why.to_owned(), position, owner: None }
    }
}

impl<'a> Explainer<'a> {
    pub fn new(function: &'a Compiled, sources: &'a Sources) -> Self {
        let text_at = |op: usize| function.position(op).and_then(|at| sources.file(at.file).text_at(at));
        let mut homes: Vec<Option<Point>> =
            (0..function.frames.len().max(1)).map(|frame| function.routine(frame)?.declared).collect();
        function.origins.iter().for_each(|origin| homes[origin.frame] = homes[origin.frame].or(origin.position));
        let (guards, generators) = (Guards::find(function, &text_at), frame_generators(function, sources));
        Self { function, sources, guards, generators, homes }
    }

    pub fn explain<'z>(&self, site: usize, zones: &Zones<'z>) -> Explanation<'z> {
        let own = self.function.origins[site];
        let found =
            |(class, detail), origin: Origin| Explanation { class, detail, position: origin.position, owner: None };
        let in_source = |origin: Origin| {
            let &Zone { written, arm, .. } = *self.zones_at(origin, zones).first()?;
            let named = arm.map_or((ObjectClass::Decision, written.3), |text| (ObjectClass::Arm, text));
            Some(Explanation { owner: Some(written), ..found((named.0, named.1.to_owned()), origin) })
        };
        let in_library = |origin: Origin| Some(found(self.library(origin)?, origin));
        let guard = |purpose: String| found((ObjectClass::Guard, purpose), own);
        let tested = || self.tested(site).into_iter().map(|op| self.function.origins[op]);
        (self.guards.0.get(&site).map(|found| guard(found.routine.clone())))
            .or_else(|| in_source(own))
            .or_else(|| in_library(own))
            .or_else(|| self.generator(site).map(guard))
            .or_else(|| tested().find_map(in_source))
            .or_else(|| self.predicate_call(own).and_then(in_source))
            .or_else(|| self.standard_macro(own.position?).map(|name| found((ObjectClass::Library, name), own)))
            .or_else(|| {
                tested().filter(|origin| own.position.is_none() && origin.position.is_some()).find_map(in_library)
            })
            .unwrap_or_else(|| Explanation::unexplained(self.obstacle(own), own.position))
    }

    pub fn zones_at<'s, 'z>(&self, origin: Origin, zones: &'s Zones<'z>) -> Vec<&'s Zone<'z>> {
        origin.position.map(|at| zones.around(at, self.homes[origin.frame])).unwrap_or_default()
    }

    /// The ops that work out what a branch tests, down to its comparisons.
    pub fn tested(&self, site: usize) -> Vec<usize> {
        let code = &self.function.code;
        let (mut found, mut next) = (Vec::from_iter(code.ops[site].operands[0]), 0);
        while let Some(&op) = found.get(next).filter(|_| found.len() < MAX_TESTED) {
            match code.peel(op) {
                Some((inner, _)) => found.push(inner),
                None if matches!(code.kind(op), Kind::And | Kind::Or) => {
                    found.extend(code.ops[op].operands.iter().flatten())
                }
                None => {}
            }
            next += 1;
        }
        // Reading a local or a constant has no position of its own.
        found.retain(|&op| !matches!(code.kind(op), Kind::Get(_) | Kind::Const(_)));
        found
    }

    /// Where a function of one statement was called, if `origin` lies in one. Its value is then what the caller tests.
    fn predicate_call(&self, origin: Origin) -> Option<Origin> {
        let (point, (frame, position)) = origin.position.zip(self.function.frames.get(origin.frame)?.caller)?;
        let outline = self.sources.outline(point.file)?;
        let statements = outline.statements_in(&outline.functions[outline.owner_of(point)?].extent);
        let is_only = statements.len() == 1 && outline.statement_at(point) == Some(statements.start);
        is_only.then_some(Origin { position, frame })
    }

    fn generator(&self, site: usize) -> Option<String> {
        let by_frame = self.function.chain(site).find_map(|origin| self.generators[origin.frame].clone());
        let (_, name) = by_frame.or_else(|| named_macro(self.sources, self.function.position(site)?))?;
        Some(format!("generated: {name}"))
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
            _ => (file.outline.is_none() && is_foreign(&file.name)).then_some(ObjectClass::Library),
        }
    }

    /// Both the position and the function must be a library's.
    fn library(&self, origin: Origin) -> Option<(ObjectClass, String)> {
        let function = self.function;
        let described = function.routine(origin.frame).map(|routine| routine.name.as_str());
        let compiled = function.module.name(function.index).filter(|_| origin.frame == 0);
        let name = compiled.or(described).filter(|name| !name.is_empty())?;
        // wasm-bindgen demangles names itself, and leaves `[HASH]` after the crate.
        let root = name.split_once("::").and_then(|(root, _)| root.split('[').next());
        let is_reserved = LINKER_FUNCTIONS.contains(&name) || root.is_some_and(|root| LIBRARY_CRATES.contains(&root));
        let class = match self.homes[origin.frame] {
            Some(home) => self.left_out(home).filter(|_| origin.position.is_none_or(|at| self.left_out(at).is_some())),
            None => is_reserved.then_some(ObjectClass::Library),
        };
        Some((class?, name.to_owned()))
    }

    fn obstacle(&self, origin: Origin) -> &'static str {
        match origin.position {
            None if self.homes[0].is_none() => "its function has no debug information",
            None => "neither it nor what it tests has a position in a decision",
            Some(at) if self.left_out(at).is_some() => {
                "its position is out of scope, and no named function accounts for that"
            }
            Some(at) if self.sources.outline(at.file).is_none() => "witness could not read the decisions of its source",
            Some(_) => "the source has no decision at its position",
        }
    }
}
