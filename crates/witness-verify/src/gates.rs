//! Each demand of a gate, beside its result.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use witness_core::judge::{Terms, check_demands};
use witness_core::ledger::{Ledger, Obligation};
use witness_core::model::{Figure, Gate, McdcReport, Metric, NOT_MEASURED};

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
            configured_out,
            approved,
            per_copy,
            mutants,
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
            ("mutants", "mutants", mutants.map(Bound::LeastPercent)),
            ("patch", "MC/DC of a patch", patch.map(Bound::LeastPercent)),
            ("requirements", "verified requirements", requirements.map(Bound::LeastPercent)),
            ("untraced", "reshaped decisions", untraced.map(Bound::Most)),
            ("unexplained", "unexplained branches", unexplained.map(Bound::Most)),
            ("configured_out", "regions configured out", configured_out.map(Bound::Most)),
            ("per_file", "in each file", term(per_file)),
            ("traced_only", "from tests that verify a requirement", term(traced_only)),
            ("per_copy", "with each copy on its own", term(per_copy)),
            ("approved", "with approved justifications only", term(approved)),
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

    /// All that `gate` demands, such as `line at least 90%, at most 0 reshaped decisions, in each file`.
    pub fn text_of(gate: &Gate) -> String {
        Self::all_in(gate).iter().map(Self::text).collect::<Vec<_>>().join(", ")
    }

    fn figure(&self) -> Option<Figure> {
        Figure::ALL.into_iter().find(|figure| figure.name() == self.subject)
    }

    /// `gate` with only this demand, and the terms that bear on it.
    fn alone(&self, gate: &Gate) -> Gate {
        let bears = |other: &Demand| match other.key {
            "approved" => true,
            _ if other.bound == Bound::Term => self.figure().is_some(),
            key => key == self.key,
        };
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
    /// One percentage or limit, with its terms. Empty for what every gate demands: that no justification is refused.
    pub demand: Gate,
    /// What a percentage is held against under those terms, if that was measured.
    pub figure: Option<Metric>,
    /// What a limit is held against, which is without what is justified.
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
            results.extend(Self::of_refusals(verdict));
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
        let is_met = || gate.as_ref().is_some_and(Vec::is_empty) || check_demands(report, &alone).is_empty();
        let terms = Terms::of(report, &alone);
        Self {
            verdict: Some(name.clone()),
            figure: demand.figure().and_then(|figure| terms.report_for(figure).figure(figure)),
            count: count(&terms.whole, demand.key),
            met: alone.patch.is_none().then(is_met),
            demand: alone.clone(),
        }
    }

    fn of_refusals(Verdict { name, report, .. }: &Verdict) -> Option<Self> {
        let refused = report.justifications.iter().filter(|own| own.state.is_refused()).count() as u64;
        let (verdict, demand) = (Some(name.clone()), Gate::default());
        (refused > 0).then_some(Self { verdict, demand, figure: None, count: Some(refused), met: Some(false) })
    }

    /// Such as `MC/DC at least 100%: 66.6%, NOT MET`.
    pub fn text(&self) -> String {
        let demands: Vec<String> = Demand::all_in(&self.demand).iter().map(Demand::text).collect();
        let demand = if demands.is_empty() { "no justification refused".to_owned() } else { demands.join(" ") };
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
    let open = |of: for<'l> fn(&'l Ledger<'l>) -> &'l [Obligation<'l>], counts: fn(&Obligation) -> bool| {
        of(&Ledger::of(report)).iter().filter(|own| own.status.is_open() && counts(own)).count() as u64
    };
    match key {
        "untraced" => Some(open(|ledger| ledger.untraced(), |own| own.fact.is_reshaped())),
        "unexplained" if report.source_to_object.is_some() => Some(open(|ledger| ledger.shipped_branches(), |_| true)),
        "configured_out" => Some(Ledger::of(report).open_regions().len() as u64),
        _ => None,
    }
}
