//! Asks cargo for a workspace's test binaries, built for WASI.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::tree::relative;
use crate::files;

const TARGET: &str = "wasm32-wasip1";

#[derive(Default)]
pub struct Tests {
    /// In a fixed order.
    pub binaries: Vec<TestBinary>,
    pub dependency_files: Vec<PathBuf>,
    /// The workspace's folder, where cargo runs the compiler.
    pub build_folder: Option<PathBuf>,
    /// Globs of tests, benchmarks, examples and build scripts.
    pub test_code: Vec<String>,
    /// Globs of the workspace's packages that are not under test.
    pub other_packages: Vec<String>,
}

pub struct TestBinary {
    pub path: PathBuf,
    /// Its crate's name, with the package and the kind where that is not enough.
    pub name: String,
    /// False for `harness = false`, where the whole program is one test.
    pub has_libtest: bool,
}

#[derive(Deserialize)]
struct Artifact {
    manifest_path: PathBuf,
    target: Target,
    profile: Profile,
    filenames: Vec<PathBuf>,
    executable: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Profile {
    test: bool,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
    src_path: PathBuf,
}

impl Target {
    /// The manifest's table for it.
    fn table(&self) -> &str {
        let named = self.kind.iter().find(|kind| ["bin", "test", "bench", "example"].contains(&kind.as_str()));
        named.map_or("lib", String::as_str)
    }

    fn is_product(&self) -> bool {
        matches!(self.table(), "lib" | "bin") && self.kind != ["custom-build"]
    }
}

#[derive(Deserialize)]
struct Workspace {
    packages: Vec<Package>,
    workspace_root: PathBuf,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    manifest_path: PathBuf,
    targets: Vec<Target>,
}

impl Package {
    fn folder(&self) -> &Path {
        self.manifest_path.parent().unwrap_or(Path::new(""))
    }
}

/// The program that cargo names to those it starts, or else the one on the path.
fn program(name: &str, folder: &Path) -> Command {
    let mut command = Command::new(std::env::var_os(name.to_uppercase()).unwrap_or(name.into()));
    command.current_dir(folder).stdin(Stdio::null()).stderr(Stdio::inherit());
    command
}

fn answer<T: DeserializeOwned>(cargo: &mut Command) -> Result<T> {
    let output = cargo.output().context("cannot start cargo")?;
    ensure!(output.status.success(), "cargo could not read the package");
    serde_json::from_slice(&output.stdout).context("cannot understand cargo's answer")
}

/// The manifest that cargo would use, and the folder of its workspace.
pub fn locate(manifest: Option<&Path>) -> Result<(PathBuf, PathBuf)> {
    #[derive(Deserialize)]
    struct Located {
        root: PathBuf,
    }
    let ask = |flags: &[&str]| -> Result<PathBuf> {
        let mut cargo = program("cargo", Path::new("."));
        cargo.arg("locate-project").args(flags);
        cargo.args(manifest.iter().flat_map(|path| [Path::new("--manifest-path"), path]));
        Ok(answer::<Located>(&mut cargo)?.root)
    };
    Ok((ask(&[])?, ask(&["--workspace"])?.with_file_name("")))
}

pub fn build_tests(root: &Path, arguments: &[String]) -> Result<Tests> {
    let artifacts = build(root, arguments)?;
    let is_wasm = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "wasm");
    let mut tests: Vec<(&Artifact, &PathBuf)> = (artifacts.iter().filter(|artifact| artifact.profile.test))
        .filter_map(|artifact| Some((artifact, artifact.executable.as_ref().filter(|path| is_wasm(path))?)))
        .collect();
    // cargo lists them as they finish.
    tests.sort_by_key(|(test, _)| (&test.manifest_path, !test.target.is_product(), &test.target.src_path));
    let (first, _) = tests.first().context("cargo built no test binary for Wasm")?;

    let mut metadata = program("cargo", root);
    metadata.args(["metadata", "--no-deps", "--format-version=1", "--manifest-path"]).arg(&first.manifest_path);
    let workspace: Workspace = answer(&mut metadata)?;
    let tested: BTreeSet<&PathBuf> = tests.iter().map(|(test, _)| &test.manifest_path).collect();

