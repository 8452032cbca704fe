//! Every row, object and link of a file counts, is listed with a reason, or is refused with the entry that settles it.

use rust_xlsxwriter::{Format, Formula, Workbook};

use super::{EVIDENCE, LEAP_YEAR};
use crate::support::{Ran, Scratch};

struct Project {
    scratch: Scratch,
    file: String,
}

impl Project {
    fn new(file: &str, contents: impl AsRef<[u8]>) -> Self {
        let scratch = Scratch::new();
        scratch.wat("leap.wasm", LEAP_YEAR).write(file, contents);
        Self { scratch, file: file.to_owned() }
    }

    /// Runs a test for each of `ids`. That of an id with a `!` before it fails.
    fn run(&self, top: &str, ids: &str) -> Ran {
        let mut config =
            format!("requirements = ['{}']\n{top}\n[[verdict]]\nname = 'v'\nmodule = 'leap.wasm'\n", self.file);
        for id in ids.split(' ') {
            let (expect, verifies) = (u8::from(!id.starts_with('!')), id.trim_start_matches('!'));
            config += &format!(
                "[[verdict.test]]\nname = '{id}'\ninvoke = 'is_leap:2004'\nexpect = {expect}\nverifies = ['{verifies}']\n"
            );
        }
        self.scratch.write("witness.toml", config).witness(&["suite"])
    }

    #[track_caller]
    fn gives(&self, ids: &str, figure: &str) -> &Self {
        self.run("", ids).says(&format!("requirements: {figure}"));
        self
    }

    /// The refusal offers `entry`, and with it the figure is as given.
    #[track_caller]
    fn needs(&self, entry: &str, ids: &str, figure: &str) -> &Self {
        let entry = format!("requirement_names.{entry}");
        self.run("", ids).exits(1).says(&self.file).says(&entry);
        self.run(&entry, ids).says(&format!("requirements: {figure}"));
        self
    }

    /// In the signed matrix and on its page.
    #[track_caller]
    fn lists(&self, words: &str) -> &Self {
        for file in ["traceability-matrix.json", "traceability-matrix.html"] {
            let text = self.scratch.read(&format!("{EVIDENCE}/{file}"));
            assert!(text.contains(words), "no `{words}` in {text}");
        }
        self
    }
}

fn csv(text: &str) -> Project {
    Project::new("r.csv", text)
}

fn yaml(text: &str) -> Project {
    Project::new("r.yaml", text)
}

/// Objects of one type, each with its attributes. The second is linked to the first, unless `link` is empty.
fn reqif(kind: &str, objects: &[&[(&str, &str)]], link: &str) -> Project {
    let (mut definitions, mut body) = (String::new(), String::new());
    for (index, attributes) in objects.iter().enumerate() {
        body += &format!("<SPEC-OBJECT IDENTIFIER='o{index}'><TYPE><REF>t</REF></TYPE><VALUES>");
        for (name, value) in *attributes {
            definitions += &format!("<ATTRIBUTE-DEFINITION-XHTML IDENTIFIER='_{name}' LONG-NAME='{name}'/>");
            body += &format!(
                "<ATTRIBUTE-VALUE-XHTML><DEFINITION><REF>_{name}</REF></DEFINITION><THE-VALUE>{value}</THE-VALUE>\
                 </ATTRIBUTE-VALUE-XHTML>"
            );
        }
        body += "</VALUES></SPEC-OBJECT>";
    }
    if !link.is_empty() {
        body += &format!(
            "<SPEC-RELATION-TYPE IDENTIFIER='r' LONG-NAME='{link}'/><SPEC-RELATION><TYPE><REF>r</REF></TYPE>\
             <SOURCE><REF>o1</REF></SOURCE><TARGET><REF>o0</REF></TARGET></SPEC-RELATION>"
        );
    }
    let kind = format!("<SPEC-OBJECT-TYPE IDENTIFIER='t' LONG-NAME='{kind}'>{definitions}</SPEC-OBJECT-TYPE>");
    Project::new("r.reqif", format!("<REQ-IF>{kind}{body}</REQ-IF>"))
}

