//! A delta as Markdown, for the pull request and the job summary.

use anyhow::Result;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, Value, context};
use serde::Serialize;
use witness_core::model::Figure;
use witness_core::text::counted;

use super::baseline::Baseline;
use super::links::Links;
use super::markdown;
use super::results::Results;
use crate::render::delta::{Change, ConditionChange, Delta, Group, MISSED_MUTANTS, OtherGap, compare};

/// How much may be said in one place.
#[derive(Clone, Copy)]
pub struct Room {
    bytes: usize,
    /// For each list.
    rows: usize,
}

impl Room {
    /// GitHub counts 65,536 characters, which are never fewer bytes.
    pub const COMMENT: Self = Self { bytes: 65_536, rows: 60 };
    /// For a server that refuses a comment within that limit.
    pub const BRIEF: Self = Self { bytes: 8_000, rows: 5 };
    pub const SUMMARY: Self = Self { bytes: 1 << 20, rows: 1000 };
}

pub struct Comment<'a> {
    pub delta: &'a Delta,
    pub head: &'a Results,
    /// What was compared with. `None` for a report of the head alone.
    pub baseline: Option<&'a str>,
    /// What went wrong besides tests and gates.
    pub problems: &'a [String],
    pub remarks: &'a [String],
    pub links: Option<&'a Links>,
}

/// The first rows of a list.
#[derive(Serialize)]
struct Section<T> {
    title: &'static str,
    /// Of a table.
    headings: [&'static str; 2],
    total: usize,
    rows: Vec<T>,
}

impl<T> Section<T> {
    fn of<I>(title: &'static str, items: impl IntoIterator<Item = I>, rows: usize, row: impl Fn(I) -> T) -> Self {
        let items: Vec<I> = items.into_iter().collect();
        Self {
            title,
            headings: ["Code", "Result"],
            total: items.len(),
            rows: items.into_iter().take(rows).map(row).collect(),
        }
    }
}

#[derive(Serialize)]
struct Row<'a> {
    location: String,
    link: Option<String>,
    condition: &'a str,
    /// Absent where the condition is all of it.
    decision: Option<&'a str>,
    remedy: String,
}

/// What stands in for a result, so that the last one does not pass for this commit's.
pub fn without_result(first_line: &str, reason: &str, links: &Links) -> String {
    format!(
        "{first_line}\n### ❌ MC/DC was not measured\n\n{}\n\n<sub>[Log]({})</sub>\n",
        markdown::prose(reason),
        links.run
    )
}

