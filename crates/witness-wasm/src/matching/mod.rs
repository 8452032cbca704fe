//! Source level: matches the decisions and arms of the source to a function's unoptimised code.
//!
//! Each frame is matched in three steps, since each step tells the next which branches are spoken for: every `?`,
//! then the decisions, then the arms. Whatever is not certain is given up, with its cause.

mod arms;
mod decision;
mod early_return;
mod found;
mod uses;
mod view;

pub use arms::{ArmsCopy, Selection, Within};
pub use found::*;
pub use view::View;

use crate::files::Sources;
use crate::find::Guards;
use crate::read::Compiled;

pub fn match_source(function: &Compiled, guards: &Guards, sources: &Sources) -> Matches {
    let mut matches = Matches::default();
    for mut view in View::all(function, guards, sources) {
        let decisions = view.decisions(sources);
        early_return::match_all(function, &mut view, sources, &decisions, &mut matches);
        uses::match_composed(function, guards, &mut view, sources, &mut matches);
        decision::match_all(function, guards, &view, sources, &decisions, &mut matches);
        arms::match_all(function, guards, &view, sources, &mut matches);
        matches.views.push(view);
    }
    matches
}
