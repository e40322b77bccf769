import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { HARNESSES, REPOSITORY, compact, createProject, edit, say, shell, tool, write } from "./rig/index.mjs";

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

async function wholeRun(t, harness, options) {
  const project = await createProject(t, { install: harness, files: FILES, config });
  const { requests, compactions } = await project.run(harness, '/harness "greet people in German"', WHOLE_RUN, options);
  assert.equal(requests.length, WHOLE_RUN.length);
  assert.equal(compactions.length > 0, true);
  assert.deepEqual(await status(project), { phase: "idle" });
  assert.equal(project.read("greet.mjs"), `${GERMAN}\n`);
  const pages = readdirSync(project.path("wiki/consensus")).sort();
  assert.deepEqual(pages.map((page) => project.read(`wiki/consensus/${page}`).match(/^pass: (.*)/m)[1]), ["false", "true"]);
  const keepRate = await project.must("python3", [join(REPOSITORY, "skills/harness-observe/scripts/keep_rate.py"), "--json"]);
  assert.deepEqual(JSON.parse(keepRate.stdout).map((run) => [run.specHash, run.lines]), [[HASH, 2]]);
}

for (const harness of HARNESSES) {
  test(`${harness}: a whole run, with a compaction, a failed critic round and a failed gate`, (t) => wholeRun(t, harness));

  test(`${harness}: an agent may wait for answers, and is otherwise sent back three times`, async (t) => {
    const project = await createProject(t, { install: harness });
    const questions = [{ id: "tone", question: "Du or Sie?", options: ["Du", "Sie"] }];
    const asking = await project.run(harness, "/harness greet people", [tool("harness_ask", { questions }), say("Du or Sie?")]);
    assert.equal(asking.requests.length, 2);
    assert.match(asking.requests[1].latest, /Round 1 of 3\. Put these to the user/);
    const idling = await project.run(harness, "Du", [], { resume: true });
    assert.equal(idling.requests.length, 4);
    assert.equal((await status(project)).phase, "l1-spec");
  });
}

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
