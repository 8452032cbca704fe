//! Requirement files as tools and people save them.

use witness_core::trace::Role;

use crate::support::Scratch;

/// Each artifact as `ID ROLE TITLE`, then ` -> TARGET` for each link.
fn read(name: &str, bytes: impl AsRef<[u8]>) -> Result<Vec<String>, String> {
    let scratch = Scratch::new();
    let parsed = witness_io::files::read_text(&scratch.write(name, bytes).path(name))
        .and_then(|text| witness::requirements::parse_requirements(&[(name, text)]))
        .map_err(|error| format!("{error:#}"))?;
    let lines = parsed.artifacts().iter().map(|item| {
        let links = item.links.iter().flat_map(|link| [" -> ", &link.target]);
        format!("{} {:?} {}{}", item.id, item.role, item.title, links.collect::<String>())
    });
    Ok(lines.collect())
}

#[track_caller]
fn check(name: &str, bytes: impl AsRef<[u8]>, expected: &[&str]) {
    assert_eq!(read(name, bytes).unwrap(), expected);
}

#[track_caller]
fn refused(name: &str, bytes: impl AsRef<[u8]>, cause: &str) {
    let message = read(name, bytes).unwrap_err();
    assert!(message.contains(cause), "{message}");
}

const TWO: [&str; 2] = ["R-1 Requirement Stop, at 5 °C", "R-2 Requirement Warn -> R-1"];

#[test]
fn a_spreadsheet_reads_the_same_however_it_was_saved() {
    let plain = "ID,Title,Refines\nR-1,\"Stop, at 5 °C\",\nR-2,Warn,R-1\n";
    for text in [
        plain,
        &format!("\u{feff}{}", plain.replace('\n', "\r\n")),
        &plain.replace('\n', "\r"),
        &format!("Brake requirements,,\nExported on Monday\n\n{plain},,\n\n"),
        "sep=;\nid;TITLE;refines\nR-1;Stop, at 5 °C;\n;;\n R-2 ; Warn ; R-1",
        "Refines\tRequirement_ID\tOwner\tName\n\tR-1\tAda\tStop, at 5 °C\nR-1\tR-2\t\tWarn\n",
        "ID,Title,Refines\nR-1,\"Stop, at 5 °C\"\nID,Title,Refines\nR-2,Warn,R-1,,\n",
    ] {
        check("r.CSV", text, &TWO);
    }
    let utf16 = format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    check("r.txt", utf16, &TWO);
}

#[test]
fn headings_of_doors_and_jama_demand_nothing() {
    let doors = "Object Identifier,Object Heading,Object Text\nS-1,Brakes,\nS-2,,\"It stops.\nAlways.\"\n";
    check("r.csv", doors, &["S-1 Structure Brakes", "S-2 Requirement It stops.\nAlways."]);
    let next = "id,Artifact Type,Primary Text,isHeading\n7,Heading,Brakes,true\n8,System Requirement,It stops,false\n\
        METADATA\nProject,Car\n";
    check("r.csv", next, &["7 Structure Brakes", "8 Requirement It stops"]);
    let jama = "Car\nBaseline 4\n\nID,Global ID,Item Type,Name\nC-FLD-1,GID-1,Folder,Brakes\n\
        C-REQ-1,GID-2,Requirement,It stops\nC-TC-1,GID-3,Test Case,Brake hard\n";
    check("r.csv", jama, &["C-FLD-1 Structure Brakes", "C-REQ-1 Requirement It stops", "C-TC-1 TestCase Brake hard"]);
}

#[test]
fn a_spreadsheet_that_could_lose_a_requirement_is_refused() {
    refused("r.csv", "R-1,Stop\n", "cannot use r.csv: it has no header row");
    refused("r.csv", "ID,Title\n", "it lists no requirements");
    refused("r.csv", "ID,Title\nR-1,\"Stop\nR-2,Warn\n", "line 2: a quotation mark is never closed");
    refused("r.csv", "ID,Title\nR-1,Stop, now\n", "line 2: it has 3 cells and the header has 2");
    refused("r.csv", "ID,Title\nR-1,Stop\n\n,Warn\n", "line 4: it has no id");
    refused("r.csv", "ID,Title\nR-1,Stop\nTotal\n", "line 3: `Total` has no title");
    refused("r.csv", "ID,Title,id\nR-1,Stop,7\n", "columns 1 and 3 are both named `ID`");
    refused("r.csv", b"ID,Title\nR-1,5 \xb0C\n", "save it as UTF-8");
    refused("r.xlsx", "PK", "it is not a zip file");
    refused("r.xls", "", "or from CSV");
}

