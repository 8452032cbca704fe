use std::path::PathBuf;

use anyhow::Result;

use super::{Exit, print};
use crate::evidence::{KeyFormat, SecretKey};

#[derive(clap::Args)]
pub struct Args {
    /// Where to write the secret key, which only you can read
    #[arg(long, value_name = "FILE")]
    secret: PathBuf,
    /// Where to write the public key, which auditors need
    #[arg(long, value_name = "FILE")]
    public: PathBuf,
    /// How to encode both
    #[arg(long, value_enum, default_value_t)]
    format: KeyFormat,
}

pub fn run(args: Args) -> Result<Exit> {
    let key = SecretKey::generate()?;
    key.save(&args.secret, &args.public, args.format)?;
    print(&format!(
        "wrote {} and {} ({})\n",
        args.secret.display(),
        args.public.display(),
        key.public().fingerprint()
    ))?;
    Ok(Exit::Success)
}
