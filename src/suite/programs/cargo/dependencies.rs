//! The dev-dependencies of the packages under test: which the tests use, and what is built only for each.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;
use std::process::Stdio;

use cargo_metadata::{DependencyKind, Metadata, Package, Target};
use witness_io::files;

use super::arguments::{BENCHES_AND_EXAMPLES, RESOLUTION, platform};
use super::command::{Cargo, program};
use crate::empty_crate::PackageName;
use crate::suite::tree;

/// Which sources name a dev-dependency. It is a guess, which the compiler corrects.
#[derive(Clone, Copy, PartialEq)]
pub enum NamedBy {
    Tests,
    BenchesOrExamples,
    Nothing,
}

pub struct DevDependency {
    pub package: PackageName,
    /// As the sources write it.
    pub crate_name: String,
    pub named_by: NamedBy,
}

#[derive(Default)]
pub struct Dependencies {
    pub dev: Vec<DevDependency>,
    tested: BTreeSet<PackageName>,
    /// All edges but those to `dev`.
    uses: BTreeMap<PackageName, BTreeSet<PackageName>>,
}

impl Dependencies {
    /// `None` if there are none, or if cargo cannot tell. Its build then says why.
    pub fn find(cargo: &Cargo, workspace: &Metadata, runs_doctests: bool) -> Option<Self> {
        let mut declared = workspace.packages.iter().flat_map(|package| &package.dependencies);
        declared.find(|dependency| dependency.kind == DependencyKind::Development)?;
        let mut found = Self::from_tree(&print_tree(cargo)?)?;
        let tests_all = BENCHES_AND_EXAMPLES.are_in(&cargo.arguments);
        for package in &workspace.packages {
            let name = name_of(package);
            let Some(used) = found.uses.get_mut(&name).filter(|_| found.tested.contains(&name)) else { continue };
            let (in_tests, elsewhere) = words_of(package, tests_all, runs_doctests);
            for dependency in used.clone() {
                let declared: Vec<_> = package.dependencies.iter().filter(|own| own.name == dependency.name).collect();
                if declared.iter().any(|own| own.kind != DependencyKind::Development) {
                    continue;
                }
                for own in declared {
                    used.remove(&dependency);
                    let crate_name = own.rename.as_ref().unwrap_or(&own.name).replace('-', "_");
                    let named_by = if in_tests.contains(&crate_name) {
                        NamedBy::Tests
                    } else if elsewhere.contains(&crate_name) {
                        NamedBy::BenchesOrExamples
                    } else {
                        NamedBy::Nothing
                    };
                    found.dev.push(DevDependency { package: dependency.clone(), crate_name, named_by });
                }
            }
        }
        (!found.dev.is_empty()).then_some(found)
    }

    /// Each line is a depth, a name and a version, as in `1serde v1.0.1 (*)`.
    fn from_tree(tree: &str) -> Option<Self> {
        let (mut found, mut path) = (Self::default(), Vec::<PackageName>::new());
        for line in tree.lines().filter(|line| !line.is_empty()) {
            let (depth, rest) = line.split_at(line.find(|c: char| !c.is_ascii_digit())?);
            let mut words = rest.split(' ');
            let package =
                PackageName { name: words.next()?.to_owned(), version: words.next()?.strip_prefix('v')?.to_owned() };
            path.truncate(depth.parse().ok()?);
            match path.last() {
                Some(user) => found.uses.entry(user.clone()).or_default().insert(package.clone()),
                None => found.tested.insert(package.clone()),
            };
            path.push(package);
        }
        Some(found)
    }

    /// `packages`, and all that they are built from.
    fn closure<'d>(&'d self, packages: impl Iterator<Item = &'d PackageName>) -> BTreeSet<&'d PackageName> {
        let (mut reached, mut open) = (BTreeSet::new(), Vec::from_iter(packages));
        while let Some(package) = open.pop() {
            if reached.insert(package) {
                open.extend(self.uses.get(package).into_iter().flatten());
            }
        }
        reached
    }

    /// The packages that nothing needs, if of the dev-dependencies only those at the indices `kept` are used.
    pub fn unneeded(&self, kept: &BTreeSet<usize>) -> Vec<&PackageName> {
        let needed = self.closure(self.tested.iter().chain(kept.iter().map(|&index| &self.dev[index].package)));
        self.closure(self.dev.iter().map(|own| &own.package)).difference(&needed).copied().collect()
    }

    /// The indices of the dev-dependencies that need the package `name`. None if the tested code needs it too.
    pub fn users_of(&self, name: &str) -> Vec<usize> {
        let of_product = self.closure(self.tested.iter());
        let needs_it = |index: &usize| {
            let needed = self.closure([&self.dev[*index].package].into_iter());
            needed.difference(&of_product).any(|package| package.name == name)
        };
        (0..self.dev.len()).filter(needs_it).collect()
    }
}

fn name_of(package: &Package) -> PackageName {
    PackageName { name: package.name.to_string(), version: package.version.to_string() }
}

fn print_tree(cargo: &Cargo) -> Option<String> {
    let mut tree = program("cargo", cargo.root);
    tree.args(["tree", "--edges=normal,build,dev", "--prefix=depth", "--format={p}", "--color=never", "--target"]);
    tree.arg(platform(&cargo.arguments)).args(RESOLUTION.split(&cargo.arguments).0).stderr(Stdio::null());
    let output = tree.output().ok().filter(|output| output.status.success())?;
    String::from_utf8(output.stdout).ok()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
}

/// The words in the sources of a package's tests, and those in its benchmarks and examples.
fn words_of(package: &Package, tests_all: bool, runs_doctests: bool) -> (HashSet<String>, HashSet<String>) {
    let folder = package.manifest_path.as_std_path().with_file_name("");
    let is_aside = |target: &&Target| (target.is_bench() || target.is_example()) && !target.test && !tests_all;
    let (aside, built): (Vec<&Target>, Vec<&Target>) = package.targets.iter().partition(is_aside);
    let holds = |place: &Path, targets: &[&Target]| targets.iter().any(|target| target.src_path.starts_with(place));
    let (mut in_tests, mut elsewhere) = (HashSet::new(), HashSet::new());
    for entry in tree::walk(&folder, false, |path| !path.join("Cargo.toml").exists()).flatten() {
        let path = entry.path();
        if !path.extension().is_some_and(|extension| extension == "rs" || runs_doctests && extension == "md") {
            continue;
        }
        let Ok(text) = files::read_text(path) else { continue };
        let lines = text.lines().filter(|line| runs_doctests || !line.trim_start().starts_with("//"));
        let is_elsewhere = path.ancestors().any(|place| holds(place, &aside) && !holds(place, &built));
        (if is_elsewhere { &mut elsewhere } else { &mut in_tests }).extend(lines.flat_map(words).map(str::to_owned));
    }
    (in_tests, elsewhere)
}
