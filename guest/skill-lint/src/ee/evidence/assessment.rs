//! Stop or go on a document, and why.

use harness_policy::Context;
use policy_common::{hash, text};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::layout::{
    BUNDLE, Bundle, Degraded, ERROR, Failure, Item, Mutation, RESPONSE, Redaction, Response, Status,
};
use super::scan::Scan;
use crate::ee::masking::{safe, safe_argv};

#[derive(Clone, Copy, Default, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    #[default]
    Go,
    Stop,
}

#[derive(Clone, Copy, Default, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Quarantine {
    #[default]
    NotNeeded,
    Quarantined,
    Missing,
}

#[derive(Serialize, JsonSchema)]
pub struct Reason {
    /// A stable name, such as `no-provenance`.
    pub code: &'static str,
    pub message: String,
}

/// Holds no evidence text, and what it takes from the document has its secrets masked.
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Assessment {
    pub decision: Decision,
    /// Why to stop.
    pub reasons: Vec<Reason>,
    /// SHA-256 of the document as compact JSON with sorted keys; null where it is no JSON.
    pub hash: Option<String>,
    /// The bundle's id.
    pub id: Option<String>,
    /// The command that gave the evidence.
    pub argv: Vec<String>,
    pub provenance_ids: Vec<String>,
    pub redaction_status: Option<String>,
    pub redaction_classes: Vec<String>,
    pub trust_classes: Vec<String>,
    /// The document's degraded codes and its error, with their repairs.
    pub degraded: Vec<Degraded>,
    /// `missing` where injection-like text is not quarantined.
    pub quarantine: Quarantine,
    pub mutation: Mutation,
}

impl Assessment {
    pub fn stopped(code: &'static str, message: String) -> Self {
        let mut assessment = Self::default();
        assessment.stop(code, message);
        assessment
    }

    pub fn of(cx: &Context, contents: &[u8]) -> Self {
        let parsed = text::decode(contents).map_err(|error| error.to_string()).and_then(|text| {
            serde_json::from_str::<Value>(text::without_bom(text))
                .map_err(|error| error.to_string())
        });
        let mut document = match parsed {
            Ok(document) => document,
            Err(cause) => {
                return Self::stopped("invalid-json", format!("the evidence is not JSON: {cause}"));
            }
        };
        document.sort_all_objects();
        let hash = Some(format!("sha256:{}", hash::sha256(document.to_string())));
        let mut this = Self { hash, ..Self::default() };
        let read = match document.get("schema").and_then(Value::as_str) {
            Some(BUNDLE) => typed(&document).map(|bundle| this.bundle(cx, bundle)),
            Some(RESPONSE) => {
                typed(&document).and_then(|response| this.response(cx, response, &document))
            }
            Some(ERROR) => typed(&document)
                .map(|failure: Failure| this.failure(Some(failure.error), failure.degraded)),
            _ => Err(format!(
                "`schema` is none of {BUNDLE}, {RESPONSE} and {ERROR}, which this release reads"
            )),
        };
        if let Err(cause) = read {
            this.stop("invalid-layout", cause);
        }
        this.scan(&Scan::of(&document));
        this
    }

    fn stop(&mut self, code: &'static str, message: impl Into<String>) {
        self.decision = Decision::Stop;
        self.reasons.push(Reason { code, message: message.into() });
    }

    fn bundle(&mut self, cx: &Context, bundle: Bundle) {
        self.id = Some(safe(&bundle.id));
        self.argv = safe_argv(&bundle.argv);
        self.mutation = Mutation {
            commands: bundle.mutation.commands.iter().map(|it| safe(it)).collect(),
            ..bundle.mutation
        };
        self.keep(bundle.degraded);
        // Staleness that the bundle owns up to is the skill's to weigh.
        if bundle.status != Status::Ok || !self.degraded.iter().all(is_about_staleness) {
            self.stop_for(bundle.status);
        }
        self.workspace(cx, &bundle.workspace);
        self.redaction(bundle.redaction);
        if bundle.evidence.is_empty() && bundle.status == Status::Ok {
            self.stop("no-evidence", "the bundle holds no evidence");
        }
        self.items(&bundle.evidence, bundle.stale);
    }

    fn response(
        &mut self,
        cx: &Context,
        response: Response,
        envelope: &Value,
    ) -> Result<(), String> {
        if !response.success || response.error.is_some() {
            self.failure(response.error, response.degraded);
            return Ok(());
        }
        self.keep(response.degraded.unwrap_or_default());
        let data = response.data.unwrap_or_default();
        let field = |name: &str| {
            [&data, envelope]
                .into_iter()
                .filter_map(|it| it.get(name))
                .find(|value| !value.is_null())
        };
        self.keep(
            data.get("degraded")
                .filter(|it| it.is_array())
                .map(typed)
                .transpose()?
                .unwrap_or_default(),
        );
        let statuses = [&data, envelope].into_iter().filter_map(|it| it.get("status")?.as_str());
        let mut statuses = statuses.filter_map(|status| typed(&status.to_lowercase().into()).ok());
        let status = statuses.find(|status| *status != Status::Ok).unwrap_or(Status::Ok);
        if status != Status::Ok
            || !self.degraded.is_empty()
            || data.get("degraded") == Some(&Value::Bool(true))
        {
            self.stop_for(status);
        }
        if data.is_null() {
            self.stop("no-evidence", "the response has no `data`");
        }
        if let Some(workspace) = field("workspace").and_then(Value::as_str) {
            self.workspace(cx, workspace);
        }
        if field("redaction").or(field("evidence")).is_some() {
            self.redaction(field("redaction").map(typed).transpose()?);
        }
        let items: Vec<Item> = field("evidence").map(typed).transpose()?.unwrap_or_default();
        self.items(&items, field("stale") == Some(&Value::Bool(true)));
        Ok(())
    }

