//! Reads a compiler's command line, and derives the two that follow it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use witness_io::files;

const MAX_RESPONSE_DEPTH: usize = 16;

/// The options of clang's driver whose value is the next argument.
const WITH_VALUE: &str = "-o -x -I -D -U -L -l -B -F -G -T -b -e -u -z -MF -MT -MQ -MJ \
    -include -include-pch -imacros -isystem -isystem-after -cxx-isystem -stdlib++-isystem -iquote -idirafter -isysroot \
    -iprefix -iwithprefix -iwithprefixbefore -iwithsysroot -iframework -iframeworkwithsysroot -imultilib -ivfsoverlay \
    -vfsoverlay -iapinotes-modules --sysroot -target -arch -rpath -meabi -mthread-model -mllvm -mmlir -resource-dir \
    -Xclang -Xlinker -Xpreprocessor -Xassembler -Xanalyzer -Xarch_host -Xarch_device -Xopenmp-target \
    --serialize-diagnostics -serialize-diagnostics -dependency-file -dependency-dot -dumpdir -working-directory \
    -ccc-install-dir -ccc-gcc-name -gen-cdb-fragment-path -module-dependency-dir -fmodules-user-build-path \
    -fdebug-compilation-dir --analyzer-output --config --param --std --stdlib --rtlib --prefix --for-linker \
    --define-macro --undefine-macro --include --imacros --include-directory --library-directory";
/// With these, no code comes out.
const WITHOUT_CODE: [&str; 8] = ["-E", "-S", "-M", "-MM", "-fsyntax-only", "-###", "--version", "-emit-pch"];
const PREFIX_MAPS: [&str; 2] = ["-fdebug-prefix-map=", "-ffile-prefix-map="];
const FOLDER_OPTIONS: [&str; 2] = ["-fdebug-compilation-dir", "-ffile-compilation-dir"];

pub struct Source {
    pub path: String,
    is_cpp: bool,
}

enum Argument {
    Source(Source),
    /// An object or a library.
    Input(String),
    /// With its value, if that stands apart.
    Option(Vec<String>),
}

#[derive(Default)]
pub struct Invocation {
    arguments: Vec<Argument>,
    output: Option<PathBuf>,
    links: bool,
    pub prefix_map: Vec<(String, String)>,
    /// What the debug information has in place of the folder where the compiler ran.
    pub recorded_folder: Option<String>,
}

impl Source {
    pub fn preprocessed_name(&self) -> PathBuf {
        PathBuf::from(Path::new(&self.path).file_name().unwrap_or_default()).with_extension(if self.is_cpp {
            "ii"
        } else {
            "i"
        })
    }
}

impl Invocation {
    pub fn read(arguments: &[OsString]) -> Result<Self> {
        let words = arguments
            .iter()
            .map(|word| word.to_str().map(str::to_owned).context("an argument is not UTF-8"))
            .collect::<Result<_>>()?;
        let words = with_response_files(words, MAX_RESPONSE_DEPTH)?;
        let has = |wanted: &str| words.iter().any(|word| word == wanted);
        let has_debug_information =
            words.iter().rfind(|word| word.starts_with("-g")).is_some_and(|level| level != "-g0" && level != "-ggdb0");
        if WITHOUT_CODE.into_iter().any(has) || !has_debug_information {
            return Ok(Self::default());
        }

        let mut invocation = Self { links: !has("-c"), ..Self::default() };
        let (mut words, mut language) = (words.into_iter().peekable(), None);
        while let Some(word) = words.next() {
            // `-s` alone strips. Emscripten's is followed by a setting, such as `STANDALONE_WASM` or `STACK_SIZE=8MB`.
            let value = match word.as_str() {
                "-s" => words.next_if(|next| is_emscripten_setting(next)),
                option if WITH_VALUE.split(' ').any(|known| known == option) => words.next(),
                _ => None,
            };
            let value_of =
                |option: &str| word.strip_prefix(option).map(|joined| value.clone().unwrap_or(joined.to_owned()));
            let maps = PREFIX_MAPS.iter().filter_map(|option| word.strip_prefix(option)?.split_once('='));
            invocation.prefix_map.extend(maps.map(|(from, to)| (from.to_owned(), to.to_owned())));
            if let Some(folder) = FOLDER_OPTIONS.into_iter().find_map(value_of) {
                invocation.recorded_folder = Some(folder.trim_start_matches('=').to_owned());
            }
            ensure!(word != "-", "the source comes from standard input");
            if let Some(output) = value_of("-o") {
                invocation.output = Some(output.into());
            } else if let Some(named) = value_of("-x") {
                language = Some(named).filter(|named| named != "none");
            } else if word.starts_with('-') {
                invocation.arguments.push(Argument::Option([word].into_iter().chain(value).collect()));
            } else {
                invocation.arguments.push(
                    match language.as_deref().or(word.rsplit_once('.').map(|(_, extension)| extension)) {
                        Some(kind @ ("c" | "cc" | "cpp" | "cxx" | "c++" | "C")) => {
                            Argument::Source(Source { is_cpp: kind != "c", path: word })
                        }
                        _ => Argument::Input(word),
                    },
                );
            }
        }
        Ok(invocation)
    }

