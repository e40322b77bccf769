//! `gates status`. It only reads.

use harness_policy::{Context, Reply, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::lifecycle::Progress;
use crate::packet::{Route, sentence};
use crate::projects::{self, Project};
use crate::standing::{Next, Standing};
use crate::watch::{Hold, Watch};
use crate::{Gates, departments, router, todos};

const LEGEND: &str = "● done  ◐ in work  ✗ blocked  ○ to come  | gate  ! waits for you";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Status {
    /// Only this project.
    project: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    #[serde(flatten)]
    route: Route,
    human_gates: Option<Vec<&'a str>>,
    #[serde(skip)]
    track: String,
}

fn track(settings: &Gates, gates: &[usize], standing: &Standing) -> String {
    let here = standing.position;
    let mut track = String::new();
    for phase in 0..settings.lifecycle.len() {
        track.push(match (phase.cmp(&here.phase), here.progress) {
            (std::cmp::Ordering::Greater, _) => '○',
            (std::cmp::Ordering::Less, _) => '●',
            _ if matches!(standing.next, Next::Again(..)) => '✗',
            _ if standing.stop().is_some_and(|stop| !stop.is_gate()) => '✗',
            (_, Progress::Completed) => '●',
            _ => '◐',
        });
        let waits = phase == here.phase && standing.stop().is_some();
        let mark = if gates.contains(&phase) { '|' } else { ' ' };
        track.push(if waits { '!' } else { mark });
    }
    track
}

fn row<'a>(watch: &Watch<'a>, project: &Project) -> Row<'a> {
    let (settings, cx) = (watch.settings, watch.cx);
    let gates = project.state.as_ref().ok().map(|file| file.gates.as_slice());
    let (route, track) = match router::look(watch, project) {
        Ok(standing) => (
            Route::new(settings, cx, project, &standing),
            track(settings, gates.unwrap_or_default(), &standing),
        ),
        Err(reason) => {
            (Route::stopped(settings, project, reason), "? ".repeat(settings.lifecycle.len()))
        }
    };
    Row { route, human_gates: gates.map(|gates| settings.lifecycle.names(gates)), track }
}

pub fn run(settings: &Gates, cx: &Context, filter: &Status) -> Result<Reply> {
    let watch = Watch::new(settings, cx);
    let rows: Vec<_> = match &filter.project {
        Some(name) => vec![row(&watch, &super::named(settings, cx, name)?)],
        None => {
            let held = watch.holds(|_| true).into_iter().filter(Hold::stops_work);
            let gone = held.map(|it| it.seen.folder).filter(|it| it.open(settings).is_none());
            let all = projects::all(settings, cx).chain(gone.map(|it| Project::gone(&it)));
            all.map(|project| row(&watch, &project)).collect()
        }
    };
    let faults: Vec<_> = departments::unreadable(cx).iter().map(sentence).collect();
    let reply = table(&rows)?;
    Ok(if faults.is_empty() { reply } else { reply.notice(faults.join("\n")).exit_code(1) })
}

fn table(rows: &[Row]) -> Result<Reply> {
    let Some(width) = rows.iter().map(|row| row.route.project.chars().count()).max() else {
        return Reply::new(
            "No projects yet; make one with `harness-host gates create Department/Name`.",
            &rows,
        );
    };
    let line = |Row { route, track, .. }: &Row| {
        let (action, phase) =
            (todos::word(&route.action), route.phase.as_deref().unwrap_or_default());
        let state = match &route.error {
            Some(cause) => format!("stopped: {cause}"),
            None => format!("{} ({action}: {phase})", route.current_phase),
        };
        format!("{:width$}  {track} {state}\n", route.project)
    };
    Reply::new(format!("{}\n{LEGEND}", rows.iter().map(line).collect::<String>()), &rows)
}
