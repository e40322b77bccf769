// One way to install, from nothing to a blocked call in Claude Code, and again after an upgrade.
// `cargo xtask install-check` runs it as: ways.mjs WAY INSTALLER RELEASE NEXT_RELEASE
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { createProject, shell } from "../rig/index.mjs";
import { startRegistry } from "./registry.mjs";

const [name, installer, release, nextRelease] = process.argv.slice(2);
const BARE = "harness-host";
const KEPT_COPY = ".local/share/harness-host/bin/harness-host";
const LATEST = "harness-host@latest";
const RULE = '\n[rule.no-touch]\ncommand = "touch"\nsay = "Leave it."\n';

const filesOf = (folder, ending) => fs.readdirSync(folder).filter((file) => file.endsWith(ending)).map((file) => join(folder, file));
const wheelOf = (folder) => filesOf(folder, ".whl")[0];

/**
 * For each way and a folder of packages: the commands that `install` them, the words that then `run` the program, and how
 * settings must name it (`named`: bare, or from HOME). One with no commands is a runner, which installs nothing.
 */
const WAYS = {
  npm: (from) => ({ install: [[installer, "install", "--global", "--offline", ...filesOf(from, ".tgz")]] }),
  "npm-global": () => ({ install: [[installer, "install", "--global", LATEST]] }),
  "npm-project": () => ({
    install: [[installer, "install", "--save-dev", LATEST]],
    run: [installer, "exec", "--", BARE],
    named: `project/node_modules/harness-host-${process.platform}-${process.arch}/bin/harness-host`,
  }),
  npx: () => ({ install: [], run: [join(dirname(installer), "npx"), "--yes", LATEST], named: KEPT_COPY }),
  pnpm: () => ({
    install: [[installer, "add", "--save-dev", LATEST]],
    run: [installer, "exec", BARE],
    named: "project/node_modules/.bin/harness-host",
  }),
  wheel: (from) => ({
    install: [
      [installer, "-m", "venv", "../venv"],
      ["pip", "install", "--upgrade", "--no-index", "--find-links", from, BARE],
    ],
  }),
  "uv-tool": (from) => ({ install: [[installer, "tool", "install", "--upgrade", "--find-links", from, BARE]] }),
  uvx: (from) => ({ install: [], run: [installer, "tool", "run", "--from", wheelOf(from), BARE], named: KEPT_COPY }),
  archive: () => ({
    install: [
      ["tar", "-xzf", installer, "-C", ".."],
      ["sh", "-c", "mkdir -p ~/.local/bin && mv ~/harness-host-*/harness-host ~/.local/bin"],
    ],
    isUpgraded: false,
  }),
  // cargo has installed these two already.
  crate: () => ({ install: [], folder: dirname(installer), isUpgraded: false }),
  git: () => WAYS.crate(),
};

async function newUser(t, way, registry) {
  const project = await createProject(t, { files: { "package.json": { private: true }, ".gitignore": "node_modules/\n" } });
  fs.rmSync(join(project.bin, BARE));
  delete project.env.XDG_CACHE_HOME;
  const folders = way.folder ? [way.folder] : [".local/bin", "venv/bin"].map((folder) => join(project.home, folder));
  Object.assign(project.env, {
    PATH: [...folders, project.env.PATH].join(":"),
    UV_OFFLINE: "1",
    PIP_NO_INDEX: "1",
    PIP_DISABLE_PIP_VERSION_CHECK: "1",
    npm_config_prefix: join(project.home, ".local"),
  });
  const npmrc = [`registry=${registry.url}`, "ignore-scripts=true", "audit=false", "update-notifier=false"];
  project.write({ "../.npmrc": `${npmrc.join("\n")}\n` });
  const found = await project.exec("sh", ["-c", "command -v cargo; command -v rustc"]);
  assert.equal(found.stdout, "", "the check needs a machine with no Rust in /usr/bin");
  return project;
}

/** Claude Code's hooks must stop `touch`, with traps in place of Node and Python. */
async function blocksACall(project) {
  const traps = join(project.home, "traps");
  const trap = `#!/bin/sh\necho "$0 $*" >> '${traps}/sprung'\nexit 1\n`;
  project.write(Object.fromEntries(["node", "python", "python3"].map((program) => [join(traps, program), trap])));
  const env = { PATH: `${traps}:${project.env.PATH}` };
  const { requests } = await project.run("claude", "Make a file", [shell("touch made"), shell("echo yes > allowed")], { env });
  assert.match(requests[1].latest, /\[house-rules\/no-touch\]/);
  assert.deepEqual(["made", "allowed"].map(project.exists), [false, true]);
  assert.doesNotMatch(project.exists(join(traps, "sprung")) ? project.read(join(traps, "sprung")) : "", /harness-host/);
}

test(name, async (t) => {
  const registry = await startRegistry(t);
  const way = WAYS[name](release);
  const project = await newUser(t, way, registry);
  // The rig turns npm offline for the harnesses' sake.
  const must = ([program, ...args]) => project.must(program, args, { env: { npm_config_offline: "false" } });
  const emptyCaches = () => must(["rm", "-rf", "../.npm", "../.cache/uv", "../.cache/pnpm"]);
  async function install(from) {
    filesOf(from, ".tgz").forEach(registry.publish);
    const { install: commands, run = [BARE] } = WAYS[name](from);
    for (const command of commands) await must(command);
    return run;
  }

  const times = [performance.now()];
  const run = await install(release);
  times.push(performance.now());
  await must([...run, "init", "--harness", "claude", "--yes"]);
  times.push(performance.now());
  fs.appendFileSync(project.path(".harness/house-rules.toml"), RULE);
  await emptyCaches();
  await blocksACall(project);
  times.push(performance.now());
  const seconds = (from, to) => `${((times[to] - times[from]) / 1000).toFixed(1)} s`;
  t.diagnostic(`${seconds(0, 3)}: install ${seconds(0, 1)}, init ${seconds(1, 2)}, blocked call ${seconds(2, 3)}`);

  const settings = project.read(".claude/settings.json");
  const { command } = JSON.parse(settings).hooks.PreToolUse[0].hooks[0];
  assert.equal(command.match(/(\S+) hook claude/)[1], way.named ? join(project.home, way.named) : BARE);
  if (way.isUpgraded === false) return;

  // With the earlier binary gone, only the upgrade's can block.
  await must(["find", "..", "-type", "f", "-name", BARE, "-size", "+1000k", "-delete"]);
  const runNext = await install(nextRelease);
  if (way.install.length === 0) await must([...runNext, "install", "claude"]);
  await emptyCaches();
  assert.equal(project.read(".claude/settings.json"), settings);
  await blocksACall(project);
  t.diagnostic("blocks after an upgrade too");
});
