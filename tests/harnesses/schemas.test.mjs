import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { test } from "node:test";
import Ajv2020 from "ajv/dist/2020.js";
import { createProject } from "./rig/index.mjs";

const require = createRequire(import.meta.url);
const text = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");
const lines = (jsonl) => jsonl.trim().split("\n").map((line) => JSON.parse(line));
const published = (name) => new Ajv2020({ strict: false, validateFormats: false }).compile(JSON.parse(text(`schemas/${name}.json`)));
const accepts = (validate, value) => assert.ok(validate(value), JSON.stringify([value, validate.errors]));

test("check's SARIF is valid under the standard's schema", async (t) => {
  // The schema's draft needs the validator that its package brings.
  const Ajv = createRequire(require.resolve("@microsoft/jest-sarif/package.json"))("ajv");
  const ajv = new Ajv({ schemaId: "auto" }).addMetaSchema(createRequire(require.resolve("@microsoft/jest-sarif/package.json"))("ajv/lib/refs/json-schema-draft-04.json"));
  const validate = ajv.compile(require("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"));
  const project = await createProject(t, {
    files: {
      "my skills #1/é/SKILL.md": "---\nname: é\ndescription: Use when: {0}\n---\n[gone](gone.md)\n",
      "skills/plain/SKILL.md": "---\nname: plain\ndescription: Cut # here\nmodel: x\n---\n",
    },
  });
  for (const path of [".", project.workspace]) {
    const { stdout } = await project.exec("harness-host", ["check", "--notes", "--format", "sarif", path], { cwd: path === "." ? project.workspace : project.home });
    const sarif = JSON.parse(stdout);
    assert.ok(sarif.runs[0].results.length >= 2);
    accepts(validate, sarif);
    sarif.runs[0].results[0].level = "fatal";
    assert.equal(validate(sarif), false);
  }
});

test("real events, verdicts and cases fit the published schemas", async (t) => {
  const session = text("examples/sessions/stuck-build.jsonl");
  const { stdout } = await (await createProject(t, {})).exec("harness-host", ["run", "--json", "-"], { input: session });
  const [event, verdict, testCase] = ["event", "verdict", "case"].map(published);
  lines(session).forEach((line) => accepts(event, line));
  lines(stdout).forEach((line) => accepts(verdict, line));
  accepts(testCase, JSON.parse(text("examples/policies/guard/cases/removed.json")));
  assert.equal(event({ type: "tool_call" }), false);
});

test("the configuration's schema knows the bundled policies' settings", () => {
  const config = published("config");
  accepts(config, JSON.parse(text("docs/reference/configuration.md").match(/```json\n(.*?)```/s)[1]));
  accepts(config, { policies: { drift: { component: "mine.wasm", settings: { anything: 1 } } } });
  assert.equal(config({ policies: { drift: { settings: { preset: "lax" } } } }), false);
  assert.equal(config({ policies: { mine: { mod: "off" } } }), false);
});
