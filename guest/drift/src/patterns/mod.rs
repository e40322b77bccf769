//! The ways of being stuck. Each looks at the newest step in the light of the window.

/// Declares a pattern's settings: a level, and numbers that the preset supplies when unset.
macro_rules! pattern_settings {
    ($name:ident { $($(#[$doc:meta])+ $field:ident,)+ }) => {
        #[derive(Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(default, deny_unknown_fields, rename_all = "camelCase")]
        pub struct $name {
            /// `alarm` nudges the model, `note` only records, `off` does neither.
            pub level: Option<crate::settings::Level>,
            $($(#[$doc])+ pub $field: Option<u32>,)+
        }
    };
}

mod cycling;
mod endless_polling;
mod failure_spiral;
mod fruitless_search;
mod phrase_search;
mod reading_without_acting;
mod repetition;
mod rework;

use harness_policy::{Context, Rule, rules};

pub use self::cycling::Cycling;
pub use self::endless_polling::Polling;
pub use self::failure_spiral::FailureSpiral;
pub use self::fruitless_search::FruitlessSearch;
pub use self::phrase_search::PhraseSearch;
pub use self::reading_without_acting::Reading;
pub use self::repetition::Repetition;
pub use self::rework::Rework;
use crate::ladder::Alarm;
use crate::settings::{Drift, Level, Preset};
use crate::window::Window;

/// A pattern that holds, and how much is made of it.
pub struct Hit {
    pub level: Level,
    pub alarm: Alarm,
}

pub fn rules() -> [Rule; 8] {
    rules![
        repetition::REPETITION,
        failure_spiral::FAILURE_SPIRAL,
        cycling::CYCLING,
        reading_without_acting::READING_WITHOUT_ACTING,
        rework::REWORK,
        fruitless_search::FRUITLESS_SEARCH,
        phrase_search::PHRASE_SEARCH,
        endless_polling::ENDLESS_POLLING,
    ]
}

/// The patterns that hold at the newest step, the most telling first.
pub fn find(cx: &Context, settings: &Drift, window: &Window) -> Vec<Hit> {
    let Some(step) = window.last() else { return Vec::new() };
    let Drift { preset, repetition, failure_spiral, cycling, rework, .. } = settings;
    let Drift {
        reading_without_acting: reading,
        fruitless_search,
        phrase_search,
        endless_polling,
        ..
    } = settings;
    let preset = *preset;
    let found = [
        (repetition.level, repetition.find(preset, window, step)),
        (failure_spiral.level, failure_spiral.find(preset, window, step)),
        (rework.level, rework.find(preset, window, step)),
        (cycling.level, cycling.find(preset, window, step)),
        (endless_polling.level, endless_polling.find(preset, window, step)),
        (reading.level, reading.find(preset, window, step)),
        (fruitless_search.level, fruitless_search.find(preset, window, step)),
        (phrase_search.level, phrase_search.find(preset, window, step)),
    ];
    let mut hits = Vec::new();
    let mut alarmed = false;
    for (level, hit) in found {
        let Some(hit) = hit else { continue };
        let level = level.unwrap_or(hit.level).within(cx, hit.alarm.rule);
        // One loop often fits several patterns, and the first says it best.
        let is_echo = alarmed && preset == Preset::Tuned;
        if level != Level::Off && !is_echo {
            alarmed |= level == Level::Alarm;
            hits.push(Hit { level, ..hit });
        }
    }
    hits
}

impl Alarm {
    fn at(self, level: Level) -> Option<Hit> {
        Some(Hit { level, alarm: self })
    }
}
