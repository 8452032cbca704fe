//! Requirements in YAML: rivet's lists of artifacts, and Doorstop's export, which has a key for each item.

use anyhow::{Context, Result, bail, ensure};
use witness_core::trace::Link;

use super::names::{Field, Meaning, entry, skip_entry};
use super::reading::{Reading, Record};
use super::wording::{is_code, says_shall};
use super::yaml_tree::{self, Node};

type Entry = [(String, Node)];

pub(super) fn parse(text: &str, reading: &mut Reading) -> Result<()> {
    let items = reading.items.len();
    match yaml_tree::parse(text)? {
        Node::Map(keys) if id_of(&keys, reading).is_some() && has_words(&keys, reading) => item(&keys, "", reading)?,
        Node::Map(keys) => section(&keys, reading)?,
        root => part("artifacts", &root, reading)?,
    }
    ensure!(reading.items.len() > items, "it lists no requirements; rivet has them under `artifacts`");
    Ok(())
}

fn section(keys: &Entry, reading: &mut Reading) -> Result<()> {
    for (name, node) in keys {
        if reading.names.skips(name) {
            reading.pass_over(format!("the key `{name}`"), "`requirement_names` skips it")?;
        } else {
            part(name, node, reading)?;
        }
    }
    Ok(())
}

/// Every list holds items, whatever its name.
fn part(name: &str, node: &Node, reading: &mut Reading) -> Result<()> {
    match node {
        Node::List(entries) => {
            for (number, node) in (1..).zip(entries) {
                match node {
                    Node::Map(keys) if id_of(keys, reading).is_some() => {
                        item(keys, "", reading).with_context(|| format!("entry {number} of `{name}`"))?;
                    }
                    Node::Text(text) if text.is_empty() => {}
                    _ => bail!(
                        "entry {number} of `{name}` has no `id`. Name the key that holds it in witness.toml, as in {}, \
                         or add {} if the list holds no requirements",
                        entry("fields", "number", "id"),
                        skip_entry(name)
                    ),
                }
            }
            Ok(())
        }
        Node::Map(keys) if has_words(keys, reading) => item(keys, name, reading)
            .with_context(|| format!("`{name}` is read as an item, unless witness.toml has {}", skip_entry(name))),
        Node::Map(keys) => section(keys, reading),
        Node::Text(text) if text.is_empty() => Ok(()),
        Node::Text(text) => {
            let is_item = says_shall(text);
            ensure!(!is_item, "`{name}` may be a requirement; put it in a list, or add {}", skip_entry(name));
            reading.pass_over(format!("the key `{name}`"), "it holds no list of items")
        }
    }
}

fn id_of<'a>(keys: &'a Entry, reading: &mut Reading) -> Option<&'a str> {
    let ids = keys.iter().filter_map(|(name, node)| match (reading.meaning(name), node) {
        (Meaning::Field(Field::Id, rank), Node::Text(id)) => Some((rank, id.trim())),
        _ => None,
    });
    ids.min().map(|(_, id)| id)
}

fn has_words(keys: &Entry, reading: &mut Reading) -> bool {
    keys.iter().any(|(name, node)| {
        matches!((reading.meaning(name), node), (Meaning::Field(Field::Title | Field::Text, _), Node::Text(_)))
    })
}

/// A mere name or title may be that of a person or a document.
fn has_text(keys: &Entry, reading: &mut Reading) -> bool {
    keys.iter()
        .any(|(name, node)| matches!((reading.meaning(name), node), (Meaning::Field(Field::Text, _), Node::Text(_))))
}

/// What the keys of one entry hold.
#[derive(Default)]
struct Contents<'a> {
    fields: Vec<(String, String)>,
    links: Vec<Link>,
    /// The items that are nested in it, each with its id.
    nested: Vec<(&'a str, &'a Entry)>,
}

/// `id` stands in if the entry has none.
fn item(keys: &Entry, id: &str, reading: &mut Reading) -> Result<()> {
    let mut contents = Contents::default();
    for (name, node) in keys {
        contents.read(name, node, reading)?;
    }
    let Contents { fields, links, nested } = contents;
    let fields = fields.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
    reading.add(Record { fields, links, id, may_be_blank: true, ..Record::default() })?;
    nested.into_iter().try_for_each(|(id, keys)| item(keys, id, reading))
}

impl<'a> Contents<'a> {
    fn read(&mut self, name: &str, node: &'a Node, reading: &mut Reading) -> Result<()> {
        let is_ignored = reading.meaning(name) == Meaning::Field(Field::Ignore, 0);
        let parts = if let Node::List(parts) = node { &parts[..] } else { std::slice::from_ref(node) };
        for part in parts {
            match part {
                Node::Map(keys) if name == "links" => read_link(keys, &mut self.links, &mut self.fields)?,
                Node::Map(keys) if !is_ignored => self.read_map(name, keys, matches!(node, Node::List(_)), reading)?,
                Node::List(_) => self.read(name, part, reading)?,
                _ => flatten(name, part, &mut self.fields),
            }
        }
        Ok(())
    }

