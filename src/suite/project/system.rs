//! The command lines of CMake and Meson, and the targets that each reports.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;
use witness_io::files;

use super::toolchain::Toolchain;

/// An empty file here has CMake describe its targets.
const CMAKE_QUERY: &str = ".cmake/api/v1/query/codemodel-v2";
const CMAKE_REPLY: &str = ".cmake/api/v1/reply";

#[derive(Clone, Copy, PartialEq)]
pub enum System {
    Cmake,
    Meson,
}

/// A program or a library.
pub struct Target {
    pub name: String,
    /// What the build tool calls it.
    pub goal: String,
    pub is_library: bool,
    pub files: Vec<PathBuf>,
    pub sources: Vec<PathBuf>,
}

impl System {
    /// `path` is a project's folder, or its `CMakeLists.txt` or `meson.build` where it has both. Also gives the folder.
    pub fn of(path: &Path) -> Option<(Self, &Path)> {
        let known = [(Self::Cmake, "CMakeLists.txt"), (Self::Meson, "meson.build")];
        known.into_iter().find_map(|(system, file)| match path.is_file() {
            true => path.parent().filter(|_| path.ends_with(file)).map(|folder| (system, folder)),
            false => path.join(file).is_file().then_some((system, path)),
        })
    }

    /// The user's own arguments follow, and override these.
    pub fn configure(self, source: &Path, build: &Path, toolchain: &Toolchain, is_optimised: bool) -> Result<Command> {
        let path = |start: &str, path: PathBuf| format!("{start}{}", path.display());
        let mut command = Command::new(if self == Self::Cmake { "cmake" } else { "meson" });
        match self {
            Self::Cmake => {
                files::write(&build.join(CMAKE_QUERY), "")?;
                let generator = if which::which("ninja").is_ok() { "Ninja" } else { "Unix Makefiles" };
                command.arg("-S").arg(source).arg("-B").arg(build).args(["-G", generator, "-Wno-dev"]);
                command.args(["--no-warn-unused-cli", "-DBUILD_SHARED_LIBS=OFF", "-DCMAKE_INSTALL_LIBDIR=lib"]);
                command.arg(format!("-DCMAKE_BUILD_TYPE={}", if is_optimised { "Release" } else { "Debug" }));
                command.arg(path("-DCMAKE_TOOLCHAIN_FILE=", toolchain.cmake_file()));
                command.arg(path("-DCMAKE_INSTALL_PREFIX=", toolchain.prefix()));
                command
                    .env("PKG_CONFIG_LIBDIR", toolchain.prefix().join("lib/pkgconfig"))
                    .env_remove("PKG_CONFIG_PATH");
            }
            Self::Meson => {
                command.arg("setup").arg(build).arg(source).arg(path("--cross-file=", toolchain.meson_file()));
                command.args([path("-Dprefix=", toolchain.prefix()), "-Dlibdir=lib".to_owned()]);
                command.arg(format!("-Dbuildtype={}", if is_optimised { "release" } else { "debug" }));
            }
        }
        Ok(command)
    }

    /// Builds one goal, or else all. It goes on after an error.
    pub fn build(self, build: &Path, goal: Option<&str>) -> Command {
        let is_ninja = build.join("build.ninja").is_file();
        let mut command = Command::new(if is_ninja { "ninja" } else { "make" });
        command.arg("-C").arg(build);
        if is_ninja {
            command.args(["-k", "0"]);
        } else {
            command.args(["-k".to_owned(), format!("-j{}", rayon::current_num_threads())]);
        }
        command.arg(goal.unwrap_or("all"));
        // Meson may leave the programs of tests out of `all`.
        let has_prerequisites = || {
            files::read_text(&build.join("build.ninja")).is_ok_and(|rules| rules.contains("\nbuild meson-test-prereq:"))
        };
        if self == Self::Meson && goal.is_none() && has_prerequisites() {
            command.arg("meson-test-prereq");
        }
        command
    }

    pub fn install(self, build: &Path) -> Command {
        let (program, flags): (_, &[&str]) =
            if self == Self::Cmake { ("cmake", &["--install"]) } else { ("meson", &["install", "-C"]) };
        let mut command = Command::new(program);
        command.args(flags).arg(build).env_remove("DESTDIR");
        command
    }

    pub fn targets(self, source: &Path, build: &Path) -> Result<Vec<Target>> {
        match self {
            Self::Cmake => cmake_targets(source, build),
            Self::Meson => meson_targets(build),
        }
        .context("cannot read the targets of the build")
    }
}

fn json(path: &Path) -> Result<Value> {
    serde_json::from_slice(&files::read(path)?).with_context(|| format!("{} is not JSON", path.display()))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn cmake_targets(source: &Path, build: &Path) -> Result<Vec<Target>> {
    let reply = build.join(CMAKE_REPLY);
    let names = reply.read_dir()?.flatten().map(|entry| files::file_name(&entry.path()));
    let index = json(&reply.join(names.filter(|name| name.starts_with("index-")).max().context("CMake gave none")?))?;
    let model = json(&reply.join(text(&index["reply"]["codemodel-v2"]["jsonFile"])))?;
    let mut targets = Vec::new();
    for listed in items(&model["configurations"][0]["targets"]) {
        let target = json(&reply.join(text(&listed["jsonFile"])))?;
        let compiled = items(&target["sources"]).filter(|file| !file["compileGroupIndex"].is_null());
        let sources: Vec<PathBuf> = compiled.map(|file| source.join(text(&file["path"]))).collect();
        if !sources.is_empty() {
            targets.push(Target {
                name: text(&target["name"]).to_owned(),
                goal: text(&target["name"]).to_owned(),
                is_library: target["type"] != "EXECUTABLE",
                files: items(&target["artifacts"]).map(|file| build.join(text(&file["path"]))).collect(),
                sources,
            });
        }
    }
    Ok(targets)
}

fn meson_targets(build: &Path) -> Result<Vec<Target>> {
    let mut targets = Vec::new();
    for target in items(&json(&build.join("meson-info/intro-targets.json"))?) {
        let (kind, files) = (text(&target["type"]), Vec::from_iter(items(&target["filename"]).map(text)));
        let goal = files.first().and_then(|file| Path::new(file).strip_prefix(build).ok());
        if let Some(goal) = goal.filter(|_| kind == "executable" || kind.ends_with("library")) {
            let sources = items(&target["target_sources"]).flat_map(|group| items(&group["sources"]));
            targets.push(Target {
                name: text(&target["name"]).to_owned(),
                goal: goal.display().to_string(),
                is_library: kind != "executable",
                files: files.iter().map(PathBuf::from).collect(),
                sources: sources.map(|file| text(file).into()).collect(),
            });
        }
    }
    Ok(targets)
}
