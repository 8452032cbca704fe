//! Requirements in YAML: rivet's lists of artifacts, and Doorstop's export, which has a key for each item.

use anyhow::{Context, Result, bail, ensure};
use witness_core::trace::Link;

use super::names::{Field, Meaning, entry, skip_entry};
use super::reading::{Reading, Record};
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
            let is_item = super::reading::says_shall(text);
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

/// `id` stands in if the entry has none.
fn item(keys: &Entry, id: &str, reading: &mut Reading) -> Result<()> {
    let (mut fields, mut links, mut nested) = (Vec::new(), Vec::new(), Vec::new());
    for (name, node) in keys {
        let is_ignored = reading.meaning(name) == Meaning::Field(Field::Ignore, 0);
        let parts = if let Node::List(parts) = node { &parts[..] } else { std::slice::from_ref(node) };
        for part in parts {
            match part {
                Node::Map(keys) if name == "links" => read_link(keys, &mut links, &mut fields)?,
                Node::Map(keys) if !is_ignored && matches!(node, Node::List(_)) && keys.len() > 1 => {
                    let Some(target) = id_of(keys, reading) else {
                        flatten(name, part, &mut fields);
                        continue;
                    };
                    links.push(Link { kind: name.clone(), target: target.to_owned(), flow: None });
                    nested.push(keys);
                }
                _ => flatten(name, part, &mut fields),
            }
        }
    }
    let fields = fields.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
    reading.add(Record { fields, links, id, may_be_blank: true, ..Record::default() })?;
    nested.into_iter().try_for_each(|keys| item(keys, "", reading))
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