    let mut binaries = Vec::new();
    for &(test, path) in &tests {
        let is_alone = tests.iter().filter(|(other, _)| other.target.name == test.target.name).count() == 1;
        let package = workspace.packages.iter().find(|package| package.manifest_path == test.manifest_path);
        let name = match package {
            Some(package) if !is_alone => format!("{}::{}::{}", package.name, test.target.table(), test.target.name),
            _ => test.target.name.clone(),
        };
        binaries.push(TestBinary { path: path.clone(), name, has_libtest: has_libtest(test)? });
    }
    let ours = artifacts.iter().filter(|artifact| tested.contains(&artifact.manifest_path));
    let outputs = ours.filter(|artifact| artifact.target.is_product()).flat_map(|artifact| &artifact.filenames);
    let dependency_files: BTreeSet<PathBuf> = outputs.filter_map(|output| dependency_file(output)).collect();
    let (ours, others): (Vec<&Package>, _) =
        workspace.packages.iter().partition(|package| tested.contains(&package.manifest_path));
    let targets = ours.iter().flat_map(|package| &package.targets);
    let products: Vec<&Path> = targets.filter(|target| target.is_product()).map(|target| &*target.src_path).collect();
    let (test_code, other_packages) = (globs(&ours, &products, root), globs(&others, &products, root));
    let build_folder = Some(workspace.workspace_root);
    Ok(Tests {
        binaries,
        dependency_files: dependency_files.into_iter().collect(),
        build_folder,
        test_code,
        other_packages,
    })
}

fn build(root: &Path, arguments: &[String]) -> Result<Vec<Artifact>> {
    let mut cargo = program("cargo", root);
    cargo.args(["test", "--no-run", "--message-format=json-render-diagnostics"]).args(arguments);
    let names_target = arguments.iter().any(|argument| argument == "--target" || argument.starts_with("--target="));
    if !names_target {
        cargo.args(["--target", TARGET]);
    }
    for profile in ["DEV", "TEST", "RELEASE", "BENCH"] {
        cargo.env(format!("CARGO_PROFILE_{profile}_DEBUG"), "2").env(format!("CARGO_PROFILE_{profile}_STRIP"), "none");
    }
    let output = cargo.output().context("cannot start cargo")?;
    if !output.status.success() {
        if !names_target && lacks_target(root) {
            bail!("the {TARGET} target is not installed; run `rustup target add {TARGET}`");
        }
        bail!("cargo could not build the tests ({})", output.status);
    }
    // Its other messages, and whatever a macro prints, do not have these fields.
    Ok(output.stdout.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect())
}

fn lacks_target(root: &Path) -> bool {
    let answer = program("rustc", root).args(["--print", "target-libdir", "--target", TARGET]).output();
    answer.is_ok_and(|answer| {
        answer.status.success() && !Path::new(String::from_utf8_lossy(&answer.stdout).trim()).is_dir()
    })
}

/// Only the manifest tells: cargo's messages do not.
fn has_libtest(test: &Artifact) -> Result<bool> {
    let manifest: toml::Table = toml::from_str(&files::read_text(&test.manifest_path)?)?;
    let entry = manifest.get(test.target.table()).and_then(|table| match table.as_array() {
        Some(entries) => {
            entries.iter().find(|entry| entry.get("name").and_then(|name| name.as_str()) == Some(&test.target.name))
        }
        None => Some(table),
    });
    Ok(entry.and_then(|entry| entry.get("harness")?.as_bool()).unwrap_or(true))
}

/// rustc writes `NAME.d` beside `NAME.wasm` and `libNAME.rlib`.
fn dependency_file(output: &Path) -> Option<PathBuf> {
    let stem = output.file_stem()?.to_str()?;
    let stem = if output.extension()? == "wasm" { stem } else { stem.strip_prefix("lib")? };
    Some(output.with_file_name(format!("{stem}.d"))).filter(|path| path.is_file())
}

/// For each target that is not among `products`, the widest folder of its package that holds none of them.
fn globs(packages: &[&Package], products: &[&Path], root: &Path) -> Vec<String> {
    let mut globs = BTreeSet::new();
    for package in packages {
        for Target { src_path, .. } in &package.targets {
            let inside = src_path.ancestors().take_while(|path| path.starts_with(package.folder()));
            let widest = inside.take_while(|path| !products.iter().any(|product| product.starts_with(path))).last();
            globs.extend(widest.and_then(|path| {
                Some(globset::escape(&relative(path, root)?) + if path == src_path { "" } else { "/**" })
            }));
        }
    }
    globs.into_iter().collect()
}