impl Comment<'_> {
    /// `first_line`, then as much as fits. What is left out is counted.
    pub fn render(&self, first_line: &str, room: Room) -> Result<String> {
        let mut environment = Environment::new();
        environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
        environment.add_filter("code", |text: &str| Value::from_safe_string(markdown::code(text)));
        // Every value is escaped, unless the template or a filter marks it safe.
        environment.set_auto_escape_callback(|_| AutoEscape::Custom("markdown".into()));
        environment.set_formatter(|out, _, value| {
            let text = value.to_string();
            Ok(out.write_str(&if value.is_safe() { text } else { markdown::prose(&text) })?)
        });
        let template = environment.template_from_str(include_str!("../../templates/github/comment.md.jinja"))?;
        let mut rows = room.rows;
        loop {
            let text = format!("{first_line}\n{}\n", template.render(self.view(rows))?.trim_end());
            if text.len() <= room.bytes || rows == 0 {
                return Ok(text.trim_start().to_owned());
            }
            rows = rows * 2 / 3;
        }
    }

    fn headline(&self) -> String {
        let counts = [
            (self.head.failed_tests.len(), "failed test"),
            (self.head.shortfalls.len(), "unmet gate"),
            (self.problems.len(), "error"),
        ];
        let counts = counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, what)| counted(count, what));
        counts.chain(self.baseline.map(|_| self.delta.headline())).collect::<Vec<_>>().join(", ")
    }

    /// A place as the reader's own checkout numbers it, and its page.
    fn place(&self, file: &str, line: u32) -> (String, Option<String>) {
        let (link, shown) = self.links.and_then(|links| links.source(file, line)).unzip();
        (format!("{file}:{}", shown.unwrap_or(line)), link)
    }

    fn table<'a>(&self, group: Group<'a>, rows: usize) -> Section<Row<'a>> {
        let row = |c: &'a ConditionChange| {
            let in_head = c.source_file.as_ref().zip(c.source_line).filter(|_| c.after.is_some());
            let (location, link) = in_head.map_or_else(|| (c.location(), None), |(file, line)| self.place(file, line));
            let decision = c.decision.as_deref().filter(|decision| *decision != c.condition);
            Row { location, link, condition: &c.condition, decision, remedy: c.remedy() }
        };
        let headings = if group.of_arms { ["Arm", "Result"] } else { ["Condition", "Result"] };
        Section { headings, ..Section::of(group.title, group.rows, rows, row) }
    }

    fn other_gap<'a>(&self, gap: &'a OtherGap) -> Row<'a> {
        let place = gap.source_file.as_ref().zip(gap.source_line).map(|(file, line)| self.place(file, line));
        let (location, link) = place.unwrap_or((gap.function.clone(), None));
        let condition = if gap.text.is_empty() { gap.kind } else { &gap.text };
        Row { location, link, condition, decision: None, remedy: gap.shortfall.clone() }
    }

    fn view(&self, rows: usize) -> Value {
        let Self { delta, head, .. } = self;
        // A report of the head alone has nothing else to lead with.
        let leads = |group: &Group| group.is_worse() || self.baseline.is_none() && group.change == Change::Unproved;
        let groups = delta.groups().into_iter().chain([delta.other_patch_gaps()]);
        let (worse, folded): (Vec<_>, Vec<_>) = groups.partition(leads);
        let [mut worse, mut folded] =
            [worse, folded].map(|groups| groups.into_iter().map(|group| self.table(group, rows)).collect::<Vec<_>>());
        folded.push(Section::of(delta.unreached_title(), &delta.unreached, rows, |item| {
            let (location, link) = self.place(&item.source_file, item.source_line);
            Row { location, link, condition: &item.text, decision: None, remedy: item.shortfall.clone() }
        }));
        let other = |gap| self.other_gap(gap);
        folded.push(Section::of("Jump tables and reshaped decisions", &delta.other_gaps, rows, other));
        worse.push(Section::of(MISSED_MUTANTS, &delta.mutants, rows, other));
        let remarks: Vec<String> = delta.upgrade_remark().into_iter().chain(self.remarks.iter().cloned()).collect();
        let lines = |(title, lines): (&'static str, Vec<String>)| Section::of(title, lines, rows, |line| line);
        let failures = [
            ("Errors", self.problems.to_vec()),
            ("Failed tests", head.failed_tests.clone()),
            ("Unmet gates", head.shortfalls.clone()),
        ];
        let verdicts =
            Section::of("By verdict", &delta.verdicts, rows, |verdict| (&verdict.name, delta.movements(Some(verdict))));
        context! {
            failed => !head.is_met() || !self.problems.is_empty(),
            regressed => !delta.regressions.is_empty() || delta.changes_rules(),
            compared => delta.base.is_some(),
            headline => self.headline(),
            mcdc => delta.head_figures.percent_text(Figure::Mcdc),
            patch => Serde(delta.patch_figure()),
            baseline => Serde(self.baseline),
            remarks => Serde(remarks),
            metrics => Serde(delta.movements(None)),
            qualifiers => Serde(delta.qualifiers().map(lines)),
            failures => Serde(failures.map(lines)),
            rules => Serde(delta.rule_changes().map(lines)),
            worse => Serde(worse),
            notes => Serde(delta.notes().map(lines)),
            folded => Serde(folded),
            verdicts => Serde(verdicts),
            run => Serde(self.links.map(|links| &links.run)),
        }
    }
}

/// A delta as a comment would show it, without links.
pub fn delta_markdown(delta: &Delta, head: &Results, base_name: &str) -> Result<String> {
    let label = Baseline::label_of(base_name);
    Comment { delta, head, baseline: Some(&label), problems: &[], remarks: &[], links: None }.render("", Room::SUMMARY)
}

/// The figures and the gaps of one result.
pub fn report_markdown(head: &Results) -> Result<String> {
    let delta = &compare(None, &head.snapshot, None);
    Comment { delta, head, baseline: None, problems: &[], remarks: &[], links: None }.render("", Room::SUMMARY)
}
