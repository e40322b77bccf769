// What the safety policy keeps from the model, and from the disk, in each real harness.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { createProject, read, shell, write } from "./rig/index.mjs";

const TOKEN = ["ghp", "r8Kq2LmZ0vXw4TnB7cYd1HsF6gJp9AeU3oWi"].join("_");
const MASK = "[masked by harness-host: a GitHub token]";
const SETTINGS = `host: example.com\nlogin: ${TOKEN}\n`;

const VARIANTS = [
  ["pi", "pi", []],
  ["claude", "claude", []],
  ["codex", "codex", []],
  ["codex in code mode", "codex", ["-m", "gpt-6.2-sol"]],
];

for (const [name, harness, args] of VARIANTS) {
  async function start(t) {
    const files = { "deploy.yml": SETTINGS, "notes.txt": "alpha\n" };
    const project = await createProject(t, { install: harness, files, config: { policies: { safety: {} } } });
    return { project, run: (script) => project.run(harness, "Look at the settings", script, { args }) };
  }

  describe(name, () => {
    test("a token is masked before the model sees it, and the mask is not written back", async (t) => {
      const { project, run } = await start(t);
      const looks = [shell("cat deploy.yml"), shell("cat deploy.yml >&2"), read("deploy.yml")];
      const { requests } = await run([...looks, write("deploy.yml", SETTINGS.replace(TOKEN, MASK))]);
      for (const { latest } of requests.slice(1, looks.length + 1)) {
        assert.ok(latest.includes(`login: ${MASK}`) && latest.includes("host: example.com"), latest);
      }
      assert.ok(requests.every((request) => !JSON.stringify(request.body).includes(TOKEN)));
      assert.match(requests.at(-1).latest, /would write a mask into deploy\.yml/);
      assert.equal(project.read("deploy.yml"), SETTINGS);
    });

    test("a failed command's token is masked, or else the user is told", async (t) => {
      const { run } = await start(t);
      const { requests, stdout } = await run([shell("cat deploy.yml; exit 3")]);
      const isShown = JSON.stringify(requests[1].body).includes(TOKEN);
      assert.equal(isShown, harness === "claude");
      if (isShown) assert.match(stdout, /the model was shown a GitHub token/);
      else assert.match(requests[1].latest, /code:? 3/);
    });

    test("unsaved work outlasts a reset", async (t) => {
      const { project, run } = await start(t);
      project.write({ "notes.txt": "beta\n" });
      const { requests } = await run([shell("git reset --hard")]);
      assert.match(requests[1].latest, /unsaved work in notes\.txt/);
      assert.equal(project.read("notes.txt"), "beta\n");
    });
  });
}
