//! The directives of a written file: which arms of its `#if`s the preprocessor left out, and its `#line`s.

use std::ops::Range;

use super::align::Written;
use crate::clang::lexer::{is_word, without_comments, words_of};
use crate::text::one_line;
use crate::tree::Conditional;

/// Macros that the compiler defines for a target or a language, and so no flag of the user's.
const ABOUT_TARGET: &str = "defined __cplusplus _WIN32 _WIN64 _MSC_VER __APPLE__ __linux__ __GNUC__ __clang__ \
    __x86_64__ __i386__ __arm__ __aarch64__ __riscv __wasm__ __wasm32__ __wasm __MINGW32__ __CYGWIN__ __FreeBSD__ \
    __ANDROID__ __AVR__ __ICCARM__";

/// The arms of one `#if` so far.
#[derive(Default)]
struct Group {
    /// Each one's directive, the line of that, and the line after it.
    arms: Vec<(String, u32, u32)>,
    asks_about_flags: bool,
}

/// `active` has the lines that left anything in the output, in order. Arms inside one that was left out are not listed.
pub fn conditionals(written: &Written, active: &[u32]) -> Vec<Conditional> {
    let (mut found, mut open): (Vec<Conditional>, Vec<Group>) = (Vec::new(), Vec::new());
    for bytes in &written.lexed.directives {
        let directive = &written.text[bytes.clone()];
        let words = words_of(directive);
        let (name, line) = (words.first().copied().unwrap_or_default(), written.place(bytes.start).0);
        if name.starts_with(b"if") {
            open.push(Group::default());
        }
        if (name.starts_with(b"if") || name.starts_with(b"el"))
            && let Some(group) = open.last_mut()
        {
            let is_flag = |word: &&[u8]| {
                is_word(word[0])
                    && !word[0].is_ascii_digit()
                    && !ABOUT_TARGET.split(' ').any(|known| known.as_bytes() == *word)
            };
            group.asks_about_flags |= words[1..].iter().any(is_flag);
            let own = one_line(&without_comments(directive)).replace("\\ ", "");
            let text = group
                .arms
                .first()
                .filter(|_| name == b"else")
                .map_or(own.clone(), |(first, ..)| format!("{own} of {first}"));
            group.arms.push((text, line, written.place(bytes.end).0 + 1));
        } else if name == b"endif"
            && let Some(group) = open.pop()
        {
            add_arms(group, line, written, active, &mut found);
        }
    }
    found.sort_by_key(|arm| arm.lines);
    found
}

fn add_arms(group: Group, last_line: u32, written: &Written, active: &[u32], found: &mut Vec<Conditional>) {
    let ends: Vec<u32> = group.arms.iter().skip(1).map(|&(_, line, _)| line).chain([last_line]).collect();
    let whole = [group.arms[0].1, last_line];
    for ((directive, _, first), end) in group.arms.into_iter().zip(ends) {
        let is_skipped = active.get(active.partition_point(|&line| line < first)).is_none_or(|&line| line >= end);
        if is_skipped {
            found.retain(|inner| !(first..end).contains(&inner.lines[0]));
        }
        let tokens = written.first_on(first)..written.first_on(end);
        let directives = &written.lexed.directives;
        let directives = directives[directives.partition_point(|bytes| written.place(bytes.start).0 < first)..]
            .iter()
            .take_while(|bytes| written.place(bytes.start).0 < end);
        let skips = |is_wanted: fn(&[&[u8]]) -> bool| {
            is_skipped && directives.clone().any(|bytes| is_wanted(&words_of(&written.text[bytes.clone()])))
        };
        let (brings_code, defines_logic) = (skips(may_bring_code), skips(defines_logic));
        if !tokens.is_empty() || brings_code || defines_logic {
            let (may_define, is_about_target) =
                (brings_code || may_define_function(written, tokens), !group.asks_about_flags);
            found.push(Conditional {
                directive,
                lines: [first, end],
                group: whole,
                is_skipped,
                may_define,
                defines_logic,
                is_about_target,
            });
        }
    }
}

/// Whether a directive includes a file of the project, or defines a macro that may make a function.
fn may_bring_code(words: &[&[u8]]) -> bool {
    match words {
        [b"include", file, ..] => *file != b"<",
        [b"define", rest @ ..] => {
            rest.windows(2).any(|pair| matches!(pair, [b")", b"{"])) && !rest.contains(&&b"do"[..])
        }
        _ => false,
    }
}

/// Whether a directive defines a macro that holds a decision, which `do … while (0)` is not.
fn defines_logic(words: &[&[u8]]) -> bool {
    let [b"define", rest @ ..] = words else { return false };
    (0..rest.len()).any(|index| match &rest[index..] {
        [b"while", b"(", b"0" | b"0U" | b"0u" | b"false", b")", ..] => false,
        [word, ..] => matches!(*word, b"if" | b"for" | b"while" | b"switch" | b"?" | b"&&" | b"||"),
        [] => false,
    })
}

/// Whether the text of a file may hold a function.
pub fn may_define_functions(text: &[u8]) -> bool {
    let written = Written::new(text);
    may_define_function(&written, 0..written.lexed.tokens.len())
}

/// Whether there is a body after parameters, or what may be the use of a macro with nothing before it.
fn may_define_function(written: &Written, tokens: Range<usize>) -> bool {
    let mut has_parameters = false;
    tokens.clone().any(|token| {
        let word = written.word(token);
        has_parameters = word == b")" || has_parameters && word != b";";
        let starts_item = token == tokens.start || matches!(written.word(token - 1), b";" | b"}");
        has_parameters && word == b"{"
            || starts_item && is_word(word[0]) && (written.word(token + 1) == b"(" || token + 1 == tokens.end)
    })
}

/// Whether a `#line` gives some line of the file another number in the same file.
pub fn renumbers_itself(path: &str, text: &[u8]) -> bool {
    Written::new(text).renumbers_itself(path)
}

impl Written<'_> {
    pub fn renumbers_itself(&self, path: &str) -> bool {
        let file_name = path.rsplit(['/', '\\']).next().unwrap_or(path);
        self.lexed.directives.iter().any(|bytes| {
            let words = words_of(&self.text[bytes.clone()]);
            let (number, file) = match words[..] {
                [b"line", number, ref file @ ..] => (number, file.first()),
                [number @ [b'0'..=b'9', ..], ref file @ ..] => (number, file.first()),
                _ => return false,
            };
            let is_own =
                file.is_none_or(|file| !file.starts_with(b"\"") || file.ends_with(format!("{file_name}\"").as_bytes()));
            is_own && number != (self.place(bytes.end).0 + 1).to_string().as_bytes()
        })
    }
}
