use std::marker::PhantomData;

use serde_json::Value;

use super::calls::{self, Past};
use super::fake_host::{self, Node, Question, WORLD, World};
use super::routing::{Routes, Topic};
use crate::bindings::exports::harness::policy::hooks::Guest;
use crate::bindings::types::Source;
use crate::exports::Exports;
use crate::{
    Context, Decision, Event, Finding, Manifest, Policy, Ready, Reply, ToolCall, ToolResult,
    Verdict, json,
};

pub(super) const WORKSPACE: &str = "/home/user/project";
pub(super) const OWN_DIR: &str = "/home/user/.own";

pub(super) fn context() -> Context {
    Context {
        harness: "test".to_owned(),
        session: "session".to_owned(),
        agent: None,
        role: None,
        caller: None,
        user: "user".to_owned(),
        workspace: WORKSPACE.to_owned(),
        harness_dir: format!("{WORKSPACE}/.harness"),
        cwd: WORKSPACE.to_owned(),
        home: "/home/user".to_owned(),
        env: Vec::new(),
        // 2026-05-05T21:26:00Z
        unix_ms: 1_778_016_360_000,
        seed: 1,
        turn: 0,
        interactive: false,
        settings: json::empty(),
        extra: serde_json::json!({"ownDir": OWN_DIR, "canRewrite": true}).to_string(),
    }
}

/// A policy in an empty workspace at `/home/user/project`. A thread holds one at a time.
///
/// An event that the manifest does not ask for passes, and the policy never sees it. The event
/// methods panic when the policy fails.
pub struct Workspace<P> {
    /// The next call's context; change it freely.
    pub cx: Context,
    /// With the settings that it was made under.
    manifest: (String, Manifest),
    /// The calls that have no result yet.
    open: Vec<(CallKey, Past)>,
    policy: PhantomData<P>,
}

/// An id, a tool's name and its input.
type CallKey = [String; 3];

fn key(call: &ToolCall) -> CallKey {
    [&call.id, &call.name, &call.input].map(String::clone)
}

impl<P: Policy> Default for Workspace<P> {
    fn default() -> Self {
        Self::with_settings(Value::Object(serde_json::Map::new()))
    }
}

impl<P: Policy> Workspace<P> {
    /// The policy under these settings. Panics when it refuses them.
    pub fn with_settings(settings: Value) -> Self {
        let manifest = Self::describe(&settings).expect("the settings are valid");
        let cx = Context { settings: settings.to_string(), ..context() };
        let mut world = World { now: cx.unix_ms, ..World::default() };
        world.put(WORKSPACE, Node::Dir);
        WORLD.set(world);
        Self {
            manifest: (cx.settings.clone(), manifest),
            cx,
            open: Vec::new(),
            policy: PhantomData,
        }
    }

    /// The manifest under these settings, or why they are refused.
    pub fn describe(settings: &Value) -> Result<Manifest, String> {
        Exports::<P>::describe(settings.to_string())
    }

    /// Puts a file in place, at the context's time. [`files`](crate::files) works in a test too.
    pub fn write(&mut self, path: &str, contents: impl AsRef<[u8]>) -> &mut Self {
        WORLD.with_borrow_mut(|world| {
            world.now = self.cx.unix_ms;
            world.put(path, Node::File(contents.as_ref().to_vec()));
        });
        self
    }

    /// A file's text, if it is there.
    pub fn read(&self, path: &str) -> Option<String> {
        fake_host::read(path).ok().map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Commits the workspace's files, on this branch. Before the first commit it is no repository.
    pub fn commit(&mut self, branch: &str) -> &mut Self {
        WORLD.with_borrow_mut(|world| {
            world.repository.commits.push(world.files(false));
            branch.clone_into(&mut world.repository.branch);
        });
        self
    }

    /// Makes git ignore a file or a folder.
    pub fn ignore(&mut self, path: &str) -> &mut Self {
        WORLD.with_borrow_mut(|world| world.repository.ignored.push(self.cx.absolute(path)));
        self
    }

    /// Begins another session, with the same files and no state or facts.
    pub fn new_session(&mut self, session: &str) {
        session.clone_into(&mut self.cx.session);
        self.open.clear();
        WORLD.with_borrow_mut(|world| {
            world.state.clear();
            world.facts.clear();
        });
    }

    /// Makes a model available to [`ask::model`](crate::ask::model). A person is there when the
    /// context is `interactive`.
    pub fn provide_model(&mut self) {
        WORLD.with_borrow_mut(|world| world.has_model = true);
    }

    /// The questions put since this was last called.
    pub fn take_questions(&mut self) -> Vec<Question> {
        WORLD.with_borrow_mut(|world| std::mem::take(&mut world.questions))
    }

    fn call<T>(&mut self, hook: impl FnOnce(Context) -> Result<T, String>) -> Result<T, String> {
        self.cx.seed = self.cx.seed.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
        let before = WORLD.with_borrow_mut(|world| {
            world.now = self.cx.unix_ms;
            world.has_person = self.cx.interactive;
            world.clone()
        });
        hook(self.cx.clone()).inspect_err(|_| WORLD.set(before))
    }

    #[track_caller]
    fn event<T>(&mut self, hook: impl FnOnce(Context) -> Result<T, String>) -> T {
        self.call(hook).expect("the policy answers")
    }

    #[track_caller]
    fn routes(&mut self) -> Routes<'_> {
        if self.manifest.0 != self.cx.settings {
            let manifest = Exports::<P>::describe(self.cx.settings.clone());
            self.manifest = (self.cx.settings.clone(), manifest.expect("the settings are valid"));
        }
        Routes::new(&self.manifest.1, &self.cx)
    }