#[test]
fn two_stray_quotation_marks_do_not_join_rows() {
    refused("r.csv", "ID,Title\nR-1,Stop\nR-2,\"Warn\nR-3,Log\nR-4,A 6\" pipe\n", "line 3: a quotation mark opens");
    refused("r.csv", "ID,Title\nR-1,\"Stop\nR-2,Warn\nR-3,A pipe of 6\"\n", "takes in the row of `R-2`");
    refused("r.csv", "ID,Title\nSYS-1,\"one\nSW-2,two\nHW-3,three\"\n", "takes in the row of `SW-2`");
    let honest =
        "ID,Title,Refines\nR-1,A 6\" pipe,\nR-2,\"See \"\"this\"\" and\nR-1, too\" ,\nR-3,Log,\"R-1,\nR-2,R-1\"\n";
    assert_eq!(read("r.csv", honest).unwrap().len(), 3);
}

#[test]
fn rivet_yaml_keeps_ids_as_written_and_passes_over_other_keys() {
    let text = "\u{feff}artifacts:\r\n  - id: R-1\r\n    title: >\r\n      Stop, at\r\n      5 °C\r\n    \
        fields: { asil: D }\r\n  - { id: R-2, title: Warn, tags: , links: [{ type: refines, target: R-1 }] }\r\n";
    check("r.yml", text, &TWO);
    check(
        "r.yaml",
        "artifacts: [{ id: 1.10, title: no }, { id: 007, title: 2 }]",
        &["1.10 Requirement no", "007 Requirement 2"],
    );
}

#[test]
fn a_link_may_lead_to_another_repository() {
    let linked =
        |target| format!("artifacts: [{{ id: A, title: a, links: [{{ type: satisfies, target: '{target}' }}] }}]");
    check(
        "r.yaml",
        linked("meld:REQ-1"),
        &["A Requirement a -> meld:REQ-1", "meld:REQ-1 Structure In another repository"],
    );
    refused("r.yaml", linked("H-1:2"), "no requirements file defines `H-1:2`");
}

#[test]
fn an_unknown_type_counts_as_a_requirement() {
    let parsed =
        witness::requirements::parse_requirements(&[("r.yaml", "artifacts: [{ id: A, type: safety-goal }]")]).unwrap();
    assert_eq!(parsed.artifacts()[0].role, Role::Requirement);
}

#[test]
fn broken_ids_and_links_are_refused() {
    refused("r.yaml", "requirements: []", "artifacts");
    refused("r.yaml", "artifacts:\n  - title: Stop\n", "`id`");
    refused("r.yaml", "artifacts: [{ id: A }]\nartifacts: [{ id: B }]", "duplicate");
    refused("r.yaml", "artifacts: [{ id: A }]\n---\nartifacts: [{ id: B }]", "several YAML documents");
    refused("r.csv", "ID,Title,Satisfies\nREQ-1,a,\nF-1,b,REQ1\n", "defines `REQ1`. Did you mean `REQ-1`?");
    refused("r.csv", "ID,Title,Refines\nA,a,\nB,b,A;C\nC,c,B\n", "the links from `B` lead back to it");
    refused("r.csv", "ID,Title,Refines\nA,a,A\n", "the links from `A` lead back to it");

    let twice =
        witness::requirements::parse_requirements(&[("a.csv", "ID,Title\nA,a"), ("b.yaml", "artifacts: [{ id: A }]")]);
    assert_eq!(twice.unwrap_err().to_string(), "the id `A` is used twice: in a.csv, and again in b.yaml");
}

#[test]
fn limits_are_kept() {
    let chain = |links: usize| {
        let rows: String = (1..=links).map(|n| format!("R{n},r,R{}\n", n - 1)).collect();
        format!("ID,Title,Refines\nR0,r,\n{rows}")
    };
    assert_eq!(read("r.csv", chain(64)).unwrap().len(), 65);
    refused(
        "r.csv",
        format!("ID,Title\n{}", "a,b\n".repeat(6_000_000)),
        "line 200002: it has more items than the limit",
    );
    refused("r.csv", chain(65), "longer than the limit of 64");
    refused("r.yaml", format!("artifacts: [{{ id: A, x: {}", "[".repeat(100_000)), "cannot use r.yaml");
    let doubling: String = (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    refused("r.yaml", format!("a0: &a0 x\n{doubling}artifacts: [{{ id: A }}]"), "cannot use r.yaml");
}
