//! Suggestions for a word that was not understood.

/// The choice that `word` most likely misspells, for a "did you mean".
pub fn nearest<'a>(word: &str, choices: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    choices.into_iter().min_by_key(|choice| strsim::osa_distance(&word, &choice.to_lowercase()))
}
