//! Wraps this crate's module as a component and as a page: `pack MODULE OUT`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, bail};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::write::GzEncoder;
use wit_component::{ComponentEncoder, StringEncoding, embed_component_metadata};

fn component(mut module: Vec<u8>) -> Result<Vec<u8>> {
    let mut resolve = wit_parser::Resolve::default();
    let package = resolve.push_str("witness.wit", include_str!("../witness.wit"))?;
    let world = resolve.select_world(&[package], None)?;
    embed_component_metadata(&mut module, &resolve, world, StringEncoding::UTF8)?;
    ComponentEncoder::default().validate(true).module(&module)?.encode()
}

fn page(module: &[u8]) -> Result<String> {
    let mut packed = GzEncoder::new(Vec::new(), Compression::default());
    packed.write_all(module)?;
    Ok(include_str!("../page/page.html")
        .replace("{{ version }}", env!("CARGO_PKG_VERSION"))
        .replace("{{ script }}", include_str!("../page/page.js"))
        .replace("{{ module }}", &STANDARD.encode(packed.finish()?)))
}

fn main() -> Result<()> {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [module, out] = &paths[..] else { bail!("usage: pack MODULE OUT") };
    let module = std::fs::read(module)?;
    std::fs::create_dir_all(out)?;
    std::fs::write(out.join("witness-verify.html"), page(&module)?)?;
    Ok(std::fs::write(out.join("witness-reporter.wasm"), component(module)?)?)
}
