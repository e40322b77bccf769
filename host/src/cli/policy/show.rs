use std::io::Write;

use anyhow::Result;
use serde_json::{Value, json};

use crate::Host;
use crate::cli::Global;
use crate::cli::output::{self, BOLD, DIM};
use crate::config::shared::short;
use crate::config::{Mode, Origin, Policy, schema};
use crate::engine::commands::parameters;
use crate::sandbox::grants::Grants;
use crate::sandbox::wit::Manifest;
use crate::text::{one_line, printable};

/// List the policies, whether each acts here, and where its rules come from
#[derive(clap::Args)]
pub struct List {
    /// Print an array of policies
    #[arg(long)]
    json: bool,
}

/// Show a policy's events, grants, settings, rules and commands
#[derive(clap::Args)]
pub struct Inspect {
    /// The policy's name
    name: String,
    /// Print all of it as JSON, with the schemas
    #[arg(long)]
    json: bool,
}

pub fn grant_lines(grants: &Grants) -> Vec<String> {
    let lists = [("read", &grants.read), ("write", &grants.write), ("env", &grants.env)];
    let lines = lists
        .into_iter()
        .filter(|(_, items)| !items.is_empty())
        .map(|(verb, items)| format!("{verb} {}", items.join(", ")));
    let flags = [
        (grants.model, "ask the model"),
        (grants.repo, "ask git for the branch and the changed files"),
        (grants.rewrite, "replace tools' output"),
    ];
    lines
        .chain(flags.into_iter().filter(|(has, _)| *has).map(|(_, line)| line.to_owned()))
        .collect()
}

fn overview(host: &Host, policy: &Policy, manifest: Option<&Manifest>) -> Value {
    json!({
        "name": policy.name,
        "version": manifest.map(|manifest| &manifest.version),
        "summary": manifest.map(|manifest| &manifest.summary),
        "mode": policy.mode,
        "onFailure": policy.on_failure,
        "active": policy.mode != Mode::Off && policy.broken.is_none() && host.is_active(policy),
        "component": policy.source.file,
        "sha256": policy.source.sha256,
        "error": policy.broken,
        "managed": policy.managed.is_some(),
        "origins": policy.origins,
    })
}

fn origin_line(origin: &Origin) -> String {
    let Origin { layer, folder, shared, rules, keys } = origin;
    let place = match shared {
        Some(pinned) => format!("{} ({})", pinned.set(), short(&pinned.commit)),
        None => folder.clone().unwrap_or_default(),
    };
    let parts = [("rules", rules), ("sets", keys)].into_iter().filter(|(_, it)| !it.is_empty());
    let parts: Vec<_> = parts.map(|(what, names)| format!("{what} {}", names.join(", "))).collect();
    let said = if parts.is_empty() { "names it".to_owned() } else { parts.join("; ") };
    printable(&format!("{layer}, {place}: {said}")).into_owned()
}

fn plain(value: &Value) -> String {
    printable(value.as_str().unwrap_or_default()).into_owned()
}

impl List {
    pub fn run(self, global: &Global) -> Result<()> {
        let host = global.open()?;
        host.plan.overruled.iter().for_each(|message| output::warn(message));
        let rows: Vec<Value> = host
            .plan
            .policies
            .iter()
            .map(|policy| overview(&host, policy, host.manifest(policy).ok().as_ref()))
            .collect();
        if self.json {
            return Ok(output::print_json(&rows)?);
        }
        let (mut out, width) = (
            output::stdout(),
            host.plan.policies.iter().map(|policy| policy.name.len()).max().unwrap_or(0),
        );
        for (row, policy) in rows.iter().zip(&host.plan.policies) {
            let (state, text) = match &row["error"] {
                Value::Null if row["active"] == false && row["mode"] != "off" => {
                    (format!("{}, idle here", plain(&row["mode"])), plain(&row["summary"]))
                }
                Value::Null => (plain(&row["mode"]), plain(&row["summary"])),
                error => ("broken".to_owned(), plain(error)),
            };
            let component = row["component"]
                .as_str()
                .map(|file| format!(" ({})", printable(file)))
                .unwrap_or_default();
            writeln!(
                out,
                "{BOLD}{:width$}{BOLD:#}  {state:18}  {text}{DIM}{component}{DIM:#}",
                plain(&row["name"])
            )?;
            policy.origins.iter().try_for_each(|it| writeln!(out, "  {}", origin_line(it)))?;
        }
        Ok(out.flush()?)
    }
}

