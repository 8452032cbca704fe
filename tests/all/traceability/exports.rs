//! ReqIF and Excel, in and out.

use serde_json::json;

use super::{EVIDENCE, LEAP_YEAR};
use crate::support::{Ran, Scratch, repository};

const REQIF: &str = include_str!("brakes.reqif");
const BRAKES: [&str; 3] = [
    "BR-1 structure [] Brakes & lights",
    "BR-2 requirement [approved] It stops at < 5 °C:\nalways!, child-of BR-1",
    "BR-3 requirement [] It warns., Derived From BR-2",
];

fn suite(scratch: &Scratch, file: &str, verifies: &[&str]) -> Ran {
    let test = format!("{{ name = '@SUM(1)', invoke = 'is_leap:2004', verifies = {verifies:?} }}");
    let config =
        format!("requirements = ['{file}']\n[[verdict]]\nname = 'leap'\nmodule = 'leap.wasm'\ntest = [{test}]");
    scratch.wat("leap.wasm", LEAP_YEAR).write("witness.toml", config).witness(&["suite"])
}

fn artifacts(scratch: &Scratch) -> Vec<String> {
    let matrix = scratch.json(&format!("{EVIDENCE}/traceability-matrix.json"));
    let artifacts: Vec<witness_core::trace::Artifact> = serde_json::from_value(matrix["artifacts"].clone()).unwrap();
    let line = |item: witness_core::trace::Artifact| {
        let links: String = item.links.iter().flat_map(|link| [", ", &link.kind, " ", &link.target]).collect();
        format!("{} {} [{}] {}{links}", item.id, format!("{:?}", item.role).to_lowercase(), item.status, item.title)
    };
    artifacts.into_iter().map(line).collect()
}

fn library(scratch: &Scratch, action: &str) -> Ran {
    let script = repository().join("tests/all/traceability/exports.py");
    scratch.tool("python-formats", &[script.to_str().unwrap(), action]).ok()
}

#[test]
fn reqif_reads_the_same_whatever_its_encoding_and_its_names() {
    let utf16 =
        format!("\u{feff}{}", REQIF.replace("UTF-8", "UTF-16")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let renamed =
        REQIF.replace("ReqIF.ForeignID", "IE PUID").replace("ReqIF.Text", "Object Text").replace('\n', "\r\n");
    for bytes in [REQIF.into(), utf16, renamed.into_bytes()] {
        let scratch = Scratch::new();
        suite(scratch.write("r.reqif", bytes), "r.reqif", &["BR-3"]).ok().says("2/2 verified");
        assert_eq!(artifacts(&scratch), BRAKES);
    }
    let latin: Vec<u8> = REQIF.replace("UTF-8", "ISO-8859-1").chars().map(|letter| letter as u8).collect();
    suite(Scratch::new().write("r.reqif", latin), "r.reqif", &[]).exits(1).says("r.reqif").says("save it as UTF-8");
}

#[test]
fn neither_nesting_nor_a_link_that_leaves_the_file_verifies_a_requirement() {
    let scratch = Scratch::new();
    let nested = REQIF
        .replace("ReqIF.ChapterName", "ReqIF.Name")
        .replace("<SOURCE><SPEC-OBJECT-REF>_c", "<SOURCE><SPEC-OBJECT-REF>_z");
    suite(scratch.write("r.reqif", nested), "r.reqif", &["BR-2"])
        .ok()
        .says("1/3 verified")
        .says("the link `_z` Derived From `BR-2` does not count");
}

#[test]
fn broken_reqif_is_refused_with_its_cause() {
    let bomb = REQIF.replace("<REQ-IF ", "<!DOCTYPE a [<!ENTITY big 'x'>]><REQ-IF ").replace("It warns.", "&big;");
    for (text, cause) in [
        (REQIF[..REQIF.find("<SPEC-RELATIONS>").unwrap()].to_owned(), "opened but never closed"),
        (REQIF.replace("</xhtml:b>", ""), "at 33:"),
        (REQIF.repeat(2), "unexpected XML declaration"),
        (REQIF.replace("THE-VALUE=\"3\"", "THE-VALUE=\"2\""), "`BR-2` is used twice"),
        (
            REQIF.replace("</xhtml:b>", &("<a>".repeat(100_000) + &"</a>".repeat(100_000) + "</xhtml:b>")),
            "nest deeper than the limit of 256",
        ),
        ("<html/>".to_owned(), "it is not ReqIF"),
        (bomb, "DTD"),
    ] {
        suite(Scratch::new().write("r.reqif", text), "r.reqif", &[]).exits(1).says("r.reqif").says(cause);
    }
}

#[test]
#[ignore = "needs openpyxl and reqif"]
fn files_of_outside_libraries_are_read_and_the_matrix_stays_text() {
    let scratch = Scratch::new();
    library(scratch.write("r.reqif", REQIF), "write");
    for file in ["library.reqif", "r.reqifz"] {
        suite(&scratch, file, &[]).ok();
        assert_eq!(artifacts(&scratch), BRAKES);
    }
    for file in ["bomb.reqifz", "bomb.xlsx"] {
        suite(&scratch, file, &[]).exits(1).says("it unpacks to more than the limit");
    }

    suite(&scratch, "r.xlsx", &["SW-1"]).ok();
    assert!(
        scratch.read(&format!("{EVIDENCE}/traceability-matrix.json")).contains("sheet `Cover`, row 2: `Brake system`")
    );
    let expected = [
        "1 requirement [approved] Stop, at 5 °C",
        "SW-1 requirement [] =1+1, Refines 1",
        "SW-2 requirement [] Warn\nloudly",
    ];
    assert_eq!(artifacts(&scratch), expected);
    scratch.witness(&["matrix"]).ok();
    let sheets = library(&scratch, "read").json();
    let cells = |row: usize| [0, 1, 3].map(|column| sheets["Requirements"][row][column].clone());
    assert_eq!(
        json!([cells(2), cells(3)]),
        json!([["SW-1", "=1+1", "verified"], ["SW-2", "Warn\nloudly", "untested"]])
    );
    assert_eq!(sheets["Tests"][1][1], "@SUM(1)");
}
