//! A word in any letter case, where `a|b` is either and `*` is any text.

pub fn matches(pattern: &str, word: &str) -> bool {
    let word = word.to_lowercase();
    pattern.trim().to_lowercase().split('|').any(|choice| fits(choice, &word))
}

pub fn any_matches(patterns: &[String], word: &str) -> bool {
    patterns.iter().any(|pattern| matches(pattern, word))
}

/// One choice, in exact letter case.
pub fn fits(choice: &str, word: &str) -> bool {
    let Some((start, rest)) = choice.split_once('*') else { return choice == word };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = word.strip_prefix(start).and_then(|word| word.strip_suffix(end));
    middle.split('*').fold(inner, |inner, piece| Some(inner?.split_once(piece)?.1)).is_some()
}

/// For each choice, a text that every match holds.
pub fn clues(pattern: &str) -> impl Iterator<Item = &str> {
    let longest = |choice| str::split(choice, '*').max_by_key(|piece| piece.len());
    pattern.trim().split('|').filter_map(longest)
}

/// One word that matches.
pub fn sample(pattern: &str) -> String {
    pattern.trim().split('|').next().unwrap_or_default().replace('*', "x")
}
