//! Keeps what a hook tells the model short enough to arrive. Past about 10 kB a harness shows only
//! the beginning, whatever stands there.

use std::cmp::Reverse;

use crate::events::{Finding, Severity, Verdict};

/// For the reason and the context together, with room for what a reply adds to them.
const LIMIT: usize = 9_500;
/// So that one long line leaves room for others.
const LINE_LIMIT: usize = LIMIT / 2;
const CUT: &str = "\n[the rest is cut for length]";

/// The reason is served first. Text that fits stays as it is.
pub fn fit(verdict: &mut Verdict) {
    let Verdict { reason, context, findings, .. } = verdict;
    let is_same = reason == context;
    reason.iter_mut().for_each(|text| shorten(text, LIMIT, findings));
    let taken = reason.as_ref().filter(|_| !is_same).map_or(0, String::len);
    context.iter_mut().for_each(|text| shorten(text, LIMIT.saturating_sub(taken), findings));
}

/// Puts errors first and warnings next, each with its help, and cuts from the end.
fn shorten(text: &mut String, room: usize, findings: &[Finding]) {
    if text.len() <= room {
        return;
    }
    let mut severity: Option<Severity> = None;
    let mut lines: Vec<(Option<Severity>, &str)> = Vec::new();
    for line in text.lines() {
        if !line.starts_with(' ') {
            severity = severity_of(line, findings);
        }
        lines.push((severity, line));
    }
    lines.sort_by_key(|(severity, _)| Reverse(*severity));
    let clipped = lines.iter().map(|(_, line)| match line.len() > LINE_LIMIT {
        true => format!("{}…", &line[..line.floor_char_boundary(LINE_LIMIT)]),
        false => (*line).to_owned(),
    });
    *text = clipped.collect::<Vec<_>>().join("\n");
    if text.len() > room {
        text.truncate(text.floor_char_boundary(room.saturating_sub(CUT.len())));
        text.push_str(CUT);
    }
}

/// That of the finding whose sentence the line begins.
fn severity_of(line: &str, findings: &[Finding]) -> Option<Severity> {
    let (policy, rule) = line.strip_prefix('[')?.split_once(']')?.0.split_once('/')?;
    findings.iter().find(|it| it.policy == policy && it.rule == rule).map(|it| it.severity)
}
