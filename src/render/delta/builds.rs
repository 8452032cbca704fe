//! Two builds of one source have other conditions, so neither is a regression of the other.

use std::collections::{BTreeSet, HashSet};

use witness_core::model::{Cause, Level, McdcReport};
use witness_core::text::counted;

use super::conditions::identity;
use super::matching::Sides;
use super::notes::Note;

/// Whether the sources and the scope are the same, and the compiler made other code of them.
pub fn are_other_builds(sides @ Sides { base, head, .. }: &Sides) -> bool {
    let unchanged = sides.unchanged_files().len();
    let [fewer, more] = [base.files.len().min(head.files.len()), base.files.len().max(head.files.len())];
    let scope = |report: &McdcReport| (report.scope.include.clone(), report.scope.exclude.clone(), report.scope.all);
    let is_optimised = |report: &&McdcReport| report.untraced.iter().any(|lost| lost.cause == Some(Cause::Optimised));
    let compiled = |report: &McdcReport| -> BTreeSet<String> {
        report.decisions.iter().filter(|decision| decision.level == Level::Object).map(|d| d.key.clone()).collect()
    };
    let differ = match [base, head].map(is_optimised) {
        [false, false] => false,
        [true, true] => unchanged == more && compiled(base) != compiled(head),
        // An optimiser may leave nothing of a file.
        _ => unchanged == fewer,
    };
    differ && unchanged > 0 && !sides.is_reanalysed && scope(base) == scope(head)
}

/// No build explains a test that is gone.
pub fn notes(Sides { name, base, head, .. }: &Sides) -> Vec<Note> {
    let kept: HashSet<_> = head.tests.iter().map(identity).collect();
    let gone = base.tests.iter().filter(|test| !kept.contains(&identity(test))).count();
    let advice = format!(
        "`{name}` is another build of the same source, so its conditions are not compared; \
         to relate two builds, give the optimised one a `source_verdict`"
    );
    let lost = (gone > 0).then(|| Note::narrowing(format!("`{name}` no longer runs {}", counted(gone, "test")), true));
    [Note::plain(advice)].into_iter().chain(lost).collect()
}
