// The Node module over `paths resolve`, and the paths policy inside the real harnesses.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { HARNESSES, REPOSITORY, createProject, shell, tool } from "./rig/index.mjs";

const MODULE = join(REPOSITORY, "integrations/node/output-path");
const RUN = { client: "acme", skill: "review", mc: "42" };
const FLAGS = ["resolve", "--client", "acme", "--skill", "review", "--mc", "42"];

function callResolve(project, options, env) {
  const script = "console.log(require(process.argv[1]).resolve(JSON.parse(process.argv[2])))";
  return project.exec("node", ["-e", script, MODULE, JSON.stringify(options)], { env });
}

test("require, import and the script all give the binary's folder", async (t) => {
  const project = await createProject(t);
  const { stdout } = await callResolve(project, RUN);
  assert.match(stdout, /\/home\/projects\/acme\/review\/\d{4}-\d\d-\d\d-42-[0-9a-f]{6}\n$/);

  const imported = `import { resolve } from ${JSON.stringify(`${MODULE}.js`)}; console.log(resolve(${JSON.stringify(RUN)}))`;
  assert.equal((await project.must("node", ["--input-type=module", "-e", imported])).stdout, stdout);
  assert.equal((await project.must("node", [MODULE, ...FLAGS])).stdout, stdout);
  assert.equal((await project.host(["paths", ...FLAGS])).stdout, stdout);
  assert.notEqual((await callResolve(project, { ...RUN, new: true })).stdout, stdout);
});

test("options arrive as they were given", async (t) => {
  const project = await createProject(t);
  const options = { ...RUN, mc: 0, agent: "--help $(id) 'x'", brief: "# Läs mig\n" };
  const folder = (await callResolve(project, options)).stdout.trim();
  const { mc_id, agent, model } = JSON.parse(project.read(join(folder, ".provenance.json")));
  assert.deepEqual({ mc_id, agent, model }, { mc_id: "0", agent: options.agent, model: "unknown" });
  assert.equal(project.read(join(folder, "brief.md")), options.brief);
});

test("a refusal or a missing binary is thrown with its reason", async (t) => {
  const project = await createProject(t);
  assert.match((await callResolve(project, { client: "acme", skill: "review" })).stderr, /Error: .*--mc/s);
  assert.match((await callResolve(project, { ...RUN, client: "../x" })).stderr, /Error: .*leave the root/);
  assert.match((await callResolve(project, RUN, { HARNESS_HOST_BIN: project.path("none") })).stderr, /Error: cannot run .*ENOENT/);
  assert.equal((await project.exec("node", [MODULE, "resolve"])).status, 1);
  assert.ok(!project.exists(join(project.home, "projects")));
});

for (const harness of HARNESSES) {
  test(`${harness}: the agent is told its run folder, kept out of Downloads, and can resolve`, async (t) => {
    const config = { policies: { paths: { settings: { blockWrites: true } } } };
    const project = await createProject(t, { install: harness, config });
    const downloads = join(project.home, "Downloads");
    project.write({ [join(downloads, "mine.txt")]: "mine" });
    const folder = (await project.must("harness-host", ["paths", ...FLAGS])).stdout.trim();

    const script = [shell("echo proof > ~/Downloads/proof.txt"), tool("paths_resolve", { ...RUN, skill: "forge" })];
    const { requests } = await project.run(harness, "Work on the task", script, { env: { MC_ACTIVE_TASK: "42" } });
    assert.ok(requests[0].text.includes(`The run folder of task 42 is ${folder}`));
    assert.ok(requests[1].latest.includes(`${folder}/evidence/`), requests[1].latest);
    assert.deepEqual(readdirSync(downloads), ["mine.txt"]);
    assert.ok(requests[2].latest.includes(join(project.home, "projects/acme/mc-42/forge")), requests[2].latest);
  });
}
