//! The JSON schema of each file that witness reads or writes.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, schema_for};
use witness_core::judge::{BranchReport, ROLLUP_SCHEMA, Rollup};
use witness_core::model::{MCDC_SCHEMA, Manifest, McdcReport, Run};
use witness_core::trace::{MATRIX_SCHEMA, Matrix};
use witness_verify::*;

use crate::render::delta::{DELTA_SCHEMA, Delta};
use crate::render::source_to_object::{SOURCE_TO_OBJECT_SCHEMA, SourceToObject};
use crate::render::trend::CommitFigures;
use crate::requirements::rivet::{RIVET_SCHEMA, RequirementMap, RivetEvidence};
use crate::suite::{Config, Plan, Timings};

fn written<T: JsonSchema>() -> Schema {
    SchemaSettings::draft2020_12().for_serialize().into_generator().into_root_schema_for::<T>()
}

/// Of a file whose `field` says what it is.
fn marked<T: JsonSchema>(field: &str, mark: &str) -> Schema {
    let mut schema = written::<T>();
    schema.get_mut("properties").expect("it is an object")[field]["const"] = mark.into();
    schema
}

/// What `schemas/` holds, by name.
pub fn schemas() -> Vec<(&'static str, Schema)> {
    vec![
        ("config", schema_for!(Config)),
        ("requirement-map", schema_for!(RequirementMap)),
        ("manifest", written::<Manifest>()),
        ("run", written::<Run>()),
        ("report", marked::<McdcReport>("schema", MCDC_SCHEMA)),
        ("rollup", marked::<Rollup>("schema", ROLLUP_SCHEMA)),
        ("branches", written::<BranchReport>()),
        ("delta", marked::<Delta>("schema", DELTA_SCHEMA)),
        ("source-to-object", marked::<SourceToObject>("schema", SOURCE_TO_OBJECT_SCHEMA)),
        ("matrix", marked::<Matrix>("schema", MATRIX_SCHEMA)),
        ("rivet-evidence", marked::<RivetEvidence>("schema", RIVET_SCHEMA)),
        ("suite", written::<Record>()),
        ("plan", written::<Plan>()),
        ("figures", written::<CommitFigures>()),
        ("timings", written::<Timings>()),
        ("verification", written::<Verification>()),
        ("envelope", written::<Envelope>()),
        ("statement-coverage", marked::<Statement<CoveragePredicate>>("predicateType", COVERAGE_TYPE)),
        ("statement-mcdc", marked::<Statement<McdcPredicate>>("predicateType", MCDC_TYPE)),
        ("statement-test-result", marked::<Statement<TestResultPredicate>>("predicateType", TEST_RESULT_TYPE)),
        ("statement-totals", written::<Statement<Totals>>()),
    ]
}
