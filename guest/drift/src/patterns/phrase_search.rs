use super::Hit;
use crate::ladder::Alarm;
use crate::settings::{Level, Preset};
use crate::step::Step;
use crate::window::Window;

harness_policy::rule! {
    /// Grep is given whole phrases, as if it searched by meaning.
    ///
    /// Grep matches text, so a phrase seldom finds code. Looking up error messages looks just the
    /// same, so this is only noted, except under `strict`.
    ///
    /// Example: Three greps in a row are for phrases such as `where the total is rounded`.
    ///
    /// Instead: Search for one identifier, such as `round`.
    pub PHRASE_SEARCH = "phrase-search";
}

pattern_settings!(PhraseSearch {
    /// Greps in a row for a phrase: 3.
    count,
    /// The least number of words that make a phrase: 3.
    words,
});

impl PhraseSearch {
    pub(super) fn find(&self, preset: Preset, window: &Window, step: &Step) -> Option<Hit> {
        let count = window.streak(|step| step.phrase_words >= self.words.unwrap_or(3));
        if count < self.count.unwrap_or(3) {
            return None;
        }
        let message = format!("{count} greps in a row were for a phrase, last `{}`", step.label);
        let advice = "Grep matches text, not meaning: search for one identifier.";
        Alarm::new(PHRASE_SEARCH, message, step, advice).at(preset.pick(Level::Note, Level::Alarm))
    }
}
