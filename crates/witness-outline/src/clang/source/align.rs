//! Gives each token of the output its place in the written file.
//!
//! The preprocessor keeps lines, and not columns. So each line of the output is held against the written one, in which
//! the use of a macro may stand for anything. This only names things: what counts never depends on it.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::Result;

use super::conditionals::conditionals;
use super::pattern::{Item, anchors, common_ends};
use super::{Expansion, Source};
use crate::Lines;
use crate::clang::lexer::{Lexed, lex};
use crate::tree::Place;

pub struct Written<'a> {
    pub text: &'a [u8],
    pub lexed: Lexed,
    pub lines: Lines,
}

/// A line of the output, by its tokens, and the written tokens that it came from.
struct Aligned {
    output: Vec<usize>,
    written: Range<usize>,
    /// Pairs of a written token and an index into `output`, in order.
    anchors: Vec<(usize, usize)>,
}

impl<'a> Written<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, lexed: lex(text), lines: Lines::of_c(text) }
    }

    pub fn word(&self, token: usize) -> &[u8] {
        self.lexed.tokens.get(token).map_or(&[], |token| &self.text[token.bytes.clone()])
    }

    pub fn place(&self, offset: usize) -> Place {
        let (line, column) = self.lines.line_and_column(offset);
        Place(line, column, 0)
    }

    /// The first token on `line` or after it.
    pub fn first_on(&self, line: u32) -> usize {
        let start = self.lines.line(line.max(1)).map_or(usize::MAX, |bytes| bytes.start);
        self.lexed.tokens.partition_point(|token| token.bytes.start < start)
    }

    /// The token after the parenthesis that closes the one at `open`.
    fn after_arguments(&self, open: usize) -> usize {
        let mut depth = 0;
        let closes = |&token: &usize| {
            depth += i32::from(self.word(token) == b"(") - i32::from(self.word(token) == b")");
            depth == 0
        };
        (open..self.lexed.tokens.len()).find(closes).unwrap_or(open) + 1
    }
}

