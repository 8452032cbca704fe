//! Each demand of a gate, beside its result.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use witness_core::judge::check_gate;
use witness_core::model::{Figure, Gate, McdcReport, Metric, NOT_MEASURED, UntracedReason};

use crate::{Contents, Verdict};

/// One key of a gate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Demand {
    /// As `witness.toml` has it.
    pub key: &'static str,
    /// What it is about, in words.
    pub subject: &'static str,
    pub bound: Bound,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bound {
    LeastPercent(f64),
    Most(u32),
    /// It makes the percentages harder to reach.
    Term,
}

impl Demand {
    /// Every key that `gate` sets, but for terms that are switched off.
    pub fn all_in(gate: &Gate) -> Vec<Self> {
        // Every field is named, so that a new key cannot be left out of the summary and the delta.
        let Gate {
            line,
            branch,
            condition,
            mcdc,
            statement,
            function,
            call,
            patch,
            requirements,
            untraced,
            unexplained,
            per_file,
            traced_only,
        } = *gate;
        let term = |is_set: Option<bool>| (is_set == Some(true)).then_some(Bound::Term);
        let keys = [
            ("line", "line", line.map(Bound::LeastPercent)),
            ("branch", "branch", branch.map(Bound::LeastPercent)),
            ("condition", "condition", condition.map(Bound::LeastPercent)),
            ("mcdc", "MC/DC", mcdc.map(Bound::LeastPercent)),
            ("statement", "statement", statement.map(Bound::LeastPercent)),
            ("function", "function", function.map(Bound::LeastPercent)),
            ("call", "call", call.map(Bound::LeastPercent)),
            ("patch", "MC/DC of a patch", patch.map(Bound::LeastPercent)),
            ("requirements", "verified requirements", requirements.map(Bound::LeastPercent)),
            ("untraced", "reshaped decisions", untraced.map(Bound::Most)),
            ("unexplained", "unexplained branches", unexplained.map(Bound::Most)),
            ("per_file", "in each file", term(per_file)),
            ("traced_only", "from tests that verify a requirement", term(traced_only)),
        ];
        keys.into_iter().filter_map(|(key, subject, bound)| Some(Self { key, subject, bound: bound? })).collect()
    }

    /// Such as `MC/DC at least 100%`.
    pub fn text(&self) -> String {
        match self.bound {
            Bound::LeastPercent(percent) => format!("{} at least {percent}%", self.subject),
            Bound::Most(count) => format!("at most {count} {}", self.subject),
            Bound::Term => self.subject.to_owned(),
        }
    }

    fn figure(&self) -> Option<Figure> {
        Figure::ALL.into_iter().find(|figure| figure.name() == self.subject)
    }

    /// `gate` with only this demand, and the terms that bear on it.
    fn alone(&self, gate: &Gate) -> Gate {
        let bears = |other: &Demand| other.key == self.key || other.bound == Bound::Term && self.figure().is_some();
        let keys: Vec<&str> = Self::all_in(gate).into_iter().filter(bears).map(|demand| demand.key).collect();
        let Ok(Value::Object(mut fields)) = serde_json::to_value(gate) else { return gate.clone() };
        fields.retain(|key, _| keys.contains(&key.as_str()));
        Gate::deserialize(Value::Object(fields)).unwrap_or_else(|_| gate.clone())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GateResult {
    /// Null for the gate on requirements.
    pub verdict: Option<String>,
    /// One percentage or limit, with its terms.
    pub demand: Gate,
    /// What a percentage is held against, if that was measured.
    pub figure: Option<Metric>,
    /// What a limit is held against, before justifications.
    pub count: Option<u64>,
    /// Null for `patch`, which only a comparison can check.
    pub met: Option<bool>,
}

impl GateResult {
    pub fn all_in(contents: &Contents) -> Vec<Self> {
        let Some(record) = &contents.record else { return Vec::new() };
        let mut results = Vec::new();
        for (verdict, own) in contents.verdicts.iter().zip(&record.verdicts) {
            let Some(gate) = &own.gate else { continue };
            let demands = Demand::all_in(gate).into_iter().filter(|demand| demand.bound != Bound::Term);
            results.extend(demands.map(|demand| Self::of(verdict, demand, demand.alone(gate))));
        }
        if let (Some(gate), Some(missed), Some(matrix)) = (&record.gate, contents.gate(), &contents.matrix) {
            let (covered, total) = (matrix.totals.requirements_verified, matrix.totals.requirements);
            results.push(Self {
                verdict: None,
                demand: Gate { requirements: gate.requirements, ..Gate::default() },
                figure: Some(Metric { covered, total, justified: 0 }),
                count: None,
                met: Some(missed.is_empty()),
            });
        }
        results
    }

    fn of(Verdict { name, report, gate }: &Verdict, demand: Demand, alone: Gate) -> Self {
        let is_met = || gate.as_ref().is_some_and(Vec::is_empty) || check_gate(report, &alone).is_empty();
        Self {
            verdict: Some(name.clone()),
            figure: demand.figure().and_then(|figure| report.figure(figure)),
            count: count(report, demand.key),
            met: alone.patch.is_none().then(is_met),
            demand: alone,
        }
    }

    /// Such as `MC/DC at least 100%: 66.6%, NOT MET`.
    pub fn text(&self) -> String {
        let demands: Vec<String> = Demand::all_in(&self.demand).iter().map(Demand::text).collect();
        let demand = demands.join(" ");
        let Some(is_met) = self.met else { return format!("{demand}: checked on pull requests") };
        let reached = match (self.figure, self.count) {
            (Some(metric), _) if metric.justified > 0 => {
                format!("{} and {} justified", metric.percent_text(), metric.justified)
            }
            (Some(metric), _) => metric.percent_text(),
            (None, Some(count)) => count.to_string(),
            (None, None) => NOT_MEASURED.to_owned(),
        };
        format!("{demand}: {reached}, {}", if is_met { "met" } else { "NOT MET" })
    }
}

fn count(report: &McdcReport, key: &str) -> Option<u64> {
    match key {
        "untraced" => Some(report.count_untraced(UntracedReason::Reshaped) as u64),
        "unexplained" => {
            let explained = report.source_to_object.as_ref()?.explained();
            Some(explained.total - explained.covered)
        }
        _ => None,
    }
}
