//! What only the source knows of Rust's functions and types: who may name them, build them and call them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::{Node, Parser};

static LIFETIME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"'\w+").expect("valid"));
const MAX_NESTING: usize = 32;

/// From narrow to wide. `pub(in …)` counts as private.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Visibility {
    Private,
    Super,
    Crate,
    Public,
}

pub struct FunctionItem {
    lines: RangeInclusive<u32>,
    /// The inline modules around it.
    pub modules: Vec<String>,
    /// The type of its `impl`, and the trait, as they are written.
    pub owner: Option<(String, Option<String>)>,
    pub visibility: Visibility,
    pub is_test: bool,
    pub has_self: bool,
    pub is_extern: bool,
    /// `#[doc(hidden)]` says that it is no part of the type's interface.
    pub is_hidden: bool,
    /// Why a test at the end of its file cannot call it.
    pub obstacle: Option<&'static str>,
}

/// A struct, an enum or a module.
struct Definition {
    /// The name of its file's module. The root of a crate has none.
    file_module: Option<String>,
    modules: Vec<String>,
    visibility: Visibility,
    /// The variants that anyone who can name an enum can build. For a struct, its own name if that holds for it.
    /// Each says whether it is declared with braces or parentheses.
    open: BTreeMap<String, bool>,
}

#[derive(Default)]
pub struct Items {
    /// By file and name.
    functions: HashMap<(String, String), Vec<FunctionItem>>,
    definitions: HashMap<String, Vec<Definition>>,
    /// Each file, with each name that it imports from its own crate.
    imports: HashSet<(String, String)>,
}

struct Reader<'a> {
    items: &'a mut Items,
    file: &'a str,
    text: &'a [u8],
    /// The inline modules that are open.
    modules: Vec<(String, Visibility)>,
}

impl Items {
    pub fn read(sources: &BTreeMap<String, Vec<u8>>) -> Self {
        let (mut items, mut parser) = (Self::default(), Parser::new());
        parser.set_language(&tree_sitter_rust::LANGUAGE.into()).expect("the grammar fits its library");
        for (file, text) in sources.iter().filter(|(file, _)| file.ends_with(".rs")) {
            if let Some(tree) = parser.parse(text, None) {
                Reader { items: &mut items, file, text, modules: Vec::new() }.list(tree.root_node());
            }
        }
        items
    }

    pub fn function(&self, file: &str, name: &str, line: u32) -> Option<&FunctionItem> {
        self.functions.get(&(file.to_owned(), name.to_owned()))?.iter().find(|own| own.lines.contains(&line))
    }

    /// Those that may be the item `name` of `module`, which starts with its crate. Under `cfg` there can be several.
    fn definitions(&self, module: &[&str], name: &str) -> Vec<&Definition> {
        let is_there = |own: &&Definition| {
            let Some(outer) = module.len().checked_sub(own.modules.len()) else { return false };
            let (of_file, inline) = module.split_at(outer);
            // Any file can be the root of a crate, unless a `mod` names it.
            let is_root = own.file_module.as_ref().is_none_or(|name| !self.definitions.contains_key(name));
            inline == own.modules
                && match of_file {
                    [_] => is_root,
                    _ => of_file.last().copied() == own.file_module.as_deref(),
                }
        };
        self.definitions.get(name).into_iter().flatten().filter(is_there).collect()
    }

    pub fn visibility(&self, module: &[&str], name: &str) -> Option<Visibility> {
        self.definitions(module, name).iter().map(|own| own.visibility).min()
    }

    /// `None` unless anyone who can name the type can write `part`, which is a variant or else the struct's own name.
    /// Then, whether it is declared with braces or parentheses.
    pub fn open(&self, module: &[&str], name: &str, part: &str) -> Option<bool> {
        let all = self.definitions(module, name).into_iter().map(|own| own.open.get(part).copied());
        all.collect::<Option<Vec<bool>>>()?.pop()
    }

