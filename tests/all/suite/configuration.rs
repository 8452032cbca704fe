//! witness.toml as people write and save it.

use witness::suite::Config;

use super::*;
use crate::support::repository;

fn load(contents: impl AsRef<[u8]>) -> Result<serde_json::Value, String> {
    let folder = Scratch::new();
    let config = Config::load(&folder.write("witness.toml", contents).path("witness.toml"));
    config.map(|config| serde_json::to_value(config).unwrap()).map_err(|error| format!("{error:#}"))
}

#[test]
fn encodings_and_line_ends_make_no_difference() {
    let text = leap_verdict("# Größe\nbuild = '''\nmake\nmake more'''", &YEARS);
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let plain = load(&text).unwrap();
    assert_eq!(plain["verdict"][0]["build"], "make\nmake more");
    for variant in
        [format!("\u{feff}{text}"), text.replace('\n', "\r\n"), text.replace('\n', "\r"), text.replace('\n', " \n\n")]
    {
        assert_eq!(load(&variant).unwrap()["verdict"][0]["test"], plain["verdict"][0]["test"]);
    }
    assert_eq!(load(text.replace('\n', "\r\n")).unwrap(), plain);
    assert_eq!(load(utf16).unwrap(), plain);
    assert!(load(b"# Gr\xf6\xdfe").unwrap_err().contains("save it as UTF-8"));
}

#[test]
fn mistakes_are_named() {
    let with = |keys: &str| leap_verdict(keys, &YEARS);
    let justify = |keys: &str| with(&format!("justify = [{{ category = 'defensive', {keys} }}]"));
    let cases = [
        (String::new(), "no [[verdict]]"),
        (with("biuld = 'make'"), "witness.toml:4: unknown key `biuld`"),
        (with("Build = 'make'"), "Did you mean `build`?"),
        (format!("criterion = 'unique_cause'\n{}", with("")), "Did you mean `unique-cause`?"),
        (format!("My project\n{}", with("")), "witness.toml:1:"),
        (with("gate.mcdc = '100%'"), "gate.mcdc = '100%'"),
        (with("gate.mcdc =\u{a0}100"), "U+00A0"),
        (with("build = “make”"), "U+201C"),
        (with("gate.mcdc = 101"), "`mcdc` must be from 0 to 100"),
        (with("gate.mcdc = nan"), "`mcdc` must be from 0 to 100"),
        (with("gate.requirements = 100"), "top-level [gate]"),
        (with("timeout = 0"), "`timeout` must be above 0"),
        (with("timeout = inf"), "`timeout` must be above 0"),
        (with("").replace("\"leap\"", "\"../leap\""), "cannot name a verdict"),
        (with("") + &with("").replace("\"leap\"", "\"Leap\""), "two verdicts are named `Leap`"),
        (leap_verdict("", &[2000, 2000]), "two tests are named `year 2000`"),
        (leap_verdict("", &[]), "it has no tests"),
        (with("") + "args = []", "both `invoke` and `args`"),
        (with("").replace("module = \"leap.wasm\"", ""), "it needs a `module`"),
        (with("libtest = true"), "`invoke` has no effect here"),
        (with("harness = 'node run.mjs'\nlibtest = true"), "`libtest` does not go with `harness`"),
        (with("language = 'mojo'"), "`module` does not go with `language`"),
        (with("filter = ['x']"), "`filter` needs `libtest = true`"),
        (justify("reason = 'All of it.'"), "needs a `file`, a `function` or a `condition`"),
        (justify("file = 'a.c', reason = ' '"), "empty `reason`"),
        (justify("file = 'a.c', lines = [9, 2], reason = 'Backwards.'"), "lines = [FIRST, LAST]"),
        (format!("a = {}", "[".repeat(100_000)), "witness.toml:1:"),
    ];
    for (text, expected) in cases {
        let error = load(&text).unwrap_err();
        assert!(error.contains(expected), "no `{expected}` in: {error}");
    }
}

#[test]
fn the_manual_shows_valid_files_and_every_key() {
    let page = std::fs::read_to_string(repository().join("docs/configuration.md")).unwrap();
    let examples = blocks(&page, "toml");
    assert!(!examples.is_empty());
    for example in examples {
        // The verdicts are chosen once the file has been accepted.
        Scratch::new()
            .write("witness.toml", example)
            .witness(&["suite", "--verdict=absent"])
            .says("there is no verdict");
    }
    let schema: Value =
        serde_json::from_slice(&std::fs::read(repository().join("schemas/config.schema.json")).unwrap()).unwrap();
    let tables = ["Verdict", "Test", "Justify", "Gate"].map(|name| &schema["$defs"][name]);
    for table in tables.into_iter().chain([&schema]) {
        for key in table["properties"].as_object().unwrap().keys() {
            assert!(page.contains(&format!("`{key}")) || page.contains(&format!("{key}]")), "{key}");
        }
    }
}
