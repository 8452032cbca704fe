//! Tells which compiled functions are the same code, since only rows of the same code may form a pair.
//!
//! Two functions are the same if their instructions are, apart from what the linker filled in, and if all that those
//! refer to is the same in turn: callees, constant data and variables. Those references form a graph with cycles. So its
//! nodes are first classed by their own contents, and classes are then split until all members refer to the same classes.

mod data;
mod instructions;

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;
use std::sync::OnceLock;

use data::DataMap;
use instructions::{Reference, Summary};
use rayon::prelude::*;
use sha2::{Digest, Sha256};
use witness_outline::Point;

use crate::read::{CoreId, DebugInfo, Module};

/// A function of one core module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionAt {
    pub core: CoreId,
    pub index: u32,
}

/// How much of a function matters when its callers are compared.
#[derive(Clone, Copy, PartialEq)]
pub enum Party {
    /// It is in scope: all of it.
    Measured,
    /// Of the toolchain or a package: its instructions and callees, since generic code can lead back into scope.
    Library,
    /// Such as a test's stub: only its name. What it does is an input, like an argument.
    Input,
}

/// One core module, and who its functions belong to.
pub struct Program<'a> {
    pub module: &'a Module<'a>,
    pub debug: &'a DebugInfo,
    /// For each function that has a body, in order.
    pub parties: Vec<Party>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Node {
    Function(FunctionAt),
    /// A variable or a constant, by the address at which it starts.
    Data(CoreId, u32),
}

/// What a node is by itself, and what it refers to.
#[derive(Default)]
struct Contents {
    digest: Sha256,
    refers_to: Vec<Node>,
    /// The addresses that it uses of variables that nothing describes.
    unknown_addresses: Vec<u32>,
}

struct Graph<'a> {
    programs: &'a [Program<'a>],
    /// Read only for the programs that need one.
    data: Vec<OnceLock<DataMap<'a>>>,
    is_in_scope: &'a (dyn Fn(Point) -> bool + Sync),
}

/// A number for each of `wanted`, which two have in common only if they are the same code.
pub fn same_code(
    programs: &[Program],
    wanted: &[FunctionAt],
    is_in_scope: &(dyn Fn(Point) -> bool + Sync),
) -> HashMap<FunctionAt, u32> {
    let graph = Graph { programs, data: programs.iter().map(|_| OnceLock::new()).collect(), is_in_scope };
    let nodes = graph.reachable_from(wanted);
    let mut classes = first_classes(&nodes);
    loop {
        let referred = |contents: &Contents| contents.refers_to.iter().map(|node| classes[node]).collect::<Vec<u32>>();
        let finer = numbered(nodes.iter().map(|(&node, contents)| (node, (classes[&node], referred(contents)))));
        // Classes only ever split, so a round that adds none is the last.
        if finer.values().max() == classes.values().max() {
            return wanted.iter().map(|&function| (function, finer[&Node::Function(function)])).collect();
        }
        classes = finer;
    }
}

/// Two undescribed variables of one program are not the same. Those of two programs are, if they are used in the same
/// order by the same instructions.
fn first_classes(nodes: &BTreeMap<Node, Contents>) -> HashMap<Node, u32> {
    let mut address_lists: HashMap<_, Vec<&Vec<u32>>> = HashMap::new();
    numbered(nodes.iter().map(|(&node, contents)| {
        let (Node::Function(FunctionAt { core, .. }) | Node::Data(core, _)) = node;
        let digest: [u8; 32] = contents.digest.clone().finalize().into();
        let known = address_lists.entry((core, digest)).or_default();
        let rank = known.iter().position(|&list| *list == contents.unknown_addresses).unwrap_or_else(|| {
            known.push(&contents.unknown_addresses);
            known.len() - 1
        });
        (node, (digest, rank))
    }))
}

/// Numbers keys in the order in which they first appear.
fn numbered<K: Eq + Hash>(keyed: impl Iterator<Item = (Node, K)>) -> HashMap<Node, u32> {
    let (mut numbers, mut classes) = (HashMap::new(), HashMap::new());
    for (node, key) in keyed {
        let next = numbers.len() as u32;
        classes.insert(node, *numbers.entry(key).or_insert(next));
    }
    classes
}

impl<'a> Graph<'a> {
    fn reachable_from(&self, wanted: &[FunctionAt]) -> BTreeMap<Node, Contents> {
        let mut nodes = BTreeMap::new();
        let mut pending: Vec<Node> = wanted.iter().copied().map(Node::Function).collect();
        while !pending.is_empty() {
            pending.sort_unstable();
            pending.dedup();
            let found: Vec<(Node, Contents)> = pending.par_iter().map(|&node| (node, self.contents(node))).collect();
            pending = found.iter().flat_map(|(_, contents)| contents.refers_to.clone()).collect();
            nodes.extend(found);
            pending.retain(|node| !nodes.contains_key(node));
        }
        nodes
    }

    fn data(&self, core: CoreId) -> &DataMap<'a> {
        let Program { module, debug, .. } = self.programs[core.index()];
        self.data[core.index()].get_or_init(|| DataMap::of(module, debug))
    }

    fn contents(&self, node: Node) -> Contents {
        match node {
            Node::Function(function) => self.function(function),
            Node::Data(core, start) => {
                let object = self.data(core).object(start, self.is_in_scope);
                let mut contents = Contents { digest: Sha256::new_with_prefix(object.label), ..Contents::default() };
                for address in object.pointers {
                    self.add_address(core, address, &mut contents);
                }
                contents
            }
        }
    }

    fn function(&self, function: FunctionAt) -> Contents {
        let Program { module, parties, .. } = &self.programs[function.core.index()];
        let named =
            |name: &str| Contents { digest: Sha256::new_with_prefix(format!("named {name}")), ..Contents::default() };
        let Some(own) = (function.index as usize).checked_sub(module.imports.len()) else {
            return named(&module.imports[function.index as usize]);
        };
        if let (Some(Party::Input), Some(name)) = (parties.get(own), module.name(function.index)) {
            return named(name);
        }
        // What cannot be read is the same as nothing else.
        let Some(Ok(Summary { digest, references })) = module.bodies.get(own).map(|body| Summary::of(module, body))
        else {
            return named(&format!("{function:?}"));
        };
        let mut contents = Contents { digest, ..Contents::default() };
        for reference in references {
            match reference {
                Reference::Callee(index) => contents.refers_to.push(Node::Function(FunctionAt { index, ..function })),
                Reference::Address(_) if parties[own] == Party::Library => {}
                Reference::Address(address) => self.add_address(function.core, address, &mut contents),
            }
        }
        contents
    }

    /// A pointer to a function is its index in the table, so a small address may be either.
    fn add_address(&self, core: CoreId, address: u32, contents: &mut Contents) {
        let data = self.data(core);
        let (function, object) = (data.function_at(address), data.start_of_object_at(address));
        contents.digest.update([u8::from(function.is_some()), u8::from(object.is_some()), u8::from(address == 0)]);
        if let Some(index) = function {
            contents.refers_to.push(Node::Function(FunctionAt { core, index }));
        }
        if let Some(start) = object {
            contents.digest.update((address - start).to_le_bytes());
            contents.refers_to.push(Node::Data(core, start));
        }
        if function.is_none() && object.is_none() {
            contents.unknown_addresses.push(address);
        }
    }
}
