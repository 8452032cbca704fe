//! `project`: witness configures and builds a CMake or Meson project for WASI, with a toolchain of its own making.

mod advice;
mod probe;
mod system;
pub mod test_code;
pub mod toolchain;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use witness_core::model::NotRun;
use witness_io::{files, log};

use self::advice::Explanation;
pub use self::system::System;
use self::system::Target;
use self::toolchain::{BUILDS, Toolchain, edits, edits_for_dependency};
use super::config::Verdict;
use super::programs::{self, Programs};
use super::{build, tree};

/// In a build folder, once it is configured. It holds all that went into that.
const STAMP: &str = "witness-configured";

/// One project and its build folder.
struct Build<'a> {
    root: &'a Path,
    verdict: &'a Verdict,
    system: System,
    source: PathBuf,
    folder: PathBuf,
    /// For clang.
    edits: String,
}

/// The verdict's build folder, from the folder of witness.toml.
pub fn build_folder(verdict: &Verdict) -> String {
    format!("{BUILDS}/{}/build", verdict.name)
}

/// How the verdict's project is built, for the evidence. Its flags are not all the project's own.
pub fn describe(root: &Path, verdict: &Verdict) -> Option<String> {
    let project = verdict.project.as_ref()?;
    let program = if System::of(&root.join(project))?.0 == System::Cmake { "cmake" } else { "meson setup" };
    let arguments: String = verdict.configure.iter().map(|argument| format!(" {argument}")).collect();
    Some(format!(
        "{program} {}{arguments} # with witness's toolchain for wasm32, less the host's flags",
        project.display()
    ))
}

/// Builds the verdict's dependencies and its project, and finds their tests.
pub fn programs(root: &Path, project: &Path, verdict: &Verdict, no_build: bool) -> Result<Programs> {
    let is_optimised = verdict.source_verdict.is_some();
    let own =
        Build::new(root, verdict, project, root.join(build_folder(verdict)), edits(verdict)).context("`project`")?;
    let mut failed = Vec::new();
    if !no_build {
        let toolchain = Toolchain::write(root, &verdict.name)?;
        let settings = format!("{} {:?} {:?}", toolchain.digest, verdict.dependencies, verdict.configure);
        install_dependencies(root, verdict, &toolchain, &settings)?;
        own.configure(&toolchain, &verdict.configure, &settings, is_optimised)?;
        failed = own.build_what_can_be()?;
    }
    let folder = PathBuf::from(build_folder(verdict));
    ensure!(own.folder.join(STAMP).is_file(), "{} is not built yet; run without --no-build", folder.display());
    let found = match own.system {
        System::Cmake if !own.folder.join("CTestTestfile.cmake").is_file() => {
            bail!("the project has no tests for CTest; if an option turns them on, give it with `configure` (-D)")
        }
        System::Cmake => programs::ctest::programs(root, &folder, verdict),
        System::Meson => programs::meson::programs(root, &folder, verdict),
    };
    let why_not_built: String =
        failed.iter().map(|(target, why)| format!("\n`{}` does not build:{}", target.name, why.whole)).collect();
    let mut found = found.map_err(|error| anyhow::anyhow!("{error:#}{why_not_built}"))?;
    for (target, why) in &failed {
        log!("warning: {}: `{}` does not build for WebAssembly{}", verdict.name, target.name, why.brief);
        found.not_run.push(NotRun::new(&target.name, "it does not build for WebAssembly"));
    }
    found.dependency_files.push(own.list_library_sources()?);
    found.not_under_test = others(root, &own.source, verdict);
    Ok(found)
}

/// Globs of the code of other projects: what is installed for this one, and what its build fetches.
fn others(root: &Path, source: &Path, verdict: &Verdict) -> Vec<String> {
    let mut folders = vec![root.join(BUILDS).join(&verdict.name).join("prefix"), source.join("subprojects")];
    folders.push(root.join(build_folder(verdict)).join("_deps"));
    folders.iter().filter(|folder| folder.is_dir()).filter_map(|folder| tree::relative(folder, root)).collect()
}

fn install_dependencies(root: &Path, verdict: &Verdict, toolchain: &Toolchain, settings: &str) -> Result<()> {
    if toolchain.prefix().exists() && !is_configured(&root.join(build_folder(verdict)), settings) {
        std::fs::remove_dir_all(toolchain.prefix())?;
    }
    for (index, dependency) in verdict.dependencies.iter().enumerate() {
        let install = || {
            let folder = toolchain.folder.join(format!("dependency-{}", index + 1));
            let build = Build::new(root, verdict, &dependency.project, folder, edits_for_dependency())?;
            build.configure(toolchain, &dependency.configure, settings, false)?;
            build.must(build.system.build(&build.folder, None), "it does not build")?;
            build.must(build.system.install(&build.folder), "it cannot be installed")
        };
        install().with_context(|| format!("the dependency {}", dependency.project.display()))?;
    }
    Ok(())
}

fn is_configured(folder: &Path, settings: &str) -> bool {
    files::read_text(&folder.join(STAMP)).is_ok_and(|stamp| stamp.starts_with(&format!("{settings}\n")))
}

