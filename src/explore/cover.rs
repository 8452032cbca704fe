//! A small set of tests that meets every obligation: greedy, and then without the picks that later ones made needless.

use std::collections::BTreeSet;

pub type Tests = BTreeSet<usize>;

/// The ways to meet one obligation. A way needs a test of each of its two sets, which for most are the same.
pub type Obligation = Vec<[Tests; 2]>;

fn is_met(obligation: &Obligation, kept: &Tests) -> bool {
    obligation.iter().any(|way| way.iter().all(|tests| !tests.is_disjoint(kept)))
}

/// The result holds `required`. An obligation that all tests together do not meet is left out.
pub fn cover(mut obligations: BTreeSet<Obligation>, count: usize, required: &Tests) -> Tests {
    let all = (0..count).collect();
    obligations.retain(|obligation| is_met(obligation, &all));
    let (mut kept, mut picks, mut open) = (required.clone(), Vec::new(), Vec::from_iter(&obligations));
    loop {
        open.retain(|obligation| !is_met(obligation, &kept));
        let mut scores = vec![0.0_f64; count];
        for obligation in &open {
            let (mut completing, mut helping) = (Tests::new(), Tests::new());
            for [a, b] in obligation.iter().filter(|way| way.iter().all(|tests| !tests.is_empty())) {
                match [a, b].map(|tests| tests.is_disjoint(&kept)) {
                    [true, true] => {
                        completing.extend(a.intersection(b));
                        helping.extend(a.symmetric_difference(b));
                    }
                    [true, false] => completing.extend(a),
                    _ => completing.extend(b),
                }
            }
            // What few tests can do counts for more, so that those are picked before others that they make needless.
            let (worth, step) = if completing.is_empty() { (0.5, &helping) } else { (1.0, &completing) };
            step.iter().for_each(|&test| scores[test] += worth / step.len() as f64);
        }
        let best = (0..count).rev().max_by(|&a, &b| scores[a].total_cmp(&scores[b]));
        let Some(best) = best.filter(|_| !open.is_empty()) else { break };
        kept.insert(best);
        picks.push(best);
    }
    for test in picks.into_iter().rev() {
        kept.remove(&test);
        if !obligations.iter().all(|obligation| is_met(obligation, &kept)) {
            kept.insert(test);
        }
    }
    kept
}
