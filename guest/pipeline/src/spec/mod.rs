//! The hardened spec.

mod stringify;

use harness_policy::{files, rule};
use policy_common::hash::sha256;
use policy_common::yaml::Node;

use crate::document::{self, Faults, Reader, field, filled};
use crate::papers;
use crate::project::Project;

rule! {
    /// A spec that is not YAML, lacks its intent or criteria, or has a field of the wrong type.
    ///
    /// The plan and the critic are built on the spec, so a run does not go on without a valid one.
    ///
    /// Example: A spec has an `intent` and no `acceptanceCriteria`.
    ///
    /// Instead: Add at least one criterion, under `deterministic` or `freeform`. The skill
    /// `harness-spec` shows a spec's shape.
    pub INVALID_SPEC = "invalid-spec";

    /// A spec whose file name or `specHash` is not the hash of its intent and criteria.
    ///
    /// Plans and verdicts point to a spec by its hash. `draft.yaml` is exempt.
    ///
    /// Example: A valid spec is saved as `.harness/specs/login.yaml`.
    ///
    /// Instead: Save it under the hash that `harness-host pipeline spec-hash FILE` prints, and put
    /// that in `specHash`.
    pub WRONG_SPEC_HASH = "wrong-spec-hash";
}

pub const DRAFT: &str = "draft.yaml";
const HASH_DIGITS: usize = 16;

pub struct Spec {
    pub hash: String,
    /// Covers the constraints too: all that a plan is built on.
    pub digest: String,
    pub intent: String,
}

/// The spec's hash, which needs only the two fields that it covers.
pub fn hash(contents: &[u8]) -> Result<String, Faults> {
    let (top, mut reader) = document::parse(INVALID_SPEC, contents)?;
    let hash = hash_of(&mut reader, &top);
    reader.finish(hash)
}

fn hash_of(reader: &mut Reader, top: &Node) -> String {
    let intent = reader.text(top, "intent");
    reader.require(top, "acceptanceCriteria");
    let criteria = field(top, "acceptanceCriteria").map(Node::to_json).unwrap_or_default();
    sha256(format!("{intent}{}", stringify::as_javascript(&criteria)))[..HASH_DIGITS].to_owned()
}

/// The spec in a file of this name.
pub fn read(name: &str, contents: &[u8]) -> Result<Spec, Faults> {
    let (top, mut reader) = document::parse(INVALID_SPEC, contents)?;
    let hash = hash_of(&mut reader, &top);
    let a_map = |node| Node::as_map(node).map(|_| node);
    let lists = "a map with `deterministic` and `freeform`";
    if let Some(criteria) = reader.optional(&top, "acceptanceCriteria", lists, a_map) {
        check_criteria(&mut reader, criteria);
    }
    reader.texts(&top, "constraints");
    for key in ["request", "createdAt"] {
        reader.optional(&top, key, "text", Node::text);
    }
    if let Some(context) = reader.optional(&top, "context", "a map", a_map) {
        reader.texts(context, "files");
        reader.texts(context, "wiki");
    }
    for pair in reader.maps(&top, "clarifiedQuestions", "`q` and `a`") {
        reader.text(pair, "q");
        reader.text(pair, "a");
    }
    if reader.faults.is_empty() && name != DRAFT {
        reader.faults.extend(wrong_hash(&top, name, &hash));
    }
    let constraints = field(&top, "constraints").map(Node::to_json).unwrap_or_default();
    let intent = top.get("intent").and_then(Node::text).unwrap_or_default().to_owned();
    reader.finish(Spec { digest: sha256(format!("{hash}{constraints}")), hash, intent })
}

fn check_criteria(reader: &mut Reader, criteria: &Node) {
    let faults = reader.faults.len();
    reader.only(criteria, &["deterministic", "freeform"]);
    let deterministic = reader.list(criteria, "deterministic");
    for item in deterministic {
        if filled(item).is_none() && item.as_map().is_none_or(<[_]>::is_empty) {
            reader.fault(item, "each item of `deterministic` must be text or a map".to_owned());
        }
    }
    let freeform = reader.texts(criteria, "freeform");
    if deterministic.is_empty() && freeform.is_empty() && reader.faults.len() == faults {
        reader.fault(criteria, "the spec has no acceptance criterion".to_owned());
    }
}

fn wrong_hash(top: &Node, name: &str, hash: &str) -> Option<harness_policy::Finding> {
    let stated = field(top, "specHash").filter(|stated| stated.text() != Some(hash));
    let help = match (stated.is_some(), name != format!("{hash}.yaml")) {
        (false, false) => return None,
        (true, false) => "put that in `specHash`".to_owned(),
        (false, true) => format!("name the file {hash}.yaml"),
        (true, true) => format!("put that in `specHash`, and name the file {hash}.yaml"),
    };
    let message = format!("the spec's hash is {hash}");
    Some(document::error(WRONG_SPEC_HASH, stated.unwrap_or(top), message).help(help))
}

/// The spec of this name in the project, or what is wrong with it.
pub fn load(project: Project, name: &str) -> Result<Spec, String> {
    let path = project.harness(&format!("specs/{name}"));
    let contents = papers::read(project, &path)?;
    read(name, &contents)
        .map_err(|faults| format!("{path}, {}", document::first_fault(&contents, &faults)))
}

/// Whether a valid spec has this hash.
pub fn exists(project: Project, hash: &str) -> bool {
    hash.bytes().all(|digit| digit.is_ascii_hexdigit())
        && load(project, &format!("{hash}.yaml")).is_ok()
}

/// The project's spec files, but for the draft.
pub fn files(project: Project) -> Vec<files::Entry> {
    let mut entries = files::list_dir(&project.harness("specs")).unwrap_or_default();
    entries.retain(|entry| {
        entry.name != DRAFT && [".yaml", ".yml"].iter().any(|end| entry.name.ends_with(end))
    });
    entries
}
