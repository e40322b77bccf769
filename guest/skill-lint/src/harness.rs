//! The harnesses, and what a fault does to a skill in each.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Harness {
    Pi,
    Codex,
    #[serde(alias = "claude-code")]
    Claude,
}

impl Harness {
    pub const ALL: [Self; 3] = [Self::Pi, Self::Codex, Self::Claude];

    /// The harness that `Context::harness` names.
    pub fn named(name: &str) -> Option<Self> {
        serde_json::from_value(name.into()).ok()
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Pi => "pi",
            Self::Codex => "Codex",
            Self::Claude => "Claude Code",
        }
    }

    /// The folders of a project in which it looks for skills.
    pub fn roots(self) -> &'static [&'static str] {
        match self {
            Self::Pi => &[".pi/skills", SHARED_ROOT],
            Self::Codex => &[".codex/skills", SHARED_ROOT],
            Self::Claude => &[CLAUDE_ROOT],
        }
    }
}

pub const SHARED_ROOT: &str = ".agents/skills";
pub const CLAUDE_ROOT: &str = ".claude/skills";
pub const ROOTS: [&str; 4] = [".pi/skills", ".codex/skills", SHARED_ROOT, CLAUDE_ROOT];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Loads,
    /// Listed with a heading or `---` for a description, so the model never picks it.
    Junk,
    Drops,
}

impl Fate {
    pub fn unless(self, loads: bool) -> Self {
        if loads { Self::Loads } else { self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fates {
    pub pi: Fate,
    pub codex: Fate,
    pub claude: Fate,
}

impl Fates {
    pub const LOADS: Self = Self { pi: Fate::Loads, codex: Fate::Loads, claude: Fate::Loads };
    pub const PI_DROPS: Self = Self { pi: Fate::Drops, ..Self::LOADS };
    pub const CODEX_DROPS: Self = Self { codex: Fate::Drops, ..Self::LOADS };
    pub const CLAUDE_DROPS: Self = Self { claude: Fate::Drops, ..Self::LOADS };
    /// No harness finds a description.
    pub const UNREADABLE: Self = Self { pi: Fate::Drops, codex: Fate::Drops, claude: Fate::Junk };
    pub const UNSEEN: Self = Self { claude: Fate::Drops, ..Self::UNREADABLE };

    pub fn of(self, harness: Harness) -> Fate {
        match harness {
            Harness::Pi => self.pi,
            Harness::Codex => self.codex,
            Harness::Claude => self.claude,
        }
    }

    /// What befalls the skill in these harnesses, unless all of them load it.
    pub fn describe(self, harnesses: &[Harness]) -> Option<String> {
        let meeting = |fate: Fate| {
            let hit = Harness::ALL
                .into_iter()
                .filter(|it| harnesses.contains(it) && self.of(*it) == fate);
            listed(&hit.map(Harness::title).collect::<Vec<_>>())
        };
        let drops = meeting(Fate::Drops).map(|names| format!("{names} will not load the skill"));
        let junk = meeting(Fate::Junk)
            .map(|names| format!("{names} will list it without its description"));
        drops.into_iter().chain(junk).reduce(|drops, junk| format!("{drops}, and {junk}"))
    }
}

/// `a`, `a and b`, or `a, b and c`.
pub fn listed(names: &[&str]) -> Option<String> {
    Some(match names.split_last()? {
        (only, []) => (*only).to_owned(),
        (last, rest) => format!("{} and {last}", rest.join(", ")),
    })
}
