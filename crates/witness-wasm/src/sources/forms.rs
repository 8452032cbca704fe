//! Gives each file of C or C++ a form for each tree that units make of it, and moves the code's positions into those forms.
//!
//! Code that stays with the file as the debug information names it has no outline, and is measured at object level.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Context, Result};
use rayon::prelude::*;
use witness_core::model::{OutlineSource, SourceLink};
use witness_outline::tree::{Tree, Usage};
use witness_outline::{FileId, Point, TreeFile, outline_of_tree};

use super::outlines::{Built, Need, Outlines};
use super::{SourceText, Sources};
use crate::read::{Body, DebugInfo, Module, Positions, Row};
use crate::units::{Fingerprint, Position, TwinFunction, UnitOutline};

const OTHER_CODE: &str = "has code that clang does not give with the flags that witness could find; build it with `witness suite` or through `witness cc`, or write a compile_commands.json";

/// A unit's outline, and the form of each of its files.
#[derive(Clone, Copy)]
struct Placed<'a> {
    unit: &'a UnitOutline<usize>,
    forms: &'a [Option<FileId>],
}

impl Placed<'_> {
    /// `own` is where the module itself has it.
    fn point(&self, position: Position, own: Option<Point>) -> Option<Point> {
        let (file, place) = position?;
        file.and_then(|file| *self.forms.get(file as usize)?).map(|form| place.in_file(form)).or(own)
    }
}

impl Sources<'_> {
    pub(super) fn add_forms(
        &mut self,
        built: &Built,
        needs: &[Need],
        outlines: &Outlines,
        debug: &mut [DebugInfo],
    ) -> Result<()> {
        for name in outlines.units.iter().flat_map(|unit| &unit.files).map(|file| &file.path) {
            self.add_unless_known(name.clone());
        }
        self.read_new_files(false);
        let forms = self.make_forms(outlines)?;
        let mut placed: Vec<HashMap<_, Placed>> = debug.iter().map(|_| HashMap::new()).collect();
        for (index, need) in needs.iter().enumerate() {
            match outlines.answers.get(index).context("its outlines are of other modules")? {
                Ok(answer) => {
                    let unit = outlines.units.get(*answer).context("its outlines are malformed")?;
                    need.unit.map(|(module, id)| placed[module].insert(id, Placed { unit, forms: &forms[*answer] }));
                }
                Err(error) => self.note_failure(need, error),
            }
        }
        for need in self.unread_files(needs, outlines.units.iter()) {
            self.note_failure(&need, outlines.failures.get(&need.main).map_or("no unit reads it", String::as_str));
        }
        let move_module =
            |(((_, module), debug), placed): ((&(&str, &Module), &mut DebugInfo), &HashMap<_, Placed>)| {
                let moved = module.bodies.par_iter().filter_map(|body| {
                    self.moved(module, debug, body, *placed.get(&debug.unit_id_of(body.code.range())?)?)
                });
                debug.move_functions(moved.collect());
            };
        built.modules.par_iter().zip(&mut *debug).zip(&placed).for_each(move_module);

        for file in self.files.values_mut().filter(|file| file.is_c) {
            (file.points, file.optimised_lines) = Default::default();
        }
        for debug in debug {
            let in_each_form =
                |at: &Point| self.forms_of(at.file).iter().map(|&file| Point { file, ..*at }).collect::<Vec<_>>();
            debug.disputed = debug.disputed.iter().flat_map(in_each_form).collect();
            self.note_code(debug, |file| file.is_c);
        }
        self.finish_forms();
        Ok(())
    }

    /// For each file of each unit.
    fn make_forms(&mut self, outlines: &Outlines) -> Result<Vec<Vec<Option<FileId>>>> {
        let mut made: HashMap<(FileId, usize), FileId> = HashMap::new();
        let mut usages: HashMap<FileId, (&Tree, Usage)> = HashMap::new();
        let mut all = Vec::new();
        for unit in &outlines.units {
            let mut forms = Vec::new();
            for file in &unit.files {
                let plain = self.by_name[&self.locator.usual_name(file.path.clone())][0];
                let form = self.files[plain]
                    .accept(file)
                    .map(|tree| (*made.entry((plain, tree)).or_insert_with(|| self.add_form(plain)), tree));
                if let Some((form, tree)) = form {
                    let tree = outlines.trees.get(tree).context("its outlines are malformed")?;
                    usages.entry(form).or_insert((tree, Usage::default())).1.add(file.usage.clone());
                    self.files[form].note_source(unit.source);
                }
                forms.push(form.map(|(form, _)| form));
            }
            let placed = Placed { unit, forms: &forms };
            for at in unit.functions.iter().flat_map(|twin| &twin.rows).filter_map(|&(_, at)| placed.point(at, None)) {
                self.files[at.file].twin_points.push(at);
            }
            all.push(forms);
        }
        let outline = |(&number, (tree, usage)): (&FileId, &(&Tree, Usage))| {
            let (file, written) = (self.file(number), self.file(number).written.as_deref().unwrap_or_default());
            let form_of = |name: &String| {
                self.by_name.get(name)?.last().copied().filter(|&form| self.file(form).written.is_some())
            };
            let included: Vec<Option<FileId>> = tree.included.iter().map(form_of).collect();
            let is_guessed = file.outline_source == Some(OutlineSource::Guess);
            let outline = outline_of_tree(
                TreeFile { path: &file.name, number, written, tree, usage, included: &included, is_guessed },
                self.premises,
            );
            Ok((number, outline.with_context(|| format!("cannot use the outline of {}", file.name))?))
        };
        for (form, outline) in usages.par_iter().map(outline).collect::<Result<Vec<_>>>()? {
            self.files[form].outline = Some(outline);
        }
        Ok(all)
    }

    fn add_form(&mut self, plain: FileId) -> FileId {
        let form = self.files.push(self.files[plain].as_form());
        self.by_name.entry(self.files[plain].name.clone()).or_default().push(form);
        form
    }

    /// The unit's own file is unread even if it has no code, since nothing lists what it holds.
    fn note_failure(&mut self, need: &Need, error: &str) {
        let main = self.by_name.get(&need.main).map(|forms| forms[0]);
        for id in need.files.iter().copied().chain(main) {
            let file = &mut self.files[id];
            if file.is_in_scope() && !file.is_foreign_header() && (Some(id) == main || !file.points.is_empty()) {
                file.is_c = true;
                file.refuse(&format!("could not be outlined ({error})"));
            }
        }
    }

    /// The positions of a function in the forms. `None` if they cannot be trusted there.
    fn moved(&self, module: &Module, debug: &DebugInfo, body: &Body, placed: Placed) -> Option<Positions> {
        let own = debug.positions_of(body.code.range());
        let mut points = own.rows.iter().map(|row| &row.position).chain(&own.calls).flatten();
        if !points.any(|at| self.file(at.file).is_in_scope()) {
            return None;
        }
        if !debug.unit_of(body.code.range())?.is_unoptimised {
            return Some(self.as_written(own, placed));
        }
        let twin = placed.unit.twin_of(&Fingerprint::of(module, debug, body).ok()?);
        match twin.filter(|twin| twin.calls.len() == own.calls.len()) {
            Some(twin) => Some(by_twin(twin, placed, own)),
            None => Some(self.as_written(own, placed))
                .filter(|moved| !module.is_expanded() && self.hides_nothing(moved, placed)),
        }
    }

    /// The unit's forms of the file that `point` lies in.
    fn forms_at(&self, point: Point, placed: Placed) -> impl Iterator<Item = FileId> {
        placed.forms.iter().flatten().copied().filter(move |form| self.forms_of(point.file).contains(form))
    }

    fn as_written(&self, mut own: Positions, placed: Placed) -> Positions {
        for at in own.rows.iter_mut().map(|row| &mut row.position).chain(&mut own.calls).flatten() {
            at.file = self.forms_at(*at, placed).next().unwrap_or(at.file);
        }
        own
    }

    /// The module's own positions do for a function in which no macro or `#if` hides anything.
    fn hides_nothing(&self, moved: &Positions, placed: Placed) -> bool {
        let points =
            moved.rows.iter().map(|row| &row.position).chain(&moved.calls).flatten().filter(|at| at.column > 0);
        let mut checked = BTreeSet::new();
        for (&at, outline) in points.filter_map(|at| Some((at, self.outline(at.file)?))) {
            let Some(owner) = outline.owner(at) else { return false };
            let is_plain = || {
                self.forms_at(at, placed).count() == 1
                    && outline.has_only_written_parts(&outline.functions[owner].extent)
            };
            if checked.insert((at.file, owner)) && !is_plain() {
                return false;
            }
        }
        true
    }

    fn finish_forms(&mut self) {
        let premises = self.premises;
        for file in self.files.values_mut().filter(|file| file.is_c && file.is_in_scope()) {
            file.points.sort_unstable();
            file.twin_points.sort_unstable();
            if file.outline.is_some() {
                file.configure(premises, false);
            } else if !file.points.is_empty() && !file.is_foreign_header() && file.link != SourceLink::Missing {
                file.refuse(OTHER_CODE);
            }
        }
        // What one reading of a header skips, as the second does behind a guard, another may have seen.
        for forms in self.by_name.values().filter(|forms| forms.len() > 2) {
            let lines = |form: &FileId| -> BTreeSet<u32> {
                self.files[*form].unseen.iter().map(|quote| quote.extent.start.line).collect()
            };
            let never_seen = forms[1..].iter().map(lines).reduce(|all, next| &all & &next).unwrap_or_default();
            for &form in forms {
                self.files[form]
                    .unseen
                    .retain(|quote| never_seen.contains(&quote.extent.start.line) && form == forms[1]);
            }
        }
    }
}

