//! cmocka. A gate chooses the case, and this reads the lines that cmocka prints around it.

use super::Report;
use crate::Environment;

const HELD: &str = "[       OK ] ";
const SKIPPED: &str = "[  SKIPPED ] ";
const FAILURES: [&str; 2] = ["[  FAILED  ] ", "[  ERROR   ] "];
/// The summary of a group whose case the program's own filter leaves out.
const NONE_RAN: &str = " 0 test(s) run.";

/// These variables choose another form of output.
pub fn select(environment: &mut Environment) {
    environment.env.remove("CMOCKA_MESSAGE_OUTPUT");
    environment.env.remove("CMOCKA_XML_FILE");
}

pub fn report(name: &str, stdout: &str) -> Report {
    // What a case prints may not end its line, so a mark can stand anywhere in one.
    let marks = |mark: &str| {
        let after_name = stdout.split(mark).skip(1).filter_map(|rest| rest.strip_prefix(name));
        after_name.into_iter().any(|rest| rest.starts_with(char::is_whitespace))
    };
    if FAILURES.iter().any(|mark| stdout.contains(mark)) {
        Report::Failed
    } else if marks(SKIPPED) || stdout.contains(NONE_RAN) {
        Report::Skipped
    } else if marks(HELD) {
        Report::Held
    } else {
        Report::Silent
    }
}
