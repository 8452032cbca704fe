//! What the rewrite finds in source, and what it refuses.

use witness_core::model::{Criterion, Manifest};

use super::{instrument, manifest};
use crate::support::Scratch;

fn function(body: &str) -> Result<Manifest, String> {
    manifest(format!("def f(a: Bool, b: Bool, c: Bool):\n    {}\n", body.replace('\n', "\n    ")))
}

/// Each decision's conditions, joined by commas.
fn conditions(manifest: &Manifest) -> Vec<String> {
    let texts = |decision: &witness_core::model::Decision| -> Vec<String> {
        decision.conditions.iter().map(|condition| condition.text.clone().unwrap()).collect()
    };
    manifest.inventory.decisions.iter().map(|decision| texts(decision).join(", ")).collect()
}

#[test]
fn decisions_have_the_conditions_of_the_source() {
    let cases: &[(&str, &[&str])] = &[
        ("return a or (b and c) or d or e", &["a, b, c, d, e"]),
        ("return not (a) and not not (b or not c)", &["a, b, c"]),
        ("return a > 0", &[]),
        ("return not a", &[]),
        ("if not a: pass", &["a"]),
        ("return a not in b and a is not c", &["a not in b, a is not c"]),
        ("return g(a or b, key=b and c) and x.or", &["g(a or b, key=b and c), x.or", "a, b", "b, c"]),
        ("return (a and b) == c", &["a, b"]),
        ("return a and (x if b or c else y)", &["a, (x if b or c else y)", "b, c"]),
        ("if x if a else b and c:\n    pass", &["x if a else b and c", "a", "b, c"]),
        ("x = 1 if a else 2 if b else 3", &["a", "b"]),
        ("x |= a and b; y: Bool = b or c", &["a, b", "b, c"]),
        ("return a or b, {a and c: 1or c}", &["a, b", "a, c", "1, c"]),
        ("return [x for x, y in a or b if x in c if y]", &["a, b", "x in c", "y"]),
        ("with open(a or b) as file:\n    raise Error(1 if c else 2)", &["a, b", "c"]),
        ("assert a, x or y", &["a", "x, y"]),
        ("for x in (a or b):\n    pass", &["for x in (a or b)", "a, b"]),
        ("while (True):\n    pass", &[]),
        ("match = a and b", &["a, b"]),
        ("print('a and b', \"\"\"if\nx or\"\"\")  # a or b", &[]),
        ("comptime x = A and B\ncomptime assert A or B\nreturn comptime (A or B)", &[]),
        ("var x: SIMD[A if B else C, 4 if wide() else 2] = g[A and B, is_x() or B]()", &[]),
        ("return g[1 if type_of(a).x else 2]()", &[]),
        ("return TABLE[1 if a else 0] + self.items[1 if coin() else 0]", &["a", "coin()"]),
        ("var i = 0\nreturn handlers[i or 1](0)", &["i, 1"]),
    ];
    for (body, expected) in cases {
        assert_eq!(conditions(&function(body).unwrap()), *expected, "{body}");
    }
}

#[test]
fn only_statements_that_can_run_are_obligations() {
    let source = r#"""" Module. """
from a import *
comptime N = 1
trait T:
    def abstract(self, x: Int = 1 if N else 2) where N > 0 and N < 9:
        """Documented."""
        ...
struct S[
    n: Int
](T):
    var field: Int
    @staticmethod
    async def method(
        x: Int
    ) raises
        -> Int:
        "Documented."
        import b
        @inline(.always)
        def nested():
            pass
        try:
            g(1,
              2)
        except error:
            comptime if N:
                pass
"#;
    let inventory = manifest(source).unwrap().inventory;
    assert_eq!(inventory.files[0].lines, [21, 22, 23, 27]);
    let names: Vec<_> = inventory.functions.iter().map(|function| function.name.as_str()).collect();
    assert_eq!(names, ["S.method", "S.method.nested"]);
    assert!(inventory.decisions.is_empty());
}

#[test]
fn a_compound_decision_in_a_lambda_stays_in_the_count() {
    let scratch = Scratch::new();
    scratch.write("project/m.mojo", "comptime f = lambda (x: Int) -> Bool: x > 0 and x < 9\n");
    let instrumented = instrument(&scratch).unwrap();
    assert_eq!(conditions(instrumented.tree.manifest()), ["x > 0, x < 9"]);
    assert!(instrumented.warnings[0].starts_with("m.mojo:1: a lambda"), "{:?}", instrumented.warnings);
    let forged = instrumented.tree.read_capture("log", Some(0), &b"COVEVAL2:m:1:T:TT;\n"[..], std::io::sink());
    assert!(forged.is_err());
}