impl Source {
    /// `read` gives the text of a file by its path and whether it is the system's, or `None` if it is not to be outlined.
    pub fn align(&mut self, read: impl Fn(&str, bool) -> Option<Result<Vec<u8>>>) {
        let mut by_path: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, inclusion) in self.inclusions.iter().enumerate().filter(|(_, own)| !own.path.starts_with('<')) {
            by_path.entry(inclusion.path.clone()).or_default().push(index);
        }
        for (path, inclusions) in by_path {
            let Some(text) = read(&path, inclusions.iter().all(|&own| self.inclusions[own].is_system)) else {
                continue;
            };
            let fault = match text {
                Ok(text) => {
                    let fault = self.align_file(&path, &text, &inclusions);
                    self.written.insert(path, text);
                    fault
                }
                Err(error) => Some(format!("cannot be read: {}", error.root_cause())),
            };
            for own in inclusions {
                (self.inclusions[own].is_outlined, self.inclusions[own].fault) = (fault.is_none(), fault.clone());
            }
        }
        self.expansions.sort_by_key(|expansion| expansion.tokens.start);
    }

    /// Gives the reason if it cannot.
    fn align_file(&mut self, path: &str, text: &[u8], inclusions: &[usize]) -> Option<String> {
        let written = Written::new(text);
        if written.renumbers_itself(path) {
            return Some("renumbers its own lines with #line".to_owned());
        }
        for &inclusion in inclusions {
            let own = |token: &usize| self.tokens[*token].inclusion as usize == inclusion;
            let tokens: Vec<usize> = self.inclusions[inclusion].tokens.clone().filter(own).collect();
            let line_of = |token: usize| self.tokens[token].start.0;
            let lines: Vec<(u32, &[usize])> =
                tokens.chunk_by(|&a, &b| line_of(a) == line_of(b)).map(|line| (line_of(line[0]), line)).collect();
            let (mut done, mut active) = (0, std::mem::take(&mut self.inclusions[inclusion].active_lines));
            for (index, &(line, output)) in lines.iter().enumerate() {
                let limit = written.first_on(lines.get(index + 1).map_or(u32::MAX, |&(next, _)| next));
                let aligned = self.align_line(&written, written.first_on(line).max(done)..limit, output);
                done = aligned.written.end;
                self.place_line(&written, &aligned, line);
                // The arguments of a macro may lie on later lines.
                active.extend(
                    aligned
                        .written
                        .last()
                        .map(|last| line..=written.place(written.lexed.tokens[last].bytes.start).0)
                        .into_iter()
                        .flatten(),
                );
            }
            active.sort_unstable();
            self.inclusions[inclusion].conditionals = conditionals(&written, &active);
        }
        None
    }

    /// The written line starts at the first of `candidates`.
    fn align_line(&self, written: &Written, candidates: Range<usize>, output: &[usize]) -> Aligned {
        let words: Vec<&[u8]> = output.iter().map(|&token| self.word(token)).collect();
        let aligned = |firsts: &[usize], found: Vec<Option<usize>>| Aligned {
            output: output.to_vec(),
            written: candidates.start..firsts[firsts.len() - 1],
            anchors: firsts.iter().zip(found).filter_map(|(&first, at)| Some((first, at?))).collect(),
        };
        for (is_greedy, is_balanced) in [(false, true), (true, true), (false, false), (true, false)] {
            let (items, firsts) = self.items(written, candidates.clone(), &words, is_greedy);
            if let Some(found) = anchors(&items, &words, is_balanced) {
                return aligned(&firsts, found);
            }
        }
        let (items, firsts) = self.items(written, candidates.clone(), &words, true);
        aligned(&firsts, common_ends(&items, &words))
    }

    /// The items of a written line, and the token at which each starts and the last ends. A macro without parameters may
    /// stand for one that has them, so with `is_greedy` each takes the parentheses after it.
    fn items<'w>(
        &self,
        written: &'w Written,
        candidates: Range<usize>,
        output: &[&[u8]],
        is_greedy: bool,
    ) -> (Vec<Item<'w>>, Vec<usize>) {
        let (mut items, mut firsts, mut token) = (Vec::new(), Vec::new(), candidates.start);
        while token < candidates.end && (token == candidates.start || !written.lexed.tokens[token].starts_line) {
            let word = written.word(token);
            // The compiler's own macros, such as `__LINE__`, have no definition.
            let is_built_in = || word.starts_with(b"_") && !output.contains(&word);
            let takes_arguments = self.macros.get(word).copied().or_else(|| is_built_in().then_some(true));
            firsts.push(token);
            items.push(takes_arguments.is_none().then_some(word));
            token += 1;
            while takes_arguments.is_some_and(|takes| takes || is_greedy) && written.word(token) == b"(" {
                token = written.after_arguments(token);
                if !is_greedy {
                    break;
                }
            }
        }
        firsts.push(token);
        (items, firsts)
    }

    fn place_line(&mut self, written: &Written, aligned: &Aligned, line: u32) {
        let (mut from, mut at) = (aligned.written.start, 0);
        for &(anchor, index) in aligned.anchors.iter().chain(&[(aligned.written.end, aligned.output.len())]) {
            self.place_between(written, from..anchor, &aligned.output[at..index], line);
            if let Some(&token) = aligned.output.get(index) {
                self.place_as_written(written, anchor, token);
            }
            (from, at) = (anchor + 1, index + 1);
        }
    }

    fn place_as_written(&mut self, written: &Written, own: usize, token: usize) {
        let bytes = &written.lexed.tokens[own].bytes;
        (self.tokens[token].start, self.tokens[token].end) = (written.place(bytes.start), written.place(bytes.end));
    }

    fn place_between(&mut self, written: &Written, own: Range<usize>, output: &[usize], line: u32) {
        let (Some(&first), Some(&last)) = (output.first(), output.last()) else { return };
        // A name that is a macro only elsewhere, or that stands for itself.
        if own.clone().map(|token| written.word(token)).eq(output.iter().map(|&token| self.word(token))) {
            return own.zip(output).for_each(|(own, &token)| self.place_as_written(written, own, token));
        }
        let tokens = &written.lexed.tokens;
        let before = own.start.checked_sub(1).and_then(|before| tokens.get(before)).map_or(0, |token| token.bytes.end);
        let line_start = written.lines.line(line).map_or(before, |bytes| bytes.start.max(before));
        let bytes = if own.is_empty() {
            line_start..line_start
        } else {
            tokens[own.start].bytes.start..tokens[own.end - 1].bytes.end
        };
        let Place(line, column, _) = written.place(bytes.start);
        for (rank, &token) in (0..).zip(output) {
            (self.tokens[token].start, self.tokens[token].end) =
                (Place(line, column, 2 * rank), Place(line, column, 2 * rank + 1));
        }
        if !bytes.is_empty() {
            self.tokens[last].end = written.place(bytes.end);
        }
        let (items, firsts) = self.items(written, own, &[], true);
        let names: Vec<&[u8]> =
            items.iter().zip(firsts).filter(|(item, _)| item.is_none()).map(|(_, first)| written.word(first)).collect();
        let name = String::from_utf8_lossy(&names.join(&b' ')).into_owned();
        self.expansions.push(Expansion { tokens: first..last + 1, written: bytes, name });
    }
}
