#[track_caller]
fn check(valid: bool, texts: &[&str]) {
    texts.iter().for_each(|text| assert_eq!(super::is_valid(text.as_bytes()), valid, "{text}"));
}

#[unsafe(no_mangle)]
fn scalars() {
    check(true, &["true", "false", "null", "0", "-12", " \t7\r\n"]);
    check(false, &["", "-", "nul", "01", "1 2"]);
}

#[unsafe(no_mangle)]
fn strings() {
    check(true, &[r#""""#, r#""text""#, r#""a\"b\n""#]);
    check(false, &[r#""open"#, r#""\x""#, "\"line\nbreak\""]);
}

#[unsafe(no_mangle)]
fn arrays() {
    check(true, &["[]", "[ ]", "[1, [true], \"a\"]"]);
    check(false, &["[", "[1", "[1,]", "[1}"]);
}

#[unsafe(no_mangle)]
fn objects() {
    check(true, &["{}", r#"{"a": 1, "b" : {"c": []}}"#]);
    check(false, &["{1: 2}", r#"{"a: 1}"#, r#"{"a" 1}"#, r#"{"a": }"#, r#"{"a": 1,}"#]);
    check(false, &[r#"{a": 1}"#, "{\"a\n: 1}", "{: 1}"]);
}

#[unsafe(no_mangle)]
fn nesting() {
    check(true, &["[[[[]]]]"]);
    check(false, &["[[[[[]]]]]", r#"[[[[{}]]]]"#]);
}
