//! Tests of httparse. The expected values follow from RFC 9112, and from its documentation for the lenient modes.

use httparse::Error::{HeaderName, HeaderValue, NewLine, Status, Token, TooManyHeaders, Version};
use httparse::Status::{Complete, Partial};
use httparse::{EMPTY_HEADER, Error, InvalidChunkSize, ParserConfig, Request, Response, parse_chunk_size};

/// The parts of a message joined by `|`, or `partial`.
type Parsed = Result<String, Error>;

fn join(status: httparse::Status<usize>, start: String, headers: &[httparse::Header]) -> String {
    let fields = headers.iter().map(|header| format!("|{}={}", header.name, header.value.escape_ascii()));
    if status.is_partial() { "partial".into() } else { start + &fields.collect::<String>() }
}

fn request(config: &ParserConfig, text: &[u8]) -> Parsed {
    let mut headers = [EMPTY_HEADER; 2];
    let mut parsed = Request::new(&mut headers);
    let status = config.parse_request(&mut parsed, text)?;
    let (method, path) = (parsed.method.unwrap_or(""), parsed.path.unwrap_or(""));
    Ok(join(status, format!("{method}|{path}|1.{}", parsed.version.unwrap_or(9)), parsed.headers))
}

fn response(config: &ParserConfig, text: &[u8]) -> Parsed {
    let mut headers = [EMPTY_HEADER; 2];
    let mut parsed = Response::new(&mut headers);
    let status = config.parse_response(&mut parsed, text)?;
    Ok(join(status, format!("{}|{}", parsed.code.unwrap_or(0), parsed.reason.unwrap_or("")), parsed.headers))
}

/// Each character stands for one byte. A message that is accepted must be awaited wherever it is cut.
#[track_caller]
fn check(parse: fn(&ParserConfig, &[u8]) -> Parsed, config: &ParserConfig, cases: &[(&str, Result<&str, Error>)]) {
    for &(text, expected) in cases {
        let bytes: Vec<u8> = text.chars().map(|c| c as u8).collect();
        assert_eq!(parse(config, &bytes), expected.map(String::from), "{text:?}");
        if expected.is_ok() {
            (0..bytes.len()).for_each(|end| assert_eq!(parse(config, &bytes[..end]), Ok("partial".into()), "{text:?}"));
        }
    }
}

#[unsafe(no_mangle)]
fn request_lines() {
    let cases = [
        ("GET / HTTP/1.1\r\n\r\n", Ok("GET|/|1.1")),
        ("\r\n\nPOST /a/long/path?query=1 HTTP/1.0\n\n", Ok("POST|/a/long/path?query=1|1.0")),
        ("POSTS * HTTP/1.1\r\n\r\n", Ok("POSTS|*|1.1")),
        ("m-search * HTTP/1.1\r\n\r\n", Ok("m-search|*|1.1")),
        ("GET /\u{ff} HTTP/1.1\r\n\r\n", Err(Token)),
        ("\rGET / HTTP/1.1\r\n\r\n", Err(NewLine)),
        (" / HTTP/1.1\r\n\r\n", Err(Token)),
        ("G(T / HTTP/1.1\r\n\r\n", Err(Token)),
        ("G{T / HTTP/1.1\r\n\r\n", Err(Token)),
        ("GET  HTTP/1.1\r\n\r\n", Err(Token)),
        ("GET /\0 HTTP/1.1\r\n\r\n", Err(Token)),
        ("GET / HTTP/2.0\r\n\r\n", Err(Version)),
        ("GET / FTP", Err(Version)),
        ("GET / HTTP/1.1x\r\n\r\n", Err(NewLine)),
    ];
    check(request, &ParserConfig::default(), &cases);
    for method in ["GO", "GEM", "GETS", "PUT", "POP", "POSE"] {
        let (text, parts) = (format!("{method} / HTTP/1.1\r\n\r\n"), format!("{method}|/|1.1"));
        check(request, &ParserConfig::default(), &[(&text, Ok(&parts))]);
    }
}

#[unsafe(no_mangle)]
fn status_lines() {
    let cases = [
        ("HTTP/1.1 404 Not\tquite Found\r\n\r\n", Ok("404|Not\tquite Found")),
        ("HTTP/1.0 200 OK\n\n", Ok("200|OK")),
        ("HTTP/1.1 204\r\n\r\n", Ok("204|")),
        ("HTTP/1.1 204\n\n", Ok("204|")),
        ("HTTP/1.1 200 Gr\u{fc}n\r\n\r\n", Ok("200|")),
        ("HTTP/1.1 200 Gr\u{fc}n\n\n", Ok("200|")),
        ("HTTP/1.1 2000 OK\r\n\r\n", Err(Status)),
        ("HTTP/1.1 200 O\0K\r\n\r\n", Err(Status)),
        ("HTTP/1.1 200 O\x7fK\r\n\r\n", Err(Status)),
    ];
    check(response, &ParserConfig::default(), &cases);
    for code in ["/00", ":00", "2/0", "2:0", "20/", "20:"] {
        check(response, &ParserConfig::default(), &[(&format!("HTTP/1.1 {code} OK\r\n\r\n"), Err(Status))]);
    }
}

