use std::io::Write;
use std::process::ExitCode;

use anyhow::{Result, bail};
use serde::Serialize;

use super::Global;
use super::output::{self, BOLD};
use crate::engine::rules::{HOST, PAGES};
use crate::text::{did_you_mean, printable};

/// Say what a rule finds, and why it matters
#[derive(clap::Args)]
pub struct Explain {
    /// RULE or POLICY/RULE; a policy's name, or nothing, lists rules
    rule: Option<String>,
    /// Print an array of rules
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Page {
    policy: String,
    rule: String,
    summary: String,
    explanation: String,
}

impl Explain {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let host = crate::Host::open(global.options())?;
        host.plan.errors.iter().for_each(|error| output::warn(error));
        let mut pages = Vec::new();
        for policy in &host.plan.policies {
            let manifest =
                host.manifest(policy).inspect_err(|error| output::warn(&format!("{error:#}")));
            let rules = manifest.map(|manifest| manifest.rules).unwrap_or_default();
            pages.extend(rules.into_iter().map(|rule| Page {
                policy: policy.name.clone(),
                rule: rule.name,
                summary: rule.summary,
                explanation: rule.explanation,
            }));
        }
        pages.extend(PAGES.map(|(rule, summary, explanation)| Page {
            policy: HOST.into(),
            rule: rule.into(),
            summary: summary.into(),
            explanation: explanation.into(),
        }));

        let asked = self.rule.unwrap_or_default().to_lowercase();
        let (policy, rule) = asked
            .rsplit_once('/')
            .map_or((None, asked.as_str()), |(policy, rule)| (Some(policy), rule));
        let named: Vec<&Page> = pages
            .iter()
            .filter(|page| {
                page.rule.to_lowercase() == rule
                    && policy.is_none_or(|policy| page.policy == policy || page.policy == HOST)
            })
            .collect();
        let listed: Vec<&Page> =
            pages.iter().filter(|page| asked.is_empty() || page.policy == asked).collect();
        if named.is_empty() && listed.is_empty() {
            bail!(
                "there is no rule `{asked}`{}",
                did_you_mean(rule, pages.iter().map(|page| page.rule.as_str()))
            );
        }
        if self.json {
            output::print_json(if named.is_empty() { &listed } else { &named })?;
            return Ok(ExitCode::SUCCESS);
        }
        let mut out = output::stdout();
        for page in if named.is_empty() { &listed } else { &named } {
            writeln!(
                out,
                "{BOLD}{}/{}{BOLD:#}: {}",
                page.policy,
                printable(&page.rule),
                printable(&page.summary)
            )?;
            if !named.is_empty() && !page.explanation.is_empty() {
                writeln!(out, "\n{}\n", printable(&page.explanation))?;
            }
        }
        out.flush()?;
        Ok(ExitCode::SUCCESS)
    }
}
