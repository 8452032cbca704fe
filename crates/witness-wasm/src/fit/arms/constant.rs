//! A `match` on a generic constant, which rustc settles in each instantiation. Only the arm that it chose has code there.

use witness_outline::index::indexed;
use witness_outline::{ArmId, MatchForm, MatchId};

use super::{ArmsCopy, Candidate};
use crate::fit::{Context, View};
use crate::read::{OpId, OpKind};
use crate::sources::InFile;

/// For a `match` that has no tests in this frame.
pub fn fit(Context { function, sources, .. }: Context, view: &View, id: InFile<MatchId>) -> Option<ArmsCopy> {
    let (written, file) = (sources.arms(id), sources.file(id.file));
    if written.form != MatchForm::OnConstant {
        return None;
    }
    let is_own = |&op: &OpId| {
        function.code.kind(op) != OpKind::Jump
            && function.code.kind(op).does_work()
            && view.point(op).is_some_and(|at| !file.may_be_borrowed(at))
    };
    let first_op = |(arm, own): (ArmId, &witness_outline::Arm)| {
        Some((arm, view.ops_in(own.body.as_ref()?, written.owner).filter(is_own).min()?))
    };
    let [(arm, op)] = indexed(&written.arms).filter_map(first_op).collect::<Vec<_>>()[..] else { return None };
    Some(ArmsCopy {
        id,
        frame: view.frame,
        tests: Vec::new(),
        exits: Vec::new(),
        settled: Some((op, [Candidate { arm, alternatives: None }].into())),
    })
}
