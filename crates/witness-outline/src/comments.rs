//! Justifications written in source comments. `docs/justifications.md` gives the forms.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use regex::Regex;
use witness_core::model::{Category, Justification, Mutation, Premises};
use witness_core::text::did_you_mean;

use crate::{FunctionKind, Lines, Macro, Outline};

/// A comment, in any language, with its markers or without.
pub struct Comment<'a> {
    pub line: u32,
    pub text: &'a str,
    /// The first and last line that it speaks for: its own, or the next if it stands alone.
    pub covers: [u32; 2],
    /// The macro whose definition starts on that line.
    pub defined: Option<Macro>,
    /// It stands on a later line of a `#define`, where no code is ever placed.
    pub is_inside_define: bool,
}

static PRAGMA: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?is)^[\s/*#!]*pragma:?\s*no\s+branch\b[\s:,(-]*(.*?)[\s)]*(?:\*/)?\s*$").expect("valid")
});
static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?is)^[\s/*#!]*witness:\s*(\w+)\s*(function|begin|`[^`]+`)?(?:\s+as\s+`([^`]+)`)?\s*(?::(.*?))?\s*(?:\*/)?\s*$")
        .expect("valid")
});

/// Such as `; approved by QA` or `approved_by = "QA"`. In words it must start a clause, which "not approved by" does not.
static APPROVER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i)^(.*?)(?:(?:([.!])\s+|\s*[;,(\[]\s*|\s+[-–—]+\s*)approved[ _-]by[\s:=]|\s+approved[_-]by\s*[:=])[\s:=]*"?([^;()\[\]"]+?(?: \([^()]*\))?)"?[\s)\].]*$"#)
        .expect("valid")
});
static DEFINE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^\s*(?:/\*.*?\*/\s*)?#\s*define\s+([\w$]+)").expect("valid"));

/// The justifications in one file, and a warning for each comment that tries to be one and is not.
/// `functions` has the first and last line of each function.
pub fn comment_justifications<'a>(
    file: &str,
    comments: impl IntoIterator<Item = Comment<'a>>,
    functions: &[[u32; 2]],
) -> (Vec<Justification>, Vec<String>) {
    let mut reader = Reader { file, functions, found: Vec::new(), open: Vec::new() };
    let mut warnings = Vec::new();
    for comment in comments {
        if let Err(error) = reader.read(&comment) {
            warnings.push(format!("{file}:{}: this comment justifies nothing: {error}", comment.line));
        }
    }
    let unclosed =
        |open: &Justification| format!("{}: this region justifies nothing: it has no `witness: end`", open.origin);
    warnings.extend(reader.open.iter().map(unclosed));
    (reader.found, warnings)
}

struct Reader<'a> {
    file: &'a str,
    functions: &'a [[u32; 2]],
    found: Vec<Justification>,
    open: Vec<Justification>,
}

