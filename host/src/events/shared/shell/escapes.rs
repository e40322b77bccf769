//! The backslash escapes of `$'…'`, `printf` and `echo -e`.

pub fn decode(text: &str) -> String {
    let (mut bytes, mut rest) = (Vec::new(), text);
    while let Some((before, after)) = rest.split_once('\\') {
        bytes.extend(before.bytes());
        let length = escape(after, &mut bytes).unwrap_or_else(|| {
            bytes.push(b'\\');
            0
        });
        rest = &after[length..];
    }
    bytes.extend(rest.bytes());
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Adds what the escape at the start of `text` stands for, and gives its length.
fn escape(text: &str, bytes: &mut Vec<u8>) -> Option<usize> {
    let letter = text.chars().next()?;
    if let Some(at) = "abefnrtv\\'\"".find(letter) {
        bytes.push(b"\x07\x08\x1b\x0c\n\r\t\x0b\\'\""[at]);
        return Some(1);
    }
    let (start, radix, most) = match letter {
        'x' => (1, 16, 2),
        'u' => (1, 16, 4),
        'U' => (1, 16, 8),
        _ => (0, 8, 3),
    };
    let end = start + text[start..].chars().take(most).take_while(|c| c.is_digit(radix)).count();
    let code = u32::from_str_radix(&text[start..end], radix).ok()?;
    match letter {
        'u' | 'U' => bytes.extend(char::from_u32(code)?.to_string().bytes()),
        _ => bytes.push(code as u8),
    }
    Some(end)
}
