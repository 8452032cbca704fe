//! Parsers of values that several commands take.

use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use witness_core::model::Criterion;

pub fn criterion() -> impl TypedValueParser<Value = Criterion> {
    let is_strict = |name: String| name == Criterion::UniqueCause.name();
    let names = PossibleValuesParser::new([Criterion::Masking, Criterion::UniqueCause].map(Criterion::name));
    names.map(move |name| if is_strict(name) { Criterion::UniqueCause } else { Criterion::Masking })
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("it must be a number of seconds above 0")
}
