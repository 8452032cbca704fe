//! What attributes say: that code is conditional, a test, derived, or in another file.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use crate::parse::Builder;
use crate::parse::syntax::{field, operands};
use crate::{Construct, Import, Predicate, Region};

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
    match name {
        "cfg" => {
            builder.outline.regions.push(Region::new(whole, Predicate::of_cfg(arguments), format!("cfg({arguments})")))
        }
        _ if TEST_ATTRIBUTES.contains(&name) => {
            builder.outline.regions.push(Region::new(whole, Predicate::test(), name.to_owned()))
        }
        "derive" | "cfg_attr" if text.contains("derive") => {
            let (bytes, file) = (builder.bytes(node), builder.file);
            for found in DERIVED.find_iter(&file[bytes.clone()]) {
                let at = builder.point(bytes.start + found.start())..builder.point(bytes.start + found.end());
                builder.construct(at, Construct::Derive(String::from_utf8_lossy(found.as_bytes()).into_owned()));
            }
        }
        _ => builder.construct(own, Construct::Macro(name.to_owned())),
    }
}

/// `mod NAME;`. Only cargo knows whether a file is a crate's root, so both places for its modules are tried.
pub fn module(builder: &mut Builder, node: Node) {
    let Some(name) = field(node, "name").map(|name| builder.text(name).replace("r#", "")) else { return };
    let before = std::iter::successors(node.prev_named_sibling(), Node::prev_named_sibling);
    let mut attributes =
        before.take_while(|earlier| earlier.kind() == "attribute_item" || earlier.is_extra()).flat_map(operands);
    let path = attributes.find_map(|own| Some(builder.text(own).strip_prefix("path")?.split('"').nth(1)?.to_owned()));
    let inline: String = builder.scopes.iter().map(|(_, name)| format!("{name}/")).collect();
    let files = path.clone().map_or([format!("{name}.rs"), format!("{name}/mod.rs")].into(), |path| vec![path]);
    let folders: &[&str] = if path.is_some() && inline.is_empty() { &[""] } else { &[Import::OWN_FOLDER, ""] };
    let candidates = folders
        .iter()
        .flat_map(|folder| files.iter().map(|file| format!("{}{inline}{file}", *folder)).collect::<Vec<_>>())
        .collect();
    builder.outline.imports.push(Import { at: builder.extent(node).start, candidates });
}
