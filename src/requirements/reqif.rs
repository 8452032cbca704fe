//! Requirements in ReqIF. An object's attributes are read as a table's columns are, by their names.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, ensure};
use roxmltree::{Document, Node};
use witness_core::text::decode;
use witness_core::trace::{Flow, Link};

use super::names::{Field, Meaning, key};
use super::reading::{Reading, Record, Relation, names_a_requirement};
use super::xml::{self, prose, under};
use super::{TextBudget, zipped};

/// The link that a nested object has to the one above it. Nesting is layout, so it carries no result.
const NESTED: &str = "child-of";
/// The names that the ReqIF Implementation Guide and DOORS give the id, the title and the text.
const PREFERRED: [&str; 5] = ["puid", "foreignid", "uid", "chaptername", "text"];

/// Each name with its value.
type Attributes<'a> = Vec<(&'a str, String)>;

pub(super) fn parse_zipped(bytes: &[u8], reading: &mut Reading) -> Result<()> {
    let is_wanted = |name: &str| name.ends_with(".reqif") || name.ends_with(".reqifz");
    let entries = zipped::unpack(bytes, |name| is_wanted(name) && !name.starts_with("__macosx/"))?;
    ensure!(!entries.is_empty(), "it holds no .reqif file");
    let mut texts = Vec::new();
    for (name, bytes) in &entries {
        ensure!(name.to_lowercase().ends_with(".reqif"), "it holds the archive {name}; unpack it");
        texts.push(decode(bytes).with_context(|| name.clone())?);
    }
    let documents = entries.iter().zip(&texts).map(|((name, _), text)| xml::parse(text).with_context(|| name.clone()));
    parse(&documents.collect::<Result<Vec<_>>>()?, reading)
}

/// The documents may refer to one another.
pub(super) fn parse(documents: &[Document], reading: &mut Reading) -> Result<()> {
    let is_reqif = documents.iter().all(|document| document.root_element().has_tag_name("REQ-IF"));
    ensure!(is_reqif, "it is not ReqIF: its root element is not REQ-IF");
    let all = || documents.iter().flat_map(Document::descendants);
    let named = |name: &'static str| all().filter(move |element| element.has_tag_name(name));
    let known = all().filter_map(|element| Some((element.attribute("IDENTIFIER")?, element))).collect();
    let mut reader = Reader { known, budget: TextBudget::default() };

    let (mut prefixes, mut parents, mut links) = (HashMap::new(), HashSet::new(), Vec::new());
    for specification in named("SPECIFICATION") {
        let prefix = reader.attributes(specification)?.into_iter().find(|(name, _)| key(name) == "prefix");
        let prefix = prefix.map(|(_, prefix)| prefix).unwrap_or_default();
        for node in specification.descendants().filter(|node| node.has_tag_name("SPEC-HIERARCHY")) {
            let object = reference(node, "OBJECT");
            reader.budget.spend(&prefix)?;
            prefixes.entry(object).or_insert_with(|| prefix.clone());
            for child in under(node, "CHILDREN") {
                parents.insert(object);
                links.push((reference(child, "OBJECT"), NESTED, object, Some(Flow::None)));
            }
        }
    }
    for relation in named("SPEC-RELATION") {
        let kind = reader.label(reference(relation, "TYPE"));
        links.push((reference(relation, "SOURCE"), kind, reference(relation, "TARGET"), None));
    }
    for (source, kind, target, flow) in links {
        reader.budget.spend(kind)?;
        let link = Link { kind: kind.to_owned(), target: target.to_owned(), flow };
        reading.relations.push(Relation { file: reading.file(), source: source.to_owned(), link });
    }

    let objects = named("SPEC-OBJECT").map(|object| Ok((object, reader.attributes(object)?)));
    let objects: Vec<(Node, Attributes)> = objects.collect::<Result<_>>()?;
    // DOORS gives headings and requirements one type, whose objects have either a heading or a text.
    let mut mixed_types = HashSet::new();
    for (object, attributes) in &objects {
        let has_text =
            attributes.iter().any(|(name, _)| matches!(reading.meaning(name), Meaning::Field(Field::Text, _)));
        if has_text && !has_heading(attributes) {
            mixed_types.insert(reference(*object, "TYPE"));
        }
    }
    let mut seen = HashMap::new();
    for (object, attributes) in &objects {
        let identifier = object.attribute("IDENTIFIER").context("an object has no IDENTIFIER")?;
        // Each document of an archive may repeat the objects that it shares with another.
        if seen.insert(identifier, attributes) == Some(attributes) {
            continue;
        }
        let own = |name| object.attribute(name).unwrap_or_default().trim();
        let mut fields: Vec<_> = attributes.iter().map(|(name, value)| (*name, value.as_str())).collect();
        fields.push(("Description", own("DESC")));
        let kind = reader.name_of(reference(*object, "TYPE"));
        reader.budget.spend(kind)?;
        let is_mixed = kind.is_empty() || mixed_types.contains(reference(*object, "TYPE"));
        let may_be_heading =
            has_heading(attributes) && is_mixed && (parents.contains(identifier) || !names_a_requirement(kind));
        let (preferred, title) = (&PREFERRED[..], own("LONG-NAME"));
        let record = Record {
            fields,
            preferred,
            id: identifier,
            kind,
            title,
            may_be_heading,
            may_be_blank: true,
            links: Vec::new(),
        };
        reading.add(record).with_context(|| format!("object `{identifier}`"))?;

        let index = reading.items.len() - 1;
        let id = &mut reading.items[index].artifact.id;
        if id.bytes().all(|byte| byte.is_ascii_digit()) {
            id.insert_str(0, prefixes.get(identifier).map_or("", String::as_str));
        }
        reading.objects.entry(identifier.to_owned()).or_default().push(index);
    }
    Ok(())
}

