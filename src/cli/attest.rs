use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::de::IgnoredAny;
use witness_io::log;
use witness_verify::Statement;

use super::Exit;
use crate::evidence::SecretKey;
use witness_io::{files, outputs};

#[derive(clap::Args)]
pub struct Args {
    /// The statement that `witness predicate` wrote
    #[arg(long, value_name = "FILE")]
    predicate: PathBuf,
    /// An Ed25519 secret key, raw or PEM
    #[arg(long, value_name = "FILE")]
    secret_key: PathBuf,
    /// A hint that tells readers which key signed
    #[arg(long, value_name = "TEXT")]
    key_id: Option<String>,
    /// Where to write the envelope
    #[arg(short, long, value_name = "FILE", default_value = "witness-envelope.json")]
    output: PathBuf,
}

pub fn run(args: Args) -> Result<Exit> {
    let statement = files::read_text(&args.predicate)?;
    Statement::<IgnoredAny>::parse(statement.as_bytes())
        .with_context(|| format!("cannot sign {}", args.predicate.display()))?;
    let key = SecretKey::read(&args.secret_key)?;
    outputs::write_signed(&args.output, &key.seal(statement.as_bytes(), args.key_id)?)?;
    log!("wrote {}", args.output.display());
    Ok(Exit::Success)
}