    /// How code at the top of `file`, whose module is `here`, names a type.
    pub fn path(&self, file: &str, here: &[&str], module: &[&str], name: &str) -> Option<String> {
        let is_unique = self.definitions.get(name)?.len() == 1;
        if module == here || is_unique && self.imports.contains(&(file.to_owned(), name.to_owned())) {
            return self.visibility(module, name).map(|_| name.to_owned());
        }
        let steps: Vec<&str> = module.iter().copied().chain([name]).collect();
        for index in 1..steps.len() {
            let parent = &steps[..index];
            let scope = match self.visibility(parent, steps[index])? {
                Visibility::Private => parent,
                Visibility::Super => &parent[..index - 1],
                Visibility::Crate => &parent[..1],
                Visibility::Public => &[],
            };
            if !here.starts_with(scope) {
                return None;
            }
        }
        Some(match steps.strip_prefix(here) {
            Some(below) => below.join("::"),
            None if steps.first() == here.first() => format!("crate::{}", steps[1..].join("::")),
            None => steps.join("::"),
        })
    }
}

fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).collect()
}

fn child<'t>(node: Node<'t>, kind: &str) -> Option<Node<'t>> {
    children(node).into_iter().find(|child| child.kind() == kind)
}

/// Lifetimes alone make no second copy of a function.
fn is_generic(item: Node) -> bool {
    let parameters = item.child_by_field_name("type_parameters").map(children).unwrap_or_default();
    parameters.iter().any(|own| !own.kind().starts_with("lifetime"))
}

