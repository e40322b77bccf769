import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { HARNESSES, REPOSITORY, compact, createProject, edit, raw, say, shell, tool, write } from "./rig/index.mjs";

const nodeHash = ({ intent, acceptanceCriteria }) =>
  createHash("sha256").update(intent + JSON.stringify(acceptanceCriteria)).digest("hex").slice(0, 16);

const SPEC = { intent: "Greet in German: „Grüß dich“ 👋", acceptanceCriteria: { deterministic: ["greet('Zoë') names Zoë"] } };
const HASH = nodeHash(SPEC);
const PLAN = `specHash: "${HASH}"
tasks:
  - id: greet
    description: Write greet.mjs
    checkpoint: true
    doneCriteria: [{ type: tests_pass, pattern: greet.test.mjs }]
  - id: explain
    description: Mention it in the README
    dependsOn: [greet]
    doneCriteria: [{ type: spec_requirement, requirement: It is documented }]
`;
const FILES = {
  "greet.test.mjs": `import assert from "node:assert";\nimport { greet } from "./greet.mjs";\nassert.match(greet("Zoë"), /Zoë/);\n`,
  "lint.sh": "! grep -n TODO greet.mjs\n",
};
const settings = { gate: { commands: ["sh lint.sh", "node --check greet.mjs"] }, testCommand: "node --test" };
const questions = [{ id: "tone", question: "Du or Sie?", options: ["Du", "Sie"] }];
const config = { policies: { pipeline: { settings } } };

const ENGLISH = "export const greet = (name) => `Hello, ${name}`;";
const GERMAN = "export const greet = (name) => `Grüß dich, ${name}`;";
const exec = (command) => shell(`harness-host exec -- ${command}`);
const done = (task) => shell(`harness-host pipeline done ${task}`);

function verdict(failures) {
  const judged = { pass: failures.length === 0, failures, score: 0.9, rounds: 1, debateResult: "CONSENSUS_REACHED" };
  return shell(`echo '${JSON.stringify(judged)}' | harness-host pipeline verdict -`);
}

/** Takes `step`, once what the model was just sent matches. */
const after = (pattern, step) => (request) => (assert.match(request.latest, pattern), step);
/** The same, where the harness puts the text elsewhere in the request. */
const knowing = (pattern, step) => (request) => (assert.match(request.text, pattern), step);

const status = async (project) => JSON.parse((await project.must("harness-host", ["pipeline", "status", "--json"])).stdout);

