// A replay of the transcripts that a real harness leaves gives the findings that the live session journalled.
import assert from "node:assert/strict";
import { appendFileSync, readdirSync, rmSync } from "node:fs";
import { test } from "node:test";
import { compact, createProject, edit, probe, raw, read, say, shell, times, write } from "./rig/index.mjs";

const TRANSCRIPTS = { pi: "../.pi/agent/sessions", claude: "../.claude/projects", codex: "../.codex/sessions" };
const ECHOED = ["before_agent_start", "tool_result", "agent_stop"];

/** An MCP server whose one tool fails. */
const SERVER = `import { createInterface } from "node:readline";
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "db", version: "1" } },
    "tools/list": { tools: [{ name: "query", inputSchema: { type: "object" } }] },
  }[method] ?? { content: [{ type: "text", text: "no such table" }], isError: true };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
}
`;

const EVERYDAY = [
  shell("echo hello"),
  shell("true"),
  shell("grep absent notes.txt"),
  read("notes.txt"),
  edit("notes.txt", "beta", "gamma"),
  write("sub/new.txt", "one\n"),
  shell("touch forbidden"),
  [shell("sleep 0.2; cat one"), shell("sleep 0.4; cat two")],
  ...times(5, shell("cat missing")),
  ...times(4, edit("notes.txt", "absent", "delta")),
  compact(),
];

const jsonLines = (text) => text.split("\n").filter(Boolean).map((line) => JSON.parse(line));
const summary = (event, policy, { rule, severity, message }) => `${event} ${policy}/${rule} ${severity}: ${message.replace(/\s+/g, " ").trim()}`;

async function setUp(t, harness) {
  const gate = probe("block", "tool_call", "forbidden");
  const echo = { component: gate.component, settings: { echoes: true, events: ECHOED } };
  const files = { "notes.txt": "alpha\nbeta\n", "sub/a.txt": "alpha\n", "server.mjs": SERVER };
  const project = await createProject(t, { install: harness, files });
  project.write({ "../.config/harness-host/config.json": { policies: { gate, echo } } });
  return project;
}

/** Replays from outside the project. Gives the findings, once they are known to be the same. */
async function compare(project, harness) {
  const journal = jsonLines((await project.must("harness-host", ["log", "--json"])).stdout);
  const live = journal.flatMap(({ event, policy, findings }) => findings.map((finding) => summary(event, policy, finding)));
  const { stdout, stderr } = await project.must("harness-host", ["run", "--json", project.path(TRANSCRIPTS[harness])], { cwd: ".." });
  const replayed = jsonLines(stdout).flatMap(({ event, findings }) => findings.map((finding) => summary(event, finding.policy, finding)));
  assert.equal(stderr, "");
  // Calls that overlap may end in either order, and so may agents.
  assert.deepEqual(replayed.toSorted(), live.toSorted());
  for (const expected of [/gate\/said/, /drift\/.*cat missing/, /drift\/.*notes\.txt/]) assert.match(live.join("\n"), expected);
  return live;
}

const count = (findings, pattern) => findings.filter((finding) => pattern.test(finding)).length;

test("pi: with nested calls and a fork", async (t) => {
  const project = await setUp(t, "pi");
  const nested = raw("codemode", { code: `await tools.read({ path: "absent" })` });
  await project.run("pi", "Go", [nested, ...EVERYDAY], { args: ["--tools", "bash,read,write,edit,codemode"] });
  const folder = project.path(TRANSCRIPTS.pi);
  const parent = readdirSync(folder, { recursive: true }).find((name) => name.endsWith(".jsonl"));
  await project.run("pi", "Go on", [shell("echo forked")], { args: ["--fork", `${folder}/${parent}`] });
  const findings = await compare(project, "pi");
  assert.deepEqual([/echo\/.* read: true/, /echo forked/].map((pattern) => count(findings, pattern)), [1, 1]);
});

test("claude: with searches, a subagent, a command and a fork", async (t) => {
  const project = await setUp(t, "claude");
  const searches = [raw("Grep", { pattern: "alpha", path: "sub" }), raw("Glob", { pattern: "*.absent" })];
  const delegate = raw("Agent", { description: "helper", prompt: "Look around", subagent_type: "general-purpose", run_in_background: false });
  const delegated = [delegate, read("sub/a.txt"), ...searches, shell("true"), ...times(4, shell("cat gone")), say("Looked.")];
  await project.run("claude", "Go", [...searches, ...delegated, ...EVERYDAY], { args: ["--tools", "Bash,Read,Write,Edit,Agent,Grep,Glob"] });
  await project.run("claude", "Go on", [shell("echo forked")], { resume: true, args: ["--fork-session"] });
  await project.run("claude", '/harness "greet"', [], { resume: true });
  // A replay reads today's files, in which that run is under way.
  rmSync(project.path(".harness"), { recursive: true });
  const findings = await compare(project, "claude");
  const patterns = [/Grep: false None "Found 1 file\\nsub\/a\.txt"/, /drift\/.*cat gone/, /echo forked/, /echo\/.*: \/harness "greet"/];
  assert.deepEqual(patterns.map((pattern) => count(findings, pattern)), [2, 1, 1, 1]);
});

async function setUpCodex(t) {
  const project = await setUp(t, "codex");
  const server = `\n[mcp_servers.db]\ncommand = "node"\nargs = ["${project.path("server.mjs")}"]\ndefault_tools_approval_mode = "approve"\n`;
  appendFileSync(project.path("../.codex/config.toml"), server);
  return project;
}

test("codex: with a failing MCP tool and a command that is polled", async (t) => {
  const project = await setUpCodex(t);
  const slow = raw("exec_command", { cmd: "echo early; sleep 3; echo late; exit 3", workdir: "sub", yield_time_ms: 1000 });
  const poll = ({ latest }) => raw("write_stdin", { session_id: Number(latest.match(/session ID (\d+)/)[1]), chars: "", yield_time_ms: 20_000 });
  const { requests } = await project.run("codex", "Go", [...times(5, raw("query", {}, "mcp__db")), slow, poll, ...EVERYDAY]);
  assert.match(requests[5].text, /Drift: .*query/);
  assert.equal(count(await compare(project, "codex"), /\[\/sub\] .* Some\(3\)/), 1);
});

test("codex in code mode: with scripts that fail and a subagent", async (t) => {
  const project = await setUpCodex(t);
  const several = raw("exec", "for (const cmd of ['ls', 'cat a.txt']) text(await tools.exec_command({cmd, workdir: 'sub'}))");
  const broken = raw("exec", "text(await tools.exec_command({cmd: 'ls')");
  const spawn = raw("spawn_agent", { task_name: "helper", message: "Look around" }, "collaboration");
  const query = raw("exec", "text(await tools.mcp__db__query({}))");
  const untilChildIsDone = shell("until [ -e looked ]; do sleep 0.1; done; sleep 2");
  const [parent, child] = [[several, ...times(4, broken), ...times(4, query), ...EVERYDAY, spawn, untilChildIsDone], [shell("touch looked")]];
  const isChild = ({ body }) => body.input.some(({ recipient }) => recipient === "/root/helper");
  await project.run("codex", "Go", (request) => (isChild(request) ? child : parent).shift(), { args: ["-m", "gpt-6.2-sol"] });
  const findings = await compare(project, "codex");
  const patterns = [/echo\/.* script: true/, /echo\/.* mcp__db__query: true/, /subagent .*touch looked/];
  assert.deepEqual(patterns.map((pattern) => count(findings, pattern)), [4, 4, 1]);
});