/// Rows are lines, and cells are separated by commas. `=` begins a formula, and `^` is merged with the cell above.
fn xlsx(sheets: &[(&str, &str)]) -> Project {
    let mut workbook = Workbook::new();
    for (name, text) in sheets {
        let sheet = workbook.add_worksheet().set_name(*name).unwrap().set_formula_result_default("");
        let rows: Vec<Vec<&str>> = text.lines().map(|line| line.split(',').collect()).collect();
        for (row, cells) in (0..).zip(&rows) {
            for (column, &cell) in (0..).zip(cells) {
                let above = || rows[row as usize - 1][usize::from(column)];
                match cell {
                    "^" => sheet.merge_range(row - 1, column, row, column, above(), &Format::new()),
                    _ if cell.starts_with('=') => sheet.write_formula(row, column, Formula::new(cell)),
                    _ => sheet.write_string(row, column, cell),
                }
                .unwrap();
            }
        }
    }
    Project::new("r.xlsx", workbook.save_to_buffer().unwrap())
}

const A: &[(&str, &str)] = &[("ReqIF.ForeignID", "A"), ("ReqIF.Text", "It is safe.")];
const B: &[(&str, &str)] = &[("ReqIF.ForeignID", "B"), ("ReqIF.Text", "It stops.")];

#[test]
fn a_type_alone_takes_no_requirement_out_of_the_count() {
    let types =
        ["Design", "Safety feature", "Feature", "Design decision", "Test", "Built-in test", "Component", "Note"];
    let rows: String = (1..).zip(types).map(|(id, kind)| format!("R{id},It shall stop,{kind}\n")).collect();
    let project = csv(&format!("ID,Title,Type\nR0,It starts,\nH,Brakes,Heading\n{rows}"));
    project.gives("R0", "1/9").lists("its type is");
    project.run("requirement_names.types.design = 'design-decision'", "R0").ok().says("requirements: 1/8");
}

#[test]
fn words_in_another_language_may_be_a_demand_whatever_their_type() {
    for row in [
        "Die Bremse muss in 2 s greifen,Information,",
        "Le frein doit agir,Note,",
        "ブレーキは2秒以内に作動すること,Info,",
        "El freno debe actuar.,Heading,",
    ] {
        let project = csv(&format!("ID,Title,Type,Refines\nR0,It starts,,\nR1,{row}\n"));
        project.gives("R0", "1/2");
        let entry = format!("requirement_names.types.{} = 'structure'", row.split(',').nth(1).unwrap());
        project.run(&entry, "R0").ok().says("requirements: 1/1");
    }
    csv("ID,Title,Type,Refines\nR0,It starts,,\nD1,Die Tabelle muss sortiert sein.,design-decision,R0\n")
        .gives("R0", "1/2");
    csv("ID,Title,Type\nR0,It starts,\nI1,This chapter is about the brake.,Information\nH1,Die Bremse,Heading\n")
        .gives("R0", "1/1");
}

#[test]
fn rows_outside_a_table_are_listed_unless_they_look_like_requirements() {
    csv("Brake system\nProject:,Car 2\n\nID,Title,Owner\nR1,It starts,Ada\n")
        .gives("R1", "1/1")
        .lists("Brake system")
        .lists("Owner");
    let two = csv("Req No,Statement\nR7,It stops\n\nID,Title\nR1,It starts\n");
    two.needs("fields.\"Req No\" = \"id\"", "R1", "1/2").needs("skip = [\"R7\"]", "R1", "1/1").lists("It stops");
    csv("ID,Title\nR1,It starts\n\nName,Refines,Key\nIt stops,R1,R2\n").gives("R1 !R2", "0/2");
    csv("ID,Title,Type\n1,It starts,\n2,Key,Requirement\n").gives("1", "1/2");
    csv("ID,Title\nR1,It plays\nMETADATA,\nR2,It shows\n")
        .run("", "R1")
        .exits(1)
        .says("line 3: `METADATA` has no title");
    csv("id,Primary Text\n1,It plays\nMETADATA\n2,It shows\n").run("", "1").exits(1).says("line 4");
    csv("ID,Title,,Req No,Statement\nR1,a,,R2,b\n").run("", "R1").exits(1).says("side by side");
}

