//! A delta as Markdown, for the pull request and the job summary.

use std::path::Path;

use anyhow::Result;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, Value, context};
use serde::Serialize;
use witness_core::text::counted;

use super::baseline::Baseline;
use super::client::encode;
use super::markdown;
use super::results::Results;
use super::runner::Runner;
use crate::internal::render::delta::{Change, ConditionChange, Delta, movements};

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
    pub baseline: &'a str,
    /// What went wrong besides tests and gates.
    pub problems: &'a [String],
    pub remarks: &'a [String],
    pub links: Option<&'a Links>,
}

pub struct Links {
    /// The page of the repository's files at the measured commit.
    pub tree: String,
    /// From the repository's root to where the reports' paths start. Empty, or ends with `/`.
    pub folder: String,
    pub run: String,
}

impl Links {
    /// `root` is where the reports' paths start.
    pub fn new(runner: &Runner, commit: &str, run: &str, root: &Path) -> Self {
        let real = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_default();
        let (root, workspace) = (real(root), real(&runner.workspace));
        // The repository may be checked out below the workspace.
        let mut inside = root.ancestors().take_while(|folder| folder.starts_with(&workspace));
        let checkout = inside.find(|folder| folder.join(".git").exists()).unwrap_or(&workspace);
        let parts = root.strip_prefix(checkout).into_iter().flatten();
        Self {
            tree: runner.page(&format!("blob/{}", encode(commit))),
            folder: parts.map(|part| format!("{}/", part.to_string_lossy())).collect(),
            run: runner.page(&format!("actions/runs/{}", encode(run))),
        }
    }

    /// A report's path as the repository has it. `None` for a file outside.
    pub fn in_repository(&self, file: &str) -> Option<String> {
        if file.starts_with('/') || file.contains(':') {
            return None;
        }
        let mut parts = Vec::new();
        for part in self.folder.split('/').chain(file.split('/')) {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop()?),
                _ => parts.push(part),
            }
        }
        Some(parts.join("/"))
    }

    fn source(&self, condition: &ConditionChange) -> Option<String> {
        let path =
            self.in_repository(condition.source_file.as_ref().filter(|_| condition.change != Change::Removed)?)?;
        let path: Vec<String> = path.split('/').map(encode).collect();
        Some(format!("{}/{}#L{}", self.tree, path.join("/"), condition.source_line?))
    }
}

/// The first rows of a list.
#[derive(Serialize)]
struct Section<T> {
    title: &'static str,
    total: usize,
    rows: Vec<T>,
}

impl<T> Section<T> {
    fn of<I>(title: &'static str, items: impl IntoIterator<Item = I>, rows: usize, row: impl Fn(I) -> T) -> Self {
        let items: Vec<I> = items.into_iter().collect();
        Self { title, total: items.len(), rows: items.into_iter().take(rows).map(row).collect() }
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
        counts.chain([self.delta.headline()]).collect::<Vec<_>>().join(", ")
    }

    fn view(&self, rows: usize) -> Value {
        let Self { delta, head, .. } = self;
        let conditions = |change: Change| {
            let title = if delta.base.is_none() { "Unproved conditions" } else { change.title() };
            Section::of(title, delta.changed(change), rows, |c| Row {
                location: c.location(),
                link: self.links.and_then(|links| links.source(c)),
                condition: &c.condition,
                decision: c.decision.as_deref().filter(|decision| *decision != c.condition),
                remedy: c.remedy(),
            })
        };
        let lines = |(title, lines): (&'static str, Vec<String>)| Section::of(title, lines, rows, |line| line);
        let failures = [
            ("Errors", self.problems.to_vec()),
            ("Failed tests", head.failed_tests.clone()),
            ("Unmet gates", head.shortfalls.clone()),
        ];
        let verdicts = Section::of("By verdict", &delta.verdicts, rows, |verdict| {
            (&verdict.name, movements(verdict.base, verdict.head, delta.narrowed))
        });
        context! {
            failed => !head.is_met() || !self.problems.is_empty(),
            regressed => !delta.regressions.is_empty(),
            compared => delta.base.is_some(),
            headline => self.headline(),
            mcdc => delta.head.mcdc.percent_text(),
            baseline => self.baseline,
            remarks => Serde(self.remarks),
            metrics => Serde(movements(delta.base, Some(delta.head), delta.narrowed)),
            qualifiers => Serde(lines(("Beside the figures", delta.qualifiers()))),
            failures => Serde(failures.map(lines)),
            worse => Serde([Change::Lost, Change::New, Change::Unjustified].map(conditions)),
            notes => Serde(delta.notes().map(lines)),
            folded => Serde([Change::Gained, Change::Unproved, Change::Removed].map(conditions)),
            verdicts => Serde(verdicts),
            run => Serde(self.links.map(|links| &links.run)),
        }
    }
}

/// A delta as a comment would show it, without links.
pub fn delta_markdown(delta: &Delta, head: &Results, base_name: &str) -> Result<String> {
    let baseline = Baseline::label_of(base_name);
    Comment { delta, head, baseline: &baseline, problems: &[], remarks: &[], links: None }.render("", Room::SUMMARY)
}
