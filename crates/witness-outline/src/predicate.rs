//! When conditional code is compiled, and what is known of that.

use std::sync::LazyLock;

use regex::Regex;
use witness_core::model::BuildUnit;

use crate::rustc::Options;

const MAX_DEPTH: usize = 32;

static CFG_TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(\w+)\s*=\s*"([^"]*)"|\w+\s*\(?|\S"#).expect("valid"));

#[derive(Clone, Debug, PartialEq)]
pub enum Predicate {
    /// Rust's `name`, or `name = "value"`.
    Cfg(String, Option<String>),
    All(Vec<Predicate>),
    Any(Vec<Predicate>),
    Not(Box<Predicate>),
    /// The compiler says that it is left out.
    Discarded,
    /// A constant selects it, and only the compiled code tells whether it did.
    Selected,
    /// A constant selects it, and does so in some instantiation.
    Instantiated,
    /// An arm of `#if`.
    Preprocessed(Preprocessed),
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Preprocessed {
    Kept,
    Skipped,
    /// No flag would have kept it.
    NotForTarget,
    /// It was skipped with flags that are only a guess.
    MaybeSkipped,
}

/// What is known of how a file was compiled.
#[derive(Clone, Copy, Default)]
pub struct Configuration<'a> {
    pub is_test: bool,
    /// Absent unless witness ran the build.
    pub unit: Option<&'a BuildUnit>,
    /// Absent unless rustc was asked.
    pub options: Option<&'a Options>,
    /// Predicates whose code is in the module.
    pub shown: &'a [&'a Predicate],
}

impl Predicate {
    /// `text` is what stands between the parentheses of `cfg`.
    pub fn of_cfg(text: &str) -> Self {
        list(&mut CFG_TOKEN.captures_iter(text), MAX_DEPTH).pop().unwrap_or(Self::Unknown)
    }

    /// The same for `cfg_attr`, in which attributes follow it.
    pub fn first_of(text: &str) -> Self {
        list(&mut CFG_TOKEN.captures_iter(text), MAX_DEPTH).into_iter().next().unwrap_or(Self::Unknown)
    }

    pub fn test() -> Self {
        Self::Cfg("test".to_owned(), None)
    }

    pub fn holds(&self, known: Configuration) -> Option<bool> {
        self.value(&|part| {
            let own = if let Self::Cfg(name, value) = part { cfg(name, value.as_deref(), known) } else { None };
            let is_opposite = |shown: &&Self| matches!(shown, Self::Not(inner) if **inner == *part);
            own.or(known.shown.contains(&part).then_some(true)).or(known.shown.iter().any(is_opposite).then_some(false))
        })
    }

    /// `known` is asked of each option, and of each group that its parts do not settle.
    fn value(&self, known: &dyn Fn(&Self) -> Option<bool>) -> Option<bool> {
        let settle = |parts: &[Self], decisive: bool| {
            let values: Vec<Option<bool>> = parts.iter().map(|part| part.value(known)).collect();
            if values.contains(&Some(decisive)) {
                Some(decisive)
            } else {
                (!values.contains(&None)).then_some(!decisive)
            }
        };
        let own = match self {
            Self::Cfg(..) => None,
            Self::All(parts) => settle(parts, false),
            Self::Any(parts) => settle(parts, true),
            Self::Not(inner) => inner.value(known).map(|holds| !holds),
            Self::Discarded | Self::Selected | Self::Instantiated | Self::Preprocessed(_) | Self::Unknown => {
                return None;
            }
        };
        own.or_else(|| known(self))
    }

    pub fn any_part(&self, is_it: &dyn Fn(&Self) -> bool) -> bool {
        match self {
            Self::All(parts) | Self::Any(parts) => parts.iter().any(|part| part.any_part(is_it)),
            Self::Not(inner) => inner.any_part(is_it),
            leaf => is_it(leaf),
        }
    }

    /// Whether only a build of tests can compile it, for any target.
    pub fn needs_test(&self) -> bool {
        self.with_test(false) == Some(false) && self.with_test(true) != Some(false)
    }

    /// Its value if nothing is known but whether tests or documentation are built.
    pub fn with_test(&self, is_test: bool) -> Option<bool> {
        self.value(&|part| match part {
            Self::Cfg(name, None) if name == "test" => Some(is_test),
            Self::Cfg(name, None) if matches!(&name[..], "doc" | "doctest" | "miri" | "false") => Some(false),
            _ => None,
        })
    }

    pub fn mentions_test(&self) -> bool {
        self.any_part(&|part| *part == Self::test())
    }
}

fn list(tokens: &mut regex::CaptureMatches, depth: usize) -> Vec<Predicate> {
    let mut parts = Vec::new();
    while let Some(token) = tokens.next().filter(|token| &token[0] != ")") {
        parts.push(match (token.get(1).zip(token.get(2)), token[0].strip_suffix('(').map(str::trim)) {
            _ if &token[0] == "," => continue,
            (Some((name, value)), _) => Predicate::Cfg(name.as_str().to_owned(), Some(value.as_str().to_owned())),
            (_, Some(_)) if depth == 0 => return vec![Predicate::Unknown],
            (_, Some(operator)) => match (operator, list(tokens, depth - 1)) {
                ("all", inner) => Predicate::All(inner),
                ("any", inner) => Predicate::Any(inner),
                ("not", mut inner) if inner.len() == 1 => Predicate::Not(Box::new(inner.remove(0))),
                _ => Predicate::Unknown,
            },
            (None, None) => Predicate::Cfg(token[0].trim().to_owned(), None),
        });
    }
    parts
}

fn cfg(name: &str, value: Option<&str>, known: Configuration) -> Option<bool> {
    match (name, value) {
        ("test", None) => Some(known.is_test),
        ("true", None) => Some(true),
        _ if let Some(options) = known.options => options.holds(name, value),
        // Emscripten is the one Wasm target that is `unix`. Its code is then in the module, and is never taken out.
        ("false" | "windows" | "unix" | "doc" | "doctest" | "miri", None) => Some(false),
        ("debug_assertions", None) => known.unit.map(|unit| unit.debug_assertions),
        ("feature", Some(feature)) if known.unit.is_some_and(|unit| unit.features_in_some.contains(feature)) => None,
        ("feature", Some(feature)) => known.unit.map(|unit| unit.features.iter().any(|on| on == feature)),
        ("target_family", Some(family)) => Some(family == "wasm"),
        ("target_endian", Some(order)) => Some(order == "little"),
        ("target_arch", Some(arch)) => Some(arch == "wasm32"),
        ("target_pointer_width", Some(bits)) => Some(bits == "32"),
        ("target_vendor", Some(vendor)) => Some(vendor == "unknown"),
        ("target_os", Some(system)) => (!matches!(system, "wasi" | "unknown" | "emscripten" | "none")).then_some(false),
        _ => None,
    }
}
