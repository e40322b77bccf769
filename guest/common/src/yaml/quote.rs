use std::fmt::Write;

/// Text as a one-line scalar that every YAML parser reads back as this text, also inside `[…]`.
/// It is left bare where that is safe.
pub fn scalar(text: &str) -> String {
    // Parsers of YAML 1.1 take these for booleans or null.
    const RESERVED: [&str; 9] = ["true", "false", "null", "yes", "no", "on", "off", "y", "n"];
    let bare = text.starts_with(|first: char| first.is_alphabetic() || first == '/')
        && !text.ends_with(' ')
        && text.chars().all(|c| c.is_alphanumeric() || " _-./()".contains(c))
        && !RESERVED.iter().any(|word| text.eq_ignore_ascii_case(word));
    if bare { text.to_owned() } else { double_quoted(text) }
}

/// Text in double quotes, on one line.
pub fn double_quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '\n' => quoted.push_str("\\n"),
            '\t' => quoted.push_str("\\t"),
            '\0'..='\x1f'
            | '\x7f'..='\u{9f}'
            | '\u{2028}'
            | '\u{2029}'
            | '\u{feff}'
            | '\u{fffe}'
            | '\u{ffff}' => {
                let _ = write!(quoted, "\\u{:04X}", u32::from(c));
            }
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}
