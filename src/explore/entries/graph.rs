//! Which functions of a module call which, by their indices.

use std::collections::{BTreeSet, HashMap};

use walrus::{ConstExpr, ElementItems, FunctionId, ImportKind, Module};

use crate::explore::code::callees;

/// How the names of such WASI functions start.
const OUTSIDE: [&str; 6] = ["args_", "clock_", "fd_read", "fd_pread", "path_", "random_"];

pub struct CallGraph {
    callers: HashMap<usize, Vec<usize>>,
    /// Those that may be called through a pointer.
    pub in_tables: BTreeSet<usize>,
    /// Those that lead to a clock, a file or other input from outside.
    pub reading_outside: BTreeSet<usize>,
}

impl CallGraph {
    pub fn of(module: &Module) -> Self {
        let mut callers: HashMap<usize, Vec<usize>> = HashMap::new();
        for function in module.funcs.iter() {
            for callee in callees(function) {
                callers.entry(callee.index()).or_default().push(function.id().index());
            }
        }
        let listed = module.elements.iter().flat_map(|element| -> Vec<FunctionId> {
            match &element.items {
                ElementItems::Functions(functions) => functions.clone(),
                ElementItems::Expressions(_, all) => all
                    .iter()
                    .filter_map(|item| if let ConstExpr::RefFunc(id) = item { Some(*id) } else { None })
                    .collect(),
            }
        });
        let mut graph =
            Self { callers, in_tables: listed.map(|id| id.index()).collect(), reading_outside: BTreeSet::new() };
        for import in module.imports.iter().filter(|import| OUTSIDE.iter().any(|start| import.name.starts_with(start)))
        {
            if let ImportKind::Function(id) = import.kind {
                graph.reading_outside.extend(graph.leading_to(id.index()));
            }
        }
        graph
    }

    /// The function, and all that lead to it by direct calls.
    pub fn leading_to(&self, function: usize) -> BTreeSet<usize> {
        let (mut found, mut pending) = (BTreeSet::from([function]), vec![function]);
        while let Some(callee) = pending.pop() {
            pending.extend(self.callers.get(&callee).into_iter().flatten().filter(|&&caller| found.insert(caller)));
        }
        found
    }
}
