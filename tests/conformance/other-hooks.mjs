// Calls the hooks that the example harnesses do not, through one of their loaders, and prints the answers.
import { contextOf, importsOf } from "./node-harness/harness.ts";

const [loader, folder] = process.argv.slice(2);
const { load } = await import(loader);
const names = ["skill_lint", "paths", "gates", "house_rules", "safety"];
const [lint, paths, gates, houseRules, safety] = await Promise.all(names.map((name) => load(`${folder}/${name}.wasm`)));
const cx = (settings = {}) => ({ ...contextOf(JSON.stringify(settings), 0, "2026-05-05T12:00:00Z"), seed: 7n });
const { workspace } = cx();
const links = [];
const imports = importsOf("any");
imports.files.link = (...link) => void links.push(link);

const skill = (folder, description) => ({
  path: `${workspace}/.claude/skills/${folder}/SKILL.md`,
  contents: Buffer.from(`---\nname: deploy\ndescription: ${description}\n---\n\nShip the café's site.\n`),
});
const skills = [skill("deploy", "Use when: the site must ship"), skill("ship", "Ships the site. Use for a release.")];
const checked = await lint(imports, "checkFiles", cx(), skills);
const set = await lint(imports, "checkSet", cx(), skills.map(({ path }, at) => [path, checked[at].summary]));

const run = { client: "acme", skill: "review", mc: 4211, brief: "Café \u{1f600}\n", legacy_link: true };
const resolved = await paths(imports, "runCommand", cx({ root: "runs", legacyDir: workspace }), "resolve", JSON.stringify(run));
const brief = Buffer.from(imports.files.read(`${resolved.text}/brief.md`)).toString();

const path = `${workspace}/Forge/Projects/Forge_Release_Notes/Forge_Release_Notes_Phase.md`;
const changes = [{ path, old: "Spec_Eval_Completed", new: "Plan_Started" }];
const edit = { id: "1", name: "edit", kind: "edit", input: "{}", invocations: [], changes, reads: [], writes: [path], extra: "{}" };
const guarded = await gates(imports, "onToolCall", cx(), edit);
const compacted = await gates(imports, "onSession", cx(), "compact");
const stopped = await gates(imports, "onAgentStop", cx(), "Done.");
const answer = loader.includes("extism") ? { err: "nobody is there" } : { tag: "err", val: "nobody is there" };
const answered = await gates(imports, "onAnswer", cx(), "gone", answer);

const rule = { pnpm: { command: "npm install" } };
const tried = await houseRules(imports, "runCommand", cx({ rule }), "try", '{"line":"npm install"}');
const withoutGit = await safety(imports, "onToolCall", cx(), imports.calls.describe("bash", '{"command":"git reset --hard"}'));

const manifest = await gates(imports, "describe", "{}");
const refusal = await gates(imports, "describe", '{"nonsense":1}').catch((error) => `${error}`.replace("Error: Plugin-originated error: ", ""));

console.log(JSON.stringify({ checked, set, resolved, brief, links, guarded, compacted, stopped, answered, tried, withoutGit, manifest, refusal }));