    fn failure(&mut self, error: Option<Degraded>, degraded: Option<Vec<Degraded>>) {
        self.keep(error.into_iter().chain(degraded.into_iter().flatten()).collect());
        self.stop("failed", "the tool reports an error");
    }

    fn keep(&mut self, degraded: Vec<Degraded>) {
        self.degraded.extend(
            degraded.into_iter().map(|it| Degraded {
                code: safe(&it.code),
                repair: it.repair.as_deref().map(safe),
            }),
        );
    }

    fn stop_for(&mut self, status: Status) {
        match status {
            Status::Unavailable => self.stop("unavailable", "the tool is unavailable"),
            _ => self.stop("degraded", "the tool is degraded"),
        }
    }

    fn workspace(&mut self, cx: &Context, workspace: &str) {
        if workspace.is_empty() || cx.absolute(workspace) != cx.workspace {
            self.stop(
                "other-workspace",
                format!("the evidence is for `{}`, not for {}", safe(workspace), cx.workspace),
            );
        }
    }

    fn redaction(&mut self, redaction: Option<Redaction>) {
        let status = redaction
            .as_ref()
            .map(|it| it.status.as_str())
            .filter(|it| ["passed", "not_needed", "failed"].contains(it));
        match status {
            None => {
                self.stop("redaction-unknown", "it is unknown whether the evidence was redacted")
            }
            Some("failed") => self.stop("redaction-failed", "redaction failed"),
            Some(_) => {}
        }
        self.redaction_status = Some(status.unwrap_or("unknown").to_owned());
        self.redaction_classes = distinct(redaction.iter().flat_map(|it| &it.classes));
    }

    fn items(&mut self, items: &[Item], all_stale: bool) {
        let name = |(index, item): (usize, &Item)| {
            if item.id.is_empty() { format!("item {}", index + 1) } else { safe(&item.id) }
        };
        let has_source = |item: &Item| {
            item.provenance
                .as_ref()
                .is_some_and(|it| !it.id.trim().is_empty() && !it.hash.trim().is_empty())
        };
        let orphans: Vec<_> =
            items.iter().enumerate().filter(|(_, item)| !has_source(item)).map(name).collect();
        if !orphans.is_empty() {
            self.stop(
                "no-provenance",
                format!("no provenance id and hash for {}", some_of(&orphans)),
            );
        }
        if (all_stale || items.iter().any(|item| item.stale))
            && !self.degraded.iter().any(is_about_staleness)
        {
            self.stop("stale", "evidence is stale, and no degraded code says so");
        }
        self.provenance_ids =
            distinct(items.iter().filter_map(|item| Some(&item.provenance.as_ref()?.id)));
        self.trust_classes = distinct(items.iter().filter_map(|item| item.trust_class.as_ref()));
    }

    fn scan(&mut self, scan: &Scan) {
        if !scan.secrets.is_empty() {
            self.redaction_status = Some("failed".to_owned());
            self.stop(
                "redaction-failed",
                format!("a secret was left in at {}", some_of(&scan.secrets)),
            );
        }
        if !scan.injections.is_empty() {
            self.quarantine = Quarantine::Missing;
            self.stop(
                "not-quarantined",
                format!("injection-like text is not quarantined at {}", some_of(&scan.injections)),
            );
        } else if scan.quarantined > 0 {
            self.quarantine = Quarantine::Quarantined;
        }
    }
}

fn is_about_staleness(degraded: &Degraded) -> bool {
    degraded.code.to_lowercase().contains("stale")
}

/// Serde's message, without the value that it would quote.
fn typed<T: DeserializeOwned>(value: &Value) -> Result<T, String> {
    T::deserialize(value).map_err(|error| {
        let message = error.to_string();
        match message.rsplit_once(", expected ") {
            Some((_, expected)) => {
                format!("a value is not as the schema has it: expected {expected}")
            }
            None => safe(&message),
        }
    })
}

fn distinct<'a>(texts: impl Iterator<Item = &'a String>) -> Vec<String> {
    let mut texts: Vec<_> = texts.filter(|text| !text.is_empty()).map(|text| safe(text)).collect();
    texts.sort();
    texts.dedup();
    texts
}

fn some_of(names: &[String]) -> String {
    const MOST: usize = 5;
    let named = names[..names.len().min(MOST)].join(", ");
    if names.len() > MOST { format!("{named} and {} more", names.len() - MOST) } else { named }
}
