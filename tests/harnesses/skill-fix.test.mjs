// What `check` says of a skill, held against what the real harnesses do with it.
import assert from "node:assert/strict";
import { test } from "node:test";
import { HARNESSES, createProject, write } from "./rig/index.mjs";

const skill = (name, fields) => `---\nname: ${name}\n${fields}\n---\n\nSort the list.\n`;

// Each is a file as its author wrote it, and the description that they meant.
const FAULTY = {
  colon: [skill("colon", "description: Use for: lists, café menus"), "Use for: lists, café menus"],
  quotes: [skill("quotes", `description: Say "it's": C:\\lists`), `Say "it's": C:\\lists`],
  wrapped: [skill("wrapped", "description: Sorts lists.\n  Triggers: sort, order"), "Sorts lists. Triggers: sort, order"],
  hash: [skill("hash", "description: Posts to the #news channel"), "Posts to the #news channel"],
  hint: [skill("hint", "description: Takes two files\nargument-hint: [from] [to]"), "Takes two files"],
  tab: [skill("tab", "description: Has metadata\nmetadata:\n\tauthor: me"), "Has metadata"],
  blank: [`\n${skill("blank", "description: Starts late")}`, "Starts late"],
  windows: [`\ufeff\n${skill("windows", "description: All: at #once")}`.replaceAll("\n", "\r\n"), "All: at #once"],
};

const XML = { "&quot;": '"', "&apos;": "'" };

async function listedByPi(project) {
  const { requests } = await project.run("pi", "Hello", []);
  const prompt = requests[0].body.system.map((block) => block.text).join("\n");
  const listed = prompt.matchAll(/<name>(.*?)<\/name>\s*<description>(.*?)<\/description>/gs);
  return Object.fromEntries([...listed].map(([, name, text]) => [name, text.replace(/&\w+;/g, (it) => XML[it])]));
}

test("after --fix, pi loads each skill with its description whole", async (t) => {
  const entries = Object.entries(FAULTY);
  const files = Object.fromEntries(entries.map(([name, [text]]) => [`.agents/skills/${name}/SKILL.md`, text]));
  const project = await createProject(t, { files });
  assert.deepEqual(await listedByPi(project), { hash: "Posts to the" });

  assert.equal((await project.host(["check"])).status, 1);
  assert.equal((await project.host(["check", "--fix"])).status, 0);

  assert.deepEqual(await listedByPi(project), Object.fromEntries(entries.map(([name, [, meant]]) => [name, meant])));
});

for (const harness of HARNESSES) {
  test(`${harness}: the model hears of an error straight after writing it`, async (t) => {
    const project = await createProject(t, { install: harness });
    const step = write(project.path("skills/sort/SKILL.md"), skill("sort", "description: Use for: lists"));
    const { requests } = await project.run(harness, "Write a skill", [step]);
    assert.match(requests[1].text, /holds a colon.*pi will not load the skill/);
  });
}