#[unsafe(no_mangle)]
fn header_fields() {
    let cases = [
        ("GET / HTTP/1.1\r\nHost: \texample.org \t\r\nEmpty:\r\n\r\n", Ok("GET|/|1.1|Host=example.org|Empty=")),
        ("GET / HTTP/1.1\nA:1\nB:\n\n", Ok("GET|/|1.1|A=1|B=")),
        ("GET / HTTP/1.1\r\nA: 1\r\nB: 2\r\nC: 3\r\n\r\n", Err(TooManyHeaders)),
        ("GET / HTTP/1.1\r\n A: 1\r\n\r\n", Err(HeaderName)),
        ("GET / HTTP/1.1\r\nA : 1\r\n\r\n", Err(HeaderName)),
        ("GET / HTTP/1.1\r\nA: \x01\r\n\r\n", Err(HeaderValue)),
        ("GET / HTTP/1.1\r\nA: 1\x01\r\n\r\n", Err(HeaderValue)),
    ];
    check(request, &ParserConfig::default(), &cases);
}

#[unsafe(no_mangle)]
fn lenient_modes() {
    let mut config = ParserConfig::default();
    config.allow_multiple_spaces_in_request_line_delimiters(true);
    config.allow_multiple_spaces_in_response_status_delimiters(true);
    config.allow_spaces_after_header_name_in_responses(true);
    config.allow_obsolete_multiline_headers_in_responses(true);
    config.allow_space_before_first_header_name(true);
    config.ignore_invalid_headers_in_responses(true);
    let cases = [
        ("GET   /  HTTP/1.1\r\n \t A: 1\r\n\r\n", Ok("GET|/|1.1|A=1")),
        ("GET / HTTP/1.1\r\n\tA: 1\r\n B: 2\r\n\r\n", Err(HeaderName)),
    ];
    check(request, &config, &cases);
    let cases = [
        ("HTTP/1.1  200  OK\r\nA \t: 1\r\n\r\n", Ok("200|OK|A=1")),
        ("HTTP/1.1 200 OK\r\nA:\r\n 1\r\n\t2\r\n\r\n", Ok("200|OK|A=1\\r\\n\\t2")),
        ("HTTP/1.1 200 OK\r\nA:\r\n\t1\r\n 2\r\n \r\nB:\r\n\r\n", Ok("200|OK|A=1\\r\\n 2|B=")),
        ("HTTP/1.1 200 OK\r\n(: 1\r\nno colon\nA: 1\r\n\r\n", Ok("200|OK|A=1")),
    ];
    check(response, &config, &cases);
}

#[unsafe(no_mangle)]
fn invalid_fields() {
    let mut config = ParserConfig::default();
    config.ignore_invalid_headers_in_responses(true);
    // A wrong byte at the start of a name, within it, at the start of a value, and within it.
    for (field, error) in [("(", HeaderName), ("A(", HeaderName), ("A: \x01", HeaderValue), ("A: 1\x01", HeaderValue)] {
        for (end, expected) in [("\r\n", Ok("200|OK")), ("\n", Ok("200|OK")), ("\rx", Err(error)), ("\0", Err(error))] {
            check(response, &config, &[(&format!("HTTP/1.1 200 OK\r\n{field}{end}\r\n"), expected)]);
        }
    }
}

#[unsafe(no_mangle)]
fn chunk_sizes() {
    for (text, expected) in [
        ("0\r\n", Ok(Complete((3, 0)))),
        ("9aF \t;name=value\r\n", Ok(Complete((18, 0x9af)))),
        ("ffffffffffffffff\r\n", Ok(Complete((18, u64::MAX)))),
        ("1\t\t  ;a \t;b\r\n", Ok(Complete((13, 1)))),
        ("1\r", Ok(Partial)),
        ("10000000000000000\r\n", Err(InvalidChunkSize)),
        ("1000000000000000a\r\n", Err(InvalidChunkSize)),
        ("1000000000000000A\r\n", Err(InvalidChunkSize)),
        ("1 1\r\n", Err(InvalidChunkSize)),
        ("1 a\r\n", Err(InvalidChunkSize)),
        ("1 A\r\n", Err(InvalidChunkSize)),
        ("g\r\n", Err(InvalidChunkSize)),
        ("1\rx", Err(InvalidChunkSize)),
    ] {
        assert_eq!(parse_chunk_size(text.as_bytes()), expected, "{text:?}");
    }
}
