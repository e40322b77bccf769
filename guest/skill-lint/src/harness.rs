//! The harnesses, and what a fault does to a skill in each.

use harness_policy::{Context, files};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Harness {
    Pi,
    Codex,
    #[serde(alias = "claude-code")]
    Claude,
    Copilot,
    Gemini,
    OpenCode,
}

impl Harness {
    pub const ALL: [Self; 6] =
        [Self::Pi, Self::Codex, Self::Claude, Self::Copilot, Self::Gemini, Self::OpenCode];
    /// Those that matter in any project.
    pub const USUAL: [Self; 3] = [Self::Pi, Self::Codex, Self::Claude];

    /// What shows that a project uses it. The usual ones need no sign.
    pub fn signs(self) -> &'static [&'static str] {
        match self {
            Self::Pi | Self::Codex | Self::Claude => &[],
            Self::Copilot => {
                &[".github/skills", ".github/hooks", ".github/copilot-instructions.md"]
            }
            Self::Gemini => &[".gemini"],
            Self::OpenCode => &[".opencode", "opencode.json", "opencode.jsonc"],
        }
    }

    pub fn is_used(self, cx: &Context) -> bool {
        self.signs().is_empty()
            || Self::named(&cx.harness) == Some(self)
            || self.signs().iter().any(|sign| files::stat(sign).is_ok())
    }

    /// One that is not usual has no say on a skill in another's folder.
    pub fn judges(self, path: &str) -> bool {
        let root = ROOTS.iter().find(|root| path.contains(**root));
        self.signs().is_empty() || root.is_none_or(|root| self.roots().contains(root))
    }

    /// The harness that `Context::harness` names.
    pub fn named(name: &str) -> Option<Self> {
        serde_json::from_value(name.into()).ok()
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Pi => "pi",
            Self::Codex => "Codex",
            Self::Claude => "Claude Code",
            Self::Copilot => "Copilot CLI",
            Self::Gemini => "Gemini CLI",
            Self::OpenCode => "OpenCode",
        }
    }

    /// The folders of a project in which it looks for skills.
    pub fn roots(self) -> &'static [&'static str] {
        match self {
            Self::Pi => &[".pi/skills", SHARED_ROOT],
            Self::Codex => &[".codex/skills", SHARED_ROOT],
            Self::Claude => &[CLAUDE_ROOT],
            Self::Copilot => &[".github/skills", SHARED_ROOT, CLAUDE_ROOT],
            Self::Gemini => &[".gemini/skills", SHARED_ROOT],
            Self::OpenCode => &[".opencode/skills", SHARED_ROOT, CLAUDE_ROOT],
        }
    }
}

pub const SHARED_ROOT: &str = ".agents/skills";
pub const CLAUDE_ROOT: &str = ".claude/skills";
pub const ROOTS: [&str; 7] = [
    ".pi/skills",
    ".codex/skills",
    SHARED_ROOT,
    CLAUDE_ROOT,
    ".github/skills",
    ".gemini/skills",
    ".opencode/skills",
];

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
    /// The others that were seen to drop it.
    pub others: &'static [Harness],
}

impl Fates {
    pub const LOADS: Self =
        Self { pi: Fate::Loads, codex: Fate::Loads, claude: Fate::Loads, others: &[] };
    pub const PI_DROPS: Self = Self { pi: Fate::Drops, ..Self::LOADS };
    pub const CODEX_DROPS: Self = Self { codex: Fate::Drops, ..Self::LOADS };
    pub const CLAUDE_DROPS: Self = Self { claude: Fate::Drops, ..Self::LOADS };
    /// No harness finds a description.
    pub const UNREADABLE: Self =
        Self { pi: Fate::Drops, codex: Fate::Drops, claude: Fate::Junk, others: &[] };
    pub const NO_FRONTMATTER: Self =
        Self::UNREADABLE.and(&[Harness::Copilot, Harness::Gemini, Harness::OpenCode]);
    pub const UNSEEN: Self = Self { claude: Fate::Drops, ..Self::NO_FRONTMATTER };

    pub const fn and(self, others: &'static [Harness]) -> Self {
        Self { others, ..self }
    }

    pub fn of(self, harness: Harness) -> Fate {
        match harness {
            Harness::Pi => self.pi,
            Harness::Codex => self.codex,
            Harness::Claude => self.claude,
            other => Fate::Drops.unless(!self.others.contains(&other)),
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
