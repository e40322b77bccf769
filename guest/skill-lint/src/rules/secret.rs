use harness_policy::{Finding, rule};
use policy_common::{secrets, text};

use crate::report::Report;
use crate::skill::Skill;

rule! {
    /// The skill holds an access token or a private key.
    ///
    /// Whoever has the skill, and every model that loads it, has the secret. Placeholders such as
    /// `ghp_xxxx…` are passed over.
    ///
    /// Example: The skill shows a `curl` command with a real GitHub token in its header.
    ///
    /// Instead: Revoke the token, and name an environment variable in its place, such as
    /// `$GITHUB_TOKEN`.
    pub SECRET = "secret";
}

pub fn check(skill: &Skill, report: &mut Report) {
    for secret in secrets::find(&skill.text) {
        let finding =
            Finding::warning(SECRET, format!("the skill holds what looks like {}", secret.kind));
        report.add(
            finding
                .at(secret.span)
                .help("revoke it, and name an environment variable in its place"),
        );
    }
}

/// Empties each span on a line with a secret, since the host quotes the lines of any other.
pub fn keep_out_of_excerpts(skill: &Skill, findings: &mut [Finding]) {
    let secrets = findings.iter().filter(|finding| finding.rule == SECRET);
    let secrets: Vec<_> = secrets.filter_map(|finding| finding.span).collect();
    if secrets.is_empty() {
        return;
    }
    let line_starts: Vec<_> = text::lines(&skill.text).map(|(start, _)| start).collect();
    let line = |at: u32| line_starts.partition_point(|&start| start <= at as usize);
    for span in findings.iter_mut().filter_map(|finding| finding.span.as_mut()) {
        let next = secrets.partition_point(|secret| line(secret.end) < line(span.start));
        if secrets.get(next).is_some_and(|secret| line(secret.start) <= line(span.end)) {
            span.end = span.start;
        }
    }
}
