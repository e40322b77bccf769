import assert from "node:assert/strict";
import { test } from "node:test";
import { HARNESSES, createProject, edit, read, say, shell, write } from "./rig/index.mjs";

const FILES = {
  ".harness/house-rules.toml": `
[rule.one-builder]
command = "make|gmake"
say = "Use ./check."

[rule.no-stash]
command = "git stash"
unless = "git stash list"
action = "ask"

[rule.main-by-review]
push = "main"

[rule.generated]
edit = "gen/**"
by = "codegen"

[rule.customer-data]
read = "customers/**"

[rule.no-bare-except]
text = 'except:'
in = "**/*.py"

[rule.checked]
require = "check"
after = "**/*.py"
`,
  "app.py": "pass\n",
  "customers/list.csv": "a-private-name\n",
  "gen/api.txt": "api\n",
  check: "#!/bin/sh\necho '3 passed in 0.01s'\n",
  codegen: "#!/bin/sh\necho fresh > gen/api.txt\n",
  patch_up: "#!/bin/sh\necho patched >> gen/api.txt\n",
};

/** Each step, and the rule that the model then hears of. */
const STEPS = [
  [shell("make all"), "one-builder"],
  [shell("git stash"), "no-stash"],
  [shell("git stash list"), undefined],
  [shell("git push"), "main-by-review"],
  [write("gen/new.txt", "x\n"), "generated"],
  [read("customers/list.csv"), "customer-data"],
  [edit("app.py", "pass", "except:"), "no-bare-except"],
  [write("new.py", "x = 1\n"), undefined],
  [say("Done."), "checked"],
  [shell("./check | tail -1"), undefined],
  [shell("./patch_up"), "generated"],
  [shell("git commit -am wip"), "generated"],
  [say("Done."), "generated"],
  [shell("./codegen"), undefined],
];

for (const harness of HARNESSES) {
  test(`${harness}: one rules file gives the same decisions`, async (t) => {
    const project = await createProject(t, { install: harness, files: FILES });
    const script = STEPS.map(([step]) => step);
    const { requests } = await project.run(harness, "Tidy up", script);

    const heard = requests.slice(1).map((request) => request.latest.match(/\[house-rules\/([\w-]+)\]/)?.[1]);
    const expected = STEPS.map(([, rule]) => rule);
    assert.deepEqual(heard, expected);
    assert.doesNotMatch(requests.at(-1).text, /a-private-name/);
    const { stdout } = await project.must("git", ["status", "--short", "gen", "app.py", "new.py"]);
    assert.equal(stdout, " M gen/api.txt\n?? new.py\n");
    assert.equal(project.read("gen/api.txt"), "fresh\n");
  });
}
