//! The order of phases, who works on each, and the values that a Phase file may hold.

use policy_common::spelling::nearest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One phase of the lifecycle.
#[derive(Clone, Debug, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Phase {
    /// Letters, digits and underscores. It also names the phase's work-products.
    pub name: String,
    /// The role that works on the phase and writes its values.
    pub role: String,
    /// The skill to use, where it is not named as the role.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skill: Option<String>,
    /// For an evaluation, the earlier phase that it judges.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub judges: Option<String>,
    /// Makes the phase a gate point, with this short name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gate: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Progress {
    Started,
    Completed,
    Blocked,
}

impl Progress {
    pub const ALL: [Self; 3] = [Self::Started, Self::Completed, Self::Blocked];

    pub fn word(self) -> &'static str {
        match self {
            Self::Started => "Started",
            Self::Completed => "Completed",
            Self::Blocked => "Blocked",
        }
    }
}

/// A phase value, such as `Spec_Eval_Completed`. `phase` is a place in the lifecycle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Position {
    pub phase: usize,
    pub progress: Progress,
}

#[derive(Deserialize, JsonSchema, Serialize)]
#[serde(transparent)]
pub struct Lifecycle(Vec<Phase>);

impl Default for Lifecycle {
    fn default() -> Self {
        let phases = [
            ("Create", "runner", None, None),
            ("Vision", "thinker", None, None),
            ("Vision_Eval", "evaluator", Some("Vision"), Some("G1")),
            ("Research", "thinker", None, Some("G2")),
            ("Spec", "thinker", None, None),
            ("Spec_Eval", "evaluator", Some("Spec"), Some("G3")),
            ("Plan", "thinker", None, None),
            ("Plan_Eval", "evaluator", Some("Plan"), Some("G4")),
            ("Execute", "worker", None, None),
            ("Execute_Eval", "evaluator", Some("Execute"), Some("G5")),
            ("Verify", "evaluator", Some("Execute"), Some("G6")),
            ("Extract", "worker", None, None),
            ("Extract_Eval", "evaluator", Some("Extract"), Some("G7")),
            ("Complete", "runner", None, None),
        ];
        let phases = phases.map(|(name, role, judges, gate)| Phase {
            name: name.to_owned(),
            role: format!("project-{role}"),
            skill: (name == "Create").then(|| "project-create".to_owned()),
            judges: judges.map(str::to_owned),
            gate: gate.map(str::to_owned),
        });
        Self(phases.into())
    }
}

impl std::ops::Deref for Lifecycle {
    type Target = [Phase];

    fn deref(&self) -> &[Phase] {
        &self.0
    }
}

/// A name without its letter case and separators, so that `spec eval` is `Spec_Eval`.
pub fn folded(name: &str) -> String {
    letters(name).collect()
}

fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase)
}

fn is_same(one: &str, other: &str) -> bool {
    letters(one).eq(letters(other))
}

/// Why a word was not understood, and the valid word nearest to it.
pub struct Unknown {
    pub message: String,
    pub nearest: Option<String>,
}

impl std::fmt::Display for Unknown {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)?;
        self.nearest.iter().try_for_each(|nearest| write!(f, "; did you mean `{nearest}`?"))
    }
}

impl Lifecycle {
    pub fn validate(&self) -> Result<(), String> {
        if self.len() < 2 {
            return Err("`lifecycle` needs at least two phases".to_owned());
        }
        for (at, Phase { name, role, judges, gate, .. }) in self.iter().enumerate() {
            let is_word = name.chars().all(|c| c.is_alphanumeric() || c == '_');
            let shares_gate = |other: &Phase| gate.is_some() && other.gate == *gate;
            let fault = if !is_word || folded(name).is_empty() {
                "needs a name of letters, digits and underscores"
            } else if self.find(name) != Some(at) {
                "is listed twice"
            } else if role.trim().is_empty() {
                "has no role"
            } else if judges.is_some() && self.judged_by(at).is_none_or(|judged| judged >= at) {
                "must judge a phase that comes before it"
            } else if self[..at].iter().any(shares_gate) {
                "has the gate name of an earlier phase"
            } else {
                continue;
            };
            return Err(format!("`lifecycle`: phase `{name}` {fault}"));
        }
        Ok(())
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.iter().position(|phase| is_same(&phase.name, name))
    }

    pub fn last_phase(&self) -> usize {
        self.len() - 1
    }

    pub fn judged_by(&self, evaluation: usize) -> Option<usize> {
        self.find(self[evaluation].judges.as_deref()?)
    }

