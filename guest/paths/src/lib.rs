//! Keeps every run's brief, outcome and evidence in `<root>/<client>/<skill>/<run id>/`.

mod active_task;
mod commands;
mod json_file;
mod path;
mod places;
mod provenance;
mod references;
mod rules;
mod run;
mod search;
mod settings;
mod task;
#[cfg(test)]
mod tests;

use harness_policy::{
    Arguments, Checked, Context, Event, Manifest, Policy, Ready, Reply, Result, ToolCall, Verdict,
};

use places::Places;
use settings::Paths;

impl Policy for Paths {
    fn manifest(&self) -> Manifest {
        let summary = "Keeps every run's brief, outcome and evidence in one findable place";
        let legacy_folders = format!("{}/*{}", path::glob(&self.legacy_dir), task::LEGACY_SUFFIX);
        let root = path::glob(&self.root);
        let manifest = Manifest::new("paths", env!("CARGO_PKG_VERSION"), summary)
            .reusable()
            .on(Event::McReady)
            .on(Event::BeforeAgentStart)
            .checks(rules::checked_files())
            .reads(["**".to_owned(), format!("{legacy_folders}/**")])
            .writes([format!("{root}/**"), legacy_folders])
            .env([active_task::VARIABLE])
            .rules(rules::all())
            .commands(commands::all());
        if !self.block_writes {
            return manifest;
        }
        let names = self.blocked_places.iter().map(|place| path::name(place.trim_end_matches('/')));
        manifest.on(Event::AnyToolCall.mentioning(names))
    }

    fn validate(&self) -> Result<()> {
        self.check_places()
    }

    fn before_agent_start(&self, cx: &Context, _: &str) -> Result<Verdict> {
        let line = active_task::announcement(cx, &Places::new(self, cx));
        Ok(line.map_or_else(Verdict::pass, |line| Verdict::pass().context(line)))
    }

    fn on_tool_call(&self, cx: &Context, call: &ToolCall) -> Result<Verdict> {
        let reason = rules::stray_write(cx, call, &Places::new(self, cx));
        Ok(reason.map_or_else(Verdict::pass, Verdict::block))
    }

    fn on_mc_ready(&self, cx: &Context, ready: &Ready) -> Result<Verdict> {
        let findings = rules::at_hand_in(cx, ready, &Places::new(self, cx));
        Ok(Verdict { notice: rules::notice(cx, &findings), ..Verdict::report(findings) })
    }

    fn check_file(&self, cx: &Context, path: &str, contents: &[u8]) -> Result<Checked> {
        Ok(Checked::new(rules::in_file(&cx.absolute(path), contents)))
    }

    fn run_command(&self, cx: &Context, name: &str, arguments: &Arguments) -> Result<Reply> {
        commands::run(cx, &Places::new(self, cx), name, arguments)
    }
}

harness_policy::export!(Paths);