impl Reader<'_> {
    fn read(&mut self, comment: &Comment) -> Result<()> {
        let file = self.file;
        let justify = |category: Category, reason: &str| Justification {
            file: Some(file.to_owned()),
            function: None,
            lines: Some(comment.covers),
            condition: None,
            decisions_only: false,
            category,
            reason: in_one_line(reason),
            origin: format!("{file}:{}", comment.line),
            ..Default::default()
        };
        if let Some(pragma) = PRAGMA.captures(comment.text) {
            let reason = if pragma[1].is_empty() { "pragma: no branch" } else { &pragma[1] };
            self.found.push(Justification { decisions_only: true, ..justify(Category::Analysed, reason) });
            return Ok(());
        }
        let Some(directive) = DIRECTIVE.captures(comment.text) else { return Ok(()) };
        let word = directive[1].to_lowercase();
        if word == "end" {
            let mut region = self.open.pop().context("no region has begun")?;
            region.lines = region.lines.map(|[first, _]| [first, comment.line]);
            self.found.push(region);
            return Ok(());
        }
        let Some(category) = Category::ALL.into_iter().find(|category| category.name() == word) else {
            bail!("`{word}` is not a category.{}", did_you_mean(&word, Category::ALL.map(Category::name)));
        };
        let mut justification = justify(category, directive.get(4).map_or("", |reason| reason.as_str()));
        ensure!(!justification.reason.is_empty(), "give a reason, as in `witness: {word}: REASON`");
        if let Some(parts) = APPROVER.captures(&justification.reason.clone()) {
            justification.reason = format!("{}{}", &parts[1], parts.get(2).map_or("", |stop| stop.as_str()));
            justification.approved_by = Some(parts[3].to_owned());
        }
        ensure!(!comment.is_inside_define, "put it above the `#define`, where it speaks for every use");
        if let Some(change) = directive.get(3).map(|change| change.as_str().trim()) {
            let names = Mutation::ALL.map(Mutation::name).join("`, `");
            let mutant = Mutation::ALL.into_iter().find(|known| known.name() == change);
            justification.mutant = Some(mutant.with_context(|| format!("a mutant is one of `{names}`"))?);
        }
        match directive.get(2).map(|extent| extent.as_str()) {
            None => {}
            Some(extent) if extent.eq_ignore_ascii_case("begin") => {
                self.open.push(Justification { lines: Some([comment.line; 2]), is_region: true, ..justification });
                return Ok(());
            }
            Some(extent) if extent.eq_ignore_ascii_case("function") => {
                justification.is_region = true;
                let line = comment.covers[0];
                let own = self.functions.iter().find(|[first, _]| *first == line);
                let around = self.functions.iter().filter(|[first, last]| (*first..=*last).contains(&comment.line));
                justification.lines =
                    Some(*own.or(around.max_by_key(|[first, _]| first)).context("no function is there")?);
            }
            Some(condition) => justification.condition = Some(condition.trim_matches('`').to_owned()),
        }
        if let Some(Macro { name, definition }) = comment.defined.clone().filter(|_| !justification.is_region) {
            justification =
                Justification { file: None, lines: None, macro_name: Some(name), definition, ..justification };
        }
        self.found.push(justification);
        Ok(())
    }
}

/// Without the stars that start the later lines of a block comment.
fn in_one_line(reason: &str) -> String {
    let lines = reason.lines().enumerate();
    let bare = lines.map(|(index, line)| if index > 0 { line.trim_start().trim_start_matches('*') } else { line });
    bare.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}

static MARKER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\b(?:LCOV|GCOVR?)_EXCL_(BR_)?(LINE|START|STOP)\b").expect("valid"));

/// What the markers of lcov and gcovr exclude, as justifications, and a warning for each marker that lacks its partner.
fn exclusion_markers<'a>(
    file: &str,
    comments: impl IntoIterator<Item = Comment<'a>>,
) -> (Vec<Justification>, Vec<String>) {
    let (mut found, mut warnings, mut starts) = (Vec::new(), Vec::new(), [None; 2]);
    let unpaired = |line: u32, lacks: &str| format!("{file}:{line}: this marker excuses nothing: it has no {lacks}");
    for comment in comments {
        for (line, text) in (comment.line..).zip(comment.text.lines()) {
            for marker in MARKER.captures_iter(text) {
                let decisions_only = marker.get(1).is_some();
                let start = &mut starts[usize::from(decisions_only)];
                let lines = match (&marker[2], *start) {
                    // Regions do not nest, so a START that is still open was never stopped.
                    ("START", open) => {
                        warnings.extend(open.map(|open| unpaired(open, "STOP")));
                        *start = Some(line);
                        continue;
                    }
                    ("STOP", None) => {
                        warnings.push(unpaired(line, "START"));
                        continue;
                    }
                    // As for lcov and gcovr, the line of the STOP is outside the region.
                    ("STOP", Some(first)) => {
                        *start = None;
                        [first, line - 1]
                    }
                    _ => [line, line],
                };
                if lines[0] <= lines[1] {
                    found.push(Justification {
                        file: Some(file.to_owned()),
                        lines: Some(lines),
                        decisions_only,
                        is_region: true,
                        category: Category::Analysed,
                        reason: format!("marked {}", marker[0].replace("STOP", "START")),
                        origin: format!("{file}:{}", lines[0]),
                        ..Default::default()
                    });
                }
            }
        }
    }
    warnings.extend(starts.into_iter().flatten().map(|open| unpaired(open, "STOP")));
    (found, warnings)
}