    /// A mapping under `name` is an item, has items under their ids, or holds more fields.
    fn read_map(&mut self, name: &str, keys: &'a Entry, is_listed: bool, reading: &mut Reading) -> Result<()> {
        let is_link = reading.meaning(name) == Meaning::Links;
        // rivet describes interfaces and the like under `fields`. A "shall" among them is refused later.
        let is_attribute = name.starts_with("fields.");
        let is_worded = has_words(keys, reading);
        match id_of(keys, reading) {
            Some(id) if keys.len() == 1 && is_link => {
                self.link(name, id);
                return Ok(());
            }
            Some(id) if keys.len() > 1 && (is_link || has_text(keys, reading) || is_listed && !name.contains('.')) => {
                self.nest(name, id, keys, reading);
                return Ok(());
            }
            None if is_link && is_worded || is_listed && !is_attribute && has_text(keys, reading) => {
                let is_unknown = |name: &&str| reading.names.meaning(name) == Meaning::Unknown;
                let likely = keys.iter().map(|(name, _)| name.as_str()).find(is_unknown).unwrap_or("number");
                bail!(
                    "an entry of `{name}` has no `id`. Name the key that holds it in witness.toml, as in {}, \
                     or add {} if these are no requirements",
                    entry("fields", likely, "id"),
                    entry("fields", name, "ignore")
                );
            }
            _ => {}
        }
        for (inner, node) in keys {
            let path = format!("{name}.{inner}");
            let is_unknown = reading.meaning(&path) == Meaning::Unknown;
            let may_be_id = is_link || is_code(inner);
            match node {
                Node::Map(keys) if is_unknown && (has_text(keys, reading) || may_be_id && has_words(keys, reading)) => {
                    self.nest(name, id_of(keys, reading).unwrap_or(inner), keys, reading);
                }
                // Such a key is an id, whether its item is defined here or elsewhere.
                _ if is_link && is_unknown => {
                    self.link(name, inner);
                    flatten(&path, node, &mut self.fields);
                }
                _ => self.read(&path, node, reading)?,
            }
        }
        Ok(())
    }

    fn nest(&mut self, kind: &str, id: &'a str, keys: &'a Entry, reading: &mut Reading) {
        reading.nesting_keys.insert(kind.to_owned());
        self.link(kind, id);
        self.nested.push((id, keys));
    }

    fn link(&mut self, kind: &str, target: &str) {
        self.links.push(Link { kind: kind.to_owned(), target: target.to_owned(), flow: None });
    }
}

/// rivet's `{ type: refines, target: R-1 }`, the short `{ refines: R-1 }`, or Doorstop's `{ R-1: FINGERPRINT }`.
fn read_link(keys: &Entry, links: &mut Vec<Link>, fields: &mut Vec<(String, String)>) -> Result<()> {
    let get = |wanted: &str| keys.iter().find(|(name, _)| name == wanted).map(|(_, node)| node);
    let is_fingerprint = |text: &str| text.is_empty() || text.len() >= 32 && !text.contains(' ');
    let mut add = |kind: &str, targets: &Node| {
        let mut values = Vec::new();
        flatten("", targets, &mut values);
        let targets = values.iter().flat_map(|(_, value)| value.lines());
        links.extend(targets.map(|target| Link {
            kind: kind.to_owned(),
            target: target.trim().to_owned(),
            flow: None,
        }));
    };
    match (get("type"), get("target"), keys) {
        (Some(Node::Text(kind)), Some(targets), _) => add(kind, targets),
        (None, None, [(parent, Node::Text(text))]) if is_fingerprint(text) => {
            flatten("links", &Node::Text(parent.clone()), fields);
        }
        (None, None, _) => {
            for (kind, targets) in keys {
                add(kind, targets);
            }
        }
        _ => bail!("a link needs both a `type` and a `target`"),
    }
    Ok(())
}

/// Nested keys get names such as `fields.asil`, and a list has a line for each of its values.
fn flatten(name: &str, node: &Node, fields: &mut Vec<(String, String)>) {
    match node {
        Node::Text(text) => match fields.last_mut() {
            Some((last, lines)) if last == name => lines.extend(["\n", text]),
            _ => fields.push((name.to_owned(), text.clone())),
        },
        Node::List(parts) => {
            for part in parts {
                flatten(name, part, fields);
            }
        }
        Node::Map(keys) => {
            for (inner, node) in keys {
                flatten(&format!("{name}.{inner}"), node, fields);
            }
        }
    }
}
