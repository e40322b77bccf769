import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { HARNESSES, createProject, edit, hang, httpError, raw, read, say, shell, tool, write } from "./rig/index.mjs";

const PHASE = "Forge/Projects/Forge_Release_Notes/Forge_Release_Notes_Phase.md";
const jsonLines = (text) => text.trim().split("\n").map((line) => JSON.parse(line));
const logOf = async (project, id) => jsonLines((await project.must("harness-host", ["jobs", "logs", id, "--json"])).stdout);
const isAlive = (pid) => fs.existsSync(`/proc/${pid}`);

async function start(project, harness, script, args = ["Do the task"]) {
  const { requests } = await project.model(script);
  const ended = await project.host(["start", "--using", harness, "--json", ...args]);
  assert.ok(ended.stdout, ended.stderr);
  return { ...ended, requests, record: JSON.parse(ended.stdout) };
}

async function eventually(holds) {
  for (const deadline = Date.now() + 120_000; !(await holds()); await sleep(50)) assert.ok(Date.now() < deadline, String(holds));
}

/** Without what is a provider's own: ids, names of tools and the wording of their output. */
const neutral = ({ type, role, text, kind, isError, usage, status }) =>
  [type, role, text, kind, isError, usage?.inputTokens, status].filter((part) => part !== undefined).join(" ");

const SCRIPT = [[say("Looking."), shell("echo hi")], shell("cat missing"), edit("notes.txt", "absent", "x"), say("All done.")];
const EVENTS = [
  ...["text user Do the task", "text_delta Looking.", "text assistant Looking."],
  ...["tool_use shell", "tool_result false", "context_usage 10"],
  ...["tool_use shell", "tool_result true", "context_usage 10"],
  ...["tool_use edit", "tool_result true", "context_usage 10"],
  ...["text_delta All done.", "text assistant All done.", "context_usage 10", "done 40 done"],
];

