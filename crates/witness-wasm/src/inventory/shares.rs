//! One text of a Rust macro can be compiled in many places. Each has that text's decisions and arms for itself: each
//! function that a rule makes, and each use of a rule inside a function.

use std::collections::BTreeMap;

use witness_outline::rustc::function_of;
use witness_outline::{FunctionKind, Point};

use super::presence::Presence;
use crate::analysis::Home;
use crate::sources::{MadeId, Owner, Sources, without_arguments};

/// The copies of a decision or a `match` that lie in one such place.
pub struct Share<T> {
    pub function: String,
    pub is_dropped: bool,
    pub copies: Vec<T>,
}

pub struct Shares<T> {
    pub all: Vec<Share<T>>,
    /// They are in a test, or a constant argument leaves them no choice. They neither need tests nor stand in for others.
    pub others: Vec<T>,
}

pub trait Copied: Copy {
    fn home(&self) -> &Home;

    /// Whether the compiler worked some of it out.
    fn is_folded(&self) -> bool;
}

/// `None` if the text of `owner` is compiled in only one place. `shown` is where reports put what the copies are of.
pub fn share_out<T: Copied>(
    sources: &Sources,
    presence: &Presence,
    owner: Owner,
    shown: Point,
    copies: &[T],
) -> Option<Shares<T>> {
    let outline = sources.outlined(owner.file);
    let function = &outline.functions[outline.named(owner.id?)];
    let shares = if function.kind == FunctionKind::Macro {
        by_use(sources, copies)
    } else if !sources.made_from(owner).is_empty()
        || function.kind == FunctionKind::Named && outline.is_macro(function.parent)
    {
        Shares { all: by_function(sources, presence, owner, shown, copies), others: Vec::new() }
    } else {
        return None;
    };
    let is_split = shares.all.len() > 1 || shares.all.len() == 1 && !shares.others.is_empty();
    is_split.then_some(shares)
}

fn by_use<T: Copied>(sources: &Sources, copies: &[T]) -> Shares<T> {
    let (mut uses, mut others): (BTreeMap<_, Vec<T>>, _) = (BTreeMap::new(), Vec::new());
    for &copy in copies {
        let Home { declared, made, expansion, ref function } = *copy.home();
        // One line may declare several functions and closures. A build of tests numbers the `impl`s differently.
        let path = without_arguments(function);
        let path: String = path.split("::").filter(|name| !name.starts_with("{impl#")).collect();
        match declared.filter(|&at| sources.contains(at) && !copy.is_folded()) {
            Some(declared) => uses.entry((declared, path, made, expansion)).or_default().push(copy),
            None => others.push(copy),
        }
    }
    let share = |((declared, _, made, expansion), copies): ((Point, String, Option<MadeId>, usize), Vec<T>)| {
        let written =
            sources.outline(declared.file).and_then(|own| Some(&own.functions[own.declared_on(declared)?].name));
        let name = made.map(|id| &sources.made.all[id].quote.text).or(written).unwrap_or(&copies[0].home().function);
        let function = if expansion == 0 { name.clone() } else { format!("{name}, use {}", expansion + 1) };
        Share { function, is_dropped: false, copies }
    };
    Shares { all: uses.into_iter().map(share).collect(), others }
}

/// What is `shown` in the arguments of one use is only of the functions that this use makes.
fn by_function<T: Copied>(
    sources: &Sources,
    presence: &Presence,
    owner: Owner,
    shown: Point,
    copies: &[T],
) -> Vec<Share<T>> {
    let made = sources.made_from(owner);
    let is_of_that_use = |id: &&MadeId| sources.made.all[**id].quote.extent.contains(&shown);
    let is_of_one_use = made.iter().any(|id| is_of_that_use(&id));
    let made = made.iter().filter(|id| !is_of_one_use || is_of_that_use(id));
    let mut groups: BTreeMap<Result<MadeId, String>, Vec<T>> = made.map(|&id| (Ok(id), Vec::new())).collect();
    for copy in copies {
        let Home { made, function, .. } = copy.home();
        groups.entry(made.ok_or_else(|| function_of(&without_arguments(function)).to_owned())).or_default().push(*copy);
    }
    let share = |(function, copies): (Result<MadeId, String>, Vec<T>)| Share {
        is_dropped: copies.is_empty()
            && function.as_ref().is_ok_and(|id| !presence.made.contains(id))
            && !presence.is_optimised(owner),
        function: function.map_or_else(|name| name, |id| sources.made.all[id].quote.text.clone()),
        copies,
    };
    groups.into_iter().map(share).collect()
}
