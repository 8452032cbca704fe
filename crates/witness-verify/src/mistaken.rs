//! Names a file that was given in place of the evidence or the key.

use crate::archive::is_gzip;
use crate::layout::ARCHIVE;

fn is_zip(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"PK\x05\x06")
}

fn is_tar(bytes: &[u8]) -> bool {
    bytes.get(257..262) == Some(b"ustar")
}

/// What `bytes` are, if they are no JSON and something that people mistake for evidence.
pub(crate) fn for_evidence(bytes: &[u8]) -> Option<String> {
    Some(match bytes.trim_ascii_start() {
        _ if is_zip(bytes) => format!("it is a zip file, as GitHub makes of an artifact; unpack it, and give the {ARCHIVE} inside"),
        _ if is_tar(bytes) => "it is a tar file that is not compressed, as some browsers leave a download; give the .tar.gz, or gzip this one".to_owned(),
        [] => "it is empty".to_owned(),
        [0, b'a', b's', b'm', ..] => "it is a Wasm module, and no evidence about one".to_owned(),
        text if text.starts_with(b"-----BEGIN") || matches!(bytes.len(), 32 | 64) => {
            "it looks like a key; the key and the evidence may be swapped".to_owned()
        }
        _ => return None,
    })
}

/// The same for a key. The start of a file is enough, and a raw key may start with any bytes.
pub fn for_a_key(start: &[u8]) -> Option<&'static str> {
    let is_evidence = is_gzip(start) || is_zip(start) || is_tar(start) || start.trim_ascii_start().starts_with(b"{");
    (is_evidence && !matches!(start.len(), 32 | 64))
        .then_some("it is an archive or an envelope, and no key; the key and the evidence may be swapped")
}
