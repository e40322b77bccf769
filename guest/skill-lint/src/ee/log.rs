//! `skill-lint log`: one record a skill, for a project's end-to-end logs.

use harness_policy::{Context, Reply, Result, Severity, files};
use policy_common::markdown;
use policy_common::yaml::Node;
use policy_common::{hash, secrets, text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::commands;
use super::evidence::{self, Assessment, Decision, Quarantine};
use super::masking::masked;
use super::tables::{TableRow, Tables};
use super::{Standard, fixtures, output};
use crate::report::Report;
use crate::skill::{FILE_NAME, Skill, split_path};
use crate::{SkillLint, check, walk};

pub const SCHEMA: &str = "ee.skill_standards.lint_log.v1";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    /// A skill, or a folder of skills.
    #[schemars(extend("format" = "path"))]
    path: String,
    /// The evidence that the skill was given.
    #[schemars(extend("format" = "path"))]
    bundle: Option<String>,
    /// The answer that the skill gave.
    #[schemars(extend("format" = "path"))]
    output: Option<String>,
}

/// How one skill stands against the `ee` profile. Paths start at the workspace.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    schema: &'static str,
    /// The skill's file.
    path: String,
    required_files: Vec<RequiredFile>,
    /// The frontmatter; null where it cannot be read.
    metadata: Value,
    /// The tool's commands that the skill shows, without those that it forbids.
    commands: Vec<String>,
    /// Null without `--bundle`, as are the other facts about the evidence.
    bundle_path: Option<String>,
    bundle_hash: Option<String>,
    provenance_ids: Vec<String>,
    redaction_status: Option<String>,
    redaction_classes: Vec<String>,
    trust_classes: Vec<String>,
    degraded_codes: Vec<String>,
    quarantine_status: Option<Quarantine>,
    /// The matrix's rows that name the skill or one of its commands; null without that file.
    matrix_rows: Option<Vec<TableRow>>,
    /// The README's rows that do; null without that file.
    workflow_rows: Option<Vec<TableRow>>,
    /// Null without `--output`.
    output_artifact: Option<Artifact>,
    /// The skill's first error, else the evidence's, else the answer's; null where there is none.
    first_missing_requirement: Option<Requirement>,
}

#[derive(Serialize, JsonSchema)]
struct RequiredFile {
    /// `SKILL.md`, or what a fixture is needed for.
    name: String,
    /// Null where there is no such file.
    path: Option<String>,
}

#[derive(Clone, Serialize, JsonSchema)]
struct Artifact {
    path: String,
    /// SHA-256 of its bytes; null where it is missing.
    hash: Option<String>,
}

#[derive(Clone, Serialize, JsonSchema)]
struct Requirement {
    /// A rule's name, or a reason's code.
    rule: String,
    message: String,
}

pub fn run(settings: &SkillLint, cx: &Context, arguments: &Arguments) -> Result<Reply> {
    let paths = match files::stat(&arguments.path)?.is_dir() {
        true => walk::skills_below(&arguments.path),
        false if split_path(&arguments.path).1.eq_ignore_ascii_case(FILE_NAME) => {
            vec![arguments.path.clone()]
        }
        false => Vec::new(),
    };
    if paths.is_empty() {
        return Err(format!("{} holds no skill", cx.relative(&arguments.path)).into());
    }
    let standard = &settings.ee;
    let logger = Logger {
        settings,
        cx,
        matrix: Tables::read(cx, &standard.matrix)?,
        readme: Tables::read(cx, &standard.readme)?,
        bundle: arguments
            .bundle
            .as_deref()
            .map(|path| (cx.relative(path), evidence::of_file(cx, path))),
        output: arguments.output.as_deref().map(|path| answer(standard, cx, path)),
    };
    let records = paths.iter().map(|path| logger.record(path)).collect::<Result<Vec<_>>>()?;
    let lines = records.iter().map(serde_json::to_string).collect::<Result<Vec<_>, _>>()?;
    Reply::new(lines.join("\n"), &records)
}

struct Logger<'a> {
    settings: &'a SkillLint,
    cx: &'a Context,
    matrix: Option<Tables<'a>>,
    readme: Option<Tables<'a>>,
    bundle: Option<(&'a str, Assessment)>,
    output: Option<(Artifact, Option<Requirement>)>,
}

