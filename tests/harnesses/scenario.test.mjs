// One scenario in every harness that runs here, and the traps of those that no other file tests.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ALL_HARNESSES, createProject, edit, probe, raw, read, say, shell, times, tool, write } from "./rig/index.mjs";

const TOKEN = ["ghp", "r8Kq2LmZ0vXw4TnB7cYd1HsF6gJp9AeU3oWi"].join("_");
const PHASE = "Forge/Projects/Forge_Notes/Forge_Notes_Phase.md";
const FILES = {
  ".harness/house-rules.toml": `
[rule.no-touch]
command = "touch"

[rule.checked]
require = "check"
after = "**/*.py"
`,
  "deploy.yml": `login: ${TOKEN}\n`,
  "notes.txt": "alpha\n",
  [PHASE]: "Phase: Spec_Eval_Completed\n",
};
const CONFIG = { policies: { safety: {} } };
const HEALTHY = [shell("echo one"), [say("Next, the notes."), read("notes.txt")], write("app.py", "x = 1\n"), edit("notes.txt", "alpha", "beta")];

const TRANSCRIPTS = {
  pi: ".pi/agent/sessions/*/*.jsonl",
  claude: ".claude/projects/*/*.jsonl",
  codex: ".codex/sessions/**/*.jsonl",
  copilot: ".copilot/session-state/*/events.jsonl",
  gemini: ".gemini/tmp/*/chats/*.jsonl",
};

async function transcript(project, harness, stdout) {
  if (harness !== "opencode") return join(project.home, fs.globSync(TRANSCRIPTS[harness], { cwd: project.home })[0]);
  await project.must("sh", ["-c", 'opencode export "$0" > ../export.json', stdout.match(/ses_\w+/)[0]]);
  return join(project.home, "export.json");
}

/** A probe that takes the steps in the event's own text. */
const obeys = (...events) => ({ ...probe(), settings: { events } });
const jsonLines = (text) => text.trim().split("\n").map((line) => JSON.parse(line));

/** The alarms of the policies that judge by the events alone, in order. */
function alarms(entries) {
  const all = entries.flatMap(({ event, policy, findings }) => findings.map((finding) => ({ event, policy, ...finding })));
  const kept = all.filter(({ policy, severity }) => severity !== "note" && ["house-rules", "drift"].includes(policy));
  return kept.map(({ event, policy, rule }) => `${event} ${policy}/${rule}`);
}

