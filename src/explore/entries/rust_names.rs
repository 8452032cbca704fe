//! How a test in the same Rust file calls a function. Only the source knows that, and whether the call is safe.

use tree_sitter::{Node, Parser, Tree};

pub struct RustFile<'a> {
    text: &'a [u8],
    tree: Tree,
}

pub struct Spelling {
    /// Such as `<Version as FromStr>::from_str`.
    pub path: String,
    /// Each parameter's type, as written.
    pub types: Vec<String>,
}

impl<'a> RustFile<'a> {
    pub fn parse(text: &'a [u8]) -> Option<Self> {
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_rust::LANGUAGE.into()).ok()?;
        Some(Self { text, tree: parser.parse(text, None)? })
    }

    fn written(&self, node: Node) -> String {
        String::from_utf8_lossy(&self.text[node.byte_range()]).into_owned()
    }

    fn field(&self, node: Node, name: &str) -> Option<String> {
        node.child_by_field_name(name).map(|child| self.written(child))
    }

    /// The error says why a test cannot call it.
    pub fn spelling(&self, name: &str, line: u32) -> Result<Spelling, &'static str> {
        if name.contains('<') {
            return Err("it is generic");
        }
        let function = self.find(name, line).ok_or("it is no function that its file names")?;
        let child =
            |node: Node, kind| node.children(&mut node.walk()).find(|c| c.kind() == kind).map(|c| self.written(c));
        if child(function, "function_modifiers")
            .is_some_and(|words| words.contains("unsafe") || words.contains("async"))
        {
            return Err("it is unsafe or async");
        }
        let before = std::iter::successors(function.prev_named_sibling(), Node::prev_named_sibling);
        let mut attributes = before.take_while(|node| node.kind() == "attribute_item" || node.is_extra());
        if attributes.any(|node| ["#[test]", "#[track_caller]"].contains(&self.written(node).as_str())) {
            return Err("it is a test, or tracks its caller");
        }
        let (mut modules, mut owner, mut is_visible) = (String::new(), None, true);
        let mut is_public = child(function, "visibility_modifier").is_some();
        for around in std::iter::successors(function.parent(), Node::parent) {
            match around.kind() {
                "source_file" | "declaration_list" => {}
                "impl_item" if around.child_by_field_name("type_parameters").is_some() => return Err("it is generic"),
                "impl_item" => owner = self.field(around, "type").map(|ty| (ty, self.field(around, "trait"))),
                "mod_item" => {
                    is_visible &= std::mem::replace(&mut is_public, child(around, "visibility_modifier").is_some());
                    modules = format!("{}::{modules}", self.field(around, "name").unwrap_or_default());
                }
                _ => return Err("it is declared inside a function or a trait"),
            }
        }
        if !is_visible {
            return Err("it is private to an inner module");
        }
        let path = match &owner {
            Some((ty, None)) if !ty.contains('<') => format!("{modules}{ty}::{name}"),
            Some((ty, None)) => format!("<{modules}{ty}>::{name}"),
            Some((ty, Some(implemented))) => format!("<{ty} as {implemented}>::{name}"),
            None => format!("{modules}{name}"),
        };
        let own = owner.map(|(ty, _)| ty).unwrap_or_default();
        let type_of = |parameter| {
            let ty = self.field(parameter, "type").filter(|ty| ty != "Self").unwrap_or(own.clone());
            if ty.starts_with("crate::") { ty } else { modules.clone() + &ty }
        };
        let list = function.child_by_field_name("parameters").ok_or("it has no parameter list")?;
        let mut cursor = list.walk();
        let parameters = list.named_children(&mut cursor).filter(|node| node.kind().ends_with("parameter"));
        Ok(Spelling { path, types: parameters.map(type_of).collect() })
    }

    fn find(&self, name: &str, line: u32) -> Option<Node<'_>> {
        let row = (line as usize).checked_sub(1)?;
        let mut pending = vec![self.tree.root_node()];
        while let Some(node) = pending.pop() {
            if node.kind() == "function_item" && self.field(node, "name").is_some_and(|own| own == name) {
                return Some(node);
            }
            let holds_it = |child: &Node| (child.start_position().row..=child.end_position().row).contains(&row);
            pending.extend(node.named_children(&mut node.walk()).filter(holds_it));
        }
        None
    }
}