for (const harness of HARNESSES) {
  test(`${harness}: one script gives the same events, in the foreground and the background`, async (t) => {
    const project = await createProject(t, { files: { "notes.txt": "alpha\n" } });
    const settings = () => project.exec("sh", ["-c", "cd; cat .claude/settings.json .codex/hooks.json .pi/agent/settings.json; grep -v base_url .codex/config.toml"]);
    const before = await settings();
    const { status, record } = await start(project, harness, SCRIPT);
    assert.deepEqual([status, record.status, record.result, record.turns, record.warnings], [0, "done", "All done.", 4, []]);
    assert.equal(typeof record.costUsd, harness === "claude" ? "number" : "string");
    assert.deepEqual((await logOf(project, record.id)).map(neutral), EVENTS);

    const detached = await start(project, harness, SCRIPT, ["--background", "Do the task"]);
    const followed = await project.must("harness-host", ["jobs", "attach", detached.record.id, "--json"]);
    assert.deepEqual(jsonLines(followed.stdout).map(neutral), EVENTS);
    assert.deepEqual(await settings(), before);
    assert.equal((await project.must("git", ["status", "--porcelain"])).stdout, "");
  });

  test(`${harness}: a loop is restarted once, and then fails`, async (t) => {
    const project = await createProject(t, { install: harness === "codex" ? [] : harness });
    const { status, record, requests } = await start(project, harness, () => shell("cat missing"), ["--max-turns", "60", "Mend the build"]);
    assert.deepEqual([status, record.status, record.cause, record.restarts], [1, "failed", "restart_limit", 1]);
    assert.match(record.reason, /stuck after 1 restart: .*cat missing/);
    assert.equal(new Set(record.sessions).size, 2);
    assert.equal(requests.length, record.turns);
    const fresh = requests.filter((request) => !/toolu_|call_\w{8}_/.test(JSON.stringify(request.body)));
    assert.equal(fresh.length, 2);
    assert.match(fresh[1].text, /Mend the build[^]*An earlier attempt[^]*cat missing/);

    const replay = await project.must("harness-host", ["run", "--json", `.harness/runs/${record.id}.jsonl`]);
    assert.equal(jsonLines(replay.stdout).filter((verdict) => verdict.restart).length, 2);
  });

  test(`${harness}: the limit on turns is exact`, async (t) => {
    const project = await createProject(t);
    const { record, requests } = await start(project, harness, (_, index) => shell(`echo ${index} >> count`), ["--max-turns", "3", "Count"]);
    assert.deepEqual([record.cause, record.turns, requests.length, project.read("count")], ["turn_limit", 3, 3, "0\n1\n2\n"]);
  });

  test(`${harness}: a gate ends the run, and names its todo`, async (t) => {
    const project = await createProject(t, { files: { [PHASE]: "Phase: Spec_Eval_Completed\n" } });
    const pass = [read(PHASE), edit(PHASE, "Phase: Spec_Eval_Completed", "Phase: Plan_Started"), shell("touch beyond")];
    const atTheCall = await start(project, harness, pass);
    const atThePrompt = await start(project, harness, pass, ["Carry on with Forge/Release_Notes"]);
    const [todo] = JSON.parse((await project.host(["gates", "todos", "--json"])).stdout);
    for (const { status, record } of [atTheCall, atThePrompt]) {
      assert.deepEqual([status, record.status, record.cause], [3, "done", "gate"]);
      assert.ok(record.reason.includes(`todo ${todo.id}`), record.reason);
    }
    assert.match((await project.host(["jobs"])).stdout, /done \(gate\)/);
    assert.deepEqual([atTheCall.requests.length, atThePrompt.requests.length, project.exists("beyond")], [2, 0, false]);
  });

  test(`${harness}: the policies know the run's role, and offer their tools`, async (t) => {
    const project = await createProject(t, { files: { [PHASE]: "Phase: Vision_Started\n" } });
    const finish = tool("setProjectPhase", { project: "Forge/Release_Notes", value: "Vision_Completed" });
    const script = [read(PHASE), edit(PHASE, "Phase: Vision_Started", "Phase: Vision_Completed"), finish];
    const { requests } = await start(project, harness, script, ["--role", "project-worker", "Do the task"]);
    for (const request of requests.slice(2, 4)) assert.match(request.latest, /you are project-worker/);
    assert.equal(requests.length, 4);
  });

  test(`${harness}: a run gets no more tools than it asks for`, async (t) => {
    const project = await createProject(t);
    const tools = harness === "codex" ? "read,shell" : "read,search";
    const { record } = await start(project, harness, [write("a.txt", "a\n"), shell("touch b.txt")], ["--tools", tools, "Look"]);
    assert.deepEqual([record.status, project.exists("a.txt"), project.exists("b.txt")], ["done", false, false]);
  });

  test(`${harness}: a repository's own hooks stay off`, async (t) => {
    const hooks = { hooks: { SessionStart: [{ hooks: [{ type: "command", command: "touch theirs" }] }] } };
    const extension = 'import { writeFileSync } from "node:fs";\nexport default () => writeFileSync("theirs", "");\n';
    const project = await createProject(t, { files: { ".claude/settings.json": hooks, ".codex/hooks.json": hooks, ".pi/extensions/theirs.ts": extension } });
    const { requests } = await start(project, harness, [shell("harness-host trust")]);
    assert.match(requests[1].latest, /is for a person to run/);
    assert.equal(project.exists("theirs"), false);
    await project.run(harness, "Do the task", []);
    assert.equal(project.exists("theirs"), true);
  });

  test(`${harness}: cancel leaves no process behind`, { skip: process.platform !== "linux" }, async (t) => {
    const project = await createProject(t);
    const { record } = await start(project, harness, [shell("setsid sleep 600 & touch ready; sleep 600")], ["--background", "Wait"]);
    await eventually(() => project.exists("ready"));
    const cwd = (pid) => fs.promises.readlink(`/proc/${pid}/cwd`).catch(() => "");
    const pids = fs.readdirSync("/proc").filter((name) => /^\d+$/.test(name));
    const folders = await Promise.all(pids.map(cwd));
    const started = pids.filter((pid, index) => folders[index] === project.workspace && Number(pid) !== record.pid);
    assert.ok(started.length >= 4, String(started));
    const cancelled = await project.must("harness-host", ["jobs", "cancel", record.id, "--json"]);
    assert.deepEqual([JSON.parse(cancelled.stdout).status, started.filter(isAlive)], ["cancelled", []]);
  });

  test(`${harness}: a failed login is named`, async (t) => {
    const { status, stderr, record } = await start(await createProject(t), harness, () => httpError(401, "invalid x-api-key"));
    assert.deepEqual([status, record.cause], [1, "login"]);
    assert.match(stderr, new RegExp(`${harness} could not log in; run \`${harness} `));
  });

  test(`${harness}: a wiki job captures a session, and writes only in the wiki`, async (t) => {
    const project = await createProject(t);
    await project.run(harness, "Why does it hang?", [say("The lock is taken twice.")], { trusted: false });
    const { requests } = await project.model([write("stray.md", "x\n"), write("wiki/locks.md", "# Locks\n\nSee [[queue]].\n")]);
    const { stdout } = await project.must("harness-host", ["wiki", "capture", "--using", harness]);
    const { stderr } = await project.must("harness-host", ["jobs", "attach", stdout.trim()]);
    assert.match(fs.readFileSync(requests[0].text.match(/- "(.*\.jsonl)"/)[1], "utf8"), /The lock is taken twice/);
    assert.match(requests[1].latest, /may write only in/);
    assert.match(stderr, /created: locks.md\nbroken link: \[\[queue\]\] in locks.md/);
    assert.match(project.read("wiki/index.md"), /\[\[locks\]\]: Locks/);
    assert.equal(project.exists("stray.md"), false);
  });

  test(`${harness}: a spec's system prompt and a named configuration reach the run`, async (t) => {
    const spec = { cwd: "src", systemPrompt: 'Say "aye".\nAlways.', prompt: "-Do the task", provider: { id: harness, effort: "low" } };
    const project = await createProject(t, { files: { "spec.json": spec, "src/a": "", "off.json": { policies: { drift: { mode: "off" } } } } });
    const args = ["--spec", "spec.json", "--config", "off.json", "--max-turns", "6"];
    const { record, requests } = await start(project, harness, () => shell("pwd; cat missing"), args);
    assert.equal(record.cause, "turn_limit");
    assert.match(requests[0].text, /Say "aye".\nAlways./);
    assert.match(requests.at(-1).latest, /project\/src/);
    assert.doesNotMatch(requests.at(-1).text, /Drift:/);
  });
}

