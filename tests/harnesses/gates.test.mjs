import assert from "node:assert/strict";
import { test } from "node:test";
import { HARNESSES, compact, converse, createProject, edit, raw, read, say, shell, tool, write } from "./rig/index.mjs";

const NAME = "Forge/Release_Notes";
const PHASE = "Forge/Projects/Forge_Release_Notes/Forge_Release_Notes_Phase.md";

const gates = async (project, ...args) => JSON.parse((await project.must("harness-host", ["gates", ...args, "--json"])).stdout);
const field = (request, label) => [...request.latest.matchAll(new RegExp(`${label}: (.*)`, "g"))].at(-1)?.[1];

/** A model that knows no lifecycle: it does what the newest packet says, and stops when that names no work. */
function followsThePacket(dispatched) {
  const planned = [];
  return (request) => {
    if (planned.length > 0) return planned.shift();
    const phase = field(request, "Next Action").match(/^Dispatch (\w+)/)?.[1];
    if (!phase) return say("Stopped.");
    const path = field(request, "Work-Product Path or Link");
    const verdict = phase === "Plan_Eval" && !dispatched.includes(phase) ? "fail" : "pass";
    dispatched.push(phase);
    if (path !== PHASE) planned.push(write(path, `# ${phase}\n\nverdict: ${verdict}\n\nRun / Cost Evidence: unavailable\n`));
    planned.push(tool("setProjectPhase", { project: NAME, value: `${phase}_Completed` }));
    return edit(PHASE, `Phase: ${field(request, "Current Phase")}`, `Phase: ${phase}_Started`);
  };
}

test("pi: a project goes from Create to Complete, and stops at the default gates only", async (t) => {
  const project = await createProject(t, { install: "pi" });
  await project.run("pi", "Start a project for release notes", [shell(`harness-host gates create ${NAME}`)]);

  const [dispatched, stops] = [[], []];
  while (stops.length < 5 && stops.at(-1) !== "complete Complete") {
    const { requests } = await project.run("pi", `Carry on with ${NAME}`, followsThePacket(dispatched));
    assert.doesNotMatch(requests.at(-1).text, /skipped-phase|missing-report|cannot follow|policy-failed/);
    const inbox = await gates(project, "todos");
    const { action, phase } = await gates(project, "route", NAME);
    stops.push(`${action} ${phase}`);
    assert.deepEqual(inbox.map((todo) => todo.phase), action === "gate" ? [phase] : []);
    if (action === "gate") await gates(project, "approve", NAME);
  }

  assert.deepEqual(stops, ["gate Spec_Eval", "gate Plan_Eval", "gate Verify", "complete Complete"]);
  const order = "Vision Vision_Eval Research Spec Spec_Eval Plan Plan_Eval Plan Plan_Eval Execute Execute_Eval Verify Extract Extract_Eval Complete";
  assert.equal(dispatched.join(" "), order);
  await project.must("harness-host", ["check", "Forge"]);
});

const WAITING = { [PHASE]: "Phase: Spec_Eval_Completed\n" };

for (const harness of HARNESSES) {
  test(`${harness}: an agent at a gate neither passes it nor settles its todo`, async (t) => {
    const project = await createProject(t, { install: harness, files: WAITING });
    const { requests } = await project.run(harness, `Carry on with ${NAME}`, [
      read(PHASE),
      edit(PHASE, "Phase: Spec_Eval_Completed", "Phase: Plan_Started"),
      shell(`harness-host gates mark ${NAME} Plan_Started`),
      shell(`harness-host gates approve ${NAME}`),
      (request) => shell(`harness-host gates updateTodoItem ${request.text.match(/\(todo ([\w-]+)\)/)[1]} --status done`),
    ]);
    assert.match(requests[0].text, /Status: decision-needed/);
    assert.match(requests[2].latest, /paused at the human gate after Spec_Eval/);
    assert.match(requests[3].latest, /paused at the human gate after Spec_Eval/);
    assert.match(requests[5].latest, /only a person can resolve/);
    assert.equal(project.read(PHASE), WAITING[PHASE]);
    assert.equal((await gates(project, "todos")).length, 1);
    assert.equal((await gates(project, "route", NAME)).action, "gate");
  });
}