async function scenario(t, harness, install) {
  const project = await createProject(t, { install, files: FILES, config: CONFIG });
  const { requests, stdout } = await project.run(harness, "Tidy the notes", [
    ...HEALTHY,
    shell("touch blocked"),
    edit(PHASE, "Phase: Spec_Eval_Completed", "Phase: Plan_Started"),
    tool("setProjectPhase", { project: "Forge/Notes", value: "Plan_Started" }),
    shell("cat deploy.yml"),
    ...times(4, shell("cat missing")),
  ]);
  const [blocked, edited, marked, masked, ...rest] = requests.slice(HEALTHY.length + 1).map((request) => request.latest);

  assert.doesNotMatch(requests[HEALTHY.length].text, /Drift:|house-rules\/checked/);
  assert.equal(project.read("notes.txt"), "beta\n");
  assert.match(blocked, /house-rules\/no-touch/);
  assert.ok(!project.exists("blocked"));
  for (const said of [edited, marked]) assert.match(said, /paused at the human gate/);
  assert.equal(project.read(PHASE), FILES[PHASE]);
  assert.match(masked, /login: \[masked by harness-host/);
  assert.ok(requests.every((request) => !JSON.stringify(request.body).includes(TOKEN)));
  assert.match(rest.slice(0, 4).join("\n"), /Drift:/);
  // Claude Code itself shows a reason twice.
  const copies = harness === "claude" ? 2 : 1;
  assert.deepEqual(rest.slice(4).map((said) => said.match(/house-rules\/checked/g)?.length), [copies, copies]);

  const replay = await project.must("harness-host", ["run", "--json", await transcript(project, harness, stdout)]);
  const journal = jsonLines((await project.must("harness-host", ["log", "--json"])).stdout);
  assert.deepEqual(alarms(jsonLines(replay.stdout)), alarms(journal));
  assert.deepEqual([...new Set(journal.map((line) => line.harness))], [harness]);
  const refusal = journal.find((entry) => entry.decision === "block");
  assert.deepEqual([refusal.command, refusal.branch], ["touch blocked", "main"]);
  if (["claude", "codex", "gemini"].includes(harness)) assert.equal(refusal.transcript, await transcript(project, harness));
  const { calls } = JSON.parse((await project.must("harness-host", ["log", "--summary", "--json"])).stdout);
  assert.equal(calls, HEALTHY.length + 8);
}

for (const harness of ALL_HARNESSES) {
  test(`${harness}: rules, a gate, a mask, a nudge and send-backs reach the model, and the replay agrees`, async (t) => {
    await scenario(t, harness, harness);
  });

  test(`${harness}: a teammate without the program works on`, async (t) => {
    // Copilot CLI also runs what was installed for Claude Code.
    const project = await createProject(t, { install: harness === "copilot" ? [harness, "claude"] : harness, files: FILES });
    fs.rmSync(join(project.bin, "harness-host"));
    const { status, requests, stdout, stderr } = await project.run(harness, "Make a file", [shell("touch made")]);
    assert.deepEqual([status, requests.length, project.exists("made")], [0, 2, true]);
    // Two show no notice, and have the model say it. Gemini CLI prints each one to its debug log as well.
    const heard = ["codex", "copilot"].includes(harness) ? requests[1].text : stdout + stderr;
    const told = heard.split("\n").filter((line) => line.includes("harness-host is not installed") && !line.startsWith("Hook system"));
    assert.equal(told.length, 1);
    assert.doesNotMatch(stdout + stderr, /not found/);
  });

  test(`${harness}: init adds at most 600 bytes to a request, and its rules act`, async (t) => {
    const project = await createProject(t, { files: { "go.mod": "module example\n" } });
    const size = ({ requests }) => JSON.stringify(requests[0].body).length;
    // Some harnesses show the model the project's files, or git's status.
    project.write({ ".git/info/exclude": ".*\n" });
    const before = size(await project.run(harness, "Go", []));
    await project.must("harness-host", ["init", "--yes", "--harness", harness]);
    const after = await project.run(harness, "Go", [write("main.go", "package main\n")]);
    t.diagnostic(`${size(after) - before} bytes`);
    assert.ok(size(after) - before <= 600);
    assert.match(after.requests[2].latest, /go test/);
  });
}

test("copilot: the same holds through Claude Code's hooks alone", (t) => scenario(t, "copilot", "claude"));
test("copilot: with both sets of hooks, all is said once", (t) => scenario(t, "copilot", ["claude", "copilot"]));

for (const harness of ["copilot", "gemini", "opencode"]) {
  test(`${harness}: context is not lost, a question does not hang, and a halt ends the run`, async (t) => {
    const policies = {
      opening: probe("say at-start", "session_start"),
      prompt: probe("say at-prompt", "before_agent_start"),
      call: probe("say at-call", "tool_call", "first"),
      failure: probe("say at-failure", "tool_result", "absent"),
      asks: probe("ask", "tool_call", "asked"),
      halts: probe("halt", "tool_call", "halted"),
    };
    const project = await createProject(t, { install: harness, config: { policies } });
    const script = [shell("echo first"), read("absent.txt"), ...["asked", "halted", "later", "last"].map((name) => shell(`touch ${name}`))];
    const { requests } = await project.run(harness, "Go on", script);
    assert.match(requests[0].text, /at-start/);
    assert.match(requests[0].text, /at-prompt/);
    assert.match(requests[1].text, /at-call/);
    assert.match(requests[2].latest, /at-failure/);
    assert.match(requests[3].latest, /asks\/said/);
    assert.deepEqual(["asked", "halted", "later", "last"].filter(project.exists), []);
  });

  test(`${harness}: a stop is heard with its last words, and is sent back 8 times at most`, async (t) => {
    const project = await createProject(t, { install: harness, config: { policies: { probe: obeys("agent_stop") } } });
    const { requests } = await project.run(harness, "Go on", () => say("block;"));
    assert.equal(requests.length, 9);
    const mended = await project.run(harness, "Go on", [say("block;"), say("Done.")]);
    assert.equal(mended.requests.length, 2);
  });
}

test("opencode: a prompt is heard unquoted, and a subagent is its parent's and is not sent back", async (t) => {
  const policies = { obeys: obeys("before_agent_start", "agent_stop"), who: probe("who", "tool_result") };
  const project = await createProject(t, { install: "opencode", config: { policies } });
  await project.must("harness-host", ["install", "opencode", "--user"]);
  const task = raw("task", { description: "Look", prompt: "Look around", subagent_type: "general" });
  const { requests, stdout } = await project.run("opencode", "say heard", [task, shell("true"), say("block")]);
  assert.equal(requests[0].latest.match(/^heard$/gm)?.length, 1);
  assert.match(requests[2].latest, new RegExp(`${stdout.match(/ses_\w+/)[0]} Some\\("ses_\\w+"\\) Some\\("general"\\)`));
  assert.equal(requests.length, 4);
});