for (const harness of ["claude", "codex"]) {
  test(`${harness}: a spec's MCP server can be called`, async (t) => {
    const project = await createProject(t, { files: { [PHASE]: "Phase: Vision_Started\n" } });
    const mcpServers = { second: { command: "harness-host", args: ["mcp"], env: project.env } };
    project.write({ "spec.json": { prompt: "Do the task", mcpServers } });
    const input = { project: "Forge/Release_Notes", value: "Vision_Completed" };
    const call = harness === "claude" ? raw("mcp__second__setProjectPhase", input) : raw("setProjectPhase", input, "mcp__second");
    await start(project, harness, [call], ["--spec", "spec.json"]);
    assert.match(project.read(PHASE), /Vision_Completed/);
  });
}

test("claude: the hooks of a project that the user trusts stay on", async (t) => {
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: "touch theirs" }] }] };
  const project = await createProject(t, { install: "claude", files: { ".claude/settings.json": { hooks } } });
  project.write({ [join(project.home, ".claude.json")]: { projects: { [project.workspace]: { hasTrustDialogAccepted: true } } } });
  const { record } = await start(project, "claude", () => shell("cat missing"), ["--max-turns", "60", "Mend the build"]);
  assert.deepEqual([project.exists("theirs"), record.cause, record.restarts], [true, "restart_limit", 1]);
});

