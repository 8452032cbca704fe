//! Whatever its name, a field that names other items may hold links, and one of them may hide a failed test.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Result, bail};
use witness_core::trace::{Artifact, folded};

use super::names::{LINK_ADVICE, entry};
use super::reading::{Reading, list};
use super::wording::is_code;

/// What stands before a `:` is the name of a link only if it is no longer.
const MAX_LABEL_BYTES: usize = 32;

/// An item, and the other item that its field names.
type Pair<'a> = (&'a Artifact, &'a Artifact);

/// What the values of one field suggest.
#[derive(Default)]
struct Signs<'a> {
    plain: Option<Pair<'a>>,
    /// A number may equal an id by chance. Words such as `n/a` say nothing either way.
    numbers: Tally<'a>,
    /// A sentence may begin with an id by chance.
    sentences: Tally<'a>,
}

#[derive(Default)]
struct Tally<'a> {
    first: Option<Pair<'a>>,
    /// The values that name another item, less those that name none.
    lead: i64,
}

impl<'a> Tally<'a> {
    fn count(&mut self, pair: Option<Pair<'a>>) {
        self.first = self.first.or(pair);
        self.lead += if pair.is_some() { 1 } else { -1 };
    }

    fn majority(&self) -> Option<Pair<'a>> {
        if self.lead > 0 { self.first } else { None }
    }
}

struct Index<'a> {
    exact: HashMap<&'a str, &'a Artifact>,
    /// So that `sys-1` finds `SYS-1`. Ids that are plain words or numbers are left out.
    codes: HashMap<String, &'a Artifact>,
}

impl<'a> Index<'a> {
    fn new(reading: &'a Reading) -> Self {
        let all = || reading.items.iter().map(|item| &item.artifact);
        Self {
            exact: all().map(|item| (item.id.as_str(), item)).collect(),
            codes: all().filter(|item| is_code(&item.id)).map(|item| (folded(&item.id), item)).collect(),
        }
    }

    fn find(&self, word: &str) -> Option<&'a Artifact> {
        self.exact.get(word).or_else(|| self.codes.get(&folded(word))).copied()
    }

    /// `part` is a value of a field of `item`, or one entry of a list there.
    fn weigh(&self, item: &'a Artifact, part: &str, signs: &mut Signs<'a>) {
        let other = |word: &str| Some((item, self.find(word).filter(|target| target.id != item.id)?));
        match mentions(part).find_map(other) {
            Some(pair) if !is_number(&pair.1.id) || part.contains(&pair.1.title) && !is_number(part) => {
                signs.plain.get_or_insert(pair);
            }
            Some(pair) if is_number(part) || part.contains(':') => signs.numbers.count(Some(pair)),
            _ if self.find(part).is_some() => {}
            _ if !is_short(part) => {
                let opening = part.split_whitespace().next().and_then(other);
                signs.sentences.count(opening.filter(|(_, target)| is_code(&target.id)));
            }
            _ if part.starts_with(|c: char| c.is_ascii_digit()) => signs.numbers.count(None),
            _ => {}
        }
    }
}

pub(super) fn refuse_links(reading: &Reading) -> Result<()> {
    let index = Index::new(reading);
    let mut fields: BTreeMap<_, Signs> = BTreeMap::new();
    for item in &reading.items {
        for (name, value) in &item.unread {
            let signs = fields.entry((item.file, name)).or_default();
            // The commas of a sentence make no list.
            let is_list = list(value).all(is_short);
            for part in list(value).take(if is_list { usize::MAX } else { 1 }) {
                index.weigh(&item.artifact, part, signs);
            }
        }
    }
    let mut lines = String::new();
    for ((file, name), signs) in fields {
        if let Some((item, target)) = signs.plain.or(signs.numbers.majority()).or(signs.sentences.majority()) {
            let (file, id, target) = (reading.files[file], &item.id, &target.id);
            let (links, ignore) = (entry("links", name, "up"), entry("fields", name, "ignore"));
            lines += &format!(
                "\n  {links}, or {ignore} if it holds no links, for {file}: `{name}` of `{id}` names `{target}`"
            );
        }
    }
    if !lines.is_empty() {
        bail!("witness does not know these fields, and they name other items. {LINK_ADVICE}{lines}");
    }
    Ok(())
}

fn is_number(text: &str) -> bool {
    !text.contains(char::is_alphabetic)
}

fn is_short(text: &str) -> bool {
    text.split_whitespace().nth(3).is_none()
}

/// What may be an id in `R-1`, `R-1 (Stop in time)`, `is refined by: R-1` or `https://host/R-1`, but not in a sentence.
fn mentions(text: &str) -> impl Iterator<Item = &str> {
    let mut words = Vec::new();
    if is_short(text) {
        words.extend(text.split_whitespace());
    } else {
        let after_label =
            text.split_once(": ").filter(|(label, _)| label.len() <= MAX_LABEL_BYTES).map(|(_, rest)| rest);
        for start in [text].into_iter().chain(after_label) {
            let (first, rest) = start.split_once(' ').unwrap_or((start, ""));
            if first.ends_with(':') || !rest.starts_with(char::is_lowercase) {
                words.push(first);
            }
        }
    }
    let pieces = words.into_iter().flat_map(|word| {
        let marks = |c: char| ":/|#=()[]{}<>\"'".contains(c);
        [word.trim_matches(|c: char| !c.is_alphanumeric())].into_iter().chain(word.split(marks))
    });
    [text].into_iter().chain(pieces)
}
