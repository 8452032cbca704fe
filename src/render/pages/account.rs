//! The account: all that is in no percentage, with the rule that left it out.

use minijinja::value::Serde;
use minijinja::{Value, context};
use witness_core::model::{Account, Basis, GeneratedKind, Metric, ScopeRule};
use witness_core::text::{counted, scope_lines};

use super::links::List;
use super::view::Scene;
use crate::render::source_to_object::SourceToObject;

pub fn len(account: &Account) -> usize {
    account.out_of_scope.len()
        + account.remapped.len()
        + account.configured_out.len()
        + account.settled.len()
        + account.generated.len()
}

/// What stands above the rows.
pub fn summary(scene: Scene) -> Value {
    let report = scene.view.report;
    // Analysis 1 kept no account, and its lines give the rules instead.
    let old_lines = (report.analysis == 1).then(|| scope_lines(report));
    // A shipped module's branches are the ledger's, and are counted nowhere else.
    let shipped = SourceToObject::of(report, |_| None).map(|trace| {
        context! { href => scene.to(List::SourceToObject.start()), ..Serde(trace.totals) }
    });
    context! {
        old_lines,
        shipped,
        branches => report.branches,
        classes => Serde(&report.branch_classes),
        scope => Serde(&report.scope),
    }
}

/// In each row, `rule` has its code in backticks.
pub fn rows(scene: Scene) -> impl Iterator<Item = Value> {
    let account = &scene.view.report.account;
    // The trace of a shipped module sorts its branches by other rules, and one count must do.
    let is_traced = scene.view.report.source_to_object.is_some();
    let branches = move |count: usize| (!is_traced).then(|| counted(count, "branch"));
    let out_of_scope = account.out_of_scope.iter().map(move |entry| {
        let (unnamed, rule) = match entry.rule {
            ScopeRule::Excluded => {
                ("", format!("It matches `exclude` `{}`.", entry.pattern.as_deref().unwrap_or_default()))
            }
            ScopeRule::NotIncluded => ("", "No `include` matches it.".to_owned()),
            ScopeRule::TestCode => ("", "It is test code.".to_owned()),
            ScopeRule::Unplaced => ("Code without a position", "It has no debug information.".to_owned()),
            ScopeRule::Package => ("", "It comes from a package cache.".to_owned()),
            _ => ("The toolchain", "It is the toolchain's code.".to_owned()),
        };
        let mut size = vec![counted(entry.functions as usize, "function")];
        size.extend(branches(entry.branches as usize));
        let share = Metric { covered: entry.bytes, total: account.code_bytes, justified: 0 };
        size.extend(share.percent().map(|percent| format!("{percent:.1}% of the code")));
        context! {
            class => "out of scope",
            location => if entry.name.is_empty() { unnamed } else { entry.name.as_str() },
            rule,
            size => size.join(", "),
            names => entry.function_names.iter().collect::<Value>(),
        }
    });
    let remapped = account.remapped.iter().map(|path| {
        let to = if path.to.is_empty() { "." } else { path.to.as_str() };
        context! { class => "remapped", location => to, rule => format!("It was compiled as `{}`.", path.from), size => "" }
    });
    let configured_out = account.configured_out.iter().enumerate().map(move |(index, region)| {
        let basis = match region.basis {
            Basis::Target => "it holds for no build for this target",
            Basis::Build => "the build says that it does not hold",
            _ => "the compiled code shows that it does not hold",
        };
        context! {
            class => "configured out",
            justification => scene.view.ledger.regions().get(index).and_then(|own| own.justification).map(Serde),
            location => format!("{}:{}", region.source_file, region.source_line),
            href => scene.to_line(Some(&region.source_file), Some(region.source_line)),
            rule => format!("`{}`: {basis}.", region.predicate),
            size => counted(region.last_line.saturating_sub(region.source_line) as usize + 1, "line"),
        }
    });
    let settled = account.settled.iter().map(move |decision| {
        context! {
            class => "settled",
            location => format!("{}:{}", decision.source_file, decision.source_line),
            href => scene.to_line(Some(&decision.source_file), Some(decision.source_line)),
            rule => format!("The compiler knows the value of `{}`.", decision.text),
            size => "1 decision",
        }
    });
    let generated = account.generated.iter().map(move |code| {
        let maker = match code.kind {
            GeneratedKind::Derive => "A standard derive",
            GeneratedKind::Macro => "A macro that the verdict names in `generated`",
            _ => "The compiler's own code",
        };
        let place = code.source_file.as_ref().zip(code.source_line).map(|(file, line)| format!("{file}:{line}"));
        context! {
            class => "generated",
            location => place.or(code.source_file.clone()).unwrap_or_default(),
            href => scene.to_line(code.source_file.as_deref(), code.source_line),
            rule => format!("{maker}: {}.", code.name),
            size => branches(code.branch_ids.len()).unwrap_or_default(),
        }
    });
    out_of_scope.chain(remapped).chain(configured_out).chain(settled).chain(generated)
}
