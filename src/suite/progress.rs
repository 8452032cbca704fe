//! Shows that a run is alive: a bar on a terminal, and elsewhere a line at least once a minute.

use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use witness_io::log;

const FIRST_LINE_AFTER: Duration = Duration::from_secs(5);
const LONGEST_SILENCE: Duration = Duration::from_secs(40);

/// One stage of the run. Dropping it ends the reports.
pub struct Progress {
    bar: Arc<ProgressBar>,
    _stop: Sender<()>,
}

impl Progress {
    /// A stage that may print by itself, as a build does, and so has no bar.
    pub fn stage(what: String) -> Self {
        Self::start(what, ProgressBar::hidden())
    }

    pub fn counting(what: String, total: usize) -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {elapsed}").expect("the template is valid");
        Self::start(what, ProgressBar::new(total as u64).with_style(style))
    }

    fn start(what: String, bar: ProgressBar) -> Self {
        log!("{what}");
        let (bar, (stop, stopped)) = (Arc::new(bar), channel());
        let (watched, started) = (Arc::clone(&bar), Instant::now());
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(250));
        } else {
            std::thread::spawn(move || {
                let mut silence = FIRST_LINE_AFTER;
                while stopped.recv_timeout(silence) == Err(RecvTimeoutError::Timeout) {
                    let done = watched.length().map(|total| format!("{} of {total} done, ", watched.position()));
                    log!("still {what}: {}{} s so far", done.unwrap_or_default(), started.elapsed().as_secs());
                    silence = LONGEST_SILENCE.min(silence * 2);
                }
            });
        }
        Self { bar, _stop: stop }
    }

    pub fn advance(&self) {
        self.bar.inc(1);
    }

    /// Prints above the bar.
    pub fn say(&self, text: &str) {
        self.bar.suspend(|| witness_io::log::write(text));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
