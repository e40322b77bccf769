//! Todo lists and items, as they are stored.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::stored::Unrecognized;

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Group {
    User,
    Project,
    Agent,
    System,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ListStatus {
    #[default]
    Open,
    Closed,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    HumanDecision,
    HumanApproval,
    BlockedPhase,
    AgentFollowUp,
    #[default]
    Informational,
}

impl Kind {
    /// Whether only a person may settle an item of this kind.
    pub fn is_for_a_person(self) -> bool {
        matches!(self, Self::HumanDecision | Self::HumanApproval | Self::BlockedPhase)
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    #[default]
    Open,
    InProgress,
    #[serde(alias = "resolved")]
    Done,
    Cancelled,
}

#[derive(
    Clone, Copy, Debug, Default, Deserialize, JsonSchema, Serialize, Eq, Ord, PartialEq, PartialOrd,
)]
#[serde(rename_all = "kebab-case")]
pub enum Priority {
    Urgent,
    High,
    #[default]
    Normal,
    Low,
}

#[derive(Clone, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct List {
    pub version: u32,
    pub id: String,
    pub title: String,
    pub group: Group,
    pub owner_id: String,
    pub description: Option<String>,
    pub project: Option<String>,
    #[serde(default)]
    pub status: ListStatus,
    #[serde(default)]
    pub trashed: bool,
    #[serde(flatten)]
    pub unrecognized: Unrecognized,
}

#[derive(Clone, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Resolution {
    pub by: String,
    pub at: String,
    pub note: Option<String>,
}

/// It has no time of last change, on which any two branches that touch it would conflict.
#[derive(Clone, Default, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Item {
    pub version: u32,
    pub id: String,
    pub list_id: String,
    pub title: String,
    pub kind: Kind,
    pub owner_id: String,
    pub department: Option<String>,
    pub project: Option<String>,
    pub phase: Option<String>,
    pub body: Option<String>,
    #[serde(default)]
    pub options: Vec<String>,
    #[serde(default)]
    pub links: Vec<String>,
    #[serde(default)]
    pub priority: Priority,
    pub due: Option<String>,
    pub requested_by: String,
    pub created_at: String,
    pub status: Status,
    pub resolution: Option<Resolution>,
    #[serde(default)]
    pub trashed: bool,
    #[serde(flatten)]
    pub unrecognized: Unrecognized,
}

impl Item {
    pub fn is_open(&self) -> bool {
        !self.trashed && matches!(self.status, Status::Open | Status::InProgress)
    }
}

/// The word that stands for a value in JSON and on the command line.
pub fn word(value: &impl Serialize) -> String {
    let value = serde_json::to_value(value).unwrap_or_default();
    value.as_str().unwrap_or_default().to_owned()
}
