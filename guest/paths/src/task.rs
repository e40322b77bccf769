use std::fmt;

pub const LEGACY_SUFFIX: &str = "-evidence";

/// A task's number in the tracker, or its key such as `ENG-123`. Task 0 stands for work that
/// belongs to no task.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Task(String);

impl Task {
    const MAX_PART: usize = 40;

    /// As a folder's name spells it: a key is in capitals.
    pub fn exactly(text: &str) -> Option<Self> {
        let is_made_of = |part: &str, fits: fn(u8) -> bool| {
            (1..=Self::MAX_PART).contains(&part.len()) && part.bytes().all(fits)
        };
        let is_team = |team: &str| {
            team.starts_with(|c: char| c.is_ascii_uppercase())
                && is_made_of(team, |byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
        };
        let number = match text.split_once('-') {
            Some((team, number)) if is_team(team) => number,
            _ => text,
        };
        is_made_of(number, |byte| byte.is_ascii_digit()).then(|| Self(text.to_owned()))
    }

    /// As people write it: `99292`, `#99292`, `mc-99292` or `eng-123`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().to_ascii_uppercase();
        Self::exactly(text.strip_prefix("MC-").or(text.strip_prefix('#')).unwrap_or(&text))
    }

    /// The task of a folder named `mc-N`.
    pub fn of_folder(name: &str) -> Option<Self> {
        Self::exactly(name.strip_prefix("mc-")?)
    }

    pub fn is_key(&self) -> bool {
        self.0.contains('-')
    }

    pub fn folder(&self) -> String {
        format!("mc-{self}")
    }

    /// What stands between a run id's date and its hex digits.
    pub fn in_run_id(&self) -> &str {
        if self.0 == "0" { "mc-0" } else { &self.0 }
    }
}

impl fmt::Display for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
