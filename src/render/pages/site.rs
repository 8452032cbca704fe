//! Finds the page that was asked for, and gives it the frame that all pages share.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use minijinja::{Value, context};
use rayon::prelude::*;
use witness_core::ledger::Ledger;
use witness_core::text::did_you_mean;
use witness_verify::layout::PAGES as FOLDER;

use super::gaps::panel_of;
use super::links::{Links, List, Page, Part, ROWS_PER_PAGE, SHEETS_PER_FILE, SheetKind, Topic};
use super::paging::Paging;
use super::results::{Results, Verdict};
use super::templates::{self, ASSETS};
use super::view::{Scene, View};
use super::{lists, matrix, overview, report, sheets, shipped, source};

/// Renders any page of some results. It keeps what it has worked out about source files.
pub struct Site<'a> {
    pub results: &'a Results<'a>,
    views: Vec<View<'a>>,
    paging: Option<Arc<Paging<'a>>>,
    /// What a served page compares with the server's, to notice new results.
    revision: Option<&'a str>,
}

/// Every file of the static site, by its path from the front page's folder.
pub fn static_site(results: &Results) -> Result<BTreeMap<String, Vec<u8>>> {
    let site = Site::on_disk(results);
    let of_verdicts = site.views.iter().flat_map(|view| topics(view).map(|topic| Page::Of(view.verdict.name, topic)));
    let of_matrix = site.paging.iter().flat_map(|paging| paging.parts().skip(1)).map(Page::Matrix);
    let pages: Vec<_> =
        [Page::Dashboard, Page::Matrix(Part::FIRST)].into_iter().chain(of_matrix).chain(of_verdicts).collect();
    let render = |page: Page| Ok((page.path(), site.render(page)?.into_bytes()));
    let mut files: BTreeMap<String, Vec<u8>> = pages.into_par_iter().map(render).collect::<Result<_>>()?;
    files.extend(ASSETS.iter().map(|asset| (format!("{FOLDER}/{}", asset.name), asset.text.replace('\r', "").into())));
    Ok(files)
}

/// The whole report as one file, which needs no other and has no script.
pub fn one_file(results: &Results) -> Result<String> {
    let (site, links) = (Site::on_disk(results), &Links::none());
    let scenes: Vec<_> = site.views.iter().map(|view| Scene { view, links }).collect();
    let matrix = results.matrix.zip(site.paging.as_deref()).map(|matrix| matrix::for_report(matrix, &scenes, links));
    let site = context! { version => crate::VERSION, identity => &results.identity, styles => templates::styles() };
    templates::render("report.html", context! { site, matrix, ..report::page(results, &scenes) })
}

/// One for each of a verdict's files in the static site.
fn topics(view: &View) -> impl Iterator<Item = Topic> {
    let mut topics = vec![Topic::Overview];
    for (file, own) in view.files.iter().enumerate() {
        topics.extend((0..own.parts()).map(|part| Topic::Source { file, part }));
    }
    let is_traced = view.report.source_to_object.is_some();
    for list in List::ALL.into_iter().filter(|&list| list != List::SourceToObject || is_traced) {
        topics.extend(Part::all(lists::len(view, list), ROWS_PER_PAGE).map(|part| Topic::List { list, part }));
    }
    for kind in SheetKind::ALL {
        let batches = sheets::count(view.report, kind).div_ceil(SHEETS_PER_FILE);
        topics.extend((0..batches).map(|batch| Topic::Batch(kind, batch)));
    }
    topics.into_iter()
}

impl<'a> Site<'a> {
    fn on_disk(results: &'a Results<'a>) -> Self {
        let paging = results.matrix.map(|matrix| Arc::new(Paging::of(matrix, &results.verdicts)));
        let views = results.verdicts.iter().map(|verdict| View::new(verdict, results.matrix, paging.clone())).collect();
        Self { results, views, paging, revision: None }
    }

    /// A site whose links are the server's routes.
    pub fn served(results: &'a Results<'a>, revision: &'a str) -> Self {
        Self { revision: Some(revision), ..Self::on_disk(results) }
    }

