//! What the files gave so far. Each format only splits its file into records; their meaning is settled here.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Result, bail, ensure};
use witness_core::trace::{Artifact, Flow, Link, Role, Uncounted};

use super::names::{Field, Meaning, RequirementNames, entry, key, words};
use super::wording::{has_word, is_code, is_foreign_prose, is_foreign_sentence, says_shall};

const MAX_ITEMS: usize = 200_000;

/// A row, a ReqIF object or a YAML entry.
#[derive(Default)]
pub(super) struct Record<'a> {
    /// Each name with its value.
    pub fields: Vec<(&'a str, &'a str)>,
    /// Links that are stated apart from the fields.
    pub links: Vec<Link>,
    /// The names that the format puts before the usual ones.
    pub preferred: &'a [&'a str],
    /// These three stand in where no field gives them.
    pub id: &'a str,
    pub kind: &'a str,
    pub title: &'a str,
    /// It lies among objects that have either a heading or a text, as those of DOORS do.
    pub may_be_heading: bool,
    /// In its format, an item may have no words at all.
    pub may_be_blank: bool,
}

pub(super) struct Item {
    pub artifact: Artifact,
    pub file: usize,
    /// Its tool marks it as deleted or the like, so its links carry nothing.
    pub is_withdrawn: bool,
    /// Each field that was not read, with its value. It may turn out to hold links.
    pub unread: Vec<(String, String)>,
}

pub(super) struct Reading<'a> {
    pub names: &'a RequirementNames,
    /// The last is being read.
    pub files: Vec<&'a str>,
    pub items: Vec<Item>,
    pub uncounted: Vec<Uncounted>,
    /// By a ReqIF object's identifier, its items. Two files may use the same identifier.
    pub objects: HashMap<String, Vec<usize>>,
    /// ReqIF's relations, which may lead from one file to another.
    pub relations: Vec<Relation>,
    /// By file, the fields that have a value and were not read.
    pub unread_fields: BTreeSet<(usize, String)>,
    /// The YAML keys that hold nested items. Their links lead down.
    pub nesting_keys: BTreeSet<String>,
    meanings: HashMap<String, Meaning>,
}

pub(super) struct Relation {
    pub file: usize,
    pub source: String,
    pub link: Link,
}

impl<'a> Reading<'a> {
    pub fn new(names: &'a RequirementNames) -> Self {
        let (files, items, uncounted, objects, relations, unread_fields, nesting_keys, meanings) = Default::default();
        Self { names, files, items, uncounted, objects, relations, unread_fields, nesting_keys, meanings }
    }

    pub fn file(&self) -> usize {
        self.files.len() - 1
    }

    pub fn meaning(&mut self, name: &str) -> Meaning {
        if let Some(&known) = self.meanings.get(name) {
            return known;
        }
        *self.meanings.entry(name.to_owned()).or_insert(self.names.meaning(name))
    }

    /// Lists a part of the current file that does not count.
    pub fn pass_over(&mut self, what: String, reason: &str) -> Result<()> {
        ensure!(self.uncounted.len() < MAX_ITEMS, "more than {MAX_ITEMS} of its parts are no requirements");
        self.uncounted.push(Uncounted { file: self.files[self.file()].to_owned(), what, reason: reason.to_owned() });
        Ok(())
    }

