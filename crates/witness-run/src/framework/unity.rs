//! Unity's summary, which reads the same with colours, with fixtures and in every style of output.

use super::Report;

#[derive(Default)]
pub struct Totals {
    pub tests: u64,
    pub failures: u64,
    pub ignored: u64,
}

/// The sum of all summaries, such as `3 Tests 1 Failures 0 Ignored`.
pub fn totals(stdout: &str) -> Totals {
    let mut sum = Totals::default();
    for line in stdout.lines() {
        let words: Vec<&str> = line.split_whitespace().collect();
        if let [tests, "Tests", failures, "Failures", ignored, "Ignored"] = words[..]
            && let [Ok(tests), Ok(failures), Ok(ignored)] = [tests, failures, ignored].map(str::parse::<u32>)
        {
            sum.tests += u64::from(tests);
            sum.failures += u64::from(failures);
            sum.ignored += u64::from(ignored);
        }
    }
    sum
}

pub fn report(stdout: &str) -> Report {
    match totals(stdout) {
        Totals { tests: 1, failures: 0, ignored: 0 } => Report::Held,
        Totals { tests: 1, failures: 0, ignored: 1 } => Report::Skipped,
        Totals { failures: 1.., .. } => Report::Failed,
        _ => Report::Silent,
    }
}
