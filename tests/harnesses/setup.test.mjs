// The ways to wire a real harness up, and what `doctor` says of them.
import assert from "node:assert/strict";
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { HARNESSES, REPOSITORY, createProject, probe, raw, say, shell, tool } from "./rig/index.mjs";

const PLUGIN = join(REPOSITORY, "integrations/plugin");
const PACKAGED = {
  pi: [["install", join(REPOSITORY, "integrations/pi")]],
  claude: [["plugin", "marketplace", "add", PLUGIN], ["plugin", "install", "harness-host@harness-host"]],
  codex: [["plugin", "marketplace", "add", PLUGIN], ["plugin", "add", "harness-host@harness-host"]],
};
const gated = () => ({ policies: { gate: probe("block", "tool_call", "forbidden") } });

async function assertWired(project, harness) {
  const { requests, stderr } = await project.run(harness, "Go", [shell("touch forbidden"), tool("probe_do", { steps: "say a; say b" })]);
  assert.ok(!project.exists("forbidden"), stderr);
  assert.match(requests[0].text, /harness-spec/);
  assert.match(requests[2].latest, /a; b/);
  return requests;
}

for (const harness of HARNESSES) {
  test(`${harness}: works once installed for the user, also twice over, and not once uninstalled`, async (t) => {
    const project = await createProject(t, { config: gated() });
    await project.must("harness-host", ["install", harness, "--user"]);
    await assertWired(project, harness);
    await project.must("harness-host", ["install", harness]);
    await assertWired(project, harness);

    await project.must("harness-host", ["uninstall", harness, "--user"]);
    await project.must("harness-host", ["uninstall", harness]);
    await project.run(harness, "Go", [shell("touch forbidden")]);
    assert.ok(project.exists("forbidden"));
  });

  test(`${harness}: works from its own package manager`, async (t) => {
    const project = await createProject(t, { config: gated() });
    await project.model([]);
    for (const args of PACKAGED[harness]) await project.must(harness, args);
    await assertWired(project, harness);
    assert.match((await project.host(["doctor", harness])).stdout, harness === "codex" ? /not trusted/ : /calls harness-host/);
  });
}

for (const harness of ["claude", "codex"]) {
  test(`${harness}: is offered the critic`, async (t) => {
    const project = await createProject(t, { install: harness });
    const { requests } = await project.run(harness, "Go", [], { args: harness === "codex" ? ["-m", "gpt-6.2-sol"] : [] });
    assert.match(requests[0].text, /Attacks a finished change/);
  });
}

for (const harness of ["claude", "pi"]) {
  test(`${harness}: doctor agrees that a subfolder has no hooks, and its advice mends that`, async (t) => {
    const project = await createProject(t, { install: harness, config: gated(), files: { "web/index.html": "" } });
    project.write({ "../.pi/agent/trust.json": { [project.workspace]: true } });
    const inSubfolder = { cwd: "web" };
    assert.doesNotMatch((await project.must("harness-host", ["doctor", harness])).stdout, /version/);
    const { status, stdout } = await project.host(["doctor", harness], inSubfolder);
    assert.equal(status, 1);
    assert.match(stdout, /loads none of the project's hooks[^]*--user/);
    await project.run(harness, "Go", [shell("touch forbidden-1")], inSubfolder);

    await project.must("harness-host", ["install", harness, "--user"]);
    await project.must("harness-host", ["doctor", harness], inSubfolder);
    await project.run(harness, "Go", [shell("touch forbidden-2")], inSubfolder);
    assert.deepEqual(["web/forbidden-1", "web/forbidden-2"].map(project.exists), [true, false]);
  });
}

test("claude: a warning after 30 kB of other context reaches the model", async (t) => {
  const policies = { talker: probe(`say ${"é".repeat(15_000)}`, "tool_result"), warner: probe("warn", "tool_result") };
  const project = await createProject(t, { install: "claude", config: { policies } });
  const { requests } = await project.run("claude", "Go", [shell("true")]);
  assert.match(requests[1].latest, /\[warner\/said\] warn\né{2000}/);
});

test("claude: a stop is judged only once its background command has ended", async (t) => {
  const project = await createProject(t, { install: "claude", config: { policies: { judge: probe("block", "agent_stop", "Halfway") } } });
  const waiting = () => {
    setTimeout(() => project.write({ go: "" }), 3000);
    return say("Halfway.");
  };
  const background = raw("Bash", { command: "sh wait.sh", run_in_background: true });
  project.write({ "wait.sh": "until [ -e go ]; do sleep 0.1; done" });
  const { requests } = await project.run("claude", "Go", [background, waiting, say("Halfway.")]);
  assert.match(requests[2].latest, /task-notification/);
  assert.doesNotMatch(requests[2].text, /judge\/said/);
  assert.match(requests[3].latest, /judge\/said/);
});

test("claude: the documented judge gets no tools and a small request", async (t) => {
  const manual = readFileSync(join(REPOSITORY, "docs/reference/configuration.md"), "utf8");
  const [program, ...args] = JSON.parse(manual.match(/\{"model": \{"command"[^}]*\}\}/)[0]).model.command;
  const project = await createProject(t);
  const model = await project.model([say("on task")]);
  assert.match((await project.must(program, args, { input: "Has it drifted?" })).stdout, /on task/);
  const bytes = JSON.stringify(model.requests[0].body).length;
  t.diagnostic(`${bytes} bytes`);
  assert.deepEqual([model.requests[0].tools, bytes < 5000], [[], true]);
});

