//! Turns drafts into one tree for each reading of a file, with places in the written text.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::convert::{Converted, Draft};
use super::lexer::{lex, nesting};
use super::source::{Expansion, Source, Token, Tokens};
use crate::text::{MAX_BRIEF_BYTES, MAX_TEXT_BYTES, one_line};
use crate::tree::{Instance, Kind, Node, Place, Shown, Tree, Usage};
use crate::{Lines, Macro};

struct Placer<'a> {
    source: &'a Source,
    /// Where each token is written, if that is in a file which a function includes.
    included: &'a HashMap<usize, Token>,
    lines: HashMap<&'a str, Lines>,
    /// Of the files in which a comment may speak for a macro.
    digests: HashMap<&'a str, String>,
    trees: BTreeMap<usize, (Tree, Usage)>,
    /// For the first token of each body: its inclusion, its node, and the tokens of that node and of each inside it.
    functions: HashMap<usize, (usize, u32)>,
    tokens: HashMap<usize, Vec<(usize, usize)>>,
}

/// By inclusion. The tokens of a file that a function includes become that function's, as those of a macro are.
pub fn place(source: &mut Source, converted: &Converted) -> BTreeMap<usize, (Tree, Usage)> {
    let mut included = HashMap::new();
    for draft in &converted.drafts {
        adopt_included(source, draft, &mut included);
    }
    let lines = source.written.iter().map(|(path, text)| (path.as_str(), Lines::of_c(text))).collect();
    let mut placer = Placer {
        source,
        included: &included,
        lines,
        digests: source
            .written
            .iter()
            .filter_map(|(path, text)| Some((path.as_str(), Macro::digest_of(text)?)))
            .collect(),
        trees: BTreeMap::new(),
        functions: HashMap::new(),
        tokens: HashMap::new(),
    };
    for (index, inclusion) in source.inclusions.iter().enumerate().filter(|(_, own)| own.is_outlined) {
        let may_justify = placer.digests.contains_key(inclusion.path.as_str());
        let tree = placer.tree(index);
        (tree.conditionals, tree.may_justify) = (inclusion.conditionals.clone(), may_justify);
    }
    for draft in converted.drafts.iter().filter(|draft| source.inclusion_of(draft.tokens.start).is_outlined) {
        let inclusion = source.tokens[draft.tokens.start].inclusion as usize;
        placer.add(draft, inclusion);
        placer.add_expansions(draft.tokens.clone(), inclusion);
    }
    placer.add_usage(converted);
    placer.trees
}

fn adopt_included(source: &mut Source, draft: &Draft, included: &mut HashMap<usize, Token>) {
    let Some(own) = source.tokens.get(draft.tokens.start).map(|token| token.inclusion) else { return };
    for token in draft.tokens.start..draft.tokens.end.min(source.tokens.len()) {
        if source.tokens[token].inclusion == own {
            continue;
        }
        let mut outward =
            std::iter::successors(Some(source.inclusion_of(token)), |inner| Some(&source.inclusions[inner.parent?.0]));
        let Some((first, line)) = outward
            .find_map(|inner| Some(inner.tokens.start).zip(inner.parent.filter(|&(parent, _)| parent == own as usize)))
        else {
            for inclusion in [own, source.tokens[token].inclusion] {
                let inclusion = &mut source.inclusions[inclusion as usize];
                (inclusion.is_outlined, inclusion.fault) =
                    (false, Some("has a function that ends in another file".to_owned()));
            }
            return;
        };
        let part = 2 * (token - first) as u32 + 2;
        let (start, end) = (Place(line.1, 1, part), Place(line.1, 1, part + 1));
        let adopted = Token { inclusion: own, start, end, ..source.tokens[token].clone() };
        included.insert(token, std::mem::replace(&mut source.tokens[token], adopted));
    }
}