#[test]
fn a_decision_in_code_with_parameters_says_that_instantiations_share_its_table() {
    let owners = [
        ("def f(a: Bool):", false),
        ("def f(a: List[Int], b: S[1]):", false),
        ("def f[on: Bool]():", true),
        ("def f(a: Some[Boolable]):", true),
        ("def f(a: SIMD):", true),
        ("def f(a: S):", true),
        ("def f(a: Foreign):", true),
        ("def f(a: Foreign[Int]):", true),
        ("def f(a: other.Int):", true),
        ("def f(a: Bool, b: BitSet = {}):", true),
        ("def f(a: SIMD[DType.int32]):", true),
        ("def f(a: SIMD[DType.int32, 4], *b: Int, c: Dict[Int, Int] = {}) -> Foreign:", false),
        ("comptime Open = SIMD[DType.int32, _]\ndef f(a: Open):", true),
        ("comptime Count = Int\ndef f(a: Count):", false),
        ("from other import Error\ndef f(a: Error):", true),
        ("from std.collections import List as Path\ndef f(a: Path):", true),
        ("struct Plain:", false),
        ("def f(self, mut a: Plain):", false),
        ("struct S[n: Int]:", true),
        ("trait T:", true),
        ("def f():\n comptime if ON:", false),
        ("def f():\n comptime for i in range(2):", true),
    ];
    let source: String = owners.iter().map(|(owner, _)| format!("{owner}\n  def g():\n   return a and b\n")).collect();
    let decisions = manifest(source).unwrap().inventory.decisions;
    let is_shared = decisions.iter().map(|decision| decision.cause == Some(witness_core::model::Cause::SharedTable));
    assert_eq!(Vec::from_iter(is_shared), owners.map(|(_, is_generic)| is_generic));
}

#[test]
fn literal_conditions_are_constant() {
    let decisions = function("return (True or a) and False").unwrap().inventory.decisions;
    let constants: Vec<_> = decisions[0].conditions.iter().map(|condition| condition.constant).collect();
    assert_eq!(constants, [Some(true), None, Some(false)]);
}

#[test]
fn no_branch_justifies_a_whole_header_and_proves_nothing() {
    let scratch = Scratch::new();
    let source =
        "def f(a: Bool):\n    if (\n        a\n    ):  # pragma: no branch\n        pass\n    if a:\n        pass\n";
    let tree = instrument(scratch.write("project/m.mojo", source)).unwrap().tree;
    let run = tree.read_capture("log", Some(0), &b"COVEVAL2:m:3:T:T;\n"[..], std::io::sink()).unwrap();
    let metrics = witness_core::judge::judge(&run, Criterion::Masking).metrics;
    assert_eq!((metrics.mcdc.covered, metrics.mcdc.justified, metrics.mcdc.total), (0, 1, 2));
    assert_eq!(metrics.line.justified, 0);
}

#[test]
fn keys_survive_edits_elsewhere() {
    let key = |body| function(body).unwrap().inventory.decisions.pop().unwrap().key;
    assert_eq!(key("return a and b"), key("if c: pass\nreturn (a\n  and b)"));
    assert_ne!(key("return a and b"), key("return a or b"));
}

#[test]
fn refusals_name_the_file_and_line() {
    let chain = |count: usize| format!("return {}", vec!["a"; count].join(" and "));
    let cases = [
        ("for x in a: g(x)".to_owned(), "m.mojo:2: a loop's body must start on a line of its own"),
        ("pass\nwhile a: g()".to_owned(), "m.mojo:3: a loop's body"),
        (chain(496), "m.mojo:2: the record of these 496 conditions would exceed 512 bytes"),
        ("unless a:\n    pass".to_owned(), "m.mojo:2: witness does not know the block `unless`"),
        ("g(\n1".to_owned(), "m.mojo:2: `(` is never closed"),
        ("pass\ng('a)".to_owned(), "m.mojo:3: a string is never closed"),
        ("if a:\n        pass\n  pass".to_owned(), "m.mojo:4: this line's indentation"),
        ("if a and:\n    pass".to_owned(), "m.mojo:2: an operand is missing"),
        ("if:\n    pass".to_owned(), "m.mojo:2: an operand is missing"),
        ("(".repeat(100_000), "brackets nest more than 200 deep"),
        (format!("if {}a: pass", "not ".repeat(100_000)), "nests more than 200 deep"),
        (format!("g({}a)", "lambda: ".repeat(100_000)), "nests more than 200 deep"),
        ((0..300).map(|depth| format!("{}if a:\n", " ".repeat(depth))).collect(), "blocks nest more than 200 deep"),
    ];
    for (body, message) in cases {
        let error = function(&body).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
    assert_eq!(function(&chain(495)).unwrap().branches.len(), 495);
    assert!(manifest("\u{feff}def f():\n    pass\n").unwrap_err().contains("byte-order mark"));
    assert!(manifest(b"# \xe9\n").unwrap_err().contains("m.mojo is not UTF-8"));
}

#[test]
fn nesting_up_to_the_limits_fits_the_stack() {
    let blocks: String = (0..198).map(|depth| format!("{}if a:\n", " ".repeat(depth))).collect();
    let calls = format!("{}{}a{}", " ".repeat(198), "g(a or ".repeat(150), ")".repeat(150));
    assert_eq!(function(&(blocks + &calls)).unwrap().inventory.decisions.len(), 198 + 150);
}

#[test]
fn a_module_name_is_at_most_480_bytes() {
    let scratch = Scratch::new();
    let deep = vec!["d".repeat(240); 2].join("/");
    scratch.write("project/m.mojo", "").write(&format!("project/{deep}/m.mojo"), "def f():\n    pass\n");
    assert!(
        instrument(&scratch).err().unwrap().to_string().contains("m.mojo:1: records name this file in more than 480")
    );
}
