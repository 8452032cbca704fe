//! Gives a stripped module the debug information of another file, once that is shown to fit.

use anyhow::{Context, Result, bail, ensure};
use wasmparser::Parser;
use witness_core::model::Fit;
use witness_outline::FileId;

use super::source_map::SourceMap;
use super::{Body, DebugInfo, Descriptions, Module, Sections};

const SAME_BUILD: &str = "take both from one build, after every tool that rewrites its code";

/// `modules` are those of `binary`. `split` gives the core modules of a binary.
pub fn adopt_debug_file<'a>(
    modules: &mut [Module<'a>],
    binary: &[u8],
    debug: &'a [u8],
    split: fn(&'a [u8]) -> Result<Vec<&'a [u8]>>,
) -> Result<Fit> {
    let mut fit = Fit::Layout;
    if debug.starts_with(b"\0asm") {
        let (ours, theirs) = (Sections::read(binary)?, Sections::read(debug)?);
        let foreign = theirs.foreign_to(&ours);
        ensure!(foreign.is_empty(), "it is of other code: these sections differ: {}; {SAME_BUILD}", foreign.join(", "));
        fit = match ours.build_id().zip(theirs.build_id()) {
            _ if ours.runs_as(&theirs) => Fit::Twin,
            Some((ours, theirs)) if ours == theirs => Fit::BuildId,
            Some(_) => bail!("it is of other code: its build id differs; {SAME_BUILD}"),
            None => Fit::Layout,
        };
        modules.iter_mut().zip(split(debug)?).try_for_each(|(module, twin)| module.adopt_custom_sections(twin))?;
    } else if let [module] = modules {
        module.source_map = Some(SourceMap::read(debug)?);
    }
    if fit != Fit::Twin {
        ensure!(!Parser::is_component(binary), "a component needs its unstripped twin, with every section the same");
        modules.iter().try_for_each(check_layout)?;
    }
    Ok(fit)
}

/// Without the code to compare, every function and position that is described must be where the module has one.
fn check_layout(module: &Module) -> Result<()> {
    let debug = Descriptions::read(module, &|_, _| Some(FileId::FIRST))
        .context("its debug information is broken")?
        .unchecked(module);
    ensure!(debug.rows.iter().any(|row| row.position.is_some()), "it has no position in the module's code");
    let is_outside = |offset: usize| !(module.code.start..=module.code.end).contains(&offset);
    if let Some(row) = debug.rows.iter().find(|row| is_outside(row.offset as usize)) {
        bail!("it is of other code: it has a position at byte {}, outside the code; {SAME_BUILD}", row.offset);
    }
    for body in &module.bodies {
        let index = body.index();
        ensure!(describes(&debug, body), "it is of other code: it does not fit function {index}; {SAME_BUILD}");
    }
    Ok(())
}

/// Whether what is said of a function, if anything, has the function's extent and lies between its instructions.
pub fn describes(debug: &DebugInfo, body: &Body) -> bool {
    let range = body.code.range();
    let has_extent = debug
        .frames_in(range.clone())
        .first()
        .is_none_or(|frame| matches!(&frame.ranges[..], [only] if (only.start as usize..only.end as usize) == range));
    has_extent && body.has_instructions_at(debug.rows_in(range).iter().map(|row| row.offset as usize))
}
