//! Line and column numbers, which move with every edit above them while the error stays.

use std::borrow::Cow;

/// The line without the numbers of `a.rs:10:5`, `a.ts(10,5)`, `line 10` and the margin `10 | code`.
pub fn without(line: &str) -> Cow<'_, str> {
    let line = without_margin(line);
    let (mut kept, mut from, mut at) = (String::new(), 0, 0);
    while let Some(offset) = line.as_bytes()[at..].iter().position(u8::is_ascii_digit) {
        let start = at + offset;
        let is_position = leads_to_position(&line[..start]);
        let belongs = |byte: &u8| byte.is_ascii_digit() || is_position && b":,".contains(byte);
        at = start + line[start..].bytes().take_while(belongs).count();
        if is_position {
            kept.push_str(&line[from..start]);
            from = at;
        }
    }
    if from == 0 { line.into() } else { (kept + &line[from..]).into() }
}

/// The margin of quoted code is as wide as its numbers, so the indentation goes too.
fn without_margin(line: &str) -> &str {
    let rest = line.trim_start_matches([' ', '>']).trim_start_matches(|c: char| c.is_ascii_digit());
    if rest.trim_start().starts_with('|') { rest.trim_start() } else { line.trim_start() }
}

fn leads_to_position(before: &str) -> bool {
    const WORDS: [&str; 4] = ["line ", "Line ", "column ", "col "];
    let Some(file) = before.strip_suffix([':', '(']) else {
        let mut stems = WORDS.iter().filter_map(|word| before.strip_suffix(word));
        return stems.any(|stem| !stem.ends_with(char::is_alphabetic));
    };
    let letters = file.bytes().rev().take(7).take_while(u8::is_ascii_alphabetic).count();
    // `cart.total(3)` is a call; a file in front of a bracket has a short extension.
    let longest = if before.ends_with('(') { 3 } else { 6 };
    (1..=longest).contains(&letters) && file[..file.len() - letters].ends_with('.')
}
