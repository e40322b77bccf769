// Measures what each policy adds to the model's context, and holds the manual's table to it.
import assert from "node:assert/strict";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { REPOSITORY, createProject } from "./rig/index.mjs";

const bash = (command) => ({ type: "tool_call", tool: "bash", input: { command } });
const prompt = (text) => ({ type: "before_agent_start", prompt: text });
const failedBuild = { ...bash("npm run build"), type: "tool_result", output: "Error: Cannot find module '@shop/money'", is_error: true };

/** For each policy, events of which the last makes it speak. */
const OCCASIONS = {
  "house-rules": [bash("npm i left-pad")],
  safety: [bash("git reset --hard")],
  drift: Array(4).fill(failedBuild),
  "skill-lint": [{ type: "tool_result", tool: "write", input: { path: "skills/notes/SKILL.md" }, output: "", is_error: false }],
  pipeline: [prompt('/harness "limit failed logins"')],
  gates: [prompt("Carry on with Support/Help_Search")],
  paths: [{ type: "mc-ready", task: "7", outcome: "Proof is in /tmp/7-evidence/", evidence: [] }],
};

const FILES = {
  "README.md": "# Shop\n",
  ".harness/house-rules.toml": '[rule.use-pnpm]\ncommand = "npm install|i"\nsay = "This repository uses pnpm."\n',
  "skills/notes/SKILL.md": "---\nname: notes\ndescription: Use for: release notes\n---\nList the changes.\n",
};

async function withOnly(t, policy) {
  const policies = Object.fromEntries(Object.keys(OCCASIONS).map((name) => [name, { mode: name === policy ? "enforce" : "off" }]));
  const project = await createProject(t, { files: FILES, config: { policies } });
  cpSync(join(REPOSITORY, "examples/projects/Support"), project.path("Support"), { recursive: true });
  if (policy) await project.must("harness-host", ["install", "claude"]);
  // Claude Code shows the model what git has not committed, which must be the same in each project.
  await project.must("sh", ["-c", "git add -A && git commit -q -m Install && echo Unsaved. >> README.md"]);
  return project;
}

async function requestBytes(project) {
  const { requests } = await project.run("claude", "Say hello", []);
  return Buffer.byteLength(JSON.stringify(requests[0].body));
}

async function messageBytes(project, events) {
  const { stdout } = await project.must("harness-host", ["serve"], { input: events.map((event) => `${JSON.stringify(event)}\n`).join("") });
  const { reason, context } = JSON.parse(stdout.trim().split("\n").at(-1));
  return Buffer.byteLength((reason ?? context).replaceAll(project.home, "/home/you"));
}

test("claude: each policy costs the context what the manual says", async (t) => {
  const manual = readFileSync(join(REPOSITORY, "docs/concepts.md"), "utf8");
  const floor = await requestBytes(await withOnly(t));
  const wrong = [];
  for (const [policy, events] of Object.entries(OCCASIONS)) {
    const project = await withOnly(t, policy);
    const measured = [(await requestBytes(project)) - floor, await messageBytes(project, events)];
    const [, ...stated] = manual.match(new RegExp(`^\\| ${policy} \\| ([\\d,]+) \\|[^|]*\\| ([\\d,]+) \\|`, "m"));
    const isNear = (figure, at) => Math.abs(figure.replace(",", "") - measured[at]) <= Math.max(30, measured[at] / 10);
    t.diagnostic(`${policy}: ${measured.join(" and ")} bytes, beside a request of ${floor}`);
    if (!stated.every(isNear)) wrong.push(policy);
  }
  assert.deepEqual(wrong, []);
});
