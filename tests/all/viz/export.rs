//! `viz-export`, and the pages in the archive.

use super::sample::YEARS;
use super::served::{Served, write_report};
use crate::support::Scratch;

const ARCHIVE: &str = "witness-output/compliance-evidence.tar.gz";
const EVIDENCE: &str = "witness-output/compliance/verdict-evidence";

pub fn measured() -> Scratch {
    let scratch = Scratch::new();
    let choose = "(if (result i32) (local.get 0) (then (i32.const 7)) (else (i32.const 8)))";
    scratch.wat("m.wasm", &format!("(module (func (export \"f\") (param i32) (result i32) {choose}))"));
    let test = "[[verdict.test]]\nname = 'one'\ninvoke = 'f:1'\nexpect = 7";
    scratch.write("witness.toml", format!("[[verdict]]\nname = 'größe.v2'\nmodule = 'm.wasm'\n{test}"));
    scratch.witness(&["suite"]).ok();
    scratch
}

#[test]
fn an_export_has_the_pages_that_the_signed_index_covers() {
    let scratch = measured();
    let archived = witness_verify::archive::unpack(&std::fs::read(scratch.path(ARCHIVE)).unwrap()).unwrap();
    let is_page = |path: &&String| path.ends_with(".html") || path.starts_with("witness-pages/");
    let pages: Vec<_> = archived.keys().filter(is_page).collect();
    assert!(pages.len() > 10);
    for (source, out) in [(ARCHIVE, "a"), ("witness-output", "b")] {
        scratch.witness(&["viz-export", "--reports-dir", source, "--out", out]).ok().says("index.html");
        for path in pages.iter().map(|path| path.as_str()).chain(["größe.v2/signed.dsse.json"]) {
            assert_eq!(scratch.read(&format!("{out}/{path}")).as_bytes(), archived[path], "{path}");
        }
        assert_eq!(scratch.read(&format!("{out}/index.html")).as_bytes(), archived["suite-index.html"]);
    }

    let key = format!("{EVIDENCE}/verifying-key.pub");
    let verify = || scratch.witness(&["verify", EVIDENCE, "--public-key", &key, "--check-content"]);
    scratch.witness(&["viz-export", "--out", EVIDENCE]).exits(1).says("would no longer verify");
    scratch.witness(&["viz-export", "--out", &format!("{EVIDENCE}/site")]).exits(1).says("would no longer verify");
    verify().ok();
    let front_page = format!("{EVIDENCE}/suite-index.html");
    scratch.write(&front_page, scratch.read(&front_page).replace("0.0%", "100.0%"));
    verify().exits(1).says("suite-index.html");
}

#[test]
fn an_archive_is_served_with_its_signed_files() {
    let scratch = measured();
    let served = Served::start(&scratch, &["--reports-dir", ARCHIVE]);
    let name = "gr%C3%B6%C3%9Fe%2Ev2";
    assert!(served.get("/matrix").body.contains(&format!("href=\"/signed/{name}\"")));
    assert_eq!(
        served.get(&format!("/signed/{name}")).body,
        scratch.read(&format!("{EVIDENCE}/größe.v2/signed.dsse.json"))
    );
    assert!(served.get(&format!("/gap/{name}/0/0")).body.contains("Object level."));
}

#[test]
fn exporting_again_leaves_no_old_page_and_keeps_other_files() {
    let scratch = Scratch::new();
    let export = || scratch.witness(&["viz-export", "--reports-dir=reports", "--out=site"]).ok();
    write_report(&scratch, "leap", &YEARS, 60);
    scratch.write("site/CNAME", "kept");
    export();
    assert!(scratch.path("site/witness-pages/leap/decisions-1.html").exists());
    write_report(&scratch, "leap", &YEARS, 0);
    export();
    assert!(!scratch.path("site/witness-pages/leap/decisions-1.html").exists());
    assert_eq!(scratch.read("site/CNAME"), "kept");
    scratch.write("site/index.html", "mine");
    scratch.witness(&["viz-export", "--reports-dir=reports", "--out=site"]).exits(1).says("will not replace it");
    assert_eq!(scratch.read("site/index.html"), "mine");
}

#[test]
fn an_export_touches_no_file_that_it_did_not_write() {
    let scratch = measured();
    let export = |out: &str| scratch.witness(&["viz-export", "--out", out]);
    scratch.write("site/witness-pages/notes/review.html", "mine");
    export("site").ok();
    export("site").ok();
    assert_eq!(scratch.read("site/witness-pages/notes/review.html"), "mine");
    for (number, file) in
        ["suite-index.html", "traceability-matrix.json", "witness-pages/witness.js"].iter().enumerate()
    {
        scratch.write(&format!("{number}/{file}"), "mine");
        export(&number.to_string()).exits(1).says(file);
        assert_eq!(scratch.read(&format!("{number}/{file}")), "mine");
        assert!(!scratch.path(&format!("{number}/index.html")).exists());
    }
}
