//! A new test as text, in the form that a project's own tests have. Stubs and found inputs are both written here.

use witness_core::model::TestStyle;
use witness_core::text::plain;

pub const EXPECT_TRAP: &str = "expect = \"trap\"";

/// Text to copy, and where it goes.
#[derive(Clone, serde::Serialize)]
pub struct Paste {
    pub place: String,
    pub text: String,
}

impl Paste {
    pub fn new(place: &str, text: String) -> Self {
        Self { place: place.to_owned(), text }
    }
}

/// One line, without its end. In C, a backslash there would carry the comment on.
pub fn comment(start: &str, text: &str) -> String {
    format!("{start} {}", plain(text).trim_end_matches(['\\', ' ']))
}

pub fn unused_name(name: String, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{name}_{number}"));
    [name.clone()].into_iter().chain(numbered).find(|own| !is_taken(own)).unwrap_or_default()
}

/// An entry of the verdict's list `key`. TOML allows no `[[verdict.test]]` beside `test = [ … ]`.
pub fn toml(key: &str, pairs: &[String], is_inline: bool) -> String {
    if is_inline {
        format!("{{ {} }},\n", pairs.join(", "))
    } else {
        format!("[[verdict.{key}]]\n{}\n", pairs.join("\n"))
    }
}

/// `head`, and `body` in braces.
pub fn function(head: &str, body: &[String]) -> String {
    format!("{head} {{\n{}}}\n", body.iter().map(|line| format!("    {line}\n")).collect::<String>())
}

pub fn rust(attribute: &str, name: &str, body: &[String], must_panic: bool) -> String {
    function(&format!("#[{attribute}]\n{}fn {name}()", if must_panic { "#[should_panic]\n" } else { "" }), body)
}

/// A case in C or C++, and the line without which its program would not run it. `model` names an existing case.
pub fn c(style: TestStyle, name: &str, body: &[String], model: Option<&str>) -> (String, Option<Paste>) {
    // Unity's fixtures name a case `TEST(group, name)`.
    let group = model.and_then(|model| model.strip_prefix("TEST(")?.split(',').next());
    let line = |place: &str, text: String| Some(Paste::new(place, text + "\n"));
    let (head, registration) = match (style, group) {
        (TestStyle::Unity, Some(group)) => (
            format!("TEST({group}, {name})"),
            line("In the group's TEST_GROUP_RUNNER", format!("RUN_TEST_CASE({group}, {name});")),
        ),
        (TestStyle::Unity, None) => {
            (format!("void {name}(void)"), line("In main, unless a script writes that", format!("RUN_TEST({name});")))
        }
        (TestStyle::GoogleTest, _) => (format!("TEST(Gaps, {name})"), None),
        (TestStyle::Catch2 | TestStyle::Doctest, _) => (format!("TEST_CASE(\"{name}\")"), None),
        // An existing group has the set-up, and is one that the program's arguments select.
        (TestStyle::CppUTest, _) => {
            (format!("TEST({}, {name})", model.and_then(|model| model.split('.').next()).unwrap_or("GROUP")), None)
        }
        (TestStyle::Cmocka, _) => {
            let body = [&["(void)state;".to_owned()], body].concat();
            let registration = line("In the array of tests", format!("cmocka_unit_test({name}),"));
            return (function(&format!("static void {name}(void **state)"), &body), registration);
        }
        _ => (format!("static void {name}(void)"), line("In main", format!("{name}();"))),
    };
    (function(&head, body), registration)
}
