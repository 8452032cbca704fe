//! Requirements in ReqIF. An object's attributes are read as a table's columns are, by their names.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use roxmltree::{Document, Node};
use witness_core::text::decode;
use witness_core::trace::{Artifact, Link, folded};

use super::table::{ID, STATUS, TAGS, TEXT, TITLE, TYPE};
use super::xml::{self, prose, under};
use super::{TextBudget, admit, zipped};

/// The link that a nested object has to the one above it. Nesting is layout, so it carries no result.
const NESTED: &str = "child-of";

pub(super) fn parse_zipped(bytes: &[u8], warnings: &mut Vec<String>) -> Result<Vec<Artifact>> {
    let entries = zipped::unpack(bytes, |name| name.ends_with(".reqif") && !name.starts_with("__macosx/"))?;
    ensure!(!entries.is_empty(), "it holds no .reqif file");
    let texts = entries.iter().map(|(name, bytes)| decode(bytes).with_context(|| name.clone()));
    let texts = texts.collect::<Result<Vec<_>>>()?;
    let documents = entries.iter().zip(&texts).map(|((name, _), text)| xml::parse(text).with_context(|| name.clone()));
    parse(&documents.collect::<Result<Vec<_>>>()?, warnings)
}

/// The documents may refer to one another.
pub(super) fn parse(documents: &[Document], warnings: &mut Vec<String>) -> Result<Vec<Artifact>> {
    let is_reqif = documents.iter().all(|document| document.root_element().has_tag_name("REQ-IF"));
    ensure!(is_reqif, "it is not ReqIF: its root element is not REQ-IF");
    let all = || documents.iter().flat_map(Document::descendants);
    let named = |name: &'static str| all().filter(move |element| element.has_tag_name(name));
    let known = all().filter_map(|element| Some((element.attribute("IDENTIFIER")?, element))).collect();
    let mut reader = Reader { known, budget: TextBudget::default() };

    let (mut prefixes, mut links) = (HashMap::new(), Vec::new());
    for specification in named("SPECIFICATION") {
        let prefix = reader.attributes(specification)?.remove("prefix").unwrap_or_default();
        for node in specification.descendants().filter(|node| node.has_tag_name("SPEC-HIERARCHY")) {
            let object = reference(node, "OBJECT");
            prefixes.entry(object).or_insert_with(|| prefix.clone());
            links.extend(under(node, "CHILDREN").map(|child| (reference(child, "OBJECT"), NESTED, object)));
        }
    }
    for relation in named("SPEC-RELATION") {
        let kind = link_kind(reader.name_of(reference(relation, "TYPE")));
        links.push((reference(relation, "SOURCE"), kind, reference(relation, "TARGET")));
    }

    let (mut artifacts, mut indices) = (Vec::new(), HashMap::new());
    for object in named("SPEC-OBJECT") {
        let identifier = object.attribute("IDENTIFIER").context("an object has no IDENTIFIER")?;
        let prefix = prefixes.get(identifier).map_or("", String::as_str);
        let artifact = reader.artifact(object, identifier, prefix).with_context(|| format!("object `{identifier}`"))?;
        // Each document of an archive may repeat the objects that it shares with another.
        if indices.get(identifier).is_none_or(|&first| artifacts[first] != artifact) {
            indices.insert(identifier, artifacts.len());
            admit(&mut artifacts, artifact)?;
        }
    }
    let mut outside = 0;
    for (source, kind, target) in links {
        let (Some(&source), Some(&target)) = (indices.get(source), indices.get(target)) else {
            outside += 1;
            continue;
        };
        let link = Link { kind: kind.to_owned(), target: artifacts[target].id.clone() };
        [&link.kind, &link.target].into_iter().try_for_each(|text| reader.budget.spend(text))?;
        artifacts[source].links.push(link);
    }
    if outside > 0 {
        let links = witness_core::text::counted(outside, "link");
        warnings.push(format!(
            "{links} to or from objects that are not in this file cannot be read; export all modules into one .reqifz"
        ));
    }
    Ok(artifacts)
}