impl Logger<'_> {
    fn record(&self, path: &str) -> Result<Record> {
        let standard = &self.settings.ee;
        let contents = files::read(path)?;
        let mut report = Report::new(self.settings.harnesses(self.cx));
        let skill = check::default_profile(path, &contents, &mut report);
        report.findings.extend(skill.iter().flat_map(|skill| super::check(standard, skill)));
        let runs = skill.as_ref().map(|it| {
            commands::runs(&standard.tool, &it.text, &markdown::parse(&it.text, it.body))
        });
        let runs = runs.unwrap_or_default();
        let mut commands: Vec<String> = Vec::new();
        for command in runs.iter().map(|run| secrets::mask(&run.words.join(" "))) {
            commands.extend((!commands.contains(&command)).then_some(command));
        }
        let name = skill.as_ref().map_or(split_path(split_path(path).0).1, Skill::name);
        let rows = |tables: &Option<Tables>| {
            tables.as_ref().map(|tables| tables.rows_for(name, &standard.tool, &runs))
        };
        let assessment = self.bundle.as_ref().map(|(_, assessment)| assessment);
        let list =
            |field: fn(&Assessment) -> Vec<String>| assessment.map(field).unwrap_or_default();

        let error = report.findings.into_iter().find(|finding| finding.severity == Severity::Error);
        let stop =
            assessment.filter(|it| it.decision == Decision::Stop).and_then(|it| it.reasons.first());
        let first_missing_requirement = error
            .map(|finding| Requirement { rule: finding.rule, message: finding.message })
            .or(stop.map(|reason| Requirement {
                rule: reason.code.to_owned(),
                message: reason.message.clone(),
            }))
            .or_else(|| self.output.as_ref()?.1.clone());
        Ok(Record {
            schema: SCHEMA,
            path: self.cx.relative(path).to_owned(),
            required_files: self.required_files(path)?,
            metadata: masked(
                skill
                    .as_ref()
                    .and_then(|it| it.fields.as_ref())
                    .map(Node::to_json)
                    .unwrap_or_default(),
                "",
            ),
            commands,
            bundle_path: self.bundle.as_ref().map(|(path, _)| (*path).to_owned()),
            bundle_hash: assessment.and_then(|it| it.hash.clone()),
            provenance_ids: list(|it| it.provenance_ids.clone()),
            redaction_status: assessment.and_then(|it| it.redaction_status.clone()),
            redaction_classes: list(|it| it.redaction_classes.clone()),
            trust_classes: list(|it| it.trust_classes.clone()),
            degraded_codes: list(|it| {
                it.degraded.iter().map(|degraded| degraded.code.clone()).collect()
            }),
            quarantine_status: assessment.map(|it| it.quarantine),
            matrix_rows: rows(&self.matrix),
            workflow_rows: rows(&self.readme),
            output_artifact: self.output.as_ref().map(|(artifact, _)| artifact.clone()),
            first_missing_requirement,
        })
    }

    fn required_files(&self, path: &str) -> Result<Vec<RequiredFile>> {
        let (folder, file) = split_path(path);
        let shipped = fixtures::list(folder)
            .map_err(|error| format!("{error}; name the skill's folder, not its file"))?;
        let required = |name: &str, file: Option<&str>| RequiredFile {
            name: name.to_owned(),
            path: file.map(|file| self.cx.relative(&format!("{folder}/{file}")).to_owned()),
        };
        let cases = self
            .settings
            .ee
            .fixtures
            .iter()
            .map(|case| required(case, fixtures::find(&shipped, case).map(String::as_str)));
        Ok([required(FILE_NAME, Some(file).filter(|file| *file == FILE_NAME))]
            .into_iter()
            .chain(cases)
            .collect())
    }
}

fn answer(standard: &Standard, cx: &Context, path: &str) -> (Artifact, Option<Requirement>) {
    let contents = files::read(path);
    let hash = contents.as_ref().ok().map(|contents| format!("sha256:{}", hash::sha256(contents)));
    let text = contents
        .as_ref()
        .map_err(ToString::to_string)
        .and_then(|it| text::decode(it).map_err(|error| format!("{path}: {error}")));
    let fault = match text {
        Ok(text) => output::check(standard, text)
            .into_iter()
            .next()
            .map(|it| Requirement { rule: it.rule, message: it.message }),
        Err(message) => Some(Requirement { rule: "missing".to_owned(), message }),
    };
    (Artifact { path: cx.relative(path).to_owned(), hash }, fault)
}