fn has_heading(attributes: &Attributes) -> bool {
    attributes.iter().any(|(name, _)| matches!(key(name).as_str(), "chaptername" | "objectheading"))
}

/// The identifier in `<NAME><SOME-REF>identifier</SOME-REF></NAME>`.
fn reference<'a>(element: Node<'a, 'a>, name: &'a str) -> &'a str {
    under(element, name).next().map_or("", own_text)
}

fn own_text<'a>(element: Node<'a, 'a>) -> &'a str {
    element.text().unwrap_or_default().trim()
}

struct Reader<'a> {
    /// By their identifiers.
    known: HashMap<&'a str, Node<'a, 'a>>,
    budget: TextBudget,
}

impl<'a> Reader<'a> {
    fn name_of(&self, identifier: &str) -> &'a str {
        self.known.get(identifier).and_then(|element| element.attribute("LONG-NAME")).unwrap_or_default().trim()
    }

    /// What has no name goes by its identifier, so that `requirement_names` can refer to it.
    fn label(&self, identifier: &'a str) -> &'a str {
        match self.name_of(identifier) {
            "" => identifier,
            name => name,
        }
    }

    /// The values that are not empty. Those that it does not state have their type's defaults.
    fn attributes(&mut self, owner: Node<'a, 'a>) -> Result<Attributes<'a>> {
        let kind = self.known.get(reference(owner, "TYPE")).copied();
        let definitions = kind.into_iter().flat_map(|kind| under(kind, "SPEC-ATTRIBUTES"));
        let defaults = definitions.flat_map(|definition| under(definition, "DEFAULT-VALUE"));
        let mut attributes = std::collections::BTreeMap::new();
        for value in defaults.chain(under(owner, "VALUES")) {
            let definition = reference(value, "DEFINITION");
            let choices = under(value, "VALUES").map(|choice| self.name_of(own_text(choice)));
            let markup = value.children().find(|child| child.has_tag_name("THE-VALUE"));
            let text = match (value.attribute("THE-VALUE"), markup) {
                (Some(plain), _) => plain.trim().to_owned(),
                (None, Some(markup)) => prose(markup)?,
                (None, None) => choices.collect::<Vec<_>>().join(", "),
            };
            let name = self.label(definition);
            [name, &text, " "].into_iter().try_for_each(|text| self.budget.spend(text))?;
            attributes.insert(definition, (name, text));
        }
        Ok(attributes.into_values().filter(|(_, text)| !text.is_empty()).collect())
    }
}
