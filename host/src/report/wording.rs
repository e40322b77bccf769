//! The words that the terminal and the page share.

use super::kind::Kind;
use super::summary::{Session, Summary};
use crate::harnesses;
use crate::text::listed;

pub const WOULD_HAVE: &str = "the policy is off or only observes, so it told nobody.";
pub const UNSURE: &str = "it depends on the files then, which a replay cannot know.";

/// "12,345".
pub fn number(number: usize) -> String {
    let digits = number.to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

/// "1 call" or "12,345 calls".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", number(count), if count == 1 { "" } else { "s" })
}

fn tokens(count: u64) -> String {
    match count {
        0..1_000_000 => number(count as usize),
        _ => format!("{:.1}M", count as f64 / 1e6),
    }
}

/// One of the figures that a report opens with.
pub struct Figure {
    pub title: &'static str,
    pub kind: Kind,
    pub count: String,
    pub would_have: bool,
    /// Each is a line in the terminal.
    pub details: Vec<String>,
}

impl Summary {
    pub fn headline(&self) -> String {
        let (sessions, calls) = (counted(self.sessions, "session"), counted(self.calls, "call"));
        match self.findings {
            0 => format!("{sessions}, {calls}: no findings"),
            findings => {
                let flagged = counted(self.flagged_sessions, "session");
                format!("{sessions}, {calls}: {} in {flagged}", counted(findings, "finding"))
            }
        }
    }

    /// When, and in which harnesses.
    pub fn extent(&self) -> String {
        let days = match self.first_day.zip(self.last_day) {
            Some((first, last)) if first != last => format!("{first} to {last}"),
            days => days.map(|(day, _)| day.to_string()).unwrap_or_default(),
        };
        let titles = self.harnesses.keys().filter_map(|name| Some(harnesses::named(name)?.title()));
        match listed(titles, "and") {
            titles if titles.is_empty() => days,
            titles => format!("{days}, in {titles}"),
        }
    }

    fn cost_of_loops(&self) -> Vec<String> {
        let (loops, spent) = (&self.loops, self.loops.tokens_after_alarm);
        let (sessions, calls) =
            (counted(loops.sessions, "session"), counted(loops.calls_after_alarm, "call"));
        let (total, cached) = (tokens(spent.total()), tokens(spent.cached));
        let in_tokens = match loops.without_tokens {
            unknown if unknown == loops.count => "their transcripts record no tokens".to_owned(),
            0 => format!("those took {total} tokens, {cached} of them cached"),
            unknown => format!(
                "{total} tokens, {cached} cached; not recorded for {}",
                counted(unknown, "loop")
            ),
        };
        vec![format!("in {sessions}, with {calls} after the first alarm"), in_tokens]
    }

    pub fn figures(&self) -> [Figure; 4] {
        let figure = |title, kind, count, details| Figure {
            title,
            kind,
            count: number(count),
            would_have: count > 0 && kind != Kind::Other && self.would_have(kind),
            details,
        };
        let (risky, secrets, stops) = (&self.risky_commands, &self.secrets, self.stops);
        let of_loops = if self.loops.count > 0 { self.cost_of_loops() } else { Vec::new() };
        let of_risky = (risky.count > 0).then(|| {
            let unsure = format!("; {} unsure", number(risky.unsure));
            format!(
                "in {}{}",
                counted(risky.sessions, "session"),
                if risky.unsure > 0 { &unsure } else { "" }
            )
        });
        let of_secrets = [
            (secrets.shown > 0).then(|| "in what a tool gave the model".to_owned()),
            (secrets.sought > 0).then(|| {
                format!("{} went for a secret file or variable", counted(secrets.sought, "call"))
            }),
        ];
        let of_stops = match stops.after_edits {
            0 => "no stop followed an edit of code".to_owned(),
            all => format!("of {} after an edit of code", counted(all, "stop")),
        };
        [
            figure("Loops", Kind::Loop, self.loops.count, of_loops),
            figure("Risky commands", Kind::Risky, risky.count, of_risky.into_iter().collect()),
            figure(
                "Secrets shown",
                Kind::Secret,
                secrets.shown,
                of_secrets.into_iter().flatten().collect(),
            ),
            figure("Unchecked stops", Kind::Other, stops.unchecked, vec![of_stops]),
        ]
    }
}

impl Session {
    /// Its first prompt, or else its file's name.
    pub fn name(&self) -> String {
        let file = self.report.file.file_name().unwrap_or_default().to_string_lossy();
        self.title.clone().unwrap_or_else(|| crate::text::one_line(&file, 90))
    }
}