    fn sources(&self) -> impl Iterator<Item = &Source> {
        self.arguments
            .iter()
            .filter_map(|argument| if let Argument::Source(source) = argument { Some(source) } else { None })
    }

    /// Each file that comes out, and the sources that go into it.
    pub fn outputs(&self) -> Vec<(PathBuf, Vec<&Source>)> {
        let sources: Vec<&Source> = self.sources().collect();
        match &self.output {
            _ if sources.is_empty() => Vec::new(),
            Some(output) => vec![(output.clone(), sources)],
            None if self.links => vec![("a.out".into(), sources)],
            None => sources
                .into_iter()
                .map(|source| (source.preprocessed_name().with_extension("o"), vec![source]))
                .collect(),
        }
    }

    /// The first run has written every file that goes beside the output, and said all that there is to say.
    fn is_repeated(option: &[String]) -> bool {
        !(option[0].starts_with("-M")
            || option[0].starts_with("-Wp,-M")
            || option[0].starts_with("-save-temps")
            || option[0] == "--serialize-diagnostics")
    }

    pub fn preprocessing(&self, source: &Source) -> Vec<String> {
        let options = self
            .arguments
            .iter()
            .filter_map(|argument| if let Argument::Option(option) = argument { Some(option) } else { None });
        // clang refuses `-mexec-model` where it does not link.
        let is_for_later = |option: &[String]| option[0] == "-c" || option[0].starts_with("-mexec-model");
        let options = options.filter(|option| Self::is_repeated(option) && !is_for_later(option)).flatten().cloned();
        // A C++ driver compiles a `.c` file as C++ too, so only C++ is asked for by name.
        let language = ["-x", "c++"].into_iter().filter(|_| source.is_cpp);
        options
            .chain(["-E", "-w"].into_iter().chain(language).chain([source.path.as_str()]).map(str::to_owned))
            .collect()
    }

    /// The command for `output`, with each source in its preprocessed form.
    pub fn compiling(&self, preprocessed: &[(&Source, PathBuf)], output: &Path) -> Vec<OsString> {
        let (mut words, mut skips_file) = (Vec::<OsString>::new(), false);
        for argument in &self.arguments {
            match argument {
                Argument::Source(source) => words.extend(
                    preprocessed.iter().find(|(own, _)| std::ptr::eq(*own, source)).map(|(_, copy)| copy.into()),
                ),
                Argument::Input(path) => words.extend(self.links.then(|| path.into())),
                Argument::Option(option) => {
                    // What these bring in is part of the text now. CMake passes them on with `-Xclang`, a word at a time.
                    let name = option[usize::from(option[0] == "-Xclang" && option.len() > 1)].as_str();
                    let includes = matches!(name, "-include" | "-include-pch" | "-imacros");
                    let is_its_file = std::mem::replace(&mut skips_file, includes && option[0] == "-Xclang");
                    words.extend(
                        option
                            .iter()
                            .filter(|_| Self::is_repeated(option) && !includes && !is_its_file)
                            .map(Into::into),
                    );
                }
            }
        }
        words.into_iter().chain(["-w".into(), "-o".into(), output.into()]).collect()
    }
}

fn is_emscripten_setting(word: &str) -> bool {
    let name = word.split('=').next().unwrap_or_default();
    name.starts_with(|first: char| first.is_ascii_uppercase())
        && name.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
}

fn with_response_files(words: Vec<String>, depth: usize) -> Result<Vec<String>> {
    let mut all = Vec::new();
    for word in words {
        match word.strip_prefix('@').map(Path::new).filter(|path| path.is_file()) {
            Some(path) => {
                let depth = depth
                    .checked_sub(1)
                    .with_context(|| format!("response files lie more than {MAX_RESPONSE_DEPTH} deep"))?;
                let words = shlex::split(&files::read_text(path)?)
                    .with_context(|| format!("{} has a quotation mark that is never closed", path.display()))?;
                all.extend(with_response_files(words, depth)?);
            }
            None => all.push(word),
        }
    }
    Ok(all)
}
