// What only the pi extension does: dialogs, and looking after its child.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { BINARY, converse, createProject, probe, raw, shell, times, tool, write } from "./rig/index.mjs";

const start = (t, policies) => createProject(t, { install: "pi", config: policies && { policies } });

/** Puts a shell script in the place of the program. */
function replaceHost(project, script) {
  rmSync(join(project.bin, "harness-host"));
  if (script) project.write({ [join(project.bin, "harness-host")]: `#!/bin/sh\n${script}\n` });
}

test("ask opens a dialog, and the answer decides", async (t) => {
  const project = await start(t, { gate: probe("ask", "tool_call") });
  const { dialogs, requests } = await converse(project, [shell("touch yes"), shell("touch no")], [{ confirmed: true }, { confirmed: false }]);
  assert.match(dialogs[0].message, /\[gate\/said\] ask/);
  assert.deepEqual(["yes", "no"].map(project.exists), [true, false]);
  assert.match(requests[2].latest, /\[gate\/said\] ask/);
});

test("a tool's question reaches the user, and the answer the model", async (t) => {
  const project = await start(t, { asker: probe("", "session_start") });
  const answers = [{ value: "yes" }, { value: "Something else…" }, { value: "later" }, { cancelled: true }];
  const { requests } = await converse(project, times(3, tool("probe_do", { steps: "ask-person" })), answers);
  assert.match(requests[1].latest, /person on q: Ok\("yes"\)/);
  assert.match(requests[2].latest, /Ok\("later"\)/);
  assert.match(requests[3].latest, /Err\("the user gave no answer"\)/);
});

test("invalid calls are counted, and what is said of them costs no request", async (t) => {
  const project = await start(t, { counter: probe("say result; count", "tool_result") });
  const { requests } = await project.run("pi", "Go", [[raw("bash", { cmd: 1 }), raw("nonesuch", {})]]);
  assert.equal(requests.length, 2);
  assert.match(requests[1].latest, /result; 1[^]*result; 2/);
});

test("context is added to a result, which keeps its text and its exit code", async (t) => {
  const project = await start(t, { talker: probe("say noted", "tool_result") });
  const { requests, stdout } = await project.run("pi", "Go", [shell("echo out$((1 + 1)); exit 3")]);
  assert.match(requests[1].latest, /out2[^]*noted/);
  const end = stdout.trim().split("\n").map(JSON.parse).find((event) => event.type === "tool_execution_end");
  assert.equal(end.result.structuredContent.exit_code, 3);
});

test("a reply that holds Unicode's line separator is obeyed", async (t) => {
  const project = await start(t);
  const { requests } = await project.run("pi", "Go", [write(".pi/skills/one\u2028two/SKILL.md", "No frontmatter.\n")]);
  assert.match(requests[1].latest, /\[skill-lint\/.*\] \.pi\/skills\/one\u2028two/);
});

test("a path with @ or ~ is checked where it leads", async (t) => {
  const project = await start(t);
  const skills = [write("@.pi/skills/one/SKILL.md", "No frontmatter.\n"), write("~/project/.pi/skills/two/SKILL.md", "No frontmatter.\n")];
  const { requests } = await project.run("pi", "Go", skills);
  assert.match(requests[1].latest, /\[skill-lint\/.*\] \.pi\/skills\/one\/SKILL\.md/);
  assert.match(requests[2].latest, /\[skill-lint\/.*\] \.pi\/skills\/two\/SKILL\.md/);
});

test("a host that dies is started again, and the last one ends with pi", async (t) => {
  const project = await start(t, { counter: probe("say result; count", "tool_result") });
  replaceHost(project, `echo $$ >> pids; exec '${BINARY}' "$@"`);
  const { requests } = await project.run("pi", "Go", [shell("true"), shell("kill -9 $(cat pids)")]);
  assert.match(requests[2].latest, /result; 2/);
  const pids = project.read("pids").trim().split("\n");
  assert.equal(pids.length, 2);
  await project.must("sh", ["-c", `while ps -o stat= -p ${pids[1]} | grep -qv Z; do sleep 0.1; done`]);
});

test("a host that hangs is given up on, and the next one is obeyed", async (t) => {
  const project = await start(t, { gate: probe("block", "tool_call", "forbidden") });
  replaceHost(project, `[ -e hung ] && exec '${BINARY}' "$@"\ntouch hung; read line; echo '{"tools":[]}'; exec sleep 600`);
  const { stderr, requests } = await project.run("pi", "Go", [shell("touch forbidden")]);
  assert.match(stderr, /gave no answer in 10 s/);
  assert.match(requests[1].latest, /\[gate\/said\] block/);
});

test("a missing host is told once, and the agent works", async (t) => {
  const project = await start(t);
  replaceHost(project);
  const { stderr, status } = await project.run("pi", "Go", [shell("touch one"), shell("touch two")]);
  assert.deepEqual([status, project.exists("two"), stderr.match(/is not installed/g).length], [0, true, 1]);
});