fn by_twin(twin: &TwinFunction, placed: Placed, own: Positions) -> Positions {
    let row = |&(offset, position): &(u32, Position)| {
        let offset = offset.saturating_add(own.body.start as u32);
        let before = own.rows[..own.rows.partition_point(|row| row.offset <= offset)].last();
        Row { offset, position: placed.point(position, before.and_then(|row| row.position)), unit: own.rows[0].unit }
    };
    let rows = twin.rows.iter().map(row).filter(|row| own.body.contains(&(row.offset as usize))).collect();
    let calls = twin.calls.iter().zip(&own.calls).map(|(&position, &at)| placed.point(position, at)).collect();
    Positions { rows, calls, ..own }
}

impl SourceText {
    /// The index of the tree, unless this file cannot use it.
    fn accept(&mut self, outline: &crate::units::FileOutline<usize>) -> Option<usize> {
        self.is_c = true;
        match &outline.tree {
            _ if !self.is_in_scope() || self.written.is_none() || self.link == SourceLink::Mismatched => {}
            _ if self.md5() != outline.md5 => self.note_mismatch(),
            Ok(tree) => return Some(*tree),
            Err(fault) => self.refuse(fault),
        }
        None
    }

    /// A form that some unit only guessed at is a guess, unless a real command gives the same.
    fn note_source(&mut self, source: OutlineSource) {
        self.outline_source = Some(self.outline_source.map_or(source, |known| known.min(source)));
        if source == OutlineSource::Launcher {
            self.link = SourceLink::Checksum;
        }
    }
}
