//! Requirements, the matrix, rivet's evidence, the schemas, and the project's own verdict suite.

mod accounting;
mod exports;
mod manual;
mod matrix;
mod requirement_files;
mod rivet;
mod schemas;
mod verdicts;

const EVIDENCE: &str = "witness-output/compliance/verdict-evidence";

/// `(year % 4 == 0 && year % 100 != 0) || year % 400 == 0`, with a `br_if` for each condition.
const LEAP_YEAR: &str = r#"(module (func (export "is_leap") (param $year i32) (result i32)
    (block $no
        (block $yes
            (block $rest
                (br_if $rest (i32.rem_u (local.get $year) (i32.const 4)))
                (br_if $yes (i32.rem_u (local.get $year) (i32.const 100))))
            (br_if $no (i32.rem_u (local.get $year) (i32.const 400))))
        (return (i32.const 1)))
    (i32.const 0)))"#;