    pub fn names(&self, phases: &[usize]) -> Vec<&str> {
        phases.iter().map(|&phase| self[phase].name.as_str()).collect()
    }

    pub fn value(&self, position: Position) -> String {
        format!("{}_{}", self[position.phase].name, position.progress.word())
    }

    pub fn completed(&self, phase: usize) -> String {
        self.value(Position { phase, progress: Progress::Completed })
    }

    pub fn positions(&self) -> impl Iterator<Item = Position> + use<> {
        (0..self.len()).flat_map(|phase| Progress::ALL.map(|progress| Position { phase, progress }))
    }

    /// Reads a phase value. The last phase's bare name means that it is completed.
    pub fn position(&self, value: &str) -> Result<Position, Unknown> {
        let word = folded(value);
        let spelled = Progress::ALL.into_iter().find_map(|progress| {
            let name = word.strip_suffix(&folded(progress.word()))?;
            Some(Position { phase: self.find(name)?, progress })
        });
        let end = Position { phase: self.last_phase(), progress: Progress::Completed };
        spelled.or_else(|| (self.find(value) == Some(end.phase)).then_some(end)).ok_or_else(|| {
            let values: Vec<_> = self.positions().map(|position| self.value(position)).collect();
            // A phase's bare name lacks only its ending, however near another phase's value is.
            let begun =
                self.find(value).map(|phase| Position { phase, progress: Progress::Started });
            Unknown {
                message: format!("`{}` is not a phase value", shortened(value)),
                nearest: begun.map(|position| self.value(position)).or_else(|| {
                    nearest(&shortened(value), values.iter().map(String::as_str)).map(str::to_owned)
                }),
            }
        })
    }

    pub fn gate_points(&self) -> impl Iterator<Item = usize> {
        (0..self.len()).filter(|&phase| self[phase].gate.is_some())
    }

    /// Reads a gate, given by its phase or its short name.
    pub fn gate(&self, word: &str) -> Result<usize, Unknown> {
        let spellings = |phase: usize| {
            [self[phase].name.as_str(), self[phase].gate.as_deref().unwrap_or_default()]
        };
        let is_it = |spelling: &&str| is_same(spelling, word);
        self.gate_points().find(|&phase| spellings(phase).iter().any(is_it)).ok_or_else(|| {
            // A phase that is no gate point most likely stands for its evaluation.
            let meant = self.find(word).and_then(|phase| {
                self.gate_points().find(|&gate| self.judged_by(gate) == Some(phase))
            });
            let nearest = meant
                .map(|gate| self[gate].name.as_str())
                .or_else(|| nearest(&shortened(word), self.gate_points().flat_map(spellings)));
            Unknown {
                message: format!("`{}` is not a gate point", shortened(word)),
                nearest: nearest.map(str::to_owned),
            }
        })
    }

    /// Reads gates as typed, in lifecycle order. `none` alone is the empty set.
    pub fn gates(&self, typed: &[String]) -> Result<Vec<usize>, String> {
        let words = typed.iter().flat_map(|text| text.split([',', '[', ']'])).map(str::trim);
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        if matches!(words[..], [word] if word.eq_ignore_ascii_case("none")) {
            return Ok(Vec::new());
        }
        let mut gates = Vec::new();
        for word in words {
            match self.gate(word) {
                Ok(gate) => gates.push(gate),
                Err(unknown) => {
                    let several = word.split_whitespace().map(|part| self.gate(part));
                    let several: Result<Vec<_>, _> = several.collect();
                    gates.extend(several.map_err(|_| format!("{unknown}\n{}", self.choices()))?);
                }
            }
        }
        gates.sort_unstable();
        gates.dedup();
        Ok(gates)
    }

    pub fn choices(&self) -> String {
        let points = self
            .iter()
            .filter_map(|phase| Some(format!("{} {}", phase.gate.as_ref()?, phase.name)));
        format!("The gate points are: {}.", points.collect::<Vec<_>>().join(", "))
    }

    /// The lifecycle's role that a session's role stands for; a plug-in puts its name before it.
    pub fn known_role(&self, role: &str) -> Option<&str> {
        let bare = role.rsplit([':', '/']).next().unwrap_or(role);
        self.iter()
            .map(|phase| phase.role.as_str())
            .find(|known| known.eq_ignore_ascii_case(role) || known.eq_ignore_ascii_case(bare))
    }
}

/// Users' text on one line, and short enough to quote.
pub fn shortened(text: &str) -> String {
    const MOST: usize = 200;
    let line = text.split_whitespace().take(MOST).collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(MOST) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}
