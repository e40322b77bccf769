// What skill-lint says that a harness drops is what its real loader drops.
import assert from "node:assert/strict";
import { cpSync, mkdirSync, readFileSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { REPOSITORY, createProject } from "./rig/index.mjs";

const TITLES = { pi: "pi", codex: "Codex", copilot: "Copilot CLI", gemini: "Gemini CLI", opencode: "OpenCode" };
const FOLDERS = ["plain", "1/2/3/4/5/six-deep", "1/2/3/4/5/6/seven-deep", ".drafts/hidden", "group/unwanted", "group/wanted", "self-ignored"];
const CASES = join(REPOSITORY, "tests/cli/fixtures/skill-cases");
const nameOf = (folder) => folder.split("/").at(-1);
const skill = (name) => `---\nname: ${name}\ndescription: Tidies notes.\n---\n\nTidy.\n`;

/** Each case's folder, and the name that it gives itself. */
const cases = readdirSync(CASES, { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .map(({ name }) => {
    const text = readFileSync(join(CASES, name, readdirSync(join(CASES, name))[0]), "utf8");
    return [name, text.match(/^name: *(.*\S)/m)?.[1] ?? name];
  });

for (const [harness, title] of Object.entries(TITLES)) {
  test(`${harness} drops the skills that skill-lint says it will, and no others`, async (t) => {
    const files = Object.fromEntries(FOLDERS.map((folder) => [`.agents/skills/${folder}/SKILL.md`, skill(nameOf(folder))]));
    const project = await createProject(t, {
      files: {
        ...files,
        ".agents/skills/.fdignore": "*wanted\n!wanted\n",
        ".agents/skills/self-ignored/.gitignore": "*.md\n",
        "source/linked/SKILL.md": skill("linked"),
      },
      config: { policies: { "skill-lint": { settings: { harnesses: [harness] } } } },
    });
    cpSync(CASES, project.path(".agents/skills"), { recursive: true });
    mkdirSync(project.path(".agents/skills/linked"));
    symlinkSync("../../../source/linked/SKILL.md", project.path(".agents/skills/linked/SKILL.md"));

    const { findings } = JSON.parse((await project.host(["check", "--format", "json"])).stdout);
    const { requests } = await project.run(harness, "Tidy up", []);
    const offered = requests.map((request) => request.text).join("\n");
    const wrong = [...[...FOLDERS.map(nameOf), "linked"].map((name) => [name, name]), ...cases].filter(([folder, name]) => {
      const isSaidToDrop = findings.some(({ path, message }) => path.includes(`/${folder}/`) && message.includes(`${title} will not load`));
      return isSaidToDrop === new RegExp(`<name>${name}</name>|^- ${name}(?![\\w-])`, "m").test(offered);
    });
    assert.deepEqual(wrong, []);
  });
}