/// The identifier in `<NAME><SOME-REF>identifier</SOME-REF></NAME>`.
fn reference<'a>(element: Node<'a, 'a>, name: &'a str) -> &'a str {
    under(element, name).next().map_or("", own_text)
}

fn own_text<'a>(element: Node<'a, 'a>) -> &'a str {
    element.text().unwrap_or_default().trim()
}

/// Only a name that says which way the link points may carry a result.
fn link_kind(name: &str) -> &str {
    match folded(name).as_str() {
        "" => "relates-to",
        "satisfy" | "satisfaction" => "satisfies",
        "refine" => "refines",
        "verify" => "verifies",
        "implement" => "implements",
        "derivedfrom" => "derives-from",
        _ => name,
    }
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

    /// The values that are not empty, by their folded names. Those that it does not state have their type's defaults.
    fn attributes(&mut self, owner: Node<'a, 'a>) -> Result<HashMap<String, String>> {
        let kind = self.known.get(reference(owner, "TYPE")).copied();
        let definitions = kind.into_iter().flat_map(|kind| under(kind, "SPEC-ATTRIBUTES"));
        let mut attributes = HashMap::new();
        for value in definitions.flat_map(|definition| under(definition, "DEFAULT-VALUE")).chain(under(owner, "VALUES"))
        {
            let name = self.name_of(reference(value, "DEFINITION"));
            let choices = under(value, "VALUES").map(|choice| self.name_of(own_text(choice)));
            let markup = value.children().find(|child| child.has_tag_name("THE-VALUE"));
            let text = match (value.attribute("THE-VALUE"), markup) {
                (Some(plain), _) => plain.trim().to_owned(),
                (None, Some(markup)) => prose(markup)?,
                (None, None) => choices.collect::<Vec<_>>().join(", "),
            };
            [name, &text, " "].into_iter().try_for_each(|text| self.budget.spend(text))?;
            let name = ["ReqIF.", "ReqIF-WF.", "IE "].iter().find_map(|tool| name.strip_prefix(tool)).unwrap_or(name);
            attributes.insert(folded(name), text);
        }
        attributes.retain(|_, text| !text.is_empty());
        Ok(attributes)
    }

    fn artifact(&mut self, object: Node<'a, 'a>, identifier: &str, prefix: &str) -> Result<Artifact> {
        let attributes = self.attributes(object)?;
        let first = |names: &[&str]| names.iter().find_map(|name| attributes.get(&folded(name))).map(String::as_str);
        let own = |name| object.attribute(name).map(str::trim).filter(|text| !text.is_empty());
        let id = first(&["puid", "foreign id", "uid"]).or(first(ID)).unwrap_or(identifier);
        let prefix = if id.bytes().all(|byte| byte.is_ascii_digit()) { prefix } else { "" };
        let (heading, text) =
            (first(&["chapter name", "object heading"]), first(&["text"]).or(first(TEXT)).or(first(&["statement"])));
        let kind = match first(TYPE).unwrap_or(self.name_of(reference(object, "TYPE"))) {
            _ if heading.is_some() && text.is_none() => "heading",
            "" => "requirement",
            kind => kind,
        };
        let (title, description) = match (heading.or(first(TITLE)), text.or(own("DESC"))) {
            (Some(title), text) => (title, text.unwrap_or_default()),
            (None, text) => (text.or(own("LONG-NAME")).unwrap_or_default(), ""),
        };
        [prefix, kind].into_iter().try_for_each(|text| self.budget.spend(text))?;
        Ok(Artifact {
            id: format!("{prefix}{id}"),
            kind: kind.to_owned(),
            role: witness_core::trace::Role::of(kind),
            title: title.to_owned(),
            description: description.to_owned(),
            status: first(STATUS).or(first(&["foreign state"])).unwrap_or_default().to_owned(),
            tags: super::table::list(first(TAGS).unwrap_or_default()).map(str::to_owned).collect(),
            links: Vec::new(),
        })
    }
}
