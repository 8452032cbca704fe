//! Matches justifications to what they speak for, and notes what each excuses and which are stale.

use std::collections::{BTreeSet, HashMap};

use crate::model::*;

/// Something that could be justified.
#[derive(Clone, Copy)]
struct Obligation<'a> {
    file: Option<&'a str>,
    function: &'a str,
    /// Its own line, then those of what it is part of.
    lines: [Option<u32>; 3],
    kind: Kind,
    /// Its own text, and that of its arm.
    texts: [Option<&'a str>; 2],
    is_covered: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Line,
    Item(ItemKind),
    Condition,
    Arm,
    Switch,
    Untraced,
    Unexplained,
}

struct Justifier<'a> {
    reports: &'a mut [JustificationReport],
    by_file: HashMap<String, Vec<usize>>,
    for_any_file: Vec<usize>,
    /// By file, the lines of each arm that is excused whole, and by which justification.
    excused_arms: HashMap<String, Vec<([u32; 2], usize)>>,
}

/// Sets every justification of the report, once its verdicts are known.
pub fn justify(report: &mut McdcReport) {
    let mut justifier = Justifier::new(&mut report.justifications);
    // First, since what lies in an excused arm is excused with it.
    report.matches.iter_mut().for_each(|found| justifier.arms(found));
    report.decisions.iter_mut().for_each(|decision| justifier.conditions(decision));
    for switch in &mut report.switches {
        switch.justification = justifier.find(Obligation {
            file: switch.source_file.as_deref(),
            function: &switch.function,
            lines: [switch.source_line, None, None],
            kind: Kind::Switch,
            texts: [None; 2],
            is_covered: switch.targets.iter().all(|target| target.hits > 0),
        });
    }
    for untraced in &mut report.untraced {
        untraced.justification = justifier.find(Obligation {
            file: Some(&untraced.source_file),
            function: &untraced.function,
            lines: [Some(untraced.source_line), None, None],
            kind: Kind::Untraced,
            texts: [Some(&untraced.text), None],
            is_covered: false,
        });
    }
    for branch in report.source_to_object.iter_mut().flat_map(|trace| &mut trace.branches) {
        let obligation = Obligation {
            file: branch.source_file.as_deref(),
            function: &branch.function,
            lines: [branch.source_line, None, None],
            kind: Kind::Unexplained,
            texts: [Some(&branch.location()), None],
            is_covered: branch.class != ObjectClass::Unexplained,
        };
        branch.justification = justifier.find(obligation);
    }
    report.files.iter_mut().for_each(|file| justifier.lines_and_items(file));
}

impl<'a> Justifier<'a> {
    fn new(reports: &'a mut [JustificationReport]) -> Self {
        let (mut by_file, mut for_any_file) = (HashMap::<String, Vec<usize>>::new(), Vec::new());
        for (index, report) in reports.iter_mut().enumerate() {
            (report.state, report.excuses, report.warning) = Default::default();
            match &report.justification.file {
                Some(file) => by_file.entry(file.clone()).or_default().push(index),
                None => for_any_file.push(index),
            }
        }
        Self { reports, by_file, for_any_file, excused_arms: HashMap::new() }
    }

    fn arms(&mut self, found: &mut MatchReport) {
        let (file, function, head) = (&found.source_file, &found.function, found.source_line);
        let first_lines: BTreeSet<u32> = found.arms.iter().map(|arm| arm.source_line).collect();
        for arm in &mut found.arms {
            let (text, line) = (arm.text.clone(), arm.source_line);
            let mut excuse = |own: &mut ArmReport| {
                let index = self.select(Obligation {
                    file: Some(file),
                    function,
                    lines: [own.source_line, line, head].map(Some),
                    kind: Kind::Arm,
                    texts: [Some(&own.text), Some(&text)],
                    is_covered: own.status != ArmStatus::Missed,
                });
                own.justification = index.map(|index| self.reports[index].justification.clone());
                index
            };
            let excuses: Vec<Option<usize>> = if arm.alternatives.is_empty() {
                vec![excuse(arm)]
            } else {
                arm.alternatives.iter_mut().map(excuse).collect()
            };
            if let Some(index) = excuses.into_iter().collect::<Option<Vec<_>>>().map(|all| all[0]) {
                arm.justification = Some(self.reports[index].justification.clone());
                // A line on which the next arm starts is not this one's alone.
                let last =
                    first_lines.range(line + 1..).next().map_or(u32::MAX, |next| next - 1).min(arm.span.end_line);
                self.excused_arms.entry(file.clone()).or_default().push(([line, last], index));
            } else if !arm.alternatives.is_empty() {
                arm.justification = None;
            }
        }
        self.warn_if_broad(file, [head], "every arm, and any that is added later; put it on the arm that it is about");
    }

    fn conditions(&mut self, decision: &mut DecisionReport) {
        for condition in &mut decision.conditions {
            let obligation = Obligation {
                file: decision.source_file.as_deref(),
                function: &decision.function,
                lines: [condition.span.map(|span| span.line), decision.source_line, None],
                kind: Kind::Condition,
                texts: [condition.text.as_deref(), None],
                is_covered: condition.status == ConditionStatus::Proved || condition.configuration,
            };
            condition.justification = self.find(obligation);
        }
        let is_spread =
            decision.conditions.iter().filter_map(|c| c.span).any(|span| Some(span.line) > decision.source_line);
        if let (Some(file), true) = (&decision.source_file, is_spread) {
            self.warn_if_broad(
                file,
                decision.source_line,
                "every condition of a decision over several lines; name the one that it is about",
            );
        }
    }

