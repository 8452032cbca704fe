//! The step's outputs, and the folder that action.yml uploads.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use witness_core::model::Metric;
use witness_verify::{json, layout};

use super::inputs::Inputs;
use super::links::Links;
use super::results::Results;
use super::revision::is_commit;
use super::runner::{Runner, set_output};
use super::{artifact, comment};
use crate::render::delta::Delta;
use crate::render::export;
use crate::render::trend::{BADGE, CommitFigures, FIGURES};
use crate::suite::TIMINGS;
use witness_io::{files, outputs};

pub const DELTA: &str = "witness-delta.json";

fn set_path(name: &str, path: &Path) -> Result<()> {
    set_output(name, &path.to_string_lossy())
}

/// Copies `paths` to a folder of their own: the uploader reads a path as a glob.
pub fn offer_artifact(inputs: &Inputs, runner: &Runner, name: &str, paths: &[PathBuf]) -> Result<()> {
    let stage = tempfile::Builder::new().prefix("witness-artifact-").tempdir_in(&runner.temp);
    let stage = stage.with_context(|| format!("cannot write in {}", runner.temp.display()))?.keep();
    for path in paths {
        std::fs::copy(path, stage.join(files::file_name(path)))
            .with_context(|| format!("cannot copy {}", path.display()))?;
    }
    set_path("output-dir", &inputs.output_dir)?;
    set_output("artifact-name", name)?;
    set_path("artifact-path", &stage)?;
    set_output("upload", &inputs.upload_artifact.to_string())
}

/// Writes the exports beside the evidence, with paths from the repository's root.
pub fn offer_exports(inputs: &Inputs, head: &Results, links: &Links) -> Result<()> {
    let placed = head.export(&links.folder);
    let exports = [
        ("cobertura-path", "cobertura.xml", export::cobertura(&placed)?),
        ("junit-path", "junit.xml", export::junit(&placed)?),
        ("sarif-path", "witness.sarif", export::sarif(&placed)?),
        ("markdown-path", "witness.md", comment::report_markdown(head)?),
    ];
    for (output, name, text) in exports {
        let path = inputs.output_dir.join(name);
        outputs::write(&path, text)?;
        set_path(output, &path)?;
    }
    Ok(())
}

/// What the suite left in the output folder.
pub struct Written {
    pub archive: PathBuf,
    /// The signature, then the statement. Empty if only a throwaway key signed.
    pub bundles: Vec<PathBuf>,
    pub first_verdict: String,
    pub figures: CommitFigures,
}

impl Written {
    pub fn offer(&self, inputs: &Inputs, runner: &Runner, delta: &Delta, commit: &str) -> Result<()> {
        let out = &inputs.output_dir;
        outputs::write(&out.join(DELTA), json::pretty(delta)?)?;
        outputs::write(&out.join(artifact::COMMIT), commit)?;
        outputs::write(&out.join(BADGE), self.figures.badge())?;
        // Where git cannot tell, the runner still knows which commit the run is for.
        let of_run = is_commit(commit).then(|| commit.to_owned());
        let figures = CommitFigures { commit: self.figures.commit.clone().or(of_run), ..self.figures.clone() };
        outputs::write(&out.join(FIGURES), figures.line()?)?;
        let beside = [DELTA, TIMINGS, BADGE, FIGURES, artifact::COMMIT].map(|name| out.join(name));
        let kept = [std::slice::from_ref(&self.archive), &beside, &self.bundles].concat();
        let key = inputs.key();
        let name = if inputs.from_evidence.is_some() { key.signed_artifact() } else { key.artifact() };
        offer_artifact(inputs, runner, &name, &kept)?;

        let evidence = out.join(layout::FOLDER);
        let of_first = |file| evidence.join(layout::path(&self.first_verdict, file));
        let copy = inputs.predicate_copy()?;
        if let Some(copy) = &copy {
            outputs::write(copy, files::read(&of_first(layout::PREDICATE))?)?;
        }
        let paths = [
            ("archive-path", Some(self.archive.clone())),
            ("bundle-path", self.bundles.first().cloned()),
            ("badge-path", Some(out.join(BADGE))),
            ("figures-path", Some(out.join(FIGURES))),
            ("predicate-path", copy.or(Some(of_first(layout::PREDICATE)))),
            ("envelope-path", inputs.sign.then(|| of_first(layout::ENVELOPE))),
            ("verifying-key-path", inputs.sign.then(|| evidence.join(layout::RAW_KEY))),
        ];
        for (name, path) in paths {
            set_path(name, &path.unwrap_or_default())?;
        }
        let percent = |metric: Metric| metric.percent().map(|percent| format!("{percent:.1}"));
        set_output("patch-percent", &delta.patch.and_then(percent).unwrap_or_default())?;
        set_output(
            "mcdc-percent",
            &delta.head_figures[witness_core::model::Figure::Mcdc].and_then(percent).unwrap_or_default(),
        )
    }
}
