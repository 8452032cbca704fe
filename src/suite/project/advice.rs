//! Shortens what a failed build printed, and names the causes that come from building for WASI.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use witness_core::text::plain;

const MAX_LINES: usize = 12;
const MAX_LINE_CHARACTERS: usize = 300;

/// Patterns over the output, each with its way out. `$1` is what the first group matched.
const CAUSES: [(&str, &str); 8] = [
    (
        r"(?m)(?:^/usr/include/|')((?:sys/)?(?:pthread|socket|wait|netdb|termios|dlfcn|execinfo|pwd|ucontext|spawn)\.h)(?::\d+:\d+: (?:fatal )?error|' file not found)",
        "WASI has no <$1>. Leave out the tests that need it with `filter`, or turn that part off with `configure`.",
    ),
    (
        r"(?:undefined symbol: |undeclared (?:function|identifier) ')(fork|exec[lv]p?e?|pipe|popen|system|socket|dup2?|kill|alarm|sigaction|tmpfile|mkstemp|pthread_\w+)\b",
        "WASI has no `$1`. Leave out the tests that need it with `filter`, or turn that part off with `configure`.",
    ),
    (
        r"no (?:type|member) named '(?:thread|mutex)'",
        "This libc++ for WASI has no threads. Name a newer wasi-sdk in WASI_SDK_PATH.",
    ),
    (
        r"unable to find library -lc\+\+|'(?:cstdio|cstdint|cstddef|string|vector|iostream)' file not found",
        "There is no C++ library for WASI. On Debian, install libc++-dev-wasm32 and libc++abi-dev-wasm32.",
    ),
    (
        r#"(?:Could NOT find |provided by "|Dependency "|unable to find library -l)([\w-]+)"#,
        "The host's libraries are of no use. If it needs `$1`, name the folder of its sources in `dependencies`.",
    ),
    (r"Could not find \w+ using the following names: (\S+)", "Install `$1`, or turn its use off with `configure`."),
    (
        r"Process terminated due to timeout",
        "The machine was too busy to list the cases in time. Run again, or raise DISCOVERY_TIMEOUT.",
    ),
    (r"Cannot find source file", "If that file is in a submodule, run `git submodule update --init`."),
];

static PATTERNS: LazyLock<Vec<Regex>> =
    LazyLock::new(|| CAUSES.iter().map(|(pattern, _)| Regex::new(pattern).expect("the pattern is valid")).collect());

/// Lines to follow a message.
pub struct Explanation {
    /// The first error.
    pub brief: String,
    /// The errors, and the ways out.
    pub whole: String,
}

pub fn explain(output: &str) -> Explanation {
    let lines: Vec<&str> = output.lines().filter(|line| !line.trim().is_empty()).collect();
    let mut seen = BTreeSet::new();
    let mut shown: Vec<&str> = match lines.iter().position(|line| line.starts_with("CMake Error")) {
        Some(first) => lines[first..].to_vec(),
        None => {
            lines.iter().copied().filter(|line| line.to_lowercase().contains("error: ") && seen.insert(*line)).collect()
        }
    };
    if shown.is_empty() {
        shown = lines[lines.len().saturating_sub(MAX_LINES)..].to_vec();
    }
    let quoted = |line: &&str| format!("\n  | {}", plain(&line.chars().take(MAX_LINE_CHARACTERS).collect::<String>()));
    let mut text: String = shown.iter().take(MAX_LINES).map(quoted).collect();
    for (pattern, (_, way_out)) in PATTERNS.iter().zip(CAUSES) {
        if let Some(found) = pattern.captures(output) {
            text += "\n  ";
            found.expand(way_out, &mut text);
        }
    }
    Explanation { brief: shown.first().map(quoted).unwrap_or_default(), whole: text }
}