    /// Warns of each justification that names nothing, and covers just one of `lines`.
    fn warn_if_broad(&mut self, file: &str, lines: impl IntoIterator<Item = u32>, reach: &str) {
        for line in lines {
            for &index in self.by_file.get(file).into_iter().flatten() {
                let report = &mut self.reports[index];
                if let Justification { lines: Some(own), condition: None, arm: None, .. } = report.justification
                    && own == [line; 2]
                {
                    report.warning = Some(format!("it excuses {reach}"));
                }
            }
        }
    }

    fn lines_and_items(&mut self, file: &mut FileReport) {
        let is_spoken_of = !self.for_any_file.is_empty() || self.by_file.contains_key(&file.source_file);
        let mut is_excused = |line: u32, kind: Kind, text: Option<&str>, is_covered: bool| {
            is_spoken_of && {
                let around =
                    file.functions.iter().filter(|function| (function.line..=function.last_line).contains(&line));
                let function = around.max_by_key(|function| function.line).map_or("", |function| &function.name);
                self.select(Obligation {
                    file: Some(&file.source_file),
                    function,
                    lines: [Some(line), None, None],
                    kind,
                    texts: [text, None],
                    is_covered,
                })
                .is_some()
            }
        };
        for &line in &file.lines_run {
            is_excused(line, Kind::Line, None, true);
        }
        file.lines_justified =
            file.lines_missed.iter().copied().filter(|&line| is_excused(line, Kind::Line, None, false)).collect();
        for item in &mut file.items_missed {
            item.justified = is_excused(item.line, Kind::Item(item.kind), Some(&item.text), false);
        }
    }

    fn find(&mut self, obligation: Obligation) -> Option<Justification> {
        self.select(obligation).map(|index| self.reports[index].justification.clone())
    }

    /// The first justification of `obligation`, unless it is covered and needs none.
    fn select(&mut self, obligation: Obligation) -> Option<usize> {
        let in_file = obligation.file.and_then(|file| self.by_file.get(file)).into_iter().flatten();
        let named = in_file
            .chain(&self.for_any_file)
            .filter(|&&index| selects(&self.reports[index].justification, &obligation));
        let mut selected: Vec<usize> = named.copied().collect();
        let line = obligation.lines.into_iter().flatten().next();
        if selected.is_empty() && !obligation.is_covered {
            // On its first line, an arm's neighbours cannot be told from its body.
            let holds = |[first, last]: [u32; 2]| {
                line.is_some_and(|line| {
                    (first..=last).contains(&line)
                        && (line > first || matches!(obligation.kind, Kind::Line | Kind::Item(_)))
                })
            };
            let arms = obligation.file.and_then(|file| self.excused_arms.get(file)).into_iter().flatten();
            selected.extend(arms.filter(|(lines, _)| holds(*lines)).map(|(_, index)| *index).take(1));
        }
        for &index in &selected {
            let report = &mut self.reports[index];
            if !obligation.is_covered {
                report.state = JustificationState::Applied;
                report.excuses.push(Excused {
                    kind: obligation.kind.name().to_owned(),
                    source_file: obligation.file.map(str::to_owned),
                    source_line: line,
                    text: obligation.texts[0].unwrap_or_default().to_owned(),
                });
            } else if report.state == JustificationState::Unmatched {
                report.state = JustificationState::Closed;
            }
        }
        selected.first().copied().filter(|_| !obligation.is_covered)
    }
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::Line => "line",
            Self::Item(kind) => kind.name(),
            Self::Condition => "condition",
            Self::Arm => "arm",
            Self::Switch => "switch",
            Self::Untraced => "untraced decision",
            Self::Unexplained => "unexplained branch",
        }
    }
}

fn selects(justification: &Justification, obligation: &Obligation) -> bool {
    let is_named = |wanted: &str| obligation.texts.iter().flatten().any(|text| unspaced(text).eq(unspaced(wanted)));
    let by_text = match (obligation.kind, &justification.condition, &justification.arm) {
        (kind, ..) if justification.unexplained && kind != Kind::Unexplained => false,
        (Kind::Line | Kind::Item(_), None, None) => !justification.decisions_only,
        // A comment speaks of the source, and was not written for what an optimiser made of it.
        (Kind::Unexplained, None, None) => justification.origin == "witness.toml",
        (_, None, None) => true,
        // A comment has one way to name either.
        (Kind::Arm, Some(wanted), None)
        | (Kind::Arm, None, Some(wanted))
        | (Kind::Condition | Kind::Untraced, Some(wanted), None) => is_named(wanted),
        _ => false,
    };
    let within = |[first, last]: [u32; 2]| obligation.lines.iter().flatten().any(|line| (first..=last).contains(line));
    by_text
        && justification.lines.is_none_or(within)
        && justification.function.as_ref().is_none_or(|wanted| names(obligation.function, wanted))
}

fn unspaced(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|c| !c.is_whitespace())
}

fn names(function: &str, wanted: &str) -> bool {
    function.strip_suffix(wanted).is_some_and(|before| before.is_empty() || before.ends_with("::"))
}