    pub fn add(&mut self, record: Record) -> Result<()> {
        ensure!(self.items.len() < MAX_ITEMS, "it has more items than the limit of {MAX_ITEMS}");
        let mut sorted = self.sort(&record);
        let tags_name = sorted.best(Field::Tags).map_or("", |index| sorted.rest[index].0);
        let [id, title, text, stated_kind, status, tags] =
            [Field::Id, Field::Title, Field::Text, Field::Type, Field::Status, Field::Tags].map(|f| sorted.take(f));
        let Sorted { mut links, mark, rest, .. } = sorted;
        let mut unread = self.read_tags(tags_name, tags, &mut links);
        let id = first_filled([id, record.id]);
        let kind = first_filled([stated_kind, record.kind, "requirement"]);
        let (title, description) =
            if title.is_empty() { (first_filled([text, record.title]), "") } else { (title, text) };

        let links: Vec<Link> = record.links.into_iter().chain(links).collect();
        let is_heading = record.may_be_heading && stated_kind.is_empty() && text.is_empty() && !title.is_empty();
        let demands = record.fields.iter().any(|(_, value)| says_shall(value));
        let is_demand = says_shall(title) || says_shall(text) || may_demand_in_any_language(kind, id, title, text);
        let (role, reason) = match (&mark, self.names.given_role(kind)) {
            (Some(mark), _) => (Role::Structure, mark.clone()),
            _ if is_heading && !demands && !is_foreign_sentence(title) => {
                (Role::Structure, "it has a heading and no text".to_owned())
            }
            (None, Some(role)) => (role, format!("`requirement_names` says so of the type `{kind}`")),
            (None, None) => (self.role(kind, &links, demands, is_demand), format!("its type is `{kind}`")),
        };
        if id.is_empty() && role == Role::Structure {
            return self.pass_over(format!("`{title}`"), &reason);
        }
        ensure!(!id.is_empty(), "it has no id; give it one, or delete it if it is no requirement");
        if title.is_empty() && role == Role::Requirement {
            check_blank(id, &rest, record.may_be_blank)?;
        }

        if mark.is_none() {
            check_unread_demands(id, &rest, text.is_empty() && !says_shall(title))?;
        }

        // A text under an unknown name belongs in the evidence too.
        let stray = rest.iter().find(|(_, meaning, value)| *meaning == Meaning::Unknown && says_shall(value));
        let description = match stray {
            Some((name, _, value)) if text.is_empty() => format!("{name}: {value}"),
            _ => description.to_owned(),
        };

        let file = self.file();
        for (name, meaning, value) in rest {
            self.unread_fields.insert((file, name.to_owned()));
            if meaning != Meaning::Field(Field::Ignore, 0) {
                unread.push((name.to_owned(), value.to_owned()));
            }
        }
        let artifact = Artifact {
            id: id.to_owned(),
            kind: kind.to_owned(),
            role,
            title: first_filled([title, "(no text)"]).to_owned(),
            description,
            status: status.to_owned(),
            tags: list(tags).map(str::to_owned).collect(),
            links,
            reason: (role != Role::Requirement).then_some(reason),
        };
        self.items.push(Item { artifact, file, is_withdrawn: mark.is_some(), unread });
        Ok(())
    }

    /// A tag such as `satisfies:R-1` is a link. The others are returned as unread fields, since they may name items.
    fn read_tags(&mut self, name: &str, tags: &str, links: &mut Vec<Link>) -> Vec<(String, String)> {
        let mut unread = Vec::new();
        for tag in list(tags) {
            let Some((label, value)) = tag.split_once([':', '=']) else {
                unread.push((name.to_owned(), tag.to_owned()));
                continue;
            };
            let (label, value) = (label.trim().to_owned(), value.trim().to_owned());
            match self.meaning(&label) {
                Meaning::Links => links.push(Link { kind: label, target: value, flow: None }),
                Meaning::Field(Field::Ignore, _) => {}
                _ => unread.push((label, tag.to_owned())),
            }
        }
        unread
    }

    fn sort<'r>(&mut self, record: &Record<'r>) -> Sorted<'r> {
        let has = |wanted: &str| record.fields.iter().any(|(name, _)| name.eq_ignore_ascii_case(wanted));
        let is_doorstop = has("level") && has("text") && (has("uid") || has("normative"));
        let mut sorted = Sorted::default();
        for &(name, value) in &record.fields {
            let (value, mut meaning) = (value.trim(), self.meaning(name));
            if let Meaning::Field(field, 2..) = meaning
                && record.preferred.iter().any(|preferred| *preferred == key(name))
            {
                meaning = Meaning::Field(field, 1);
            }
            let link = |kind: &str, target: &str| Link { kind: kind.to_owned(), target: target.to_owned(), flow: None };
            match meaning {
                // Where the id column is empty, no other column stands in for it.
                Meaning::Field(Field::Id, _) => sorted.rest.push((name, meaning, value)),
                _ if value.is_empty() => {}
                Meaning::Links => sorted.links.extend(list(value).map(|target| link(name.trim(), target))),
                // Doorstop links an item to its parents, each with a `:` and the fingerprint that was reviewed.
                Meaning::Unknown if is_doorstop && name == "links" => {
                    let parents = list(value).flat_map(str::split_whitespace).filter_map(|own| own.split(':').next());
                    sorted.links.extend(parents.map(|parent| link("parent", parent)));
                }
                Meaning::Flag(marks) if truth(value) == Some(marks) => {
                    sorted.mark = Some(format!("`{name}` is {value}"))
                }
                Meaning::Flag(_) if truth(value).is_some() => {}
                _ => sorted.rest.push((name, meaning, value)),
            }
        }
        sorted
    }

    /// A type alone takes no item out of the count: the item must also look its part.
    /// `demands` tells of all its fields, and `is_demand` of its own words: a rationale may well say "must".
    fn role(&self, kind: &str, links: &[Link], demands: bool, is_demand: bool) -> Role {
        let mut upward =
            links.iter().filter(|link| matches!(self.names.flow(&link.kind), Some(Flow::Up | Flow::PartlyUp)));
        match Role::of(kind) {
            Role::Structure if demands || is_demand => Role::Requirement,
            Role::DesignDecision | Role::Feature if is_demand || upward.next().is_none() => Role::Requirement,
            Role::Requirement if names_a_test(kind) && upward.any(|link| key(&link.kind).contains("verif")) => {
                Role::TestCase
            }
            role => role,
        }
    }
}

