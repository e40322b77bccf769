//! Tells a skill's author which harness will drop the skill, and mends it.

mod check;
mod ee;
mod harness;
mod report;
mod rules;
mod session;
mod skill;
#[cfg(test)]
mod tests;
mod walk;

use std::cell::OnceCell;

use harness_policy::{
    Arguments, Checked, Command, Context, Event, Finding, Manifest, Policy, Reply, Result,
    ToolCall, ToolKind, ToolResult, Verdict, files,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use harness::{Harness, ROOTS};
use report::Report;
use rules::duplicate_name::{self, Summary};
use skill::Skill;

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct SkillLint {
    /// The harnesses that matter. A fault that only others trip over is a note. By default pi, Codex,
    /// Claude Code, and any other that the project uses.
    harnesses: Option<Vec<Harness>>,
    #[serde(skip)]
    in_use: OnceCell<Vec<Harness>>,
    /// `ee` adds the standard for skills that judge a mechanical tool's evidence. `auto` adds it for those that
    /// call the tool, in a workspace that has the tool's folder.
    profile: Profile,
    /// What the `ee` profile asks for, and of which skills.
    ee: ee::Standard,
}

#[derive(PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Profile {
    Auto,
    Default,
    Ee,
}

impl SkillLint {
    fn harnesses(&self, cx: &Context) -> &[Harness] {
        let used = || Harness::ALL.into_iter().filter(|harness| harness.is_used(cx)).collect();
        self.harnesses.as_ref().unwrap_or_else(|| self.in_use.get_or_init(used))
    }

    fn uses_ee(&self) -> bool {
        self.profile == Profile::Ee || !self.ee.skills.is_empty()
    }

    fn tool_folder(&self) -> String {
        format!(".{}", self.ee.tool)
    }

    fn finds_ee(&self) -> bool {
        self.profile == Profile::Auto
            && files::stat(&self.tool_folder()).is_ok_and(|it| it.is_dir())
    }

    fn holds_to_ee(&self, cx: &Context, skill: &Skill) -> bool {
        let aliases = [skill.name(), skill.folder_name(), cx.relative(skill.folder())];
        match self.uses_ee() {
            true => self.ee.skills.is_empty() || self.ee.names(&aliases),
            false => {
                skill.text.contains(&self.ee.tool)
                    && self.finds_ee()
                    && ee::is_called_by(&self.ee, skill)
            }
        }
    }

    /// Whether the profile is on for any skill.
    fn has_ee_skill(&self, cx: &Context) -> bool {
        let holds = |path: String| {
            let contents = files::read(&path).unwrap_or_default();
            Skill::read(&path, &contents, &mut Report::new(&[]))
                .is_some_and(|it| self.holds_to_ee(cx, &it))
        };
        let roots = ROOTS.into_iter().chain(["skills"]);
        self.uses_ee() || roots.flat_map(|root| walk::skills_below(&cx.absolute(root))).any(holds)
    }
}

impl Default for SkillLint {
    fn default() -> Self {
        Self {
            harnesses: None,
            in_use: OnceCell::new(),
            profile: Profile::Auto,
            ee: ee::Standard::default(),
        }
    }
}

impl Policy for SkillLint {
    fn manifest(&self) -> Manifest {
        let summary = "Tells which harness will drop a skill, and mends it";
        let skill_folders = ROOTS.map(|root| format!("{root}/**"));
        let manifest = Manifest::new("skill-lint", env!("CARGO_PKG_VERSION"), summary)
            .reusable()
            .on(Event::BeforeAgentStart.while_exists(skill_folders.clone()))
            .checks(["**/SKILL.md"])
            .reads(skill_folders)
            .reads(Harness::ALL.iter().flat_map(|harness| harness.signs()).copied())
            // A skill that those folders link to, and the fixtures beside a file that `log` is given.
            .reads(["**/SKILL.md", "**/fixtures/**", "**/tests/**"])
            .reads([&self.ee.matrix, &self.ee.readme, &self.tool_folder()])
            .rules(rules::all())
            .rules(ee::all_rules())
            .commands([
                Command::new::<ee::evidence::Arguments>(
                    "evidence",
                    "Give stop or go on a tool's evidence; stop exits with 3",
                )
                .positional("file"),
                Command::new::<ee::output::Arguments>(
                    "output",
                    "Check a skill's answer for its sections and for unsupported claims",
                )
                .positional("file"),
                Command::new::<ee::log::Arguments>(
                    "log",
                    "Print one JSON record a skill on how it meets the ee profile",
                )
                .positional("path"),
            ]);
        if self.profile == Profile::Default && !self.uses_ee() {
            return manifest;
        }
        let on = |event: Event| event.while_exists((!self.uses_ee()).then(|| self.tool_folder()));
        let manifest = manifest
            .on(on(Event::ToolResult(ToolKind::Shell)).mentioning([format!("{} ", self.ee.tool)]));
        if self.ee.stores.is_empty() {
            return manifest;
        }
        manifest.on(on(Event::AnyToolCall).mentioning(self.ee.stores().map(|store| store.key)))
    }

    fn validate(&self) -> Result<()> {
        if self.harnesses.as_ref().is_some_and(Vec::is_empty) {
            return Err("`harnesses` is empty; name at least one, such as claude".into());
        }
        self.ee.validate()
    }

    fn on_tool_call(&self, cx: &Context, call: &ToolCall) -> Result<Verdict> {
        Ok(if self.has_ee_skill(cx) {
            ee::guard::check(&self.ee, cx, call)
        } else {
            Verdict::pass()
        })
    }

    fn on_tool_result(&self, cx: &Context, result: &ToolResult) -> Result<Verdict> {
        Ok(ee::reply::check(&self.ee, cx, result))
    }

    fn before_agent_start(&self, cx: &Context, _prompt: &str) -> Result<Verdict> {
        session::greet(self, cx)
    }

    fn check_file(&self, cx: &Context, path: &str, contents: &[u8]) -> Result<Checked> {
        let judges: Vec<_> =
            self.harnesses(cx).iter().copied().filter(|it| it.judges(path)).collect();
        let mut report = Report::new(&judges);
        let skill = check::default_profile(path, contents, &mut report);
        if let Some(skill) = skill.as_ref().filter(|skill| self.holds_to_ee(cx, skill)) {
            report.findings.extend(ee::check(&self.ee, skill));
        }
        if let Some(skill) = &skill {
            rules::secret::keep_out_of_excerpts(skill, &mut report.findings);
        }
        Checked::new(report.findings).summary(&skill.as_ref().map(Summary::of))
    }

    fn check_set(&self, cx: &Context, files: &[(String, String)]) -> Result<Vec<Finding>> {
        let duplicates = duplicate_name::check(cx, self.harnesses(cx), files)?;
        Ok([duplicates, rules::layout::check_around(cx, self.harnesses(cx), files)].concat())
    }

    fn run_command(&self, cx: &Context, name: &str, arguments: &Arguments) -> Result<Reply> {
        match name {
            "evidence" => ee::evidence::run(cx, &arguments.parse()?),
            "output" => ee::output::run(&self.ee, &arguments.parse()?),
            "log" => ee::log::run(self, cx, &arguments.parse()?),
            _ => Err(format!("there is no command `{name}`").into()),
        }
    }
}

harness_policy::export!(SkillLint);
