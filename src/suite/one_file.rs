//! Instruments one file, outside any verdict.

use std::path::Path;

use anyhow::{Result, ensure};
use witness_core::model::Manifest;
use witness_io::log;

use witness_io::{files, outputs};
use witness_wasm::{Input, Options, Origin};

pub fn refuse_in_place(input: &Path, output: &Path) -> Result<()> {
    let is_in_place = output.canonicalize().is_ok_and(|output| input.canonicalize().is_ok_and(|input| input == output));
    ensure!(
        !is_in_place,
        "{} is the input too, and evidence needs the original; choose another --output",
        output.display()
    );
    Ok(())
}

/// Writes the instrumented module or component.
pub fn instrument_file(input: &Path, output: &Path, options: &Options) -> Result<Manifest> {
    let bytes = files::read_at_most(input, witness_wasm::MAX_MODULE_BYTES)?;
    let named = Input { name: &files::file_name(input), instrumented_name: &files::file_name(output), bytes: &bytes };
    let mut instrumented = witness_wasm::instrument(&[named], options)?;
    for warning in &instrumented.warnings {
        log!("warning: {warning}");
    }
    if let Origin::Disk { root, .. } = &options.sources {
        super::freshness::check(root, None, &mut instrumented.manifest, &[input.to_owned()])?;
        super::private::drop_own_folder(&mut instrumented.manifest.inventory, root);
    }
    outputs::write(output, &instrumented.binaries[0])?;
    Ok(instrumented.manifest)
}
