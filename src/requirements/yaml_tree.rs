//! YAML within limits, as a tree whose values stay as they are written: the id `1.10` is not the number 1.1.

use std::fmt;

use anyhow::{Result, anyhow};
use serde::Deserialize;
use serde::de::{DeserializeOwned, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

/// Above what the most artifacts that we accept can need.
const MAX_NODES: usize = 10_000_000;

pub(super) enum Node {
    /// Empty for null.
    Text(String),
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

fn options() -> serde_saphyr::Options {
    serde_saphyr::options! {
        with_snippet: false,
        budget: serde_saphyr::budget! { max_nodes: MAX_NODES, max_events: 2 * MAX_NODES },
    }
}

pub(super) fn from_str<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_saphyr::from_str_with_options(text, options()).map_err(|error| match error {
        serde_saphyr::Error::MultipleDocuments { .. } => {
            anyhow!("it holds several YAML documents; give each a file of its own")
        }
        _ => anyhow!("{error}"),
    })
}

/// The parser keeps a value's spelling only when it is asked for a string. A first pass shows where to ask for one.
pub(super) fn parse(text: &str) -> Result<Node> {
    let shape: Value = from_str(text)?;
    serde_saphyr::with_deserializer_from_str_with_options(text, options(), |yaml| Shaped(&shape).deserialize(yaml))
        .map_err(|error| anyhow!("{error}"))
}

struct Shaped<'a>(&'a Value);

impl<'de> DeserializeSeed<'de> for Shaped<'_> {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, yaml: D) -> Result<Node, D::Error> {
        match self.0 {
            Value::Array(_) => yaml.deserialize_seq(self),
            Value::Object(_) => yaml.deserialize_map(self),
            _ => Ok(Node::Text(Option::<String>::deserialize(yaml)?.unwrap_or_default())),
        }
    }
}

impl<'de> Visitor<'de> for Shaped<'_> {
    type Value = Node;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a list or a mapping")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Node, A::Error> {
        let mut nodes = Vec::new();
        while let Some(node) = list.next_element_seed(Shaped(&self.0[nodes.len()]))? {
            nodes.push(node);
        }
        Ok(Node::List(nodes))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Node, A::Error> {
        let mut keys = Vec::new();
        while let Some(name) = map.next_key::<String>()? {
            let node = map.next_value_seed(Shaped(&self.0[&name]))?;
            keys.push((name, node));
        }
        Ok(Node::Map(keys))
    }
}
