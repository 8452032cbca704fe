//! Source level: fits the decisions and arms of the source to a function's unoptimised code.
//!
//! Each frame is fitted in steps, since each step tells the next which branches are taken: every `?`, the decisions that
//! macros compose, the other decisions, and then the arms. Whatever is not certain is given up, with its cause.

mod arms;
mod composed;
mod decision;
mod early_return;
mod fitted;
mod view;

pub use arms::{ArmsCopy, Candidate, Selection, Within};
pub use fitted::*;
pub use view::View;

use crate::find::Checks;
use crate::read::Compiled;
use crate::sources::Sources;

/// What each step of the analysis needs to know of one function.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub function: &'a Compiled<'a>,
    pub checks: &'a Checks,
    pub sources: &'a Sources<'a>,
}

pub fn fit_source(context: Context) -> Fitted {
    let mut fitted = Fitted::default();
    for mut view in View::all(context) {
        let decisions = view.decisions(context.sources);
        early_return::fit_all(context, &mut view, &decisions, &mut fitted);
        composed::fit_all(context, &mut view, &mut fitted);
        decision::fit_all(context, &view, &decisions, &mut fitted);
        arms::fit_all(context, &view, &mut fitted);
        fitted.views.push(view);
    }
    fitted
}
