use std::fmt;

pub const LEGACY_SUFFIX: &str = "-evidence";

/// A task's number in the tracker. Task 0 stands for work that belongs to no task.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Task(String);

impl Task {
    const MAX_DIGITS: usize = 40;

    pub fn from_digits(digits: &str) -> Option<Self> {
        let fits = (1..=Self::MAX_DIGITS).contains(&digits.len());
        (fits && digits.bytes().all(|byte| byte.is_ascii_digit())).then(|| Self(digits.to_owned()))
    }

    /// As people write it: `99292`, `#99292` or `mc-99292`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().to_ascii_lowercase();
        Self::from_digits(text.strip_prefix("mc-").or(text.strip_prefix('#')).unwrap_or(&text))
    }

    /// The task of a folder named `mc-N`.
    pub fn of_folder(name: &str) -> Option<Self> {
        Self::from_digits(name.strip_prefix("mc-")?)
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
