// A fresh HOME and git workspace, in which the real programs and harness-host run with an empty environment.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { startModel } from "./model.mjs";
import { PROGRAMS } from "./programs.mjs";

export const REPOSITORY = resolve(import.meta.dirname, "../../..");
export const BINARY = resolve(REPOSITORY, process.env.HARNESS_HOST_BIN ?? "target/release/harness-host");
const SHARED_CACHE = resolve(REPOSITORY, process.env.CARGO_TARGET_DIR ?? "target", "tmp/cache");
const DEADLINE_MS = 300_000;

const roots = [];
process.on("exit", () => roots.forEach((root) => fs.rmSync(root, { recursive: true, force: true, maxRetries: 3 })));

/** Writes `{relative path: text or JSON value}`; a text that begins with `#!` is made executable. */
function writeFiles(root, files) {
  for (const [name, content] of Object.entries(files)) {
    const path = resolve(root, name);
    const data = typeof content === "string" ? content : `${JSON.stringify(content, null, 2)}\n`;
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(path, data, { mode: data.startsWith("#!") ? 0o755 : 0o644 });
  }
}

class Project {
  constructor(t, root) {
    this.t = t;
    this.home = join(root, "home");
    this.workspace = join(this.home, "project");
    this.bin = join(root, "bin");
    this.env = { HOME: this.home, USER: "tester", PATH: `${this.bin}:/usr/bin:/bin`, XDG_CACHE_HOME: SHARED_CACHE };
    fs.mkdirSync(this.workspace, { recursive: true });
    fs.mkdirSync(this.bin);
    fs.symlinkSync(process.execPath, join(this.bin, "node"));
    fs.symlinkSync(BINARY, join(this.bin, "harness-host"));
    for (const [name, program] of Object.entries(PROGRAMS)) {
      fs.symlinkSync(program.path, join(this.bin, name));
      writeFiles(this.home, program.firstHomeFiles);
    }
    writeFiles(this.home, {
      // Codex runs commands in a login shell, which resets PATH.
      ".profile": `PATH='${this.env.PATH}'\n`,
      ".gitconfig": "[user]\nname = tester\nemail = tester@example.com\n[init]\ndefaultBranch = main\n",
    });
  }

  path = (name) => resolve(this.workspace, name);
  exists = (name) => fs.existsSync(this.path(name));
  read = (name) => fs.readFileSync(this.path(name), "utf8");
  write = (files) => writeFiles(this.workspace, files);

  /** Starts a program in the workspace, in a process group that ends with the test. */
  spawn(program, args, { env = {}, cwd = "." } = {}) {
    const child = spawn(program, args, { cwd: this.path(cwd), env: { ...this.env, ...env }, detached: true });
    const kill = () => child.pid && child.exitCode === null && child.signalCode === null && process.kill(-child.pid, "SIGKILL");
    const deadline = setTimeout(kill, DEADLINE_MS).unref();
    child.on("exit", () => clearTimeout(deadline));
    child.stdin.on("error", () => {});
    this.t.after(kill);
    return child;
  }

  /** Runs a program to its end. */
  async exec(program, args, { input = "", ...options } = {}) {
    const child = this.spawn(program, args, options);
    child.stdin.end(input);
    const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
    return { status, stdout, stderr };
  }

  host = (args, options) => this.exec("harness-host", args, options);

  /** As `exec`, and fails the test unless the program succeeds. */
  async must(program, args, options) {
    const result = await this.exec(program, args, options);
    assert.equal(result.status, 0, `${program} ${args.join(" ")}\n${result.stdout}${result.stderr}`);
    return result;
  }

  /** Starts a scripted model and points every program at it. */
  async model(script) {
    const model = await startModel(script, { workspace: this.workspace });
    this.t.after(model.close);
    for (const program of Object.values(PROGRAMS)) {
      Object.assign(this.env, program.env(model.url));
      writeFiles(this.home, program.homeFiles(model.url, (name) => this.read(join(this.home, name))));
    }
    return model;
  }

  /** Gives `prompt` to a real harness, whose model plays `script`. */
  async run(harness, prompt, script, { resume = false, trusted = true, args = [], ...options } = {}) {
    assert.ok(fs.existsSync(PROGRAMS[harness].path), `${harness} is missing: run npm install --ignore-scripts in tests/harnesses`);
    const model = await this.model(script);
    const result = await this.exec(harness, PROGRAMS[harness].args({ prompt, resume, trusted, args }), options);
    model.close();
    if (model.errors.length > 0) throw model.errors[0];
    assert.notEqual(result.status, null, `${harness} did not end\n${result.stderr}`);
    return { ...result, requests: model.requests, compactions: model.compactions };
  }
}

/** `files` are committed; `config` becomes a trusted `.harness/config.json`; `install` names the harnesses to wire up. */
export async function createProject(t, { install = [], files = {}, config } = {}) {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "harness-")));
  const project = new Project(t, root);
  if (process.env.KEEP_PROJECTS) t.diagnostic(`project kept at ${project.workspace}`);
  else roots.push(root);

  project.write({ ...files, ...(config && { ".harness/config.json": config }) });
  await project.must("sh", ["-c", "git init -q && git add -A && git commit -q --allow-empty -m Start"]);
  if (config) await project.must("harness-host", ["trust"]);
  for (const harness of [install].flat()) await project.must("harness-host", ["install", harness]);
  return project;
}