impl Placer<'_> {
    fn tree(&mut self, inclusion: usize) -> &mut Tree {
        &mut self.trees.entry(inclusion).or_default().0
    }

    fn token(&self, token: usize) -> &Token {
        &self.source.tokens[token.min(self.source.tokens.len() - 1)]
    }

    fn add(&mut self, draft: &Draft, inclusion: usize) {
        let (start, last) = (self.token(draft.tokens.start).start, self.token(draft.tokens.end.saturating_sub(1)));
        // A function's last instruction lies at its brace, and what follows may start just after that.
        let end = if draft.kind.is_function() { Place(last.start.0, last.start.1, last.start.2 + 1) } else { last.end };
        let is_made = (start.2 > 0 || end.2 > 0) && !draft.kind.is_function();
        let shown = is_made.then(|| Box::new(self.shown(draft, inclusion)));
        let (kind, at) = (draft.kind.clone(), self.token(draft.at).start);
        let index = self.tree(inclusion).nodes.len();
        self.tree(inclusion).nodes.push(Node {
            kind,
            slot: draft.slot,
            inner: 0,
            start,
            end: end.max(start),
            at,
            value: draft.value,
            shown,
        });
        self.tokens.entry(inclusion).or_default().push((draft.tokens.start, draft.tokens.end));
        if draft.kind.is_function() || draft.kind == Kind::DefaultArgument {
            self.functions.insert(draft.at, (inclusion, index as u32));
        }
        for child in &draft.children {
            self.add(child, inclusion);
        }
        let nodes = &mut self.tree(inclusion).nodes;
        nodes[index].inner = (nodes.len() - index - 1) as u32;
    }

    fn add_expansions(&mut self, tokens: Tokens, inclusion: usize) {
        let all = &self.source.expansions;
        let from = all.partition_point(|expansion| expansion.tokens.end <= tokens.start);
        for expansion in all[from..].iter().take_while(|expansion| expansion.tokens.start < tokens.end) {
            let own = (
                self.token(expansion.tokens.start).start,
                self.token(expansion.tokens.end - 1).end,
                expansion.name.clone(),
            );
            let behind = self.source.macros_behind(&expansion.name, expansion.tokens.start, &self.digests);
            let tree = self.tree(inclusion);
            if tree.expansions.last().is_none_or(|last| last.0 < own.0) {
                if behind.len() > 1 || behind.iter().any(|own| own.definition.is_some()) {
                    tree.macros_behind.push((tree.expansions.len(), behind));
                }
                tree.expansions.push(own);
            }
        }
        for token in tokens.filter(|_| !self.included.is_empty()) {
            let Some(written) = self.included.get(&token) else { continue };
            let own = (self.token(token).start, self.included_file(written, inclusion), written.start.0);
            let list = &mut self.tree(inclusion).included_lines;
            if list.last().is_none_or(|last| (last.1, last.2) != (own.1, own.2) || last.0.0 != own.0.0) {
                list.push(own);
            }
        }
    }

    fn included_file(&mut self, token: &Token, inclusion: usize) -> u32 {
        let path = &self.source.inclusions[token.inclusion as usize].path;
        let files = &mut self.tree(inclusion).included;
        let index = files.iter().position(|known| known == path).unwrap_or(files.len());
        files.extend((index == files.len()).then(|| path.clone()));
        index as u32
    }

    fn add_usage(&mut self, converted: &Converted) {
        for (tokens, purpose) in &converted.constructs {
            let (first, last) = (self.token(tokens.start).clone(), self.token(tokens.end.saturating_sub(1)).clone());
            if let Some((_, usage)) =
                self.trees.get_mut(&(first.inclusion as usize)).filter(|_| first.inclusion == last.inclusion)
            {
                usage.constructs.insert((first.start, last.end, *purpose));
            }
        }
        for (bodies, is_compiler) in [(&converted.by_compiler, true), (&converted.by_program, false)] {
            for &(inclusion, node) in bodies.iter().filter_map(|body| self.functions.get(body)) {
                let usage = &mut self.trees.entry(inclusion).or_default().1;
                if is_compiler { &mut usage.by_compiler } else { &mut usage.by_program }.insert(node);
            }
        }
        for found in &converted.instantiations {
            let Some(&(inclusion, function)) = self.functions.get(&found.body) else { continue };
            let (tree, usage) = self.trees.entry(inclusion).or_default();
            let nodes = (function..tree.after(function as usize) as u32)
                .map(|node| (node, &self.tokens[&inclusion][node as usize]));
            let constants =
                nodes.clone().filter_map(|(node, tokens)| Some((node, *found.constants.get(tokens)?))).collect();
            let lengths = nodes.filter_map(|(node, tokens)| Some((node, *found.lengths.get(tokens)?))).collect();
            usage.instances.insert(Instance { function, symbol: found.symbol.clone(), constants, lengths });
        }
    }

    /// For a node that starts or ends inside what a macro or an included file gives.
    fn shown(&mut self, draft: &Draft, inclusion: usize) -> Shown {
        let tokens = draft.tokens.start..draft.tokens.end.min(self.source.tokens.len());
        let (all, included) = (&self.source.tokens, self.included);
        let written = |token: usize| included.get(&token).unwrap_or(&all[token]);
        let (first, last) = (written(tokens.start), written(tokens.end - 1));
        let limit = if draft.kind.is_expression() { MAX_TEXT_BYTES } else { MAX_BRIEF_BYTES + 1 };
        if first.inclusion != last.inclusion {
            let (start, end) = (all[tokens.start].start.as_written(), all[tokens.end - 1].end);
            return Shown { text: self.spelt(tokens, limit), start, end, file: None, is_written: false };
        }
        let file = (first.inclusion as usize != inclusion).then(|| self.included_file(first, inclusion));
        let path = self.source.inclusions[first.inclusion as usize].path.as_str();
        let (text, lines) = (self.source.written.get(path).map_or(&[][..], Vec::as_slice), self.lines.get(path));
        let offset = |place: Place| lines?.offset(place.0, place.1).filter(|_| place.2 == 0);
        let whole = offset(first.start).zip(offset(last.end)).map(|(start, end)| start..end.max(start));
        let expansion = self.source.expansion_of(tokens.start).filter(|own| own.tokens.end >= tokens.end);
        // The macro may add the `;` of a statement that is its argument.
        let without_semicolon = || {
            self.in_arguments(
                tokens.start..tokens.end - 1,
                expansion.filter(|_| self.source.word(tokens.end - 1) == b";" && tokens.len() > 2)?,
                text,
            )
        };
        match (whole.or_else(|| self.in_arguments(tokens.clone(), expansion?, text)).or_else(without_semicolon), lines)
        {
            (Some(bytes), Some(lines)) => {
                let [start, end] = [bytes.start, bytes.end]
                    .map(|at| lines.line_and_column(at))
                    .map(|(line, column)| Place(line, column, 0));
                let text = &text[bytes.start..bytes.end.min(bytes.start + limit)];
                let text = if draft.kind.is_expression() {
                    one_line(&super::without_comments(text))
                } else {
                    String::from_utf8_lossy(text).into_owned()
                };
                Shown { text, start, end, file, is_written: true }
            }
            _ => {
                let end =
                    self.source.expansion_of(tokens.end - 1).map_or(last.end, |own| written(own.tokens.end - 1).end);
                Shown { text: self.spelt(tokens, limit), start: first.start.as_written(), end, file, is_written: false }
            }
        }
    }

    /// The bytes of the one part of a macro's arguments that `tokens` are a copy of.
    fn in_arguments(&self, tokens: Tokens, expansion: &Expansion, file: &[u8]) -> Option<Range<usize>> {
        let text = file
            .get(expansion.written.clone())
            .filter(|text| text.len() <= 4 * MAX_TEXT_BYTES && text.len() > tokens.len())?;
        let lexed = lex(text).tokens;
        let words: Vec<&[u8]> = lexed.iter().map(|token| &text[token.bytes.clone()]).collect();
        let depth_at = |index: usize| words[..index].iter().map(|word| nesting(word)).sum::<i32>();
        let is_copy = |&from: &usize| {
            let to = from + tokens.len();
            let starts = || {
                words[from - 1] == self.source.word(tokens.start.wrapping_sub(1))
                    || matches!(words[from - 1], b"(" | b",") && depth_at(from) == 1
            };
            let ends =
                || words[to] == self.source.word(tokens.end) || matches!(words[to], b")" | b",") && depth_at(to) == 1;
            to < words.len()
                && tokens.clone().zip(from..).all(|(token, own)| self.source.word(token) == words[own])
                && starts()
                && ends()
        };
        let mut copies = (2..words.len()).filter(is_copy);
        let from = copies.next().filter(|_| copies.next().is_none())?;
        Some(
            expansion.written.start + lexed[from].bytes.start
                ..expansion.written.start + lexed[from + tokens.len() - 1].bytes.end,
        )
    }

    /// As the preprocessor gave them. A string that a macro brings may be a path or a secret of the build, and is left out.
    fn spelt(&self, tokens: Tokens, limit: usize) -> String {
        let mut text = Vec::new();
        for token in tokens.clone() {
            if text.len() >= limit {
                break;
            }
            if token > tokens.start && self.token(token - 1).bytes.end < self.token(token).bytes.start {
                text.push(b' ');
            }
            let word = self.source.word(token);
            let is_brought = |expansion: &Expansion| {
                let own = self.included.get(&token).unwrap_or(self.token(token));
                let file = self.source.written.get(&self.source.inclusions[own.inclusion as usize].path);
                file.and_then(|file| memchr::memmem::find(file.get(expansion.written.clone())?, word)).is_none()
            };
            let is_hidden = word.ends_with(b"\"") && self.source.expansion_of(token).is_some_and(is_brought);
            text.extend_from_slice(if is_hidden { "\"…\"".as_bytes() } else { word });
        }
        one_line(&text)
    }
}
