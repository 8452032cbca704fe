//! What the names in a requirements file mean: the user's own, and then those that tools have fixed.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use witness_core::trace::{Flow, Role, folded};

/// The user's own names. Letter case, spaces and punctuation do not count.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RequirementNames {
    /// What a column, a ReqIF attribute or a YAML key holds.
    pub fields: BTreeMap<String, Field>,
    /// The part that items of a type play.
    pub types: BTreeMap<String, Role>,
    /// Which way a test's result travels along a type of link, or along the links in a column.
    pub links: BTreeMap<String, Flow>,
    /// Sheets, top-level YAML keys, and rows outside a table (by their first cell) that hold no requirements.
    pub skip: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Field {
    Id,
    Title,
    Text,
    Type,
    Status,
    Tags,
    /// The item does not count where this is true.
    Deleted,
    /// Nothing that witness needs.
    Ignore,
}

/// The names that each field goes by, best first.
const FIELDS: [(Field, &str); 6] = [
    (
        Field::Id,
        "id requirementid reqid objectidentifier identifier itemid uid puid foreignid documentkey key globalid \
         absolutenumber",
    ),
    (Field::Title, "title name summary objectheading chaptername header"),
    (Field::Text, "description objecttext primarytext requirementtext text requirement statement plaintext"),
    (Field::Type, "type itemtype artifacttype objecttype"),
    (Field::Status, "status state workflowstatus foreignstate"),
    (Field::Tags, "tags labels"),
];

/// The fields by which tools mark an item as no requirement, and the value that does so.
const FLAGS: [(&str, bool); 5] =
    [("foreigndeleted", true), ("deleted", true), ("isheading", true), ("active", false), ("normative", false)];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Meaning {
    /// Of an item's several names for one field, that of the lowest rank is read.
    Field(Field, usize),
    /// The item does not count where the field has this value.
    Flag(bool),
    Links,
    Unknown,
}

/// ReqIF's attributes bear a prefix that their columns in a table lack.
pub(super) fn key(name: &str) -> String {
    folded(["ReqIF.", "ReqIF-WF.", "IE "].iter().find_map(|tool| name.strip_prefix(tool)).unwrap_or(name))
}

fn given<T: Copy>(names: &BTreeMap<String, T>, name: &str) -> Option<T> {
    let name = key(name);
    names.iter().find(|(own, _)| key(own) == name).map(|(_, meaning)| *meaning)
}

impl RequirementNames {
    pub(super) fn meaning(&self, name: &str) -> Meaning {
        match given(&self.fields, name) {
            Some(Field::Deleted) => return Meaning::Flag(true),
            Some(field) => return Meaning::Field(field, 0),
            None if self.flow(name).is_some() => return Meaning::Links,
            None => {}
        }
        // To ignore a YAML key is to ignore all that is nested in it.
        if name.match_indices('.').any(|(end, _)| given(&self.fields, &name[..end]) == Some(Field::Ignore)) {
            return Meaning::Field(Field::Ignore, 0);
        }
        let name = key(name);
        for (field, names) in FIELDS {
            if let Some(rank) = names.split(' ').position(|known| known == name) {
                return Meaning::Field(field, rank + 2);
            }
        }
        FLAGS.iter().find(|(flag, _)| *flag == name).map_or(Meaning::Unknown, |&(_, value)| Meaning::Flag(value))
    }

    pub(super) fn given_role(&self, kind: &str) -> Option<Role> {
        given(&self.types, kind)
    }

    /// `None` for a name that does not say which way its links point.
    pub(super) fn flow(&self, name: &str) -> Option<Flow> {
        given(&self.links, name).or_else(|| flow_in_words(name))
    }

    pub(super) fn skips(&self, name: &str) -> bool {
        self.skip.iter().any(|own| folded(own) == folded(name))
    }
}

/// In lower case. `isDerivedFrom` has three.
pub(super) fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut follows_lowercase) = (String::new(), false);
    for letter in name.chars() {
        if follows_lowercase && letter.is_uppercase() {
            spaced.push(' ');
        }
        follows_lowercase = letter.is_lowercase();
        spaced.extend(letter.to_lowercase());
    }
    spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

/// A verb by which a lower item serves a higher one points up, and its passive points down.
fn flow_in_words(name: &str) -> Option<Flow> {
    const STEMS: [&str; 9] =
        ["satisf", "refin", "implement", "realiz", "realis", "fulfil", "fulfill", "verif", "validat"];
    const FILLERS: [&str; 9] = ["is", "fully", "link", "relation", "id", "ids", "s", "requirement", "requirements"];
    let is_verb = |word: &str, endings: &[&str]| {
        STEMS.iter().any(|stem| word.strip_prefix(stem).is_some_and(|ending| endings.contains(&ending)))
    };
    let is_active = |word: &str| is_verb(word, &["", "s", "e", "es", "y", "ies"]);

    let words = words(name);
    let words: Vec<&str> = words.iter().map(String::as_str).filter(|word| !FILLERS.contains(word)).collect();
    match (&words[..], words.concat().as_str()) {
        ([verb], _) if is_active(verb) => Some(Flow::Up),
        (["partially" | "partly", verb], _) if is_active(verb) => Some(Flow::PartlyUp),
        ([verb, "by"], _) if is_verb(verb, &["ed", "ied"]) => Some(Flow::Down),
        (_, "derivesfrom" | "derivedfrom" | "satisfaction" | "parent" | "parents") => Some(Flow::Up),
        (_, "derivedinto" | "child" | "children") => Some(Flow::Down),
        (_, "relatesto" | "relatedto" | "dependson" | "conflictswith" | "mitigates") => Some(Flow::None),
        _ => None,
    }
}

pub(super) const LINK_ADVICE: &str = "Say so in witness.toml: \"up\" if the result rises to the item that is named, \
    \"down\" if it comes from that item, or else \"none\".";

/// An entry of `witness.toml`, for a message.
pub(super) fn entry(table: &str, name: &str, meaning: &str) -> String {
    format!("`requirement_names.{table}.{name:?} = {meaning:?}`")
}

pub(super) fn skip_entry(name: &str) -> String {
    format!("`requirement_names.skip = [{name:?}]`")
}
