//! Each export works through `rounds` rounds of one crate's main job, and returns a checksum.

mod idle;

use std::hint::black_box;

/// Records with numbers, escapes and nesting, from a fixed sequence of pseudo-random numbers.
fn document() -> String {
    let mut state: u32 = 1;
    let records = (0..400).map(|id| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let (ward, dose, flag) = (state >> 27, f64::from(state >> 16) / 8.0, state >> 31 == 1);
        format!(r#"{{"id":{id},"ward":"W\u00e9 {ward}","dose":{dose},"ok":{flag},"tags":["a{ward}",null,{state}]}}"#)
    });
    format!("[{}]", records.collect::<Vec<_>>().join(",\n "))
}

fn repeat(rounds: u32, mut round: impl FnMut() -> usize) -> u32 {
    (0..rounds).fold(0, |sum, _| sum.wrapping_add(round() as u32))
}

#[unsafe(no_mangle)]
pub extern "C" fn serde_json(rounds: u32) -> u32 {
    let text = document();
    repeat(rounds, || serde_json::from_str::<serde_json::Value>(black_box(&text)).unwrap().to_string().len())
}

#[unsafe(no_mangle)]
pub extern "C" fn miniz_oxide(rounds: u32) -> u32 {
    let text = document();
    repeat(rounds, || {
        let packed = miniz_oxide::deflate::compress_to_vec(black_box(text.as_bytes()), 6);
        packed.len() + miniz_oxide::inflate::decompress_to_vec(&packed).unwrap().len()
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn httparse(rounds: u32) -> u32 {
    let headers = (0..12).map(|index| format!("X-Header-{index}: {}\r\n", "text/html; q=0.9, ".repeat(index % 5)));
    let request = format!("GET /wards/12/doses?from=2026-01-01&page=3 HTTP/1.1\r\n{}\r\n", headers.collect::<String>());
    repeat(rounds * 1000, || {
        let mut headers = [httparse::EMPTY_HEADER; 16];
        httparse::Request::new(&mut headers).parse(black_box(request.as_bytes())).unwrap().unwrap()
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn regex_lite(rounds: u32) -> u32 {
    let text = document();
    let pattern = regex_lite::Regex::new(r#""(\w+)":(\d+\.\d+|true)"#).unwrap();
    repeat(rounds, || pattern.captures_iter(black_box(&text)).count())
}