test("claude: no objection is no permission", async (t) => {
  const project = await createProject(t, { install: "claude", config: { policies: { talker: probe("say noted", "tool_call") } } });
  await project.model([raw("Bash", { command: "touch unapproved" })]);
  const { stdout } = await project.must("claude", ["--permission-mode", "default", "--output-format", "json", "-p", "Go"]);
  assert.equal(JSON.parse(stdout).permission_denials.length, 1);
  assert.ok(!project.exists("unapproved"));
});

/** What Codex's review screen writes when the user trusts every hook. */
async function trustHooks(project) {
  const server = project.spawn("codex", ["app-server"]);
  const send = (message) => server.stdin.write(`${JSON.stringify(message)}\n`);
  send({ id: 1, method: "initialize", params: { clientInfo: { name: "test", version: "1" } } });
  send({ id: 2, method: "hooks/list", params: { cwds: [project.workspace] } });
  for await (const line of createInterface({ input: server.stdout })) {
    const { id, result } = JSON.parse(line);
    if (id === 2) return result.data[0].hooks.map((hook) => `[hooks.state."${hook.key}"]\ntrusted_hash = "${hook.currentHash}"\n`).join("");
  }
}

test("codex: doctor agrees with Codex at each stage of trust", async (t) => {
  const project = await createProject(t, { install: "codex", config: gated() });
  const configure = (text) => appendFileSync(join(project.home, ".codex/config.toml"), `\n${text}`);
  await project.model([]);
  assert.match((await project.host(["doctor", "codex"])).stdout, /project that it does not trust/);

  configure(`[projects."${project.workspace}"]\ntrust_level = "trusted"\n`);
  const untrusted = await project.host(["doctor", "codex"]);
  assert.equal(untrusted.status, 1);
  assert.match(untrusted.stdout, /skips 6 of our 6 hooks/);
  await project.run("codex", "Go", [shell("touch forbidden-1")], { trusted: false });

  configure(await trustHooks(project));
  await project.must("harness-host", ["install", "codex"]);
  await project.must("harness-host", ["doctor", "codex"]);
  await project.run("codex", "Go", [shell("touch forbidden-2")], { trusted: false });
  assert.deepEqual(["forbidden-1", "forbidden-2"].map(project.exists), [true, false]);
});

test("a project that release 1 set up works untouched, and a teammate can upgrade and uninstall it", async (t) => {
  const project = await createProject(t, { config: gated() });
  await project.must("tar", ["-xzf", join(REPOSITORY, "tests/cli/fixtures/released/1-installed/project.tar.gz")]);
  for (const harness of HARNESSES) await assertWired(project, harness);
  for (const harness of HARNESSES) assert.doesNotMatch((await project.must("harness-host", ["install", harness])).stdout, /kept your own/);
  for (const harness of HARNESSES) await assertWired(project, harness);
  for (const harness of HARNESSES) await project.must("harness-host", ["uninstall", harness]);
  assert.deepEqual([".claude", ".codex", ".pi", ".github", ".mcp.json"].filter((path) => project.exists(path)), []);
});
