//! Deleting a test raises no figure, though the linker then drops the code that only that test reached.

use proptest::prelude::Rng;
use witness_core::model::{Figure, Metrics};

use super::*;

const FUNCTIONS: u32 = 5;
const TESTS: usize = 6;

/// How one language spells each part of a program. `@C` is a condition, `@S` statements, `@F` a function and `@N` a digit.
struct Language {
    library: &'static str,
    tests: &'static str,
    head: &'static str,
    function: &'static str,
    test: &'static str,
    conditions: &'static [&'static str],
    leaves: &'static [&'static str],
    compounds: &'static [&'static str],
}

const C: Language = Language {
    library: "library.c",
    tests: "m.c",
    head: "#include \"library.c\"\n",
    function: "static int @F(int a, int b) {\nint n = 0;\n@S\nreturn n;\n}\n",
    test: "int @T(void) { return @F(@N, @N); }\n",
    conditions: &["a > @N", "a < @N &&\nb", "a == @N || b > @N", "!(a && b) || n"],
    leaves: &["n += a;", "n = n;", "n += @F(b, a);", "n = a > @N\n? b\n: 1;", "n = @C;"],
    compounds: &[
        "if (@C) {\n@S\n}",
        "if (@C) {\n@S\n} else {\nreturn n;\n}",
        "for (int i = 0; i < a; i++) {\nif (@C)\nbreak;\n@S\n}",
        "switch (a) {\ncase 1:\ncase 2: {\n@S\nbreak;\n}\ncase 3:\nbreak;\ndefault:\nn++;\n}",
    ],
};

const RUST: Language = Language {
    library: "library.rs",
    tests: "m.rs",
    head: "#![allow(warnings)]\nmod library;\nuse library::*;\n",
    function: "pub fn @F(a: i32, b: i32) -> i32 {\nlet mut n = 0;\n@S\nn\n}\n",
    test: "#[unsafe(no_mangle)] pub extern \"C\" fn @T() -> i32 { @F(@N, @N) }\n",
    conditions: &["a > @N", "a < @N\n&& b != 0", "a == @N || b > @N", "!(a > 0 && b > 0) || n > 1"],
    leaves: &["n += a;", "let unused = 5;", "n += @F(b, a);", "n = Some(a).map_or(0, |a| a + 1);"],
    compounds: &[
        "if @C {\n@S\n}",
        "if @C {\n@S\n} else {\nreturn n;\n}",
        "for i in 0..a {\nif @C {\nbreak;\n}\n@S\n}",
        "match a {\n1 | 2 => {\n@S\n}\n3 => {}\n_ => n += 1,\n}",
    ],
};

impl Language {
    /// A function calls only those that are numbered below it, so every call ends.
    fn fill(&self, pattern: &str, rng: &mut TestRng, callable: u32, depth: u32) -> String {
        let mut parts = pattern.split('@');
        let mut text = parts.next().unwrap().to_owned();
        for part in parts {
            let (hole, rest) = part.split_at(1);
            let draw = rng.next_u32();
            let pick = |options: &[&'static str]| options[draw as usize / 4 % options.len()];
            text += &match hole {
                "N" => (draw % 5).to_string(),
                "F" => format!("f{}", draw % callable),
                "C" => self.fill(pick(self.conditions), rng, callable, depth),
                _ if depth < 2 && !draw.is_multiple_of(4) => {
                    self.fill(&format!("{}\n@S", pick(self.compounds)), rng, callable, depth + 1)
                }
                _ => self.fill(pick(self.leaves), rng, callable, depth),
            };
            text += rest;
        }
        text
    }

    fn figures(&self, scratch: &Scratch, tests: &[(String, String)]) -> Metrics {
        let (names, texts): (Vec<&str>, String) =
            tests.iter().map(|(name, text)| (name.as_str(), text.as_str())).unzip();
        scratch.write(self.tests, format!("{}{texts}", self.head)).compile(self.tests, 0);
        scratch.measure_with(&["--exclude", self.tests], &(names.join(": ") + ":")).metrics
    }

    fn check(&self, seed: u64) {
        let (scratch, mut rng) = (Scratch::new(), seeded(seed));
        let mut library = self.function.replacen("@F", "f0", 1).replace("@S", "");
        for number in 1..FUNCTIONS {
            library += &self.fill(&self.function.replacen("@F", &format!("f{number}"), 1), &mut rng, number, 0);
        }
        scratch.write(self.library, &library);
        let test = |number: usize| {
            (format!("t{number}"), self.fill(&self.test.replace("@T", &format!("t{number}")), &mut rng, FUNCTIONS, 0))
        };
        let mut tests: Vec<(String, String)> = (0..TESTS).map(test).collect();

        let mut before = self.figures(&scratch, &tests);
        while tests.len() > 1 {
            tests.pop();
            let after = self.figures(&scratch, &tests);
            for figure in Figure::ALL {
                let (was, is) = (before[figure], after[figure]);
                assert!(
                    is.covered <= was.covered && is.total >= was.total,
                    "seed {seed}, {figure:?}: {was:?} became {is:?}\n{library}"
                );
            }
            before = after;
        }
    }
}

#[test]
#[ignore = "needs clang"]
fn in_c() {
    (0..6).for_each(|seed| C.check(seed));
}

#[test]
#[ignore = "needs rustc"]
fn in_rust() {
    (0..3).for_each(|seed| RUST.check(seed));
}
