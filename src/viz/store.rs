//! Holds the evidence in memory, and reads it again when it has changed on disk.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};

use anyhow::{Result, anyhow};
use tokio::sync::oneshot;
use witness_verify::{Contents, layout};

use super::Project;
use crate::evidence;
use crate::render::pages::{Results, Site};
use crate::render::trend::CommitFigures;

/// The evidence as it is now.
pub struct Current<'a> {
    pub contents: &'a Contents,
    pub site: Site<'a>,
}

#[derive(Debug)]
pub enum Refusal {
    /// The evidence has no such thing.
    NotFound(anyhow::Error),
    /// The evidence cannot be read at present. Older results are never shown in its place.
    Unavailable(anyhow::Error),
}

impl Refusal {
    pub fn message(&self) -> String {
        let (Self::NotFound(error) | Self::Unavailable(error)) = self;
        format!("{error:#}")
    }
}

type Job = Box<dyn FnOnce(Result<&Current, &anyhow::Error>) + Send>;

/// A site borrows from the evidence and caches what it works out, so one thread owns both and answers questions.
#[derive(Clone)]
pub struct Store {
    path: Arc<PathBuf>,
    jobs: mpsc::Sender<Job>,
    pub project: Option<Project>,
}

impl Store {
    /// Fails if the evidence cannot be read now.
    pub fn open(path: &Path, baselines: Vec<CommitFigures>, project: Option<Project>) -> Result<Self> {
        let first = (revision(path), Ok(evidence::open(path)?));
        let (jobs, queue) = mpsc::channel();
        let path = Arc::new(path.to_owned());
        let store = Self { path: path.clone(), jobs, project };
        std::thread::spawn(move || answer(&path, &baselines, first, &queue));
        Ok(store)
    }

    pub fn revision(&self) -> String {
        revision(&self.path)
    }

    pub async fn ask<T: Send + 'static>(
        &self,
        question: impl FnOnce(&Current) -> Result<T> + Send + 'static,
    ) -> Result<T, Refusal> {
        let (reply, answer) = oneshot::channel();
        let _ = self.jobs.send(Box::new(move |current| {
            let current = current.map_err(|error| Refusal::Unavailable(anyhow!("{error:#}")));
            let _ = reply.send(current.and_then(|current| question(current).map_err(Refusal::NotFound)));
        }));
        answer.await.unwrap_or_else(|_| Err(Refusal::Unavailable(anyhow!("the reader of the evidence has stopped"))))
    }
}

fn answer(
    path: &Path,
    baselines: &[CommitFigures],
    (mut loaded, mut contents): (String, Result<Contents>),
    queue: &mpsc::Receiver<Job>,
) {
    let mut jobs = queue.iter().peekable();
    let mut waiting: Option<Job> = None;
    loop {
        {
            let results = contents.as_ref().map(|contents| (contents, Results::with_baselines(contents, baselines)));
            let current = match &results {
                Ok((contents, results)) => Ok(Current { contents, site: Site::served(results, &loaded) }),
                Err(error) => Err(*error),
            };
            // The job that caused a reading is always answered, or evidence that keeps changing would starve it.
            while let Some(job) = waiting.take().or_else(|| jobs.next_if(|_| revision(path) == loaded)) {
                job(current.as_ref().map_err(|error| *error));
            }
        }
        waiting = jobs.next();
        if waiting.is_none() {
            return;
        }
        loaded = revision(path);
        contents = evidence::open(path);
    }
}

/// Changes whenever the archive, or a file that the results come from, is written.
fn revision(path: &Path) -> String {
    let root = if path.is_dir() { evidence::locate(path) } else { path.to_owned() };
    let watched = [layout::REPORT, layout::RECORD, layout::MATRIX, layout::INDEX];
    let mut hasher = DefaultHasher::new();
    for entry in walkdir::WalkDir::new(root).max_depth(2).sort_by_file_name().into_iter().flatten() {
        let is_watched = entry.depth() == 0 || watched.iter().any(|name| entry.file_name() == *name);
        if let Some(found) = is_watched.then(|| entry.path().metadata().ok()).flatten().filter(|found| found.is_file())
        {
            (entry.path(), found.len(), found.modified().ok()).hash(&mut hasher);
        }
    }
    format!("{:016x}", hasher.finish())
}
