//! A result on one screen: the figures, the first gaps, and the gate.

use witness_core::model::Shortfall;
use witness_core::text::{counted, plain};
use witness_verify::{Contents, brief_scoreboard};

use super::gaps::{Gap, open_gaps};

/// Leaves room for the lines of progress above it.
const SCREEN_LINES: usize = 32;
const LINES_OF_A_GAP: usize = 3;
const MAX_GAPS: usize = 5;
const MAX_SHORTFALLS: usize = 6;
const MAX_MISSING: usize = 2;

pub fn screen(contents: &Contents) -> String {
    let (figures, gaps) = (brief_scoreboard(contents), open_gaps(contents));
    let room = SCREEN_LINES.saturating_sub(figures.lines().count() + gate(contents, &[]).lines().count() + 3);
    let closable = gaps.iter().filter(|gap| gap.needs_test).count();
    // What no test closes is shown once nothing else is left.
    let wanted = if closable > 0 { closable } else { gaps.len() };
    let shown = &gaps[..wanted.min((room / LINES_OF_A_GAP).clamp(1, MAX_GAPS))];

    let mut out = figures + "\n";
    out.extend(shown.iter().map(|gap| gap.text.as_str()));
    if gaps.len() > shown.len() {
        let others = match gaps.len() - closable {
            0 => String::new(),
            count => format!(", of which no test can close {count}"),
        };
        out += &format!("{}{others}; `witness report --format gaps` lists them all\n", counted(gaps.len(), "gap"));
    }
    out + if gaps.is_empty() { "" } else { "\n" } + &gate(contents, shown)
}

/// The gaps that are `shown` are not listed again.
fn gate(contents: &Contents, shown: &[Gap]) -> String {
    let of_requirements = contents.gate();
    let has_several = contents.verdicts.len() > 1;
    let mut gates: Vec<(String, &Vec<Shortfall>)> = Vec::new();
    for verdict in &contents.verdicts {
        let suffix = if has_several { format!(" (in {})", verdict.name) } else { String::new() };
        gates.extend(verdict.gate.as_ref().map(|unmet| (suffix, unmet)));
    }
    gates.extend(of_requirements.as_ref().map(|unmet| (String::new(), unmet)));
    let unmet: Vec<_> = gates.iter().flat_map(|(suffix, unmet)| unmet.iter().map(move |own| (suffix, own))).collect();

    let mut lines = Vec::new();
    for (suffix, Shortfall { summary, missing }) in unmet.iter().take(MAX_SHORTFALLS) {
        lines.push(format!("gate failed: {summary}{suffix}"));
        if !missing.iter().any(|item| shown.iter().any(|gap| item.ends_with(&gap.sentence))) {
            lines.extend(missing.iter().take(MAX_MISSING).map(|item| format!("  {item}")));
            if missing.len() > MAX_MISSING {
                lines.push(format!("  and {} more, which --verbose lists", missing.len() - MAX_MISSING));
            }
        }
    }
    if unmet.len() > MAX_SHORTFALLS {
        lines.push(format!("gate failed: {} more, which --verbose lists", unmet.len() - MAX_SHORTFALLS));
    }
    match contents.verdicts.iter().map(|verdict| verdict.failed_tests()).sum() {
        0 if gates.is_empty() => lines.push("no gate is set".to_owned()),
        0 if unmet.is_empty() => lines.push("gate met".to_owned()),
        0 => {}
        failed => lines.push(format!("{} failed", counted(failed, "test"))),
    }
    lines.iter().map(|line| plain(line) + "\n").collect()
}
