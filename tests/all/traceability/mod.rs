//! traceability
