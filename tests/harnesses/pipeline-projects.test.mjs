// Whole /harness runs with no configuration, in projects that the real tools make and check.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { basename, join, resolve } from "node:path";
import { test } from "node:test";
import { HARNESSES, REPOSITORY, createProject, say, shell, write } from "./rig/index.mjs";

const MODULES = join(import.meta.dirname, "node_modules");
/** uv locks for every platform, and on Windows pytest needs colorama. */
const PYTHON_TOOLS = ["uv==0.13.15", "ruff==0.17.8", "pytest==9.2.0", "colorama==0.4.6"];
const SPEC = "intent: Greet by name\nacceptanceCriteria:\n  deterministic: [The greeting holds the name]\n";
const PASS = "{pass: true, score: 1, rounds: 1, debateResult: CONSENSUS_REACHED}";

const output = (program, ...args) => execFileSync(program, args, { encoding: "utf8" }).trim();
const entries = (folder) => fs.readdirSync(folder).map((name) => join(folder, name));
const link = (folder, paths) => paths.forEach((path) => fs.symlinkSync(path, join(folder, basename(path))));
const status = async (project) => JSON.parse((await project.must("harness-host", ["pipeline", "status", "--json"])).stdout);

/** uv, and the wheels that it installs offline. They are fetched once, into the target folder. */
function pythonTools() {
  const folder = resolve(REPOSITORY, process.env.CARGO_TARGET_DIR ?? "target", "tmp", PYTHON_TOOLS.join("-"));
  const [wheels, uv] = [join(folder, "wheels"), join(folder, "uv/bin/uv")];
  if (!fs.existsSync(uv)) {
    output("python3", "-m", "pip", "download", "--quiet", "--dest", wheels, ...PYTHON_TOOLS);
    output("python3", "-m", "pip", "install", "--quiet", "--no-index", "--find-links", wheels, "--target", join(folder, "uv"), "uv");
  }
  return { uv, wheels };
}

/** In each, `faulty` passes the test and fails the gate command `catches`. */
const PROJECTS = {
  Cargo: {
    harness: "claude",
    async create(project) {
      link(project.bin, entries(join(output("rustc", "--print", "sysroot"), "bin")));
      await project.must("cargo", ["init", "--lib", "--name", "greet"]);
      project.write({ ".gitignore": "/target\n" });
    },
    test: ["tests/greet.rs", '#[test]\nfn names() {\n    assert_eq!(greet::greet("Ada"), "Hello, Ada");\n}\n'],
    pattern: "names",
    tests: "cargo test names",
    source: "src/lib.rs",
    faulty: 'pub fn greet(name: &str) -> String {\n    return format!("Hello, {name}");\n}\n',
    sound: 'pub fn greet(name: &str) -> String {\n    format!("Hello, {name}")\n}\n',
    gate: ["cargo fmt --check", "cargo clippy --all-targets -- -D warnings"],
    catches: [1, /needless.return/],
  },
  uv: {
    harness: "codex",
    async create(project) {
      const { uv, wheels } = pythonTools();
      link(project.bin, [uv]);
      const python = output("python3", "-c", "import sys; print(sys.executable)");
      Object.assign(project.env, { UV_OFFLINE: "1", UV_FIND_LINKS: wheels, UV_PYTHON: python, UV_CACHE_DIR: join(project.home, "uv") });
      await project.must("sh", ["-c", "uv init --package --name greet && uv add --dev ruff pytest"]);
    },
    test: ["tests/test_greet.py", 'from greet.words import greet\n\n\ndef test_names():\n    assert greet("Ada") == "Hello, Ada"\n'],
    pattern: "names",
    tests: "uv run pytest -k names",
    source: "src/greet/words.py",
    faulty: 'import os\n\n\ndef greet(name):\n    return f"Hello, {name}"\n',
    sound: 'def greet(name):\n    return f"Hello, {name}"\n',
    gate: ["uv run ruff check .", "uv run ruff format --check ."],
    catches: [0, /F401/],
  },
  Vite: {
    harness: "pi",
    async create(project) {
      link(project.bin, ["npm", "npx"].map((name) => output("sh", "-c", `command -v ${name}`)));
      await project.must(join(MODULES, ".bin/create-vite"), [".", "--template", "react-ts", "--no-interactive", "--overwrite"]);
      await project.must("npm", ["pkg", "set", "scripts.test=node --experimental-strip-types --test"]);
      fs.mkdirSync(project.path("node_modules"));
      link(project.path("node_modules"), entries(MODULES));
      project.env.npm_config_update_notifier = "false";
    },
    test: ["greet.test.mjs", 'import assert from "node:assert";\nimport { greet } from "./src/greet.ts";\nassert.equal(greet("Ada"), "Hello, Ada");\n'],
    pattern: "greet.test.mjs",
    tests: "npm test -- greet.test.mjs",
    source: "src/greet.ts",
    faulty: "export const greet = (name: string): number => `Hello, ${name}`;\n",
    sound: "export const greet = (name: string): string => `Hello, ${name}`;\n",
    gate: ["npm run lint", "npx --no-install tsc -b"],
    catches: [1, /TS2322/],
  },
};

