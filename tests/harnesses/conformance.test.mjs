// The same policies give the same verdicts under wasmtime, jco and Extism. The cases are in ../conformance.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join, resolve } from "node:path";
import { before, test } from "node:test";
import { REPOSITORY, createProject } from "./rig/project.mjs";

const POLICIES = ["drift", "skill-lint", "gates", "paths", "pipeline"];
const LATER_POLICIES = ["house-rules", "safety"];
const CASES = join(REPOSITORY, "tests/conformance");
const GUEST = join(REPOSITORY, "guest");
const TARGET_DIR = resolve(GUEST, process.env.HARNESS_HOST_GUEST_DIR || "target");
const COMPONENT_TARGET = process.env.HARNESS_HOST_GUEST_TARGET || "wasm32-wasip2";
const COMPONENTS = process.env.HARNESS_HOST_COMPONENTS || join(TARGET_DIR, COMPONENT_TARGET, "release");
const PLUGINS = join(TARGET_DIR, "wasm32-unknown-unknown/debug");

const readJson = (...path) => JSON.parse(fs.readFileSync(join(...path), "utf8"));
const jsonLines = (text) => text.trim().split("\n").map((line) => JSON.parse(line));
const built = (folder, policy) => join(folder, `${policy.replace("-", "_")}.wasm`);

function build(target, ...flags) {
  const run = (program, ...args) => execFileSync(program, args, { cwd: GUEST, encoding: "utf8" }).trim();
  if (!fs.existsSync(run("rustc", "--print", "target-libdir", "--target", target))) run("rustup", "target", "add", target);
  const packages = [...POLICIES, ...LATER_POLICIES].flatMap((policy) => ["--package", policy]);
  run("cargo", "build", "--quiet", "--locked", "--target", target, "--target-dir", TARGET_DIR, ...packages, ...flags);
}

before(() => {
  if (!process.env.HARNESS_HOST_COMPONENTS) build(COMPONENT_TARGET, "--release");
  build("wasm32-unknown-unknown", "--features", "harness-policy/extism");
});

/** A project with the example harnesses beside it. They get no PATH, so they can start no harness-host. */
async function setUp(t, { copy, files }) {
  const project = await createProject(t, { files });
  if (copy) fs.cpSync(join(REPOSITORY, copy), project.workspace, { recursive: true });
  for (const example of ["node-harness", "extism-harness"]) {
    const filter = (path) => !path.endsWith("node_modules");
    fs.cpSync(join(REPOSITORY, "examples", example), join(project.home, example), { recursive: true, filter });
  }
  fs.symlinkSync(join(import.meta.dirname, "node_modules"), join(project.home, "node_modules"));
  const node = async (args, input) => {
    const { stdout } = await project.must(process.execPath, ["--experimental-strip-types", ...args], { input, env: { PATH: "" } });
    return jsonLines(stdout);
  };
  return { project, node };
}

/** Has the host run the very files that jco gets, with the workspace as their only grant. */
function configure(project, policies) {
  const entry = (name) =>
    name in policies
      ? { component: built(COMPONENTS, name), settings: policies[name], grants: { write: ["**"] } }
      : { mode: "off" };
  const config = { policies: Object.fromEntries(POLICIES.map((name) => [name, entry(name)])) };
  project.write({ "../.config/harness-host/config.json": config });
}

/** The verdicts that say something, by their event's number. */
function outline(verdicts) {
  const words = ({ decision, findings, context }) =>
    [decision, ...findings.map(({ policy, rule }) => `${policy}/${rule}`), ...(context ? ["context"] : [])].join(" ");
  return Object.fromEntries(verdicts.map((verdict, at) => [at + 1, words(verdict)]).filter(([, said]) => said !== "pass"));
}

for (const name of fs.readdirSync(CASES).filter((file) => file.endsWith(".json"))) {
  const { summary, policies, session, events, random, expect, ...workspace } = readJson(CASES, name);

  test(`${name}: ${summary}`, async (t) => {
    const { project, node } = await setUp(t, workspace);
    const input = (events ?? jsonLines(fs.readFileSync(join(REPOSITORY, session), "utf8")))
      .map((event) => `${JSON.stringify({ time: "2026-05-05T12:00:00Z", ...event })}\n`)
      .join("");
    const steady = (verdicts) => (random ? JSON.parse(JSON.stringify(verdicts).replace(new RegExp(random, "g"), "RANDOM")) : verdicts);

    configure(project, policies);
    const wasmtime = jsonLines((await project.must("harness-host", ["run", "--json", "-"], { input })).stdout);
    assert.deepEqual(outline(wasmtime), expect);

    for (const [example, folder] of [["node-harness", COMPONENTS], ["extism-harness", PLUGINS]]) {
      const files = POLICIES.filter((policy) => policy in policies).map((policy) => built(folder, policy));
      const verdicts = await node([`../${example}/main.ts`, "--settings", JSON.stringify(policies), ...files], input);
      assert.deepEqual(steady(verdicts), steady(wasmtime), example);
    }
  });
}

test("the other hooks, and errors, cross Extism's JSON as they cross the component model", async (t) => {
  const { project, node } = await setUp(t, { copy: "examples/projects" });
  fs.copyFileSync(join(CASES, "other-hooks.mjs"), join(project.home, "other-hooks.mjs"));
  const [[jco], [extism]] = [
    await node(["../other-hooks.mjs", "./node-harness/component.ts", COMPONENTS]),
    await node(["../other-hooks.mjs", "./extism-harness/plugin.ts", PLUGINS]),
  ];
  assert.deepEqual(extism, jco);

  assert.ok(jco.checked[0].findings.some(({ fix }) => fix.length > 0));
  assert.deepEqual([...new Set(jco.set.map(({ rule }) => rule))], ["duplicate-name"]);
  assert.equal(jco.brief, "Café \u{1f600}\n");
  assert.deepEqual(jco.links, [[project.path("4211-evidence"), `${jco.resolved.text}/evidence`]]);
  assert.equal(jco.guarded.decision, "block");
  assert.match(jco.tried.text, /^runs +npm install\nblock +pnpm/);
  assert.match(jco.withoutGit.findings[0].message, /this harness does not ask git/);
  assert.match(jco.refusal, /^unknown field `nonsense`/);
});

test("under jco, WASI has no environment, folders or sockets", async (t) => {
  const { node } = await setUp(t, {});
  const look = `
    const wasi = (await import("../node-harness/component.ts")).emptyWasi();
    const network = wasi["wasi:sockets/instance-network"].instanceNetwork();
    const loopback = { tag: "ipv4", val: { address: [127, 0, 0, 1], port: 0 } };
    const refusal = (open) => { try { open("ipv4").startBind(network, loopback); } catch (error) { return error; } };
    console.log(JSON.stringify([
      wasi["wasi:cli/environment"].getEnvironment(),
      wasi["wasi:filesystem/preopens"].getDirectories(),
      refusal(wasi["wasi:sockets/tcp-create-socket"].createTcpSocket),
      refusal(wasi["wasi:sockets/udp-create-socket"].createUdpSocket),
    ]));`;
  assert.deepEqual(await node(["--input-type=module", "--eval", look]), [[[], [], "access-denied", "access-denied"]]);
});

test("the examples ask for the packages that they are tested with", () => {
  const tested = readJson(import.meta.dirname, "package.json").devDependencies;
  for (const example of ["node-harness", "extism-harness"]) {
    const { dependencies } = readJson(REPOSITORY, "examples", example, "package.json");
    assert.deepEqual({ ...tested, ...dependencies }, tested);
  }
});
