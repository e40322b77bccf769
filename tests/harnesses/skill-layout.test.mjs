// What skill-lint says of a skills folder's layout is what the real loaders do.
import assert from "node:assert/strict";
import { mkdirSync, symlinkSync } from "node:fs";
import { test } from "node:test";
import { createProject } from "./rig/index.mjs";

const FOLDERS = ["plain", "1/2/3/4/5/six-deep", "1/2/3/4/5/6/seven-deep", ".drafts/hidden", "group/unwanted", "group/wanted", "self-ignored"];
const nameOf = (folder) => folder.split("/").at(-1);
const skill = (name) => `---\nname: ${name}\ndescription: Tidies notes.\n---\n\nTidy.\n`;

for (const [harness, title] of [["pi", "pi"], ["codex", "Codex"]]) {
  test(`${harness} drops the skills that skill-lint says it will, and no others`, async (t) => {
    const files = Object.fromEntries(FOLDERS.map((folder) => [`.agents/skills/${folder}/SKILL.md`, skill(nameOf(folder))]));
    const project = await createProject(t, {
      files: {
        ...files,
        ".agents/skills/.fdignore": "*wanted\n!wanted\n",
        ".agents/skills/self-ignored/.gitignore": "*.md\n",
        "source/linked/SKILL.md": skill("linked"),
      },
    });
    mkdirSync(project.path(".agents/skills/linked"));
    symlinkSync("../../../source/linked/SKILL.md", project.path(".agents/skills/linked/SKILL.md"));

    const { findings } = JSON.parse((await project.host(["check", "--format", "json"])).stdout);
    const { requests } = await project.run(harness, "Tidy up", []);
    for (const name of [...FOLDERS.map(nameOf), "linked"]) {
      const said = findings.filter(({ path }) => path.endsWith(`/${name}/SKILL.md`)).map(({ message }) => message.split("; ").at(-1));
      const isListed = new RegExp(`<name>${name}</name>|^- ${name}\\b`, "m").test(requests[0].text);
      assert.equal(isListed, !said.some((outcome) => outcome.includes(title)), `${name}: ${said}`);
    }
  });
}