#[test]
fn a_failure_travels_along_a_link_however_it_is_spelled() {
    for name in ["Derived From", "derived-from", "isDerivedFrom", "realizes", "Realises", "fully-verifies", "Parent ID"]
    {
        csv(&format!("ID,Title,{name}\nA,a,\nB,b,A\n")).gives("A !B", "0/2");
    }
    for name in ["is derived from", "realizes"] {
        reqif("Requirement", &[A, B], name).gives("A !B", "0/2").gives("B", "2/2");
    }
    csv("ID,Title,Link:Satisfied By (<)\nA,a,B\nB,b,\n").gives("A !B", "0/2").gives("B", "2/2");
    yaml("artifacts: [{ id: A }, { id: B, derived-from: [A] }]").gives("A !B", "0/2");
    yaml("artifacts: [{ id: A, children: [{ id: B, title: b }] }]").gives("A !B", "0/2");
    let rivet = |kind| yaml(&format!("artifacts: [{{ id: A }}, {{ id: B, links: [{{ type: {kind}, target: A }}] }}]"));
    rivet("fully-verifies").gives("A !B", "0/2").gives("B", "2/2");
    rivet("partially-verifies").gives("A !B", "0/2").gives("B", "1/2");
    rivet("depends-on").gives("A !B", "1/2");
}

#[test]
fn an_unknown_link_is_refused_with_the_entry_that_settles_it() {
    reqif("Requirement", &[A, B], "erfüllt").needs("links.\"erfüllt\" = \"up\"", "A !B", "0/2");
    for cell in ["A", "A (It starts in time)", "is a part of: A", "https://alm.example/item/A"] {
        let project = csv(&format!("ID,Title,Upstream\nA,a,\nB,b,{cell}\n"));
        project.needs("fields.\"Upstream\" = \"ignore\"", "A !B", "1/2").lists("Upstream");
    }
    csv("ID,Title,Upstream\n1,a,\n2,b,1\n").needs("links.\"Upstream\" = \"up\"", "1 !2", "0/2");
    csv("ID,Title,Why\nA,a,\nB,b,\"A alone would be too slow, see A\"\n").gives("A !B", "1/2");
    csv("ID,Title,Cost\n1,a,70\n2,b,1\n").gives("1 !2", "1/2");
    yaml("artifacts: [{ id: A }, { id: B, title: b, fields: { up: A } }]").needs(
        "links.\"fields.up\" = \"up\"",
        "A !B",
        "0/2",
    );
}

#[test]
fn a_link_that_leaves_the_files_is_listed_or_refused() {
    let linked = |kind, to| {
        yaml(&format!("artifacts: [{{ id: 'sys:1' }}, {{ id: B, links: [{{ type: {kind}, target: '{to}' }}] }}]"))
    };
    linked("mitigates", "LS-4").gives("B", "1/2").lists("LS-4").lists("no requirements file defines its target");
    linked("refines", "sys:01").run("", "B").exits(1).says("defines `sys:01`. Did you mean `sys:1`?");
}

#[test]
fn a_reqif_requirement_needs_no_text_to_count() {
    let (id, name) = (("ReqIF.ForeignID", "B"), ("ReqIF.ChapterName", "Stopping distance"));
    reqif("System Requirement", &[A, &[id, name]], "").gives("A", "1/2");
    reqif("Module", &[A, &[id, name, ("ReqIF.Text", "<object data='a.png'/>")]], "").gives("A", "1/2");
    reqif("Module", &[A, &[id, name]], "").gives("A", "1/1").lists("it has a heading and no text");
    reqif("Module", &[A, &[id, ("PlainText", "It brakes.")]], "").gives("A", "1/2").lists("It brakes.");
    reqif("Module", &[A, &[id, ("Inhalt", "Er bremst.")]], "")
        .needs("fields.\"Inhalt\" = \"text\"", "A", "1/2")
        .lists("Er bremst.");
}