for (const [kind, { harness, create, pattern, tests, source, faulty, sound, gate, catches, ...rest }] of Object.entries(PROJECTS)) {
  test(`${harness}: in a new ${kind} project, the real tools are the gate and a fault fails it`, async (t) => {
    const project = await createProject(t);
    await create(project);
    await project.must("harness-host", ["install", harness]);
    const hash = (await project.must("harness-host", ["pipeline", "spec-hash", "-"], { input: SPEC })).stdout.trim();
    const plan = `specHash: "${hash}"\ntasks:\n  - {id: greet, description: Greet, doneCriteria: [{type: tests_pass, pattern: ${pattern}}]}\n`;
    const whenDue = (due, step) => async (request) => (assert.deepEqual((await status(project)).due, due, request.latest), step);
    const [catcher, complaint] = catches;
    const script = [
      write(`.harness/specs/${hash}.yaml`, SPEC),
      write(`.harness/plans/${hash}.yaml`, plan),
      write(...rest.test),
      shell(`cat > ${source} <<'END'\n${faulty}END`),
      shell("harness-host pipeline done greet"),
      whenDue([tests], shell(tests)),
      shell(`echo '${PASS}' | harness-host pipeline verdict -`),
      whenDue(gate, shell(gate[1 - catcher])),
      shell(gate[catcher]),
      (request) => (assert.match(request.latest, complaint), say("The gate has passed.")),
      whenDue([gate[catcher]], shell(`cat > ${source} <<'END'\n${sound}END`)),
      whenDue(gate, shell(gate[0])),
      shell(gate[1]),
      whenDue([], write(`wiki/runs/${hash}.md`, "---\ntitle: Greeting\n---\nIt greets by name.\n")),
      say("Finished."),
    ];
    const { requests } = await project.run(harness, "/harness greet people", script);
    assert.equal(requests.length, script.length);
    assert.match(requests[10].latest, /The run is not finished[^]*failed with exit code/);
    assert.match(requests.at(-1).latest, /run is complete/);
    for (const { latest } of requests.slice(1)) assert.doesNotMatch(latest, /before there was a plan|` does not count/);
  });
}

const FORMATTERS = {
  biome: { name: "@biomejs/biome", mend: ["check", "--write", "."], check: ["check", "--error-on-warnings", "."] },
  prettier: { name: "prettier", mend: ["--write", "."], check: ["--check", "."] },
};

for (const [formatter, { name, mend, check }] of Object.entries(FORMATTERS)) {
  test(`what install and a run write draws no word from ${formatter} and ruff`, async (t) => {
    const project = await createProject(t, { files: { "package.json": { devDependencies: { [name]: "*" } } } });
    await project.must(join(MODULES, ".bin", formatter), mend);
    for (const harness of HARNESSES) await project.must("harness-host", ["install", harness]);
    const hash = (await project.must("harness-host", ["pipeline", "spec-hash", "-"], { input: SPEC })).stdout.trim();
    const plan = `specHash: '${hash}'\ntasks:\n- {id: a, description: A, doneCriteria: [{type: spec_requirement, requirement: A}]}\n`;
    await project.run("claude", "/harness greet people", [
      write(`.harness/specs/${hash}.yaml`, SPEC),
      write(`.harness/plans/${hash}.yaml`, plan),
      shell(`harness-host pipeline done a && echo '${PASS}' | harness-host pipeline verdict -`),
    ]);
    assert.equal((await status(project)).phase, "p20-gate");
    const { uv, wheels } = pythonTools();
    const ruff = (...args) => project.must(uv, ["tool", "run", "--offline", "--find-links", wheels, "ruff", ...args]);
    await ruff("check", ".");
    await ruff("format", "--check", ".");
    await project.must(join(MODULES, ".bin", formatter), check);
  });
}

test("claude: the printed permissions allow a run's commands, and nothing else through exec", async (t) => {
  const config = { policies: { pipeline: { settings: { gate: { commands: ["touch checked"] }, testCommand: "mkdir -p" } } } };
  const project = await createProject(t, { install: "claude", config });
  const { stdout } = await project.must("harness-host", ["pipeline", "permissions"]);
  const lines = ["touch checked", "mkdir -p tested", "touch other"].map((line) => shell(`harness-host exec -- ${line}`));
  const { requests } = await project.model([...lines, shell("harness-host pipeline status")]);
  await project.must("claude", ["--permission-mode", "default", "--settings", stdout, "-p", "Check it"]);
  assert.deepEqual(["checked", "tested", "other"].map(project.exists), [true, true, false]);
  assert.match(requests.at(-1).latest, /no run is active/);
});
