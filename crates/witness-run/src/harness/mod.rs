//! Tests that run outside witness, on another engine or on hardware.

mod bindgen;
mod output;

use std::path::{Path, absolute};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
pub use bindgen::BindgenSuite;
use witness_core::model::{Manifest, Run};

use super::{ScratchFolder, process, shell};
use witness_io::files;

pub struct Harness<'a> {
    /// For the system's shell.
    pub command: &'a str,
    /// The instrumented module.
    pub module: &'a Path,
    pub manifest: &'a Path,
    /// Where the command runs.
    pub folder: &'a Path,
    /// For all of its tests together.
    pub timeout: Duration,
}

impl Harness<'_> {
    /// `manifest` is what the file `self.manifest` holds.
    pub fn run(&self, manifest: &Manifest) -> Result<Run> {
        super::admit(manifest, &[files::read(self.module)?])?;
        let scratch = ScratchFolder::new()?;
        let output = absolute(scratch.path().join("output.json"))?;
        let mut shell = shell(self.command)?;
        shell
            .current_dir(self.folder)
            .env("WITNESS_MODULE", absolute(self.module)?)
            .env("WITNESS_MANIFEST", absolute(self.manifest)?)
            .env("WITNESS_OUTPUT", &output);
        let mut measure = || {
            let status = process::run(&mut shell, self.timeout).context("it could not be started")?;
            let status = status.with_context(|| format!("it did not end within {} s", self.timeout.as_secs_f64()))?;
            ensure!(status.success(), "it ended with {status}");
            let wrote = output.metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
            ensure!(wrote, "it wrote nothing to the file that WITNESS_OUTPUT names");
            Self::read_output(self.command, &files::read_text(&output)?, manifest)
        };
        measure().with_context(|| format!("the harness `{}` failed", self.command))
    }

    /// The run that a harness's JSON describes.
    pub fn read_output(command: &str, json: &str, manifest: &Manifest) -> Result<Run> {
        output::read(command, json, manifest).context("its output cannot be used")
    }
}