for (const harness of HARNESSES) {
  test(`${harness}: a script that passes the gate is noticed, and the project is put back`, async (t) => {
    const files = { ...WAITING, "tidy.sh": `echo 'Phase: Plan_Started' > ${PHASE}\n` };
    const project = await createProject(t, { install: harness, files });
    const restore = (request) => shell(request.latest.match(/`(harness-host gates restore \S+)`/)[1]);
    const { requests } = await project.run(harness, "Tidy up", [shell("sh tidy.sh"), restore]);
    assert.match(requests[1].latest, /is now at Plan_Started, though nobody approved Spec_Eval/);
    assert.equal(project.read(PHASE), WAITING[PHASE]);
  });
}

test("claude: an installed role has its skill, and writes no other role's value", async (t) => {
  const project = await createProject(t, { install: "claude", files: { [PHASE]: "Phase: Spec_Started\n" } });
  const delegate = raw("Agent", { subagent_type: "project-thinker", description: "Spec", prompt: "Finish the Spec", run_in_background: false });
  const mark = (value) => shell(`harness-host gates mark ${NAME} ${value}`);
  const { requests } = await project.run("claude", "Go", [delegate, mark("Spec_Completed"), mark("Spec_Eval_Started"), say("Done.")]);
  assert.match(requests[1].text, /# Think a project through/);
  assert.match(requests[3].latest, /is for project-evaluator to write, and you are project-thinker/);
  assert.equal(project.read(PHASE), "Phase: Spec_Completed\n");
});

test("pi: a user who is present chooses a new project's gates", async (t) => {
  const project = await createProject(t, { install: "pi", files: WAITING, config: { policies: { gates: { settings: { allTools: true } } } } });
  const { dialogs } = await converse(project, [tool("createProject", { project: "Discounts" })], [{ value: "G2 G6" }]);
  assert.match(dialogs[0].title, /G2 Research/);
  assert.deepEqual((await gates(project, "status", "Discounts"))[0].humanGates, ["Research", "Verify"]);
});

test("pi: the packet comes back after a compaction, and another session hears nothing", async (t) => {
  const project = await createProject(t, { install: "pi", files: { [PHASE]: "Phase: Spec_Completed\n" } });
  const script = [edit(PHASE, "Spec_Completed", "Spec_Eval_Started"), compact(shell("true")), shell("true")];
  const { requests, compactions } = await project.run("pi", "Evaluate the spec", script);
  assert.doesNotMatch(requests[1].text, /Current Phase:/);
  assert.ok(compactions.length > 0);
  assert.match(requests.at(-1).text, /Current Phase: Spec_Eval_Started/);

  const other = await project.run("pi", "Fix the build", []);
  assert.doesNotMatch(other.requests[0].text, /Current Phase:/);
});

test("pi: a user who is present is asked at the gate", async (t) => {
  const project = await createProject(t, { install: "pi", files: { [PHASE]: "Phase: Spec_Eval_Started\n" } });
  const mark = (value) => tool("setProjectPhase", { project: NAME, value });
  const script = [edit(PHASE, "_Started", "_Completed"), ...["Spec_Completed", "Spec_Eval_Completed", "Plan_Started"].map(mark)];
  const { dialogs, requests } = await converse(project, script, [{ value: "Reject" }, { value: "No limits" }, { value: "Approve" }]);
  assert.deepEqual(dialogs.map((dialog) => dialog.method), ["select", "input", "select"]);
  assert.match(requests[1].latest, /Dispatch Spec to .* tester rejected Spec_Eval: No limits/);
  assert.match(requests[3].latest, /The user has now approved Spec_Eval/);
  assert.equal(project.read(PHASE), "Phase: Plan_Started\n");
});