impl<'a> Build<'a> {
    fn new(root: &'a Path, verdict: &'a Verdict, project: &Path, folder: PathBuf, edits: String) -> Result<Self> {
        let path =
            dunce::canonicalize(root.join(project)).with_context(|| format!("there is no {}", project.display()))?;
        let (system, source) = System::of(&path)
            .with_context(|| format!("{} has no CMakeLists.txt and no meson.build", project.display()))?;
        Ok(Self { root, verdict, system, source: source.to_owned(), folder, edits })
    }

    /// Gives what the command printed, if it failed.
    fn attempt(&self, mut command: Command, is_recorded: bool) -> Result<Option<String>> {
        let program = command.get_program().display().to_string();
        which::which(&program).ok().with_context(|| format!("`{program}` is not installed"))?;
        let output = tempfile::NamedTempFile::new()?;
        command.stdout(output.as_file().try_clone()?).stderr(output.as_file().try_clone()?);
        command.current_dir(self.root);
        let status = build::finish(&mut command, self.root, is_recorded.then_some(self.verdict), &self.edits)?;
        let printed = String::from_utf8_lossy(&files::read(output.path())?).into_owned();
        Ok((!status.success()).then_some(printed))
    }

    fn must(&self, command: Command, failure: &str) -> Result<()> {
        match self.attempt(command, false)? {
            Some(printed) => bail!("{failure}:{}", self.explain(&printed, "failed.log")?),
            None => Ok(()),
        }
    }

    /// Keeps the whole output in a file beside the build folder.
    fn explain(&self, printed: &str, name: &str) -> Result<String> {
        let log = self.folder.with_file_name(name);
        files::write(&log, printed)?;
        Ok(format!(
            "{}\n  The whole output is in {}",
            advice::explain(printed).whole,
            tree::relative(&log, self.root).unwrap_or_default()
        ))
    }

    /// Both systems keep old options and old compilers, so other settings get a new folder.
    fn configure(&self, toolchain: &Toolchain, arguments: &[String], settings: &str, is_optimised: bool) -> Result<()> {
        let flags = ["CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS"].map(std::env::var_os);
        let inputs = format!("{} {:?} {} {flags:?}", self.source.display(), self.system == System::Cmake, self.edits);
        let stamp = format!("{settings}\n{}", witness_core::model::sha256_hex(inputs));
        let is_current = files::read_text(&self.folder.join(STAMP)).is_ok_and(|old| old == stamp);
        if !is_current && self.folder.exists() {
            std::fs::remove_dir_all(&self.folder)
                .with_context(|| format!("cannot remove {}", self.folder.display()))?;
        }
        // A glob over the tests is read only now, so CMake runs each time. Meson has none.
        if !is_current || self.system == System::Cmake {
            let mut command = self.system.configure(&self.source, &self.folder, toolchain, is_optimised)?;
            command.args(arguments);
            self.must(command, "it cannot be configured; `configure` (-D) gives it options")?;
        }
        files::write(&self.folder.join(STAMP), stamp)
    }

    /// Gives the targets that do not build, each with why. A demo that needs sockets need not stop the tests.
    fn build_what_can_be(&self) -> Result<Vec<(Target, Explanation)>> {
        let Some(printed) = self.attempt(self.system.build(&self.folder, None), true)? else { return Ok(Vec::new()) };
        let (explained, mut failed) = (self.explain(&printed, "build.log")?, Vec::new());
        for target in self.system.targets(&self.source, &self.folder)? {
            let Some(printed) = self.attempt(self.system.build(&self.folder, Some(&target.goal)), true)? else {
                continue;
            };
            // An earlier build's program would pass for this one's.
            for file in target.files.iter().filter(|file| file.is_file()) {
                std::fs::remove_file(file)?;
            }
            if target.is_library
                && let Some(source) = self.measured_sources(&target)?.first()
            {
                bail!(
                    "the library `{}` does not build; to leave it out, `exclude` its sources, such as {source}:{}",
                    target.name,
                    self.explain(&printed, "failed.log")?
                );
            }
            failed.push((target, advice::explain(&printed)));
        }
        // Some other step has failed, such as one that makes the tests' data.
        ensure!(!failed.is_empty(), "the build failed:{explained}");
        Ok(failed)
    }

    /// Those that lie in the project and that the verdict's globs want, from the folder of witness.toml.
    fn measured_sources(&self, target: &Target) -> Result<Vec<String>> {
        let (include, exclude) =
            (witness_wasm::globs(&self.verdict.include)?, witness_wasm::globs(&self.verdict.exclude)?);
        let inside = target
            .sources
            .iter()
            .filter_map(|path| dunce::canonicalize(path).ok())
            .filter(|path| path.starts_with(self.root));
        let names = inside.filter_map(|path| tree::relative(&path, self.root));
        Ok(names.filter(|name| (include.is_empty() || include.is_match(name)) && !exclude.is_match(name)).collect())
    }

    /// Writes a dependency file, by which a library counts even if no test links it.
    fn list_library_sources(&self) -> Result<PathBuf> {
        let mut rule = "libraries:".to_owned();
        for target in self.system.targets(&self.source, &self.folder)?.iter().filter(|target| target.is_library) {
            rule.extend(self.measured_sources(target)?.iter().map(|name| format!(" {}", name.replace(' ', "\\ "))));
        }
        let path = self.folder.with_file_name("libraries.d");
        files::write(&path, rule + "\n").map(|()| path)
    }
}
