use std::path::PathBuf;

use anyhow::Result;
use clap::ArgGroup;
use witness_io::log;

use super::{Exit, print};
use crate::qualify::{self, Compiler, Language};

#[derive(clap::Args)]
#[command(group(ArgGroup::new("compilers").required(true).multiple(true).args(["cc", "cxx", "rustc"])))]
pub struct Args {
    /// A C compiler and your flags, such as "clang -O0 -std=c11"; may be repeated
    #[arg(long, value_name = "COMMAND")]
    cc: Vec<String>,
    /// A C++ compiler and your flags, such as "clang++ -O0 -std=c++20"; may be repeated
    #[arg(long, value_name = "COMMAND")]
    cxx: Vec<String>,
    /// A Rust compiler and your flags, such as "rustc +1.95 -Cpanic=abort"; may be repeated
    #[arg(long, value_name = "COMMAND")]
    rustc: Vec<String>,
    /// Where to write the report and its evidence
    #[arg(long, value_name = "DIR", default_value = "witness-qualification")]
    out: PathBuf,
    /// The key that signs them [default: a throwaway key, which identifies nobody]
    #[arg(long, value_name = "FILE")]
    secret_key: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<Exit> {
    let of = |language, commands: Vec<String>| commands.into_iter().map(move |command| Compiler { language, command });
    let compilers: Vec<_> =
        of(Language::C, args.cc).chain(of(Language::Cpp, args.cxx)).chain(of(Language::Rust, args.rustc)).collect();
    let report = qualify::run(&compilers, &args.out, args.secret_key.as_deref())?;
    print(&report.summary())?;
    log!("wrote {}", args.out.display());
    Ok(if report.passed { Exit::Success } else { Exit::Unmet })
}
