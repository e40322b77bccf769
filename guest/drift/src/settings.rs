//! What a user can set. A pattern's unset values come from the preset.

use harness_policy::Context;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::judge::JudgeSettings;
use crate::patterns::{
    Cycling, FailureSpiral, FruitlessSearch, PhraseSearch, Polling, Reading, Repetition, Rework,
};

const WINDOW_SIZES: std::ops::RangeInclusive<u32> = 12..=200;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Drift {
    /// `tuned` compares results and is quiet; `strict` counts calls alone and alarms often.
    pub preset: Preset,
    /// How many calls are remembered, from 12 to 200.
    pub window: u32,
    /// Stop the agent when it drifts again after a restart.
    pub halt: bool,
    /// The same call again and again.
    pub repetition: Repetition,
    /// One failure after another.
    pub failure_spiral: FailureSpiral,
    /// A round of calls that keeps coming back.
    pub cycling: Cycling,
    /// Reads and searches with nothing else.
    pub reading_without_acting: Reading,
    /// Edits of one region.
    pub rework: Rework,
    /// Searches that find nothing.
    pub fruitless_search: FruitlessSearch,
    /// Greps for whole phrases.
    pub phrase_search: PhraseSearch,
    /// Waiting for something that does not change.
    pub endless_polling: Polling,
    /// A second opinion, where the user has configured a model.
    pub judge: JudgeSettings,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Preset {
    Tuned,
    Strict,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Alarm,
    Note,
    Off,
}

impl Default for Drift {
    fn default() -> Self {
        Self {
            preset: Preset::Tuned,
            window: 21,
            halt: false,
            repetition: Repetition::default(),
            failure_spiral: FailureSpiral::default(),
            cycling: Cycling::default(),
            reading_without_acting: Reading::default(),
            rework: Rework::default(),
            fruitless_search: FruitlessSearch::default(),
            phrase_search: PhraseSearch::default(),
            endless_polling: Polling::default(),
            judge: JudgeSettings::default(),
        }
    }
}

impl Level {
    /// This level, or the lower one that the configuration's `rules` give. What the model is not
    /// told must not climb the ladder.
    pub fn within(self, cx: &Context, rule: &str) -> Self {
        match cx.level(rule) {
            Some(harness_policy::Level::Off) => Self::Off,
            Some(harness_policy::Level::Note) if self == Self::Alarm => Self::Note,
            _ => self,
        }
    }
}

impl Preset {
    pub fn pick<T>(self, tuned: T, strict: T) -> T {
        if self == Self::Tuned { tuned } else { strict }
    }
}

impl Drift {
    /// How many more alarming calls it takes to climb a rung.
    pub fn patience(&self) -> u32 {
        self.preset.pick(2, 1)
    }

    pub fn check_ranges(&self) -> Result<(), String> {
        let window = self.window;
        if !WINDOW_SIZES.contains(&window) {
            let (least, most) = WINDOW_SIZES.into_inner();
            return Err(format!("`window` is {window}; it must be from {least} to {most}"));
        }
        let reading = &self.reading_without_acting;
        let counts = [
            ("repetition.count", self.repetition.count, 2, window),
            ("failureSpiral.count", self.failure_spiral.count, 2, window),
            ("cycling.count", self.cycling.count, 3, window),
            ("rework.count", self.rework.count, 2, window),
            ("phraseSearch.count", self.phrase_search.count, 1, window),
            ("phraseSearch.words", self.phrase_search.words, 1, u32::MAX),
            ("fruitlessSearch.count", self.fruitless_search.count, 1, u32::MAX),
            ("endlessPolling.count", self.endless_polling.count, 2, u32::MAX),
            ("readingWithoutActing.earlyCount", reading.early_count, 1, u32::MAX),
            ("readingWithoutActing.count", reading.count, 1, u32::MAX),
            ("judge.everyTurns", Some(self.judge.every_turns), 1, u32::MAX),
        ];
        for (name, count, least, most) in counts {
            match count {
                Some(count) if count < least => {
                    return Err(format!("`{name}` is {count}; it must be at least {least}"));
                }
                Some(count) if count > most => {
                    return Err(format!(
                        "`{name}` is {count}, which a `window` of {window} calls cannot hold"
                    ));
                }
                _ => {}
            }
        }
        if !(0.0..=1.0).contains(&self.judge.confidence) {
            return Err("`judge.confidence` must be from 0 to 1".to_owned());
        }
        Ok(())
    }
}
