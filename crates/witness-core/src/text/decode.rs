//! The one place where the bytes of a file that a person saved become text.

use std::borrow::Cow;

use anyhow::{Result, ensure};

/// Takes UTF-8, or the encoding that a byte-order mark names.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    ensure!(!is_malformed, "it is not valid {}; save it as UTF-8", encoding.name());
    Ok(text)
}
