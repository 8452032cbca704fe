//! Reads `witness.toml`, and words the parser's errors for the person who wrote it.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;
use witness_core::text::{did_you_mean, plain};

use super::Config;
use witness_io::files;

const MAX_BYTES: u64 = 64 << 20;

impl Config {
    pub fn load(path: &Path) -> Result<Self> {
        let config = Self::parse(path)?;
        config.validate().with_context(|| format!("cannot use {}", path.display()))?;
        Ok(config)
    }

    /// Without the checks between its keys.
    pub fn parse(path: &Path) -> Result<Self> {
        let name = path.display();
        let size = path.metadata().with_context(|| {
            format!("cannot read {name}; `witness new NAME` shows a whole one, and `witness test` needs none")
        })?;
        ensure!(size.len() <= MAX_BYTES, "{name} is larger than the limit of {MAX_BYTES} bytes");
        let text = files::read_text(path)?.replace("\r\n", "\n").replace('\r', "\n");
        let mut config: Self = toml::from_str(&text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            let line = before.matches('\n').count() + 1;
            let shown: String = text.lines().nth(line - 1).unwrap_or_default().trim().chars().take(120).collect();
            anyhow!("{name}:{line}: {}{}\n  {}", explain(error.message()), lookalike(&shown), plain(&shown))
        })?;
        let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        config.root = dunce::canonicalize(folder)?;
        config.file = path.file_name().map(Into::into);
        config.note_inline_tests(&text);
        config.note_empty_test_lists(&text)?;
        config.share_tests().with_context(|| format!("cannot use {name}"))?;
        Ok(config)
    }

    /// Both forms give the same values, so only the text tells them apart.
    fn note_inline_tests(&mut self, text: &str) {
        #[derive(Deserialize)]
        struct Lists {
            test: Option<toml::Spanned<IgnoredAny>>,
        }
        #[derive(Deserialize)]
        struct File {
            verdict: Vec<Lists>,
        }
        let Ok(File { verdict: written }) = toml::from_str(text) else { return };
        for (verdict, Lists { test }) in self.verdicts.iter_mut().zip(written) {
            verdict.inline_tests = test.is_some_and(|list| !text[list.span().start..].starts_with("[["));
        }
    }
}

/// serde says ``unknown field `a`, expected one of `b`, `c` ``.
fn explain(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    match (message.starts_with("unknown "), quoted.next()) {
        (true, Some(typed)) => {
            let message =
                message.replacen("unknown field", "unknown key", 1).replacen("unknown variant", "unknown value", 1);
            format!("{message}.{}", did_you_mean(typed, quoted))
        }
        _ => message.replacen("missing field", "missing key", 1).replacen("expected f64", "expected a number", 1),
    }
}

/// Text pasted from a document has spaces and quotes that only look like TOML's.
fn lookalike(line: &str) -> String {
    let found = line.chars().find(|&c| !c.is_ascii() && (c.is_whitespace() || "‘’“”\u{200b}".contains(c)));
    found
        .map(|c| format!(" (the line holds U+{:04X}, which is no plain space or quote)", u32::from(c)))
        .unwrap_or_default()
}
