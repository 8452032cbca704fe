//! A delta in words, and for a terminal.

use serde::Serialize;
use witness_core::model::{Figure, Figures, Metric, NOT_MEASURED};
use witness_core::text::{counted, plain, table};

use super::{Change, ConditionChange, Delta, ObligationKind, Standing, VerdictChange};

pub const NARROWER: &str = "a narrower scope";
pub const MISSED_MUTANTS: &str = "Mutants that no test catches";
const OTHER_BUILD: &str = "two builds of one source, which source_verdict relates";

/// One metric, before and after, as people read it.
#[derive(Serialize)]
pub struct Movement {
    pub name: &'static str,
    pub base: String,
    pub head: String,
    pub change: String,
}

/// Conditions, or arms, that fared alike. The headline counts the same groups that the lists show.
pub struct Group<'a> {
    pub change: Change,
    pub of_arms: bool,
    pub title: &'static str,
    /// One of them, in the headline.
    pub noun: &'static str,
    pub rows: Vec<&'a ConditionChange>,
}

impl Group<'_> {
    pub fn is_worse(&self) -> bool {
        matches!(self.change, Change::Lost | Change::New | Change::Unjustified | Change::Displaced)
    }
}

/// A title and a noun for conditions, then for arms.
const GROUPS: [(Change, [(&str, &str); 2]); 8] = [
    (Change::Lost, [("Lost proofs", "lost proof"), ("Arms no longer taken", "lost arm")]),
    (Change::New, [("New unproved conditions", "new unproved condition"), ("New untaken arms", "new untaken arm")]),
    (
        Change::Unjustified,
        [("No longer justified", "newly unjustified condition"), ("Arms no longer justified", "newly unjustified arm")],
    ),
    (
        Change::Displaced,
        [
            ("Conditions whose justification is displaced", "displaced condition"),
            ("Arms whose justification is displaced", "displaced arm"),
        ],
    ),
    (Change::Gained, [("Newly proved", "new proof"), ("Newly taken arms", "newly taken arm")]),
    (Change::Unproved, [("Still unproved", ""), ("Arms still untaken", "")]),
    (Change::Removed, [("No longer measured", "unproved condition"), ("Arms no longer measured", "untaken arm")]),
    (
        Change::Reanalysed,
        [("Conditions that the analyses judge differently", ""), ("Arms that the analyses judge differently", "")],
    ),
];

impl Change {
    /// Of a list of conditions.
    pub fn title(self) -> &'static str {
        GROUPS.iter().find(|(change, _)| *change == self).map_or("", |(_, [(title, _), _])| title)
    }
}

/// `50.0% (1/2, 1 justified)`.
fn figure(metric @ Metric { covered, total, justified }: Metric) -> String {
    let excused = if justified > 0 { format!(", {justified} justified") } else { String::new() };
    format!("{} ({covered}/{total}{excused})", metric.percent_text())
}

/// A titled list, or nothing if it is empty.
fn section(title: &str, lines: Vec<String>) -> String {
    if lines.is_empty() {
        return String::new();
    }
    let listed: String = lines.iter().map(|line| format!("  {}\n", plain(line.trim_end()))).collect();
    format!("\n{title} ({})\n{listed}", lines.len())
}

