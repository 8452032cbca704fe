//! Asks clang what a unit of C or C++ holds.
//!
//! 1. The user's compiler preprocesses the unit, with its real flags: [`Invocation`].
//! 2. `source` finds where each token of that text is written.
//! 3. libclang parses the text. `convert` keeps what coverage needs, and `place` makes a [`Tree`] of it for each file.
//! 4. Meanwhile the compiler compiles the same text. That *twin* has the code of the real unit, and since it has no macros,
//!    its debug information tells every token apart.

// The kinds of cursors and types keep the names that libclang has for them.
#![allow(non_upper_case_globals)]

mod convert;
mod cursor;
mod invocation;
mod lexer;
mod library;
mod place;
mod source;

use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, bail};
use cursor::Parsed;
pub use invocation::Invocation;
pub(crate) use lexer::without_comments;
pub use library::INSTALL_LIBCLANG;
use library::Library;
use source::Source;
pub use source::{may_define_functions, renumbers_itself};
use witness_io::files;

use crate::tree::{Place, Tree, Usage};

/// Code may nest deeply, and so do the functions that walk it.
const STACK_BYTES: usize = 512 << 20;
/// The largest source file that is read.
pub const MAX_SOURCE_BYTES: u64 = 64 << 20;

/// What the compiler says of one unit.
pub struct Unit {
    /// One for each time that the preprocessor read a file.
    pub readings: Vec<Reading>,
    /// The twin's object file. An optimised unit has none.
    pub twin: Option<Vec<u8>>,
    source: Source,
}

pub struct Reading {
    /// As the compiler has it.
    pub path: String,
    /// `None` for a file of the toolchain. An error says why there is no tree.
    pub tree: Option<Result<(Tree, Usage), String>>,
}

/// What tells a toolchain's header by its path. It is asked only of those that the compiler calls the system's.
pub type IsToolchain<'a> = &'a (dyn Fn(&Path) -> bool + Sync);

impl Unit {
    pub fn read(invocation: &Invocation, is_toolchain: IsToolchain) -> Result<Self> {
        let library = Library::for_compiler(&invocation.compiler)?;
        let mut source = Source::of_output(&invocation.preprocess()?)?;
        let text = source.text.clone();
        std::thread::scope(|scope| {
            let twin = scope.spawn(|| (!invocation.is_optimised()).then(|| compile(invocation, &text)).transpose());
            let reader = std::thread::Builder::new().stack_size(STACK_BYTES);
            let readings = reader
                .spawn_scoped(scope, move || Ok((read_files(library, invocation, &mut source, is_toolchain)?, source)));
            let read: Result<_> = readings?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            let (readings, source) = read?;
            Ok(Self { readings, twin: twin.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?, source })
        })
    }

    /// The text from which a file's trees were made.
    pub fn written(&self, path: &str) -> Option<&[u8]> {
        self.source.written.get(path).map(Vec::as_slice)
    }

    /// The reading and the place of a position in the twin, whose files are numbers. Column 0 stays 0.
    pub fn place_of(&self, file: &str, line: u32, column: u32) -> Option<(usize, Place)> {
        let token = &self.source.tokens[self.source.token_in_segment(file.parse().ok()?, line, column)?];
        Some((token.inclusion as usize, if column == 0 { Place(token.start.0, 0, 0) } else { token.start }))
    }
}

fn compile(invocation: &Invocation, text: &[u8]) -> Result<Vec<u8>> {
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let [source, object] = ["unit", "unit.o"].map(|name| scratch.path().join(name));
    std::fs::write(&source, text)?;
    invocation.compile(&source, &object)?;
    files::read(&object)
}

fn read_files(
    library: &'static Library,
    invocation: &Invocation,
    source: &mut Source,
    is_toolchain: IsToolchain,
) -> Result<Vec<Reading>> {
    source.align(|path, is_system| {
        let path = invocation.directory.join(path);
        (!is_system || !is_toolchain(&path)).then(|| files::read_at_most(&path, MAX_SOURCE_BYTES))
    });
    let parsed = Parsed::new(library, &source.text, &invocation.parser_flags())?;
    if let Some((offset, message)) = parsed.first_error() {
        let token = source.token_at(offset);
        let line = source.tokens.get(token).map_or(0, |token| token.start.0);
        bail!("{}:{line}: {message}", source.inclusion_of(token).path);
    }
    let converted = convert::convert(parsed.root(), source, invocation.is_cpp)?;
    let mut trees = place::place(source, &converted);
    let reading = |(index, inclusion): (usize, &source::Inclusion)| Reading {
        path: inclusion.path.clone(),
        tree: inclusion.fault.clone().map(Err).or_else(|| trees.remove(&index).map(Ok)),
    };
    Ok(source.inclusions.iter().enumerate().map(reading).collect())
}

pub(crate) fn comments_in(text: &[u8]) -> Vec<Range<usize>> {
    lexer::lex(text).comments
}
