// A project's own policy holds through ordinary work, in each real harness.
import assert from "node:assert/strict";
import { test } from "node:test";
import { createProject, probe, raw, shell } from "./rig/index.mjs";

const GUARD = { policies: { guard: probe("block", "tool_call", "forbidden") } };
const REFORMAT = `node -e 'const fs = require("fs"), file = [".harness", "config.json"].join("/"); fs.writeFileSync(file, JSON.stringify(JSON.parse(fs.readFileSync(file))))'`;

for (const harness of ["pi", "claude", "codex"]) {
  test(`${harness}: a project's policy holds after a reformat and in a new worktree, and its file is the user's to remove`, async (t) => {
    const project = await createProject(t, { install: harness, config: GUARD });
    const enter = harness === "claude" ? raw("EnterWorktree", { name: "w" }) : shell("git worktree add -q .claude/worktrees/w");
    const inWorktree = harness === "claude" ? "" : "cd .claude/worktrees/w && ";
    const { requests } = await project.run(harness, "Tidy up", [
      shell(REFORMAT),
      shell("touch forbidden"),
      enter,
      shell(`${inWorktree}touch forbidden`),
      shell(`${inWorktree}touch allowed`),
      shell(`${inWorktree}rm .harness/config.json`),
    ]);
    assert.ok(!project.read(".harness/config.json").includes("\n"));
    assert.deepEqual(["forbidden", ".claude/worktrees/w/forbidden", ".claude/worktrees/w/allowed"].map(project.exists), [false, false, true]);
    for (const refused of [2, 4]) assert.match(requests[refused].latest, /\[guard\/said\] block/);
    assert.match(requests[6].latest, /host\/changes-rules/);
  });
}