#[test]
fn what_its_tool_has_withdrawn_is_listed_and_verifies_nothing() {
    let deleted = [B, &[("ReqIF.ForeignDeleted", "true")]].concat();
    reqif("Requirement", &[A, &deleted], "refines").gives("B", "0/1").lists("ReqIF.ForeignDeleted");
    let doorstop = "uid,level,text,links,active,derived,normative\nS1,1.0,Pump,,True,False,False\n\
        S2,1.1,It starts,,True,False,True\nS3,1.2,It turns,S2:AuLm1HmWvnN_EsB1wdS2oE-nW37v=,True,False,True\n";
    csv(doorstop).gives("S3", "2/2").lists("normative");
    let item = |links| format!("{{ level: 1.0, normative: true, text: It turns, links: {links} }}");
    yaml(&format!("S1: {}\nS2: {}", item("[]"), item("[S1: null]"))).gives("S1 !S2", "0/2");
}

#[test]
fn every_list_of_a_yaml_file_counts() {
    yaml("version: 2\nartifacts: [{ id: A }]\nrequirements: [{ id: B }]").gives("A", "1/2").lists("version");
    yaml("artifacts: [{ id: A }]\nmore: [It stops]").needs("skip = [\"more\"]", "A", "1/1").lists("more");
}

#[test]
fn no_sheet_or_cell_of_a_workbook_vanishes() {
    let first = ("System", "ID,Title\nA,It starts");
    xlsx(&[("Read me", "Brakes\nAsk Ada first"), first]).gives("A", "1/1").lists("Ask Ada first");
    xlsx(&[first, ("List", "R7: It stops")]).needs("skip = [\"List\"]", "A", "1/1");
    let unknown = xlsx(&[first, ("Software", "Nr,Text\nB,It stops")]);
    unknown.run("", "A").exits(1).says("sheet `Software`");
    unknown.needs("fields.\"Nr\" = \"id\"", "A", "1/2").needs("skip = [\"Software\"]", "A", "1/1").lists("Software");
    xlsx(&[first, ("More", "ID,Title,Refines\nB,b,A\nC,c,^")]).gives("A B !C", "1/3");
    xlsx(&[first, ("More", "ID,Title\n=X1,=Y1")])
        .run("", "A")
        .exits(1)
        .says("row 2: the formula in column 1 has no saved");
    xlsx(&[("System", "ID,Title\nA,a\nB,b,A1")]).run("", "A").exits(1).says("a column that has no name");
}

#[test]
fn items_nested_in_a_yaml_item_count() {
    yaml("A: { title: a, children: { B: { text: It shall stop }, C: { title: It beeps } } }").gives("B", "1/3");
    yaml("A: { title: a, children: { id: B, title: b } }").gives("A !B", "0/2");
    yaml("A: { title: a, children: { B: } }\nB: { title: b }").gives("A !B", "0/2");
    yaml("artifacts: [{ id: A, requirements: { SW-2: { text: It stops }, SW-3: { title: It beeps } } }]")
        .needs("links.\"requirements\" = \"down\"", "A", "1/3")
        .run("requirement_names.fields.requirements = 'ignore'", "A")
        .says("requirements: 1/1");
    yaml("artifacts: [{ id: A, children: [{ ref: B, text: It stops }] }]").needs("fields.\"ref\" = \"id\"", "A", "1/2");
    yaml("artifacts: [{ id: A, title: a, parts: [{ ref: B, text: It shall stop }] }]").needs(
        "fields.\"parts\" = \"ignore\"",
        "A",
        "1/1",
    );
    yaml("artifacts: [{ id: A, title: a, fields: { ports: [{ name: p, description: An input }] } }]").gives("A", "1/1");
    yaml("artifacts: [{ id: A, title: a, owner: { id: 7, name: Ada }, sources: [{ title: ISO 26262 }] }]")
        .gives("A", "1/1");
}

