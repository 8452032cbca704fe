//! Finds the page that was asked for, and gives it the frame that all pages share.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use minijinja::{Value, context};
use witness_core::model::{DecisionReport, FileReport};
use witness_core::text::did_you_mean;

use super::links::{DECISIONS_PER_FILE, Links, Page, Topic};
use super::listing::Listing;
use super::source::{LINES_PER_PAGE, Remark};
use super::{List, Results, Verdict, decision, lists, matrix, overview, source, templates};

/// Renders any page of some results. It keeps what it has worked out about source files.
pub struct Site<'a> {
    pub results: &'a Results<'a>,
    pub(super) views: Vec<View<'a>>,
    /// What a served page compares with the server's, to notice new results.
    revision: Option<&'a str>,
}

/// A verdict, arranged by file.
pub(super) struct View<'a> {
    pub verdict: &'a Verdict<'a>,
    pub files: Vec<FileView<'a>>,
    /// Each decision that needs a test, with its first such condition.
    pub open: Vec<(&'a DecisionReport, usize)>,
    by_path: BTreeMap<&'a str, usize>,
}

pub(super) struct FileView<'a> {
    pub report: &'a FileReport,
    /// In order of line.
    pub decisions: Vec<&'a DecisionReport>,
    /// By line.
    pub remarks: BTreeMap<u32, Vec<Remark>>,
    source: Option<&'a [u8]>,
    listing: OnceLock<Option<Listing>>,
}

/// One verdict, as seen from one page.
#[derive(Clone, Copy)]
pub(super) struct Scene<'a> {
    pub view: &'a View<'a>,
    pub links: &'a Links,
    pub has_matrix: bool,
}

impl<'a> FileView<'a> {
    /// `None` if the text that was measured is not at hand.
    pub fn listing(&self) -> Option<&Listing> {
        self.listing.get_or_init(|| Listing::new(self.report, self.source?, &self.decisions)).as_ref()
    }

    pub fn parts(&self) -> usize {
        self.listing().map_or(1, |listing| listing.lines().div_ceil(LINES_PER_PAGE).max(1))
    }
}

impl<'a> View<'a> {
    fn new(verdict: &'a Verdict<'a>) -> Self {
        let file = |report: &'a FileReport| FileView {
            report,
            decisions: Vec::new(),
            remarks: BTreeMap::new(),
            source: verdict.sources.get(report.source_file.as_str()).copied(),
            listing: OnceLock::new(),
        };
        let mut files: Vec<_> = verdict.report.files.iter().map(file).collect();
        let by_path: BTreeMap<_, _> = verdict.report.files.iter().map(|file| &*file.source_file).zip(0..).collect();
        for decision in &verdict.report.decisions {
            if let Some(&index) = decision.source_file.as_deref().and_then(|path| by_path.get(path)) {
                let file: &mut FileView = &mut files[index];
                file.decisions.push(decision);
            }
        }
        for (path, line, remark) in source::remarks(verdict.report) {
            if let Some(&index) = by_path.get(path) {
                files[index].remarks.entry(line).or_default().push(remark);
            }
        }
        files.iter_mut().for_each(|file| file.decisions.sort_by_key(|decision| decision.source_line));
        let open = verdict.report.decisions.iter().filter_map(|d| Some((d, decision::first_open(d)?))).collect();
        Self { verdict, files, open, by_path }
    }

    pub fn file(&self, path: Option<&str>) -> Option<(usize, &FileView<'a>)> {
        self.by_path.get(path?).map(|&index| (index, &self.files[index]))
    }

    fn topics(&self) -> Vec<Topic> {
        let report = self.verdict.report;
        let mut topics = vec![Topic::Overview];
        for (file, view) in self.files.iter().enumerate() {
            topics.extend((0..view.parts()).map(|part| Topic::Source { file, part }));
        }
        for list in List::ALL {
            topics.extend((0..list.parts(report)).map(|part| Topic::List { list, part }));
        }
        topics.extend((0..report.decisions.len().div_ceil(DECISIONS_PER_FILE)).map(Topic::Batch));
        topics
    }
}

impl Scene<'_> {
    pub fn page(&self, topic: Topic) -> Page<'_> {
        Page::Of(self.view.verdict.name, topic)
    }

    pub fn to(&self, topic: Topic) -> Value {
        self.links.to(self.page(topic))
    }

    /// A link to a line of source, if its file is in the report.
    pub fn to_line(self, path: Option<&str>, line: Option<u32>) -> Option<Value> {
        let ((file, view), line) = self.view.file(path).zip(line)?;
        let part = ((line as usize).saturating_sub(1) / LINES_PER_PAGE).min(view.parts() - 1);
        Some(self.links.at(self.page(Topic::Source { file, part }), &format!("L{line}")))
    }

    /// Links to each of the `parts` of something long, which hold `size` items each.
    pub fn pager(&self, current: usize, parts: usize, size: usize, topic: impl Fn(usize) -> Topic) -> Option<Value> {
        let link = |part| context! { first => part * size + 1, href => self.to(topic(part)) };
        (parts > 1).then(|| context! { current, parts => (0..parts).map(link).collect::<Value>() })
    }
}