/// Gives `outline` the justifications in the `comments` of a file, which are in order.
pub fn read_comments(
    path: &str,
    file: &[u8],
    lines: &Lines,
    comments: &[Range<usize>],
    premises: &Premises,
    outline: &mut Outline,
) {
    let texts: Vec<_> = comments.iter().map(|bytes| String::from_utf8_lossy(&file[bytes.clone()])).collect();
    let rules: HashMap<u32, &str> =
        outline.macro_rules.iter().map(|rule| (rule.definition.line, rule.name.as_str())).collect();
    let digest = Macro::digest_of(file);
    let defined = |line: u32| {
        let text = String::from_utf8_lossy(&file[lines.line(line)?]);
        let name =
            rules.get(&line).map(|name| name.to_string()).or_else(|| Some(DEFINE.captures(&text)?[1].to_owned()))?;
        Some(Macro::new(name, digest.as_deref(), line))
    };
    let is_inside_define = |line: u32| {
        let text = |line: u32| String::from_utf8_lossy(&file[lines.line(line).unwrap_or_default()]);
        let continued = (1..line).rev().take_while(|&above| text(above).trim_end().ends_with('\\'));
        continued.last().is_some_and(|first| DEFINE.is_match(&text(first)))
    };
    let comments = || {
        comments.iter().zip(&texts).map(|(bytes, text)| {
            let (line, column) = lines.line_and_column(bytes.start);
            let stands_alone = file[bytes.start + 1 - column as usize..bytes.start].trim_ascii().is_empty();
            let next_code = if stands_alone { bytes.end + preamble(&file[bytes.end..]) } else { bytes.start };
            let covered = lines.line_and_column(next_code).0;
            let justifies = DIRECTIVE.is_match(text);
            let defined = if justifies { defined(covered) } else { None };
            Comment { line, text, covers: [covered; 2], defined, is_inside_define: justifies && is_inside_define(line) }
        })
    };
    // The body of an `async fn` is no function of its own to whoever reads the source.
    let written = outline.functions.iter().filter(|function| function.kind != FunctionKind::Future);
    let functions: Vec<[u32; 2]> =
        written.map(|function| [function.extent.start.line, function.extent.end.line]).collect();
    (outline.justifications, outline.warnings) = comment_justifications(path, comments(), &functions);
    let (markers, unpaired) = exclusion_markers(path, comments());
    if premises.exclusion_markers {
        outline.justifications.extend(markers);
        outline.warnings.extend(unpaired);
    } else if let Some(first) = markers.first() {
        let unused = "LCOV_EXCL and GCOVR_EXCL markers excuse nothing unless `exclusion_markers = true`";
        outline.warnings.push(format!("{}: {unused} ({} in this file)", first.origin, markers.len()));
    }
}

/// The length of the space, comments and attributes that stand before the code in `text`.
fn preamble(text: &[u8]) -> usize {
    let mut rest = text.trim_ascii_start();
    loop {
        let end = match rest {
            [b'/', b'/', ..] => memchr::memchr(b'\n', rest),
            [b'/', b'*', ..] => memchr::memmem::find(rest, b"*/").map(|end| end + 2),
            [b'#', b'[', ..] | [b'[', b'[', ..] => {
                let mut depth = 0;
                rest.iter()
                    .position(|&byte| {
                        depth += i32::from(byte == b'[') - i32::from(byte == b']');
                        byte == b']' && depth == 0
                    })
                    .map(|end| end + 1)
            }
            _ => None,
        };
        let Some(end) = end else { return text.len() - rest.len() };
        rest = rest[end..].trim_ascii_start();
    }
}