#[test]
fn an_unknown_field_that_says_shall_is_refused() {
    csv("ID,Title,SW Req,SW Text\nA,It shall brake,SW-1,The software shall ramp\n")
        .needs("fields.\"SW Text\" = \"ignore\"", "A", "1/1")
        .lists("SW Text");
    csv("ID,Title,SW Req,SW Text\nA,Brakes,SW-1,It shall ramp\n").needs("fields.\"SW Text\" = \"text\"", "A", "1/1");
    csv("ID,Title,SW Text\nA,It shall brake,It shall ramp\n").needs("fields.\"SW Text\" = \"ignore\"", "A", "1/1");
    csv("ID,Title,Wording\nA,Brakes,It shall brake\n").gives("A", "1/1");
    yaml("artifacts: [{ id: A, title: It shall brake, fields: { criteria: It shall stand still } }]").gives("A", "1/1");
    csv("ID,Title,Priority\nA,It shall brake,must\n").gives("A", "1/1");
}

#[test]
fn a_link_is_noticed_among_other_words() {
    for rows in ["1,a,n/a\n2,b,1\n", "1,a,top level\n2,b,#1\n"] {
        csv(&format!("ID,Title,Traces to\n{rows}")).needs("fields.\"Traces to\" = \"ignore\"", "1 !2", "1/2");
    }
    let placeholder = csv("ID,Title,Up\n1,a,n/a\n2,b,1\n");
    placeholder.run("requirement_names.links.Up = 'up'", "1 !2").exits(1).says("defines `n/a`");
    csv("ID,Title,Up\n1,It is safe,\n2,b,1 (It is safe)\n").needs("fields.\"Up\" = \"ignore\"", "1 !2", "1/2");
    for cell in ["SYS-1 pump is safe to use", "sys-1", "SYS_1", "SYS 1"] {
        let project = csv(&format!("ID,Title,Up\nSYS-1,a,n/a\nSW-2,b,{cell}\n"));
        project.needs("fields.\"Up\" = \"ignore\"", "SYS-1 !SW-2", "1/2");
    }
    csv("ID,Title,Why\nR-1,a,Users have asked for it\nR-2,b,R-1 alone is too slow\n").gives("R-1 !R-2", "1/2");
}

#[test]
fn a_tag_may_be_a_link() {
    let tagged = |tag| csv(&format!("ID,Title,Labels\nR-1,a,asil:D\nR-2,b,{tag}\n"));
    tagged("pump;satisfies:R-1").gives("R-1 !R-2", "0/2");
    tagged("upstream:R-1").needs("links.\"upstream\" = \"up\"", "R-1 !R-2", "0/2");
    tagged("upstream:R-1").needs("fields.\"upstream\" = \"ignore\"", "R-1 !R-2", "1/2");
    tagged("R-1").needs("fields.\"Labels\" = \"ignore\"", "R-1 !R-2", "1/2");
}

#[test]
fn a_demand_counts_whatever_its_type_unless_the_user_says_otherwise() {
    for (kind, title) in
        [("Feature", "It shall stop"), ("Design decision", "It must stop"), ("Text", "Die Pumpe muss stoppen")]
    {
        let project = csv(&format!("ID,Title,Type,Parent\nA,a,,\nB,{title},{kind},A\n"));
        project.gives("A", "1/2");
        project
            .run(&format!("requirement_names.types.'{kind}' = 'structure'"), "A")
            .says("requirements: 1/1")
            .says("items not counted as requirements: 1 of 2");
    }
    let rivet = "artifacts: [{ id: A }, { id: B, type: feature, title: A stop button, satisfies: A, \
        fields: { rationale: One must be quick } }]";
    yaml(rivet).gives("A", "1/1");
}