impl<'a> Site<'a> {
    pub(super) fn on_disk(results: &'a Results<'a>) -> Self {
        Self { results, views: results.verdicts.iter().map(View::new).collect(), revision: None }
    }

    /// A site whose links are the server's routes.
    pub fn served(results: &'a Results<'a>, revision: &'a str) -> Self {
        Self { revision: Some(revision), ..Self::on_disk(results) }
    }

    /// One page for each file of the static site.
    pub(super) fn pages(&self) -> Vec<Page<'a>> {
        let mut pages = vec![Page::Dashboard, Page::Matrix];
        for view in &self.views {
            pages.extend(view.topics().into_iter().map(|topic| Page::Of(view.verdict.name, topic)));
        }
        pages
    }

    pub(super) fn view(&self, name: &str) -> Result<&View<'a>> {
        self.views.iter().find(|view| view.verdict.name == name).with_context(|| {
            let names = self.views.iter().map(|view| view.verdict.name);
            format!("there is no verdict `{name}`.{}", did_you_mean(name, names))
        })
    }

    pub fn verdict(&self, name: &str) -> Result<&'a Verdict<'a>> {
        Ok(self.view(name)?.verdict)
    }

    pub(super) fn scene<'s>(&'s self, view: &'s View<'s>, links: &'s Links) -> Scene<'s> {
        Scene { view, links, has_matrix: self.results.matrix.is_some() }
    }

    /// Fails if there is no such page.
    pub fn render(&self, page: Page) -> Result<String> {
        let links = if self.revision.is_some() { Links::served() } else { Links::on_disk(page) };
        let (template, body) = match page {
            Page::Dashboard => ("dashboard.html", overview::dashboard(self, &links)),
            Page::Matrix => ("matrix.html", matrix::page(self.results.matrix, &links)),
            Page::Of(name, topic) => {
                let scene = self.scene(self.view(name)?, &links);
                let (template, body) = topic_page(scene, topic)?;
                (template, context! { verdict => verdict_frame(scene, topic), ..body })
            }
        };
        let section = template.trim_end_matches(".html");
        templates::render(template, context! { site => frame(&links, self.revision), section, ..body })
    }

    /// The server's page for a request that it cannot answer.
    pub fn error_page(title: &str, message: &str, revision: &str) -> Result<String> {
        let site = frame(&Links::served(), Some(revision));
        templates::render("error.html", context! { site, section => "error", title, message })
    }
}

impl<'a> Verdict<'a> {
    pub fn decision(&self, id: usize) -> Result<&'a DecisionReport> {
        let decisions = &self.report.decisions;
        decisions.get(id).with_context(|| {
            format!("verdict `{}` has no decision {id}: it has {}, counted from 0", self.name, decisions.len())
        })
    }

    /// The decision, if it has a condition `index`.
    pub fn decision_with(&self, id: usize, index: usize) -> Result<&'a DecisionReport> {
        let decision = self.decision(id)?;
        let conditions = decision.conditions.len();
        ensure!(index < conditions, "decision {id} has no condition {index}: it has {conditions}, counted from 0");
        Ok(decision)
    }
}

fn topic_page(scene: Scene, topic: Topic) -> Result<(&'static str, Value)> {
    let verdict = scene.view.verdict;
    let sheets = |decisions, chosen| ("decisions.html", decision::page(scene, decisions, chosen));
    Ok(match topic {
        Topic::Overview => ("verdict.html", overview::verdict(scene)),
        Topic::Source { file, part } => ("source.html", source::page(scene, file, part)?),
        Topic::List { list, part } => ("list.html", lists::page(scene, list, part)?),
        Topic::Decision { id } => sheets(std::slice::from_ref(verdict.decision(id)?), None),
        Topic::Condition { id, index } => sheets(std::slice::from_ref(verdict.decision_with(id, index)?), Some(index)),
        Topic::Batch(batch) => {
            let decisions = verdict.report.decisions.chunks(DECISIONS_PER_FILE).nth(batch);
            sheets(decisions.context("there are not that many decisions")?, None)
        }
    })
}

fn frame(links: &Links, revision: Option<&str>) -> Value {
    context! {
        version => crate::VERSION,
        revision,
        assets => links.assets(),
        dashboard => links.to(Page::Dashboard),
        matrix => links.to(Page::Matrix),
    }
}

fn verdict_frame(scene: Scene, topic: Topic) -> Value {
    let Verdict { name, report, .. } = scene.view.verdict;
    let tab = |list: List| {
        context! {
            title => list.title(),
            href => scene.to(Topic::List { list, part: 0 }),
            size => list.len(report),
            current => matches!(topic, Topic::List { list: shown, .. } if shown == list),
        }
    };
    context! {
        name => *name,
        href => scene.to(Topic::Overview),
        is_overview => topic == Topic::Overview,
        criterion => report.criterion.name(),
        tabs => List::ALL.map(tab),
    }
}