    fn view(&self, name: &str) -> Result<&View<'a>> {
        self.views.iter().find(|view| view.verdict.name == name).with_context(|| {
            let names = self.views.iter().map(|view| view.verdict.name);
            format!("there is no verdict `{name}`.{}", did_you_mean(name, names))
        })
    }

    pub fn verdict(&self, name: &str) -> Result<&'a Verdict<'a>> {
        Ok(self.view(name)?.verdict)
    }

    pub fn ledger(&self, verdict: &str) -> Result<&Ledger<'a>> {
        Ok(&self.view(verdict)?.ledger)
    }

    /// One for each verdict, in order.
    pub fn ledgers(&self) -> impl Iterator<Item = (&'a Verdict<'a>, &Ledger<'a>)> {
        self.views.iter().map(|view| (view.verdict, &*view.ledger))
    }

    /// The address of the gap with this key, unless `topic` still shows it.
    pub fn moved_gap(&self, verdict: &str, topic: Topic, key: &str) -> Result<Option<String>> {
        let gap = self.ledger(verdict)?.with_gap_key(key).and_then(|gap| panel_of(gap.subject));
        let (sheet, index) = gap.context("the code has changed, and no longer has what this page showed")?;
        let now = Topic::Panel(sheet, index);
        Ok((topic != now && topic != Topic::Sheet(sheet)).then(|| Links::served().address(Page::Of(verdict, now))))
    }

    /// Fails if there is no such page.
    pub fn render(&self, page: Page) -> Result<String> {
        let links = &if self.revision.is_some() { Links::served() } else { Links::on_disk(page) };
        let scenes = || self.views.iter().map(|view| Scene { view, links }).collect::<Vec<_>>();
        let (template, body) = match page {
            Page::Dashboard => ("dashboard.html", overview::dashboard(self.results, &scenes())),
            Page::Matrix(part) => {
                let matrix = self.results.matrix.zip(self.paging.as_deref());
                let matrix = matrix.map(|matrix| matrix::page(matrix, part, &scenes(), links)).transpose()?;
                ("matrix.html", context! { matrix })
            }
            Page::Of(name, topic) => {
                let scene = Scene { view: self.view(name)?, links };
                let (template, body) = topic_page(scene, self.results, topic)?;
                (template, context! { verdict => verdict_frame(scene, topic), ..body })
            }
        };
        let section = template.trim_end_matches(".html");
        let site = context! { identity => &self.results.identity, ..frame(links, self.revision) };
        templates::render(template, context! { site, section, ..body })
    }

    /// The server's page for a request that it cannot answer.
    pub fn error_page(title: &str, message: &str, revision: &str) -> Result<String> {
        let site = frame(&Links::served(), Some(revision));
        templates::render("error.html", context! { site, section => "error", title, message })
    }
}

fn topic_page(scene: Scene, results: &Results, topic: Topic) -> Result<(&'static str, Value)> {
    Ok(match topic {
        Topic::Overview => ("verdict.html", overview::verdict(scene, results)),
        Topic::Source { file, part } => ("source.html", source::page(scene, file, part)?),
        Topic::List { list: List::SourceToObject, part } => ("shipped.html", shipped::page(scene, results, part)?),
        Topic::List { list, part } => ("list.html", lists::page(scene, list, part)?),
        Topic::Sheet(sheet) => ("sheets.html", sheets::page(scene, [sheet], None)?),
        Topic::Panel(sheet, index) => ("sheets.html", sheets::page(scene, [sheet], Some(index))?),
        Topic::Batch(kind, batch) => {
            let ids = (0..sheets::count(scene.view.report, kind)).skip(batch.saturating_mul(SHEETS_PER_FILE));
            ("sheets.html", sheets::page(scene, ids.take(SHEETS_PER_FILE).map(|id| kind.sheet(id)), None)?)
        }
    })
}

fn frame(links: &Links, revision: Option<&str>) -> Value {
    context! {
        version => crate::VERSION,
        revision,
        assets => links.assets(),
        dashboard => links.to(Page::Dashboard),
        matrix => links.to(Page::Matrix(Part::FIRST)),
    }
}

fn verdict_frame(scene: Scene, topic: Topic) -> Value {
    let tab = |list: List| {
        let size = lists::len(scene.view, list);
        let current = matches!(topic, Topic::List { list: shown, .. } if shown == list);
        let is_shown = size > 0 || current || matches!(list, List::Gaps | List::Account);
        // Its rows are of two kinds, so their number says nothing.
        let size = if list == List::SourceToObject { 0 } else { size };
        is_shown.then(|| context! { title => list.title(), href => scene.to(list.start()), size, current })
    };
    context! {
        name => scene.view.verdict.name,
        href => scene.to(Topic::Overview),
        is_overview => topic == Topic::Overview,
        gaps => scene.to(List::Gaps.start()),
        tabs => List::ALL.into_iter().filter_map(tab).collect::<Value>(),
    }
}
