//! Without rustc, finds the uses of macros that make functions, so that one that the linker dropped still counts.

use crate::{Function, FunctionKind, MacroUse, MadeFunctions, Outline, Point};

/// Macros of the standard library that stand among items, and make no function of the user's.
const HARMLESS: [&str; 6] = ["thread_local", "compile_error", "include", "global_asm", "assert", "cfg_select"];

/// What the uses in `outline` make. `all` are the outlines that may define the macros.
pub fn macro_functions<'a>(outline: &Outline, all: impl Iterator<Item = &'a Outline> + Clone) -> Vec<MadeFunctions> {
    let mut found = Vec::new();
    for used in outline.macro_uses.iter().filter(|used| !HARMLESS.contains(&used.name.as_str())) {
        let rules = all.clone().flat_map(|home| home.macro_rules.iter().map(move |rule| (home, rule)));
        let rules: Vec<_> = rules.filter(|(_, rule)| rule.name == used.name).collect();
        let has_own = || outline.functions.iter().any(|function| used.quote.extent.contains(&function.extent.start));
        if rules.is_empty() && used.is_item && !has_own() {
            found.push(made(used, used.quote.extent.start, None, true));
        }

        let mut fitting = rules
            .iter()
            .filter(|(_, rule)| rule.parameters.as_ref().is_none_or(|names| names.len() == used.arguments.len()));
        // Where several rules may apply, each one's functions count at the definition.
        let (Some((home, rule)), None) = (fitting.next(), fitting.next()) else { continue };
        let is_own =
            |function: &&Function| function.kind == FunctionKind::Named && rule.body.contains(&function.extent.start);
        for function in home.functions.iter().filter(is_own) {
            let parameter = function
                .name
                .rsplit("::")
                .next()
                .and_then(|name| rule.parameters.as_ref()?.iter().position(|known| known.name == name));
            let name = parameter
                .and_then(|index| used.arguments.get(index))
                .map(|(_, text)| text.clone())
                .filter(|name| !name.starts_with('$'));
            let repeats = rule.repetitions.iter().any(|extent| extent.contains(&function.extent.start));
            found.push(made(used, function.extent.start, name, repeats));
        }
    }
    found
}

fn made(used: &MacroUse, declared: Point, name: Option<String>, may_make_more: bool) -> MadeFunctions {
    MadeFunctions { quote: used.quote.clone(), declared, name, may_make_more }
}