impl Delta {
    pub fn groups(&self) -> Vec<Group<'_>> {
        let mut groups = Vec::new();
        for (change, names) in GROUPS {
            for (of_arms, (title, noun)) in [false, true].into_iter().zip(names) {
                let title = match change {
                    Change::Unproved if self.base.is_none() && of_arms => "Untaken arms",
                    Change::Unproved if self.base.is_none() => "Unproved conditions",
                    _ => title,
                };
                // What is new and justified is listed as newly excused.
                let rows = self.changed(change).filter(|row| change != Change::New || row.is_open());
                let rows = rows.filter(|row| (row.kind == ObligationKind::Arm) == of_arms).collect();
                groups.push(Group { change, of_arms, title, noun, rows });
            }
        }
        groups
    }

    /// Gaps of the patch that no group of regressions lists, such as the old conditions of an edited decision.
    pub fn other_patch_gaps(&self) -> Group<'_> {
        let rows = self.changed(Change::Unproved).filter(|row| row.in_patch && row.is_open()).collect();
        Group { change: Change::New, of_arms: false, title: "Unproved in the patch", noun: "", rows }
    }

    /// The figures of all verdicts, or of one.
    pub fn movements(&self, verdict: Option<&VerdictChange>) -> Vec<Movement> {
        let sides = verdict.map_or([self.base_figures, Some(self.head_figures)], |verdict| verdict.figures);
        let reanalysed = verdict.map_or(self.reanalysed, |verdict| verdict.analyses.is_some());
        let other_build = verdict.map_or(self.has_other_build(), |verdict| verdict.other_build);
        let movement = |&shown: &Figure| {
            let change = match sides.map(|side: Option<Figures>| side?[shown]?.percent()) {
                _ if shown == Figure::Mutants && self.has_patch_mutants => "only the patch".to_owned(),
                [Some(before), Some(after)] if after == before => "0".to_owned(),
                [Some(before), Some(after)] if reanalysed || other_build || after > before && self.narrowed => {
                    "not comparable".to_owned()
                }
                [Some(before), Some(after)] => format!("{:+.1}", after - before),
                _ => "n/a".to_owned(),
            };
            let [base, head] = sides.map(|side| match side {
                Some(figures) => figures[shown].map_or(NOT_MEASURED.to_owned(), figure),
                None => "none".to_owned(),
            });
            Movement { name: shown.name(), base, head, change }
        };
        self.listed.iter().map(movement).collect()
    }

    /// The MC/DC of the patch, if it has any conditions or arms.
    pub fn patch_figure(&self) -> Option<String> {
        self.head_figures[Figure::Mcdc]?;
        self.patch.filter(|patch| patch.total > 0).map(figure)
    }

    /// The verdict of the comparison, in a few words.
    pub fn headline(&self) -> String {
        let groups = self.groups();
        let phrases = |change: Change, counts: fn(&ConditionChange) -> bool| -> Vec<String> {
            let alike = groups.iter().filter(|group| group.change == change);
            let counts = alike.map(|group| (group.rows.iter().filter(|row| counts(row)).count(), group.noun));
            counts.filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count, noun)).collect()
        };
        let is_same = self.base == Some(self.head)
            && self.conditions.iter().all(|condition| condition.change == Change::Unproved)
            && self.unreached.is_empty()
            && self.rules.is_empty()
            && self.notes().iter().all(|(_, notes)| notes.is_empty());
        let mut parts = vec![match phrases(Change::Gained, |_| true) {
            _ if self.base.is_none() => "not compared".to_owned(),
            _ if !self.regressions.is_empty() => self.regressions.join(", "),
            _ if !self.verdicts.is_empty() && self.verdicts.iter().all(|v| v.other_build) => "not compared".to_owned(),
            _ if is_same => "no change".to_owned(),
            gained => [gained, vec!["no regression".to_owned()]].concat().join(", "),
        }];
        parts.extend(
            (!self.mutants.is_empty()).then(|| format!("{} not caught", counted(self.mutants.len(), "mutant"))),
        );
        let changed = self.rules.iter().filter(|rule| !rule.regression).count();
        parts.extend((changed > 0).then(|| counted(changed, "changed rule")));
        // Each of these can raise a percentage, or satisfy a gate, without a test.
        let gone = phrases(Change::Removed, |gone| gone.before != Some(Standing::Proved));
        parts.extend((!gone.is_empty()).then(|| format!("{} no longer measured", gone.join(" and "))));
        parts.extend((!self.narrowed && self.scope.iter().any(|note| note.narrows)).then(|| NARROWER.to_owned()));
        parts.extend((!self.excused.is_empty()).then(|| format!("{} newly excused", self.excused.len())));
        parts.extend(self.reanalysed.then(|| "another analysis measured the base".to_owned()));
        parts.extend(self.has_other_build().then(|| OTHER_BUILD.to_owned()));
        parts.join("; ")
    }

    fn has_other_build(&self) -> bool {
        self.verdicts.iter().any(|verdict| verdict.other_build)
    }

    /// How to read a delta across two analyses.
    pub fn upgrade_remark(&self) -> Option<String> {
        let [base, head] = self.verdicts.iter().find_map(|verdict| verdict.analyses)?;
        Some(format!(
            "Analysis {base} of witness measured the base, and analysis {head} the head. A difference counts as a \
             regression only where a missing test, a removed justification, a setting or an edited line explains it."
        ))
    }

    pub fn text(&self) -> String {
        let header = ["metric", "base", "head", "change"].map(str::to_owned).to_vec();
        let rows = self.movements(None).into_iter().map(|m| vec![m.name.to_owned(), m.base, m.head, m.change]);
        let verdict = if self.regressions.is_empty() { "Result" } else { "Regression" };
        let mut text = format!("{verdict}: {}\n", self.headline());
        text.extend(self.patch_figure().map(|patch| format!("MC/DC of the patch: {patch}\n")));
        text.extend(self.upgrade_remark().map(|remark| remark + "\n"));
        text.extend(self.rule_changes().map(|(title, lines)| section(title, lines)));
        text += &format!("\n{}", table(std::iter::once(header).chain(rows).collect::<Vec<_>>()));
        for group in self.groups().into_iter().filter(|g| g.change != Change::Unproved).chain([self.other_patch_gaps()])
        {
            let line = |c: &ConditionChange| format!("{}  {}  {}", c.location(), c.condition, c.remedy());
            text += &section(group.title, group.rows.into_iter().map(line).collect());
        }
        let mutants = self.mutants.iter().map(|own| format!("{}  {}", own.location(), own.shortfall));
        text += &section(MISSED_MUTANTS, mutants.collect());
        let unreached = self.unreached.iter();
        let lines = unreached.map(|item| format!("{}:{}  {}", item.source_file, item.source_line, item.sentence()));
        text += &section(self.unreached_title(), lines.collect());
        for (title, lines) in self.notes().into_iter().chain(self.qualifiers()) {
            text += &section(title, lines);
        }
        text
    }

    pub fn unreached_title(&self) -> &'static str {
        if self.base.is_some() { "Newly not run" } else { "Not run" }
    }

    /// They stand above the figures.
    pub fn rule_changes(&self) -> [(&'static str, Vec<String>); 2] {
        [("Weaker rules", true), ("Changed rules", false)].map(|(title, is_weaker)| {
            let rules = self.rules.iter().filter(|rule| rule.regression == is_weaker);
            (title, rules.map(|rule| rule.text.clone()).collect())
        })
    }

    /// The notes by kind, regressions first.
    pub fn notes(&self) -> [(&'static str, Vec<String>); 4] {
        let kinds = [
            ("Scope", &self.scope),
            ("Justifications", &self.justifications),
            ("Newly excused", &self.excused),
            ("Requirements", &self.requirements),
        ];
        kinds.map(|(title, notes)| {
            let mut notes: Vec<_> = notes.iter().collect();
            notes.sort_by_key(|note| (!note.regression, !note.narrows));
            (title, notes.into_iter().map(|note| note.text.clone()).collect())
        })
    }

    /// What must stand next to the head's percentages.
    pub fn qualifiers(&self) -> [(&'static str, Vec<String>); 2] {
        let qualified = self.verdicts.iter().filter(|verdict| !verdict.qualifiers.is_empty());
        let beside = qualified.map(|verdict| format!("`{}`: {}", verdict.name, verdict.qualifiers.join("; ")));
        let mut scope: Vec<_> = self.verdicts.iter().flat_map(|v| v.scope.iter().map(|line| (&v.name, line))).collect();
        // A long list is cut, so renamed paths come first, and then whatever names the project's own files.
        scope.sort_by_key(|(_, line)| (!line.starts_with("paths"), !line.contains('`')));
        let scope = scope.into_iter().map(|(name, line)| format!("`{name}`: {line}"));
        [("Beside the figures", beside.collect()), ("What was measured", scope.collect())]
    }
}