/// A record's fields, by what they mean.
#[derive(Default)]
struct Sorted<'r> {
    links: Vec<Link>,
    /// The flag that takes the item out of the count.
    mark: Option<String>,
    rest: Vec<(&'r str, Meaning, &'r str)>,
}

impl<'r> Sorted<'r> {
    /// Where in `rest` the best of the field's names is.
    fn best(&self, field: Field) -> Option<usize> {
        let ranks = self.rest.iter().enumerate().filter_map(|(index, (_, meaning, _))| match *meaning {
            Meaning::Field(own, rank) if own == field => Some((rank, index)),
            _ => None,
        });
        ranks.min().map(|(_, index)| index)
    }

    fn take(&mut self, field: Field) -> &'r str {
        let best = self.best(field).map_or("", |index| self.rest.remove(index).2);
        self.rest.retain(|(_, _, value)| !value.is_empty());
        best
    }
}

/// A requirement without words is refused if they may lie under a name that witness does not know.
fn check_blank(id: &str, rest: &[(&str, Meaning, &str)], may_be_blank: bool) -> Result<()> {
    let is_history = |name: &str| words(name).iter().any(|word| word == "created" || word == "modified");
    let unknown = rest.iter().filter(|(name, meaning, _)| *meaning == Meaning::Unknown && !is_history(name));
    if let Some((name, ..)) = unknown.max_by_key(|(_, _, value)| value.len()) {
        let (text, ignore) = (entry("fields", name, "text"), entry("fields", name, "ignore"));
        bail!("`{id}` has no title or text; if `{name}` holds it, add {text} to witness.toml, and else {ignore}");
    }
    ensure!(may_be_blank, "`{id}` has no title or text; give it one, or delete the row if it is no requirement");
    Ok(())
}

/// A "shall" under an unknown name may be another requirement. "Must" is too common in notes and priorities.
fn check_unread_demands(id: &str, rest: &[(&str, Meaning, &str)], lacks_text: bool) -> Result<()> {
    // rivet keeps an artifact's own attributes under `fields`.
    let is_attribute = |name: &str| name.strip_prefix("fields.").is_some_and(|own| !own.contains('.') && !is_code(own));
    let unknown = || rest.iter().filter(|(name, meaning, _)| *meaning == Meaning::Unknown && !is_attribute(name));
    let mut demands = unknown().filter(|(_, _, value)| has_word(value, "shall"));
    let Some((name, ..)) = demands.next() else { return Ok(()) };
    let has_second_id = unknown().any(|(_, _, value)| is_code(value) && *value != id);
    let is_own_text = lacks_text && demands.next().is_none() && !has_second_id;
    ensure!(
        is_own_text,
        "`{name}` of `{id}` says \"shall\", and witness does not know that field. If it is another requirement, \
         make it an item of its own. Else add {} to witness.toml if it is the text of `{id}`, or {}",
        entry("fields", name, "text"),
        entry("fields", name, "ignore")
    );
    Ok(())
}

/// Only English shows by its words that it demands nothing.
fn may_demand_in_any_language(kind: &str, id: &str, title: &str, text: &str) -> bool {
    match key(kind).as_str() {
        // Without an id it could not be counted, and it is listed.
        _ if id.is_empty() => false,
        // This says only what form an item has.
        "text" if !title.is_empty() => true,
        "information" | "info" | "note" if is_foreign_prose(first_filled([text, title])) => true,
        _ => is_foreign_sentence(title) || is_foreign_sentence(text),
    }
}

/// Such as `unit-verification` or `System Test`.
fn names_a_test(kind: &str) -> bool {
    let words = words(kind);
    words.iter().any(|word| word == "test" || word == "verification") && !names_a_requirement(kind)
}

pub(super) fn names_a_requirement(kind: &str) -> bool {
    words(kind).iter().any(|word| word.starts_with("req"))
}

fn truth(value: &str) -> Option<bool> {
    match value.to_lowercase().as_str() {
        "true" | "yes" | "1" => Some(true),
        "false" | "no" | "0" => Some(false),
        _ => None,
    }
}

fn first_filled<const N: usize>(texts: [&str; N]) -> &str {
    texts.into_iter().map(str::trim).find(|text| !text.is_empty()).unwrap_or_default()
}

pub(super) fn list(cell: &str) -> impl Iterator<Item = &str> {
    cell.split([',', ';', '\n']).map(str::trim).filter(|item| !item.is_empty())
}
