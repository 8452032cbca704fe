//! Everything that is signed, and the checks of it. New code that only verifies should use [`witness_verify`].

mod contents;
mod signing;
mod statement;
mod verify;

pub use contents::*;
pub use signing::*;
pub use statement::*;
pub use verify::*;
pub use witness_verify::archive::{MAX_ENTRIES, MAX_ENTRY_BYTES, MAX_UNPACKED_BYTES, unpack};
pub use witness_verify::{
    COVERAGE_TYPE, Check, Digest, FileSet, INDEX_TYPE, MCDC_TYPE, MappedTest, Outcome, Resource, STATEMENT_TYPE,
    Status, TEST_RESULT_TYPE, TOTALS_TYPE, TestResultPredicate, Toolchain, WASMTIME_VERSION, indexed_paths,
};

pub use crate::internal::evidence::{Identity, Instance, KeyFormat, Target, locate, now, pack};

pub mod json {
    //! JSON that is signed.

    pub use witness_verify::json::{ensure_same, parse, pretty};
}

pub mod layout {
    //! Where each file of the evidence lies.

    pub use witness_verify::layout::{
        ARCHIVE, BUNDLE_SUFFIX, ENVELOPE, FOLDER, GUIDE, INDEX, LCOV, MANIFEST, MATRIX, OVERVIEW, PEM_KEY, PREDICATE,
        RAW_KEY, RECORD, REPLAY, REPORT, REPORT_TEXT, RUN, SOURCES, STATEMENT_BUNDLE_SUFFIX, SUMMARY, TEST_RESULT,
        binary_names, check_verdict_name, path,
    };
}
