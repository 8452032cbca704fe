//! Several functions can have one text, as those of a macro's rule do. Each has that text's decisions and arms for itself.

use std::collections::BTreeMap;

use witness_outline::rustc::function_of;
use witness_outline::{FunctionKind, Point};

use super::presence::Presence;
use crate::sources::{MadeId, Owner, Sources, without_arguments};

/// The copies of a decision or a `match` that lie in one such function.
pub struct Share<T> {
    pub function: String,
    pub is_dropped: bool,
    pub copies: Vec<T>,
}

/// `None` if only one function has the text of `owner`. `lies_in` gives a copy's function as rustc lists it, and by name.
/// What is `shown` in the arguments of one use is only of the functions that this use makes.
pub fn share_out<'a, T: Copy>(
    sources: &Sources,
    presence: &Presence,
    owner: Owner,
    shown: Point,
    copies: &[T],
    lies_in: impl Fn(&T) -> (Option<MadeId>, &'a str),
) -> Option<Vec<Share<T>>> {
    let (outline, made) = (sources.outlined(owner.file), sources.made_from(owner));
    let function = &outline.functions[outline.named(owner.id?)];
    if made.is_empty() && !(function.kind == FunctionKind::Named && outline.is_macro(function.parent)) {
        return None;
    }
    let is_of_that_use = |id: &&MadeId| sources.made.all[**id].quote.extent.contains(&shown);
    let is_of_one_use = made.iter().any(|id| is_of_that_use(&id));
    let made = made.iter().filter(|id| !is_of_one_use || is_of_that_use(id));
    let mut groups: BTreeMap<Result<MadeId, String>, Vec<T>> = made.map(|&id| (Ok(id), Vec::new())).collect();
    for copy in copies {
        let (made, name) = lies_in(copy);
        groups.entry(made.ok_or_else(|| function_of(&without_arguments(name)).to_owned())).or_default().push(*copy);
    }
    let share = |(function, copies): (Result<MadeId, String>, Vec<T>)| Share {
        is_dropped: copies.is_empty()
            && function.as_ref().is_ok_and(|id| !presence.made.contains(id))
            && !presence.is_optimised(owner),
        function: function.map_or_else(|name| name, |id| sources.made.all[id].quote.text.clone()),
        copies,
    };
    (groups.len() > 1).then(|| groups.into_iter().map(share).collect())
}