    #[track_caller]
    fn raise(
        &mut self,
        topic: &Topic,
        hook: impl FnOnce(Context) -> Result<Verdict, String>,
    ) -> Verdict {
        if self.routes().wants(topic) { self.event(hook) } else { Verdict::pass() }
    }

    /// Raises `before_agent_start`.
    pub fn prompt(&mut self, prompt: &str) -> Verdict {
        let topic = Topic::new(Event::BeforeAgentStart, prompt);
        self.raise(&topic, |cx| Exports::<P>::before_agent_start(cx, prompt.to_owned()))
    }

    /// Raises `tool_call`. Calls with no result between them are of one model reply.
    pub fn tool_call(&mut self, call: ToolCall) -> Verdict {
        let past = Past { reply: Some(self.cx.turn + 1), ..Past::default() };
        let (key, call) = (key(&call), calls::raised(call, &self.cx, past));
        let topic = Topic::of_call(Event::AnyToolCall, &call);
        let verdict = self.raise(&topic, |cx| Exports::<P>::on_tool_call(cx, call));
        let was_refused = match verdict.decision {
            Decision::Pass => false,
            Decision::Ask => !self.cx.interactive,
            Decision::Block | Decision::Halt => true,
        };
        self.open.retain(|(earlier, _)| *earlier != key);
        self.open.push((key, Past { started_ms: Some(self.cx.unix_ms), was_refused, ..past }));
        verdict
    }

    /// Raises `tool_result`, one turn on.
    pub fn tool_result(&mut self, result: ToolResult) -> Verdict {
        self.cx.turn += 1;
        let own = key(&result.call);
        let past = match self.open.iter().position(|(key, _)| *key == own) {
            Some(at) => self.open.remove(at).1,
            None => Past { reply: Some(self.cx.turn), ..Past::default() },
        };
        let result = ToolResult { call: calls::raised(result.call, &self.cx, past), ..result };
        let topic = Topic::of_result(&result);
        self.raise(&topic, |cx| Exports::<P>::on_tool_result(cx, result))
    }

    /// Raises `mc-ready`.
    pub fn mc_ready(&mut self, task: &str, outcome: &str, evidence: &[&str]) -> Verdict {
        let evidence = evidence.iter().map(|&path| path.to_owned()).collect();
        let ready = Ready {
            task: task.to_owned(),
            outcome: outcome.to_owned(),
            evidence,
            extra: json::empty(),
        };
        self.raise(&Topic::new(Event::McReady, outcome), |cx| Exports::<P>::on_mc_ready(cx, ready))
    }

    /// Raises `agent_stop`.
    pub fn agent_stop(&mut self, last_message: &str) -> Verdict {
        let topic = Topic::new(Event::AgentStop, last_message);
        self.raise(&topic, |cx| Exports::<P>::on_agent_stop(cx, last_message.to_owned()))
    }

    /// Raises a session event: `start`, `resume`, `compact` or `shutdown`.
    pub fn session(&mut self, moment: &str) -> Verdict {
        let event = match moment {
            "shutdown" => Event::SessionShutdown,
            "compact" if self.routes().wants(&Topic::new(Event::SessionCompact, "")) => {
                Event::SessionCompact
            }
            // A harness may also tell of a compaction as a start.
            _ => Event::SessionStart,
        };
        self.raise(&Topic::new(event, ""), |cx| Exports::<P>::on_session(cx, moment.to_owned()))
    }

    /// Answers a question; `by` is `person` or `model`.
    pub fn answer(&mut self, by: &str, id: &str, answer: Result<&str, &str>) -> Verdict {
        let answer = answer.map(str::to_owned).map_err(str::to_owned);
        let caller = Some(by.to_owned());
        self.event(|cx| Exports::<P>::on_answer(Context { caller, ..cx }, id.to_owned(), answer))
    }

    /// Checks those of these files that the manifest asks for, one by one and then as a set.
    /// Every finding has its path.
    pub fn check(&mut self, paths: &[&str]) -> Vec<Finding> {
        let mut paths: Vec<String> = paths.iter().map(|path| self.cx.absolute(path)).collect();
        let routes = self.routes();
        paths.retain(|path| routes.checks(path));
        if paths.is_empty() || !routes.is_active() {
            return Vec::new();
        }
        let source = |path: &String| Source {
            path: path.clone(),
            contents: fake_host::read(path).expect("the checked file exists"),
        };
        let sources = paths.iter().map(source).collect();
        let checked = self.event(|cx| Exports::<P>::check_files(cx, sources));
        let (mut findings, mut summaries) = (Vec::new(), Vec::new());
        for (path, checked) in paths.into_iter().zip(checked) {
            for mut finding in checked.findings {
                finding.path.get_or_insert_with(|| path.clone());
                findings.push(finding);
            }
            summaries.push((path, checked.summary));
        }
        findings.extend(self.event(|cx| Exports::<P>::check_set(cx, summaries)));
        findings
    }

    /// Runs a command as a person.
    pub fn command(&mut self, name: &str, arguments: Value) -> Result<Reply, String> {
        self.run("person", name, &arguments)
    }

    /// Runs a command as an agent.
    pub fn agent_command(&mut self, name: &str, arguments: Value) -> Result<Reply, String> {
        self.run("tool", name, &arguments)
    }

    fn run(&mut self, caller: &str, name: &str, arguments: &Value) -> Result<Reply, String> {
        if !self.routes().has_command(name) {
            return Err(format!("there is no command `{name}`"));
        }
        let caller = Some(caller.to_owned());
        self.call(|cx| {
            Exports::<P>::run_command(
                Context { caller, ..cx },
                name.to_owned(),
                arguments.to_string(),
            )
        })
    }
}