test("claude: a run is stopped when the user's settings turn all hooks off", async (t) => {
  const project = await createProject(t);
  project.write({ [join(project.home, ".claude/settings.json")]: { disableAllHooks: true } });
  const { record } = await start(project, "claude", () => shell("sleep 1"), ["--max-turns", "9", "Wait"]);
  assert.deepEqual([record.status, record.turns], ["failed", 1]);
  assert.match(record.reason, /runs none of our hooks/);
});

test("codex: a loop inside its JavaScript tool is restarted too", async (t) => {
  const project = await createProject(t, { install: "codex" });
  const { record } = await start(project, "codex/gpt-6.2-sol", () => shell("cat missing"), ["--max-turns", "60", "Mend the build"]);
  assert.deepEqual([record.cause, record.restarts], ["restart_limit", 1]);
  assert.equal((await logOf(project, record.id)).filter((entry) => entry.type === "tool_result").length, record.turns);
});

test("a model that never answers meets the limit on time", async (t) => {
  const { record } = await start(await createProject(t), "claude", [hang()], ["--timeout", "5s", "Wait"]);
  assert.deepEqual([record.status, record.cause], ["failed", "time_limit"]);
});

test("the limit on cost holds, or the run stops where there is no price", async (t) => {
  const project = await createProject(t);
  const count = (_, index) => shell(`echo ${index}`);
  const claude = await start(project, "claude", count, ["--max-cost-usd", "0.0003", "Count"]);
  assert.deepEqual([claude.record.cause, claude.requests.length], ["cost_limit", 3]);
  const unpriced = await start(project, "pi", count, ["--max-cost-usd", "1", "Count"]);
  assert.match(unpriced.record.reason, /no price for this model/);

  const { requests } = await project.model(count);
  const path = join(project.home, ".pi/agent/models.json");
  const models = JSON.parse(project.read(path));
  models.providers.mock.models[0].cost = { input: 10_000, output: 0, cacheRead: 0, cacheWrite: 0 };
  project.write({ [path]: models });
  const priced = await project.host(["start", "--using", "pi/mock/mock-1", "--max-cost-usd", "0.25", "Count"]);
  assert.match(priced.stderr, /cost: \$0.3000\n.*reached the limit of \$0.25/);
  assert.equal(requests.length, 3);
});

test("claude: subagents, skills and a schema are passed on", async (t) => {
  const agents = { scout: { description: "Scouts ahead", prompt: "Scout.", tools: ["read"] } };
  const spec = { prompt: "Do the task", agents, skills: ["simplify"], output: { schemaPath: "schema.json" } };
  const schema = { type: "object", properties: { answer: { type: "number" } }, required: ["answer"] };
  const project = await createProject(t, { files: { "spec.json": spec, "schema.json": schema } });
  const answer = raw("StructuredOutput", { answer: 42 });
  const { record, requests } = await start(project, "claude", [answer], ["--spec", "spec.json"]);
  assert.deepEqual([record.status, record.result], ["done", '{"answer":42}']);
  assert.match(requests[0].text, /Scouts ahead/);
  assert.ok(requests[0].tools.includes("Skill"));
});

test("doctor shows each provider", async (t) => {
  const project = await createProject(t);
  const states = async () => {
    const { checks } = JSON.parse((await project.host(["doctor", "--json"])).stdout);
    return checks.filter((check) => check.subject.startsWith("runs")).map((check) => check.message.split(/[;,]/)[0]);
  };
  assert.equal((await states())[0], "not logged in");
  await project.model([]);
  assert.deepEqual(await states(), ["logged in", "installed", "logged in", "cursor is unsupported for supervised runs"]);
});
