//! What attributes say: that code is conditional, a test, derived, or in another file.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use crate::parse::Builder;
use crate::parse::syntax::{field, operands};
use crate::rustc::place_of;
use crate::text::one_line;
use crate::{Construct, Import, MacroUse, Predicate, Quote, Region, split_path};

/// Attributes that make a test of a function. Any other may just as well mark product code.
const TEST_ATTRIBUTES: [&str; 14] = [
    "test",
    "bench",
    "tokio::test",
    "async_std::test",
    "test_log::test",
    "futures_test::test",
    "wasm_bindgen_test",
    "wasm_bindgen_test::wasm_bindgen_test",
    "rstest",
    "rstest::rstest",
    "test_case",
    "test_case::test_case",
    "quickcheck",
    "proptest",
];

static PARTS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^#!?\s*\[\s*([\w:]+)\s*(?:\((.*)\)|=\s*(.*?))?\s*\]$").expect("valid"));
static DERIVES: LazyLock<regex::bytes::Regex> =
    LazyLock::new(|| regex::bytes::Regex::new(r"(?-u)\bderive\s*\(([^)]*)\)").expect("valid"));
static PATH: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"\bpath\s*=\s*"([^"]*)""#).expect("valid"));
static DERIVED: LazyLock<regex::bytes::Regex> =
    LazyLock::new(|| regex::bytes::Regex::new(r"(?-u)[\w:]+").expect("valid"));

pub fn visit(builder: &mut Builder, node: Node) {
    let mut following = std::iter::successors(node.next_named_sibling(), Node::next_named_sibling);
    let item = match node.kind() {
        "inner_attribute_item" => node.parent(),
        _ if node.parent().is_some_and(|parent| matches!(parent.kind(), "match_arm" | "field_initializer")) => {
            node.parent()
        }
        _ => following.find(|next| next.kind() != "attribute_item" && !next.is_extra()),
    };
    let text = builder.excerpt(node, node);
    let (Some(item), Some(parts)) = (item, PARTS.captures(&text)) else { return };
    let (own, marked) = (builder.extent(node), builder.extent(item));
    let whole = own.start.min(marked.start)..marked.end;
    let (name, arguments) = (&parts[1], parts.get(2).map_or("", |arguments| arguments.as_str()));
    if text.contains("no_mangle") || text.contains("export_name") {
        builder.outline.exported.push(marked.start);
    }
    match name {
        "cfg" => {
            builder.outline.regions.push(Region::new(whole, Predicate::of_cfg(arguments), format!("cfg({arguments})")))
        }
        _ if TEST_ATTRIBUTES.contains(&name) => {
            builder.outline.regions.push(Region::new(whole, Predicate::test(), name.to_owned()))
        }
        "derive" => derives(builder, node),
        "cfg_attr" => {
            let predicate = Predicate::first_of(arguments);
            builder.outline.regions.push(Region::new(own.clone(), predicate, format!("cfg_attr({arguments})")));
            derives(builder, node);
            builder.construct(own, Construct::Macro(name.to_owned()));
        }
        _ => builder.construct(own, Construct::Macro(name.to_owned())),
    }
}

fn derives(builder: &mut Builder, attribute: Node) {
    let (bytes, file) = (builder.bytes(attribute), builder.file);
    for list in DERIVES.captures_iter(&file[bytes.clone()]).filter_map(|found| found.get(1)) {
        for found in DERIVED.find_iter(list.as_bytes()) {
            let start = bytes.start + list.start() + found.start();
            let (at, name) = (builder.point(start)..builder.point(start + found.len()), one_line(found.as_bytes()));
            builder.construct(at.clone(), Construct::Derive(name.clone()));
            if !is_standard_derive(&name) {
                let hides_code = builder.facts.is_some_and(|facts| facts.hiding.contains(&place_of(at.start)));
                let quote = Quote::new(at, name.clone());
                builder.outline.macro_uses.push(MacroUse {
                    name,
                    quote,
                    arguments: Vec::new(),
                    is_item: true,
                    may_branch: false,
                    hides_code,
                    is_contained: false,
                });
            }
        }
    }
}

pub fn is_standard_derive(path: &str) -> bool {
    let (module, name) = split_path(path);
    ["", "clone", "cmp", "default", "fmt", "hash", "marker"].contains(&module)
        && ["Clone", "Copy", "Debug", "Default", "Eq", "Hash", "Ord", "PartialEq", "PartialOrd"].contains(&name)
}

/// `mod NAME;`. Only cargo knows whether a file is a crate's root, so both places for its modules are tried.
pub fn module(builder: &mut Builder, node: Node) {
    let Some(name) = field(node, "name").map(|name| builder.text(name).replace("r#", "")) else { return };
    let before = std::iter::successors(node.prev_named_sibling(), Node::prev_named_sibling);
    let attributes =
        before.take_while(|earlier| earlier.kind() == "attribute_item" || earlier.is_extra()).flat_map(operands);
    let (mut paths, mut has_own_name) = (Vec::new(), true);
    for attribute in attributes {
        let text = builder.text(attribute);
        let Some(path) = PATH.captures(&text) else { continue };
        // One of `cfg_attr` lies in that attribute's region.
        let is_conditional = text.starts_with("cfg_attr");
        paths.push((builder.extent(if is_conditional { attribute } else { node }).start, Some(path[1].to_owned())));
        has_own_name &= is_conditional;
    }
    paths.extend(has_own_name.then(|| (builder.extent(node).start, None)));
    let inline: String = builder.scopes.iter().map(|(_, name)| format!("{name}/")).collect();
    for (at, path) in paths {
        let folders: &[&str] = if path.is_some() && inline.is_empty() { &[""] } else { &[Import::OWN_FOLDER, ""] };
        let files = path.map_or([format!("{name}.rs"), format!("{name}/mod.rs")].into(), |path| vec![path]);
        let in_folder = |folder: &&str| files.iter().map(|file| format!("{folder}{inline}{file}")).collect::<Vec<_>>();
        builder.outline.imports.push(Import { at, candidates: folders.iter().flat_map(in_folder).collect() });
    }
}