impl Inspect {
    pub fn run(self, global: &Global) -> Result<()> {
        let host = global.open()?;
        let policy = host.policy(&self.name)?;
        let manifest = host.manifest(policy)?;
        let (settings, schema): (Value, Value) =
            (serde_json::from_str(&policy.settings)?, serde_json::from_str(&manifest.settings)?);
        let mut events: Vec<String> =
            manifest.events.iter().map(|subscription| subscription.event.clone()).collect();
        events.dedup();
        let (asks, mut whole) =
            (Grants::asked_by(&manifest), overview(&host, policy, Some(&manifest)));
        if self.json {
            let commands = manifest.commands.iter().map(|command| {
                json!({"name": command.name, "summary": command.summary, "tool": command.tool, "forPeople": command.for_people, "parameters": parameters(command)})
            });
            let more = json!({
                "events": events, "activeWhen": manifest.active_when, "checks": manifest.checks, "asks": asks, "grants": policy.grants,
                "settings": settings, "settingsSchema": schema, "rules": manifest.rules, "commands": commands.collect::<Vec<_>>(),
            });
            more.as_object()
                .into_iter()
                .flatten()
                .for_each(|(key, value)| whole[key] = value.clone());
            return Ok(output::print_json(&whole)?);
        }
        let mut out = output::stdout();
        writeln!(
            out,
            "{BOLD}{} {}{BOLD:#}: {}",
            policy.name,
            plain(&whole["version"]),
            plain(&whole["summary"])
        )?;
        let sections = [
            ("Mode", vec![plain(&whole["mode"])]),
            (
                "Component",
                vec![
                    whole["component"].as_str().unwrap_or("bundled").to_owned(),
                    format!("sha256 {}", policy.source.sha256),
                ],
            ),
            ("Configured by", policy.origins.iter().map(origin_line).collect()),
            ("Events", events),
            ("Active when", manifest.active_when),
            ("Checks", manifest.checks),
            ("Asks to", if asks == policy.grants { Vec::new() } else { grant_lines(&asks) }),
            ("Granted to", grant_lines(&policy.grants)),
            ("Settings", setting_lines("", &schema, &settings)),
            (
                "Rules",
                manifest
                    .rules
                    .iter()
                    .map(|rule| format!("{}: {}", rule.name, rule.summary))
                    .collect(),
            ),
            (
                "Commands",
                manifest
                    .commands
                    .iter()
                    .map(|command| format!("{}: {}", command.name, command.summary))
                    .collect(),
            ),
        ];
        for (title, lines) in sections.iter().filter(|(_, lines)| !lines.is_empty()) {
            writeln!(out, "\n{BOLD}{title}{BOLD:#}")?;
            lines.iter().try_for_each(|line| writeln!(out, "  {}", printable(line)))?;
        }
        Ok(out.flush()?)
    }
}

/// A line for each setting, with its value here or its default.
fn setting_lines(prefix: &str, within: &Value, values: &Value) -> Vec<String> {
    let line = |(key, field): (&String, &Value)| {
        if field["properties"].is_object() {
            return setting_lines(&format!("{prefix}{key}."), field, &values[key]);
        }
        let value = values.get(key).or(field.get("default")).filter(|value| !value.is_null());
        let value = value
            .map(|value| format!(" = {}", one_line(&value.to_string(), 60)))
            .unwrap_or_default();
        let choices = Some(schema::choices(field))
            .filter(|choices| !choices.is_empty())
            .map(|choices| format!(" [{}]", choices.join(", ")));
        vec![format!(
            "{prefix}{key}{value}{}  {}",
            choices.unwrap_or_default(),
            one_line(field["description"].as_str().unwrap_or_default(), 200)
        )]
    };
    within["properties"].as_object().into_iter().flatten().flat_map(line).collect()
}