const WHOLE_RUN = [
  knowing(/phase l1-spec\. Follow the harness-spec skill/, write("greet.mjs", "too early\n")),
  after(/write the spec first/, write(".harness/specs/draft.yaml", `${JSON.stringify(SPEC)}\n`)),
  shell("harness-host pipeline spec-hash .harness/specs/draft.yaml"),
  after(new RegExp(HASH), shell(`mv .harness/specs/draft.yaml .harness/specs/${HASH}.yaml`)),
  after(/phase l2-plan/, write(`.harness/plans/${HASH}.yaml`, PLAN)),
  after(/Next task `greet`/, write("greet.mjs", `// TODO\n${ENGLISH}\n`)),
  done("greet"),
  after(/Held at the checkpoint/, exec("node --test greet.test.mjs")),
  after(/Next task `explain`/, compact(write("README.md", "Call greet(name).\n"))),
  (request) => {
    assert.doesNotMatch(request.text, /Held at the checkpoint/, "the context was compacted");
    assert.match(request.text, /Next task `explain`/);
    return done("explain");
  },
  after(/after the last edit/, exec("node --test greet.test.mjs")),
  after(/phase l4-verify/, verdict([{ criteria: "German", explanation: "It greets in English" }])),
  after(/German: It greets in English/, edit("greet.mjs", ENGLISH, GERMAN)),
  done("fix-1"),
  exec("node --test greet.test.mjs"),
  after(/phase l4-verify/, verdict([])),
  after(/phase p20-gate/, exec("node --check greet.mjs")),
  exec("sh lint.sh | tail -1"),
  after(/sh lint\.sh {2}# failed with exit code 1/, say("The gate has passed.")),
  after(/The run is not finished/, shell("sed -i s/p20-gate/l5-l8-trace/ .harness/pipeline/run.json")),
  after(/cannot be changed during a \/harness run/, exec("true")),
  after(/does not count/, shell("node mc.js ready 7 Finished")),
  after(/has not passed the gate/, shell(`node -e 'fs.writeFileSync("greet.mjs", fs.readFileSync("greet.mjs").subarray(8))'`)),
  after(/void, as greet\.mjs changed/, exec("sh lint.sh")),
  exec("node --check greet.mjs"),
  after(/phase l5-l8-trace/, write(`wiki/runs/${HASH}.md`, "---\ntitle: Greeting\n---\nIt greets in German.\n")),
  after(/run is complete/, say("Finished.")),
];

/** Runs Codex with commands that can write only in the workspace, so not to the host's own state. */
async function inCodexSandbox(project, prompt, script) {
  const model = await project.model(script);
  const confined = ["exclude_slash_tmp", "exclude_tmpdir_env_var"].flatMap((key) => ["-c", `sandbox_workspace_write.${key}=true`]);
  await project.must("codex", ["exec", "--json", "-s", "workspace-write", ...confined, "--trust", "--dangerously-bypass-hook-trust", prompt]);
  assert.ifError(model.errors[0]);
  return model;
}

async function wholeRun(t, harness, run = (project, ...rest) => project.run(harness, ...rest)) {
  const project = await createProject(t, { install: harness, files: FILES, config });
  const { requests, compactions } = await run(project, '/harness "greet people in German"', WHOLE_RUN);
  assert.equal(requests.length, WHOLE_RUN.length);
  assert.notEqual(compactions.length, 0);
  assert.deepEqual(await status(project), { phase: "idle" });
  assert.equal(project.read("greet.mjs"), `${GERMAN}\n`);
  const pages = readdirSync(project.path("wiki/consensus")).sort();
  assert.deepEqual(pages.map((page) => project.read(`wiki/consensus/${page}`).match(/^pass: (.*)/m)[1]), ["false", "true"]);
  const keepRate = await project.must("python3", [join(REPOSITORY, "integrations/plugin/skills/harness-observe/scripts/keep_rate.py"), "--json"]);
  assert.deepEqual(JSON.parse(keepRate.stdout).map((run) => [run.specHash, run.lines]), [[HASH, 2]]);
}

for (const harness of HARNESSES) {
  test(`${harness}: a whole run, with a compaction, a failed critic round and a failed gate`, (t) => wholeRun(t, harness));

  test(`${harness}: an agent may wait for answers, and is otherwise sent back three times`, async (t) => {
    const project = await createProject(t, { install: harness });
    const asking = await project.run(harness, "/harness greet people", [tool("harness_ask", { questions }), say("Du or Sie?")]);
    assert.equal(asking.requests.length, 2);
    assert.match(asking.requests[1].latest, /Round 1 of 3\. Put these to the user/);
    const idling = await project.run(harness, "Du", [], { resume: true });
    assert.equal(idling.requests.length, 4);
    const second = await project.run(harness, "/harness something else", []);
    assert.equal(second.requests.length, 0);
    // `codex exec` prints nothing that a hook says.
    const { stdout, stderr } = harness === "codex" ? await project.host(["log"]) : second;
    assert.match(stdout + stderr, /take it up with `\/harness resume`/);
    assert.equal((await status(project)).request, "greet people");
  });
}

test("codex: a whole run in the sandbox", (t) => wholeRun(t, "codex", inCodexSandbox));

test("claude: a run goes on in a worktree that is entered mid-session", async (t) => {
  const project = await createProject(t, { install: "claude", files: { ...FILES, "early.sh": "touch early.txt\n" }, config });
  const tree = ".claude/worktrees/greet";
  const script = [
    write(`.harness/specs/${HASH}.yaml`, `${JSON.stringify(SPEC)}\n`),
    raw("EnterWorktree", { name: "greet" }),
    write(`${tree}/greet.mjs`, "too early\n"),
    after(/write the plan first/, shell("sh early.sh")),
    after(/early\.txt changed before there was a plan/, shell("rm early.txt && git clean -fdX")),
    write(`${tree}/.harness/plans/${HASH}.yaml`, PLAN),
    after(/Next task `greet`/, write(`${tree}/greet.mjs`, `${GERMAN}\n`)),
    done("greet"),
    shell("node --test greet.test.mjs"),
    done("explain"),
    after(/phase l4-verify/, verdict([])),
    after(/phase p20-gate/, shell("sh lint.sh && node --check greet.mjs")),
    after(/phase l5-l8-trace/, write(`${tree}/wiki/runs/${HASH}.md`, "---\ntitle: Greeting\n---\nIt greets.\n")),
    after(/run is complete/, say("Finished.")),
  ];
  const { requests } = await project.run("claude", "/harness greet people", script);
  assert.equal(requests.length, script.length);
  assert.deepEqual(await status(project), { phase: "idle" });
  assert.deepEqual(["greet.mjs", `${tree}/.harness/specs/${HASH}.yaml`].map(project.exists), [false, true]);
});

test("pi: harness_ask opens a dialog", async (t) => {
  const project = await createProject(t, { install: "pi" });
  const { requests } = await project.model([tool("harness_ask", { questions })]);
  const pi = project.spawn("pi", ["--mode", "rpc", "--approve"]);
  const send = (message) => pi.stdin.write(`${JSON.stringify(message)}\n`);
  send({ type: "prompt", message: "/harness greet people" });
  for await (const line of createInterface({ input: pi.stdout })) {
    const event = JSON.parse(line);
    if (event.method === "select") send({ type: "extension_ui_response", id: event.id, value: event.options[1] });
    if (event.type === "agent_settled") pi.stdin.end();
  }
  assert.match(requests[1].latest, /tone: Sie/);
  assert.match(requests[2].latest, /The run is not finished[^]*Du or Sie\? Answer: Sie/);
});

test("claude: the critic agent reviews without the run's brief, and cannot edit", async (t) => {
  const project = await createProject(t, { install: "claude" });
  const review = raw("Agent", { subagent_type: "critic", description: "Review", prompt: "Review it" });
  const { requests } = await project.run("claude", "/harness greet people", [review, shell("git status")]);
  const critic = requests.filter((request) => request.text.includes("You review a change that someone else wrote"));
  assert.notEqual(critic.length, 0);
  for (const { text, tools } of critic) {
    assert.doesNotMatch(text, /\/harness phase/);
    assert.deepEqual(["Bash", "Edit", "Write"].filter((name) => tools.includes(name)), ["Bash"]);
  }
});

test("a run begun in pi is unknown to Claude Code, and is resumed in Codex", async (t) => {
  const project = await createProject(t, { install: HARNESSES, files: FILES, config });
  await project.run("pi", "/harness greet people", [write(`.harness/specs/${HASH}.yaml`, `${JSON.stringify(SPEC)}\n`)]);
  const bystander = await project.run("claude", "Add a note", [write("note.txt", "a note\n")]);
  assert.equal(bystander.requests.length, 2);
  assert.doesNotMatch(bystander.requests[1].text, /\/harness phase/);
  assert.ok(project.exists("note.txt"));
  await project.run("codex", "/harness resume", [knowing(/\/harness phase l2-plan/, write(`.harness/plans/${HASH}.yaml`, PLAN))]);
  assert.equal((await status(project)).currentTaskId, "greet");
});

test("the spec hash agrees with Node", async (t) => {
  const project = await createProject(t);
  for (const spec of [
    JSON.stringify(SPEC),
    String.raw`{"intent": "日本語 e\u0301 \u2028", "acceptanceCriteria": {"freeform": ["\"\\/\b\f\n\r\t\u0001\u007f\u2029 😀 עברית"], "deterministic": []}}`,
    `{"intent": "keys", "acceptanceCriteria": {"deterministic": [{"z": 1, "10": 2, "é": null, "2": true, "02": 3, "4294967295": 4}]}}`,
    `{"intent": "numbers", "acceptanceCriteria": {"deterministic": [{"n": [1.0, -0.0, 0.1, 1e21, 1e20, 1.5e-7, 0.000001, -2.5e30, 9007199254740993]}]}}`,
  ]) {
    const { stdout } = await project.must("harness-host", ["pipeline", "spec-hash", "-"], { input: spec });
    assert.equal(stdout, `${nodeHash(JSON.parse(spec))}\n`, spec);
  }
});
