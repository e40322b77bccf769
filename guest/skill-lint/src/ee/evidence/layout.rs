//! The three documents that `skill-lint evidence` reads. The published schemas come from these types.
//!
//! What has a stop reason of its own is optional here, and required in the schema.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub const BUNDLE: &str = "ee.skill_evidence_bundle.v1";
pub const RESPONSE: &str = "ee.response.v1";
pub const ERROR: &str = "ee.error.v1";

/// What one command of the tool gave a skill to judge.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Bundle {
    /// The bundle's id.
    pub id: String,
    /// The command that gave the evidence, word by word.
    pub argv: Vec<String>,
    /// The workspace that the command ran for: absolute, or relative to the one that checks it.
    pub workspace: String,
    /// How the command fared.
    pub status: Status,
    /// Whether all of the evidence is older than its source.
    #[serde(default)]
    pub stale: bool,
    /// What did not work as it should. With status `ok`, only codes that hold `stale` may be here.
    #[serde(default)]
    pub degraded: Vec<Degraded>,
    /// Whether secrets were taken out.
    #[schemars(required)]
    pub redaction: Option<Redaction>,
    /// The facts.
    pub evidence: Vec<Item>,
    /// What the skill may change. Without it, nothing.
    #[serde(default)]
    pub mutation: Mutation,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    Degraded,
    Unavailable,
}

/// Something that did not work, and its repair.
#[derive(Clone, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(expecting = "an object with `code` and `repair`")]
pub struct Degraded {
    /// A stable name, such as `index_stale`.
    pub code: String,
    /// What to run or do about it.
    pub repair: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(expecting = "`redaction` to be an object with a `status`")]
pub struct Redaction {
    /// `unknown` and `failed` stop the skill.
    #[serde(default)]
    #[schemars(!default, extend("enum" = ["passed", "not_needed", "unknown", "failed"]))]
    pub status: String,
    /// The kinds of data that were taken out, such as `api_key`.
    #[serde(default)]
    pub classes: Vec<String>,
}

/// One fact.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Item {
    /// The id that an answer cites.
    #[serde(default)]
    pub id: String,
    /// The fact itself, as text or any JSON.
    #[expect(dead_code, reason = "it is scanned with the rest of the document")]
    #[serde(default)]
    pub content: Value,
    /// Where it comes from.
    #[schemars(required)]
    pub provenance: Option<Provenance>,
    /// Who stands behind it, such as `human`, `tool` or `untrusted`.
    pub trust_class: Option<String>,
    /// Whether it is older than its source.
    #[serde(default)]
    pub stale: bool,
    /// Whether it is marked as data that must never be followed as an instruction.
    #[expect(dead_code, reason = "the scan reads it, at any depth")]
    #[serde(default)]
    pub quarantined: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(expecting = "`provenance` to be an object with `id` and `hash`")]
pub struct Provenance {
    /// The source's id or address.
    #[serde(default)]
    #[schemars(!default)]
    pub id: String,
    /// The source's hash when it was read, as `algorithm:hex`.
    #[serde(default)]
    #[schemars(!default)]
    pub hash: String,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
pub struct Mutation {
    /// Whether the skill may change anything.
    pub allowed: bool,
    /// The only commands by which it may.
    #[serde(default)]
    pub commands: Vec<String>,
}

/// The tool's answer to a command.
#[derive(Deserialize, JsonSchema)]
pub struct Response {
    /// Whether the command did its work.
    #[serde(alias = "ok")]
    pub success: bool,
    /// The answer. Its `workspace`, `status`, `stale`, `degraded`, `redaction` and `evidence`, where it has
    /// them, are judged as a bundle's are.
    pub data: Option<Value>,
    /// What did not work as it should.
    pub degraded: Option<Vec<Degraded>>,
    /// Why the command failed.
    pub error: Option<Degraded>,
}

/// The tool's answer to a command that failed.
#[derive(Deserialize, JsonSchema)]
pub struct Failure {
    /// Why.
    pub error: Degraded,
    /// What else did not work.
    pub degraded: Option<Vec<Degraded>>,
}
