const ROOM: usize = 6;

#[track_caller]
fn check(text: &str, expected: Option<&[u8]>) {
    let mut output = [0; ROOM];
    let written = super::decode(text.as_bytes(), &mut output);
    assert_eq!(written.map(|length| &output[..length]), expected, "{text}");
}

/// RFC 4648, section 10.
#[unsafe(no_mangle)]
fn rfc_vectors() {
    for (length, text) in ["", "Zg==", "Zm8=", "Zm9v", "Zm9vYg==", "Zm9vYmE=", "Zm9vYmFy"].into_iter().enumerate() {
        check(text, Some(&b"foobar"[..length]));
    }
}

#[unsafe(no_mangle)]
fn ends_of_the_alphabet() {
    check("AZaz09+/", Some(&[0x01, 0x96, 0xb3, 0xd3, 0xdf, 0xbf]));
}

#[unsafe(no_mangle)]
fn neighbours_of_the_alphabet() {
    for text in ["AAA@", "AAA[", "AAA`", "AAA{", "AAA.", "AAA:", "AAA*", "AAA,"] {
        check(text, None);
    }
}

#[unsafe(no_mangle)]
fn wrong_padding() {
    for text in ["Zg", "Zg=", "Z===", "A===", "Zg==Zg==", "Zh==", "Zm9="] {
        check(text, None);
    }
}

#[unsafe(no_mangle)]
fn output_too_small() {
    check("Zm9vYmFyZg==", None);
}
