use std::path::PathBuf;

use anyhow::Result;
use witness_verify::layout::{ARCHIVE, FOLDER, RAW_KEY};

use super::{Exit, print};
use crate::suite::scaffold::{self, Template};

#[derive(clap::Args)]
pub struct Args {
    /// The name of the project and of its folder
    name: String,
    /// Where to create that folder
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
    /// A C project with CMake and a toolchain file, in place of a crate
    #[arg(long)]
    cmake: bool,
    /// Replace the generated files in a folder that is not empty
    #[arg(long)]
    force: bool,
}

pub fn run(args: Args) -> Result<Exit> {
    let template = if args.cmake { Template::Cmake } else { Template::Cargo };
    let folder = scaffold::create(&args.name, &args.dir.unwrap_or_default(), args.force, template)?;
    print(&format!(
        "Created {}. In that folder, run:\n\n  witness suite\n  witness verify witness-output/{ARCHIVE} \\\n    \
         --public-key witness-output/{FOLDER}/{RAW_KEY} --check-content --replay\n",
        folder.display()
    ))?;
    Ok(Exit::Success)
}
