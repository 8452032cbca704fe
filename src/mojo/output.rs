//! What a suite prints beside its records.

use std::collections::VecDeque;
use std::io::{self, Write};

use witness_core::model::TestResult;

/// Of each stream of a suite, the end is kept.
const MAX_OUTPUT_BYTES: usize = 1 << 20;

/// For a suite that exited with 0. `TestSuite` ends with `Summary [ 0.1 ] 3 tests run: 2 passed , 0 failed , 1 skipped`.
pub fn judge_summaries(output: &str) -> (TestResult, Option<String>) {
    let colours = regex::Regex::new("\x1b\\[[0-9;]*m").expect("the pattern is valid");
    let summary = regex::Regex::new(r"tests? run:\s*(\d+) passed\s*,\s*(\d+) failed\s*,\s*(\d+) skipped");
    let mut judged = (TestResult::Passed, None);
    for found in summary.expect("the pattern is valid").captures_iter(&colours.replace_all(output, "")) {
        let (_, [passed, failed, skipped]) = found.extract();
        if failed != "0" {
            return (TestResult::Failed, Some(format!("{failed} of its tests failed, though it exited with 0")));
        } else if skipped != "0" {
            judged = (TestResult::Ignored, Some(format!("it skips {skipped} of its tests")));
        } else if passed == "0" {
            judged = (TestResult::Ignored, Some("it has no tests".to_owned()));
        }
    }
    judged
}

#[derive(Default)]
pub struct Tail(VecDeque<u8>);

impl Tail {
    pub fn text(mut self) -> String {
        String::from_utf8_lossy(self.0.make_contiguous()).into_owned()
    }
}

impl Write for Tail {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.extend(bytes);
        self.0.drain(..self.0.len().saturating_sub(MAX_OUTPUT_BYTES));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Passes all on, and keeps the end.
pub struct Tee<W>(pub W, pub Tail);

impl<W: Write> Write for Tee<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write_all(bytes)?;
        self.1.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