impl Reader<'_> {
    fn written(&self, node: Node) -> String {
        String::from_utf8_lossy(&self.text[node.byte_range()]).into_owned()
    }

    fn field(&self, node: Node, name: &str) -> Option<String> {
        node.child_by_field_name(name).map(|child| self.written(child))
    }

    fn visibility(&self, modifier: Option<Node>) -> Visibility {
        match modifier.map(|own| self.written(own).replace(char::is_whitespace, "")).as_deref() {
            Some("pub") => Visibility::Public,
            Some("pub(crate)") => Visibility::Crate,
            Some("pub(super)") => Visibility::Super,
            _ => Visibility::Private,
        }
    }

    fn visibility_of(&self, item: Node) -> Visibility {
        self.visibility(child(item, "visibility_modifier"))
    }

    /// Also under `cfg_attr`.
    fn has_attribute(&self, item: Node, wanted: &str) -> bool {
        let before = std::iter::successors(item.prev_named_sibling(), Node::prev_named_sibling);
        let attributes = before.take_while(|node| node.kind() == "attribute_item" || node.is_extra());
        attributes.filter(|node| !node.is_extra()).any(|node| {
            let text = self.written(node).replace(char::is_whitespace, "");
            text == format!("#[{wanted}]") || text.starts_with("#[cfg_attr(") && text.contains(&format!(",{wanted}"))
        })
    }

    fn is_closed(&self, item: Node) -> bool {
        self.has_attribute(item, "non_exhaustive") || self.has_attribute(item, "doc(hidden)")
    }

    fn list(&mut self, list: Node) {
        for item in children(list) {
            let body = item.child_by_field_name("body");
            let members = body.map(children).unwrap_or_default();
            match item.kind() {
                "function_item" => self.function(item, None),
                "impl_item" => {
                    for &function in members.iter().filter(|own| own.kind() == "function_item") {
                        self.function(function, Some(item));
                    }
                }
                "struct_item" => {
                    let is_open = !self.is_closed(item) && self.are_visible(&members, self.visibility_of(item));
                    self.define(item, is_open.then(|| self.form(item)).into_iter().collect());
                }
                "enum_item" => {
                    let open = members.iter().filter(|own| own.kind() == "enum_variant" && !self.is_closed(**own));
                    self.define(item, open.map(|variant| self.form(*variant)).collect());
                }
                "mod_item" => {
                    self.define(item, BTreeMap::new());
                    if let Some(body) = body.filter(|_| self.modules.len() < MAX_NESTING) {
                        self.modules.push((self.field(item, "name").unwrap_or_default(), self.visibility_of(item)));
                        self.list(body);
                        self.modules.pop();
                    }
                }
                "use_declaration" if self.modules.is_empty() => self.import(item),
                _ => {}
            }
        }
    }

    /// Whether each of a struct's fields is `pub` in some way, and as visible as the struct.
    fn are_visible(&self, members: &[Node], of_struct: Visibility) -> bool {
        let is_field =
            |own: &&Node| !own.is_extra() && !["attribute_item", "visibility_modifier"].contains(&own.kind());
        members.iter().filter(is_field).all(|&field| {
            // A tuple's field is only a type, with its modifier before it.
            let before = field.prev_named_sibling().filter(|own| own.kind() == "visibility_modifier");
            let visibility = self.visibility(child(field, "visibility_modifier").or(before));
            visibility >= of_struct.max(Visibility::Super) && !self.is_closed(before.unwrap_or(field))
        })
    }

    fn form(&self, item: Node) -> (String, bool) {
        (self.field(item, "name").unwrap_or_default(), item.child_by_field_name("body").is_some())
    }

    fn define(&mut self, item: Node, open: BTreeMap<String, bool>) {
        let mut steps = self.file.trim_end_matches(".rs").rsplit('/');
        let file_module = match steps.next() {
            Some("mod") => steps.next(),
            Some("lib" | "main") => None,
            stem => stem,
        };
        let definition = Definition {
            file_module: file_module.map(str::to_owned),
            modules: self.modules.iter().map(|(name, _)| name.clone()).collect(),
            visibility: self.visibility_of(item),
            open,
        };
        self.items.definitions.entry(self.field(item, "name").unwrap_or_default()).or_default().push(definition);
    }

    fn import(&mut self, item: Node) {
        let path = self.field(item, "argument").unwrap_or_default();
        if !["crate::", "super::", "self::"].iter().any(|start| path.starts_with(start)) {
            return;
        }
        let leaves = path.split([',', '{', '}']).filter_map(|part| part.trim().rsplit("::").next());
        self.items.imports.extend(leaves.map(|leaf| (self.file.to_owned(), leaf.to_owned())));
    }

    fn function(&mut self, item: Node, around: Option<Node>) {
        let modifiers = child(item, "function_modifiers").map(|own| self.written(own)).unwrap_or_default();
        let without_lifetimes = |text: String| LIFETIME.replace_all(&text, "'_").into_owned();
        let implemented = around.and_then(|own| self.field(own, "trait")).map(without_lifetimes);
        let visibility = if implemented.is_some() { Visibility::Public } else { self.visibility_of(item) };
        let is_in_private = self.modules.iter().skip(1).any(|(_, own)| *own == Visibility::Private);
        let obstacle = if is_generic(item) || around.is_some_and(is_generic) {
            Some("it is generic")
        } else if modifiers.contains("unsafe") || modifiers.contains("async") {
            Some("it is unsafe or async")
        } else if self.has_attribute(item, "track_caller") {
            Some("it tracks its caller")
        } else if implemented.as_ref().is_some_and(|own| own.rsplit("::").next() == Some("Drop")) {
            Some("it is a destructor")
        } else if is_in_private || !self.modules.is_empty() && visibility == Visibility::Private {
            Some("it is private to an inner module")
        } else {
            None
        };
        let first = item.child_by_field_name("parameters").and_then(|list| children(list).first().copied());
        let function = FunctionItem {
            lines: item.start_position().row as u32 + 1..=item.end_position().row as u32 + 1,
            modules: self.modules.iter().map(|(name, _)| name.clone()).collect(),
            owner: around.and_then(|own| self.field(own, "type")).map(|ty| (without_lifetimes(ty), implemented)),
            visibility,
            is_test: self.has_attribute(item, "test"),
            has_self: first.is_some_and(|own| own.kind() == "self_parameter"),
            is_extern: modifiers.contains("extern"),
            is_hidden: self.has_attribute(item, "doc(hidden)"),
            obstacle,
        };
        let name = self.field(item, "name").unwrap_or_default();
        self.items.functions.entry((self.file.to_owned(), name)).or_default().push(function);
    }
}
