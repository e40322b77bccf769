// What the model is sent next, in each real harness.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { compact, createProject, edit, probe, raw, read, say, shell, times, tool, write } from "./rig/index.mjs";

const VARIANTS = [
  ["pi", "pi", []],
  ["claude", "claude", []],
  ["codex", "codex", []],
  ["codex in code mode", "codex", ["-m", "gpt-6.2-sol"]],
];

for (const [name, harness, args] of VARIANTS) {
  async function start(t, policies) {
    const project = await createProject(t, { install: harness, files: { "notes.txt": "alpha\n" }, config: policies && { policies } });
    const run = (script, prompt = "Tidy the notes") => project.run(harness, prompt, script, { args });
    const journal = async () => (await project.must("harness-host", ["log", "--json"])).stdout.split("\n").filter(Boolean).map(JSON.parse);
    return { project, run, journal };
  }

  describe(name, () => {
    test("a healthy run is sent nothing", async (t) => {
      const script = [read("notes.txt"), edit("notes.txt", "alpha", "beta"), shell("test -e out.txt"), write("out.txt", "one\n"), shell("test -e out.txt")];
      const { project, run, journal } = await start(t);
      const { requests, status } = await run(script);
      assert.deepEqual([status, project.read("notes.txt"), await journal()], [0, "beta\n", []]);

      await project.must("sh", ["-c", "git checkout -q notes.txt && rm out.txt"]);
      const bare = await project.run(harness, "Tidy the notes", script, { args, env: { HARNESS_HOST_DISABLE: "1" } });
      const lines = (sent) => sent.slice(1).map((request) => request.latest.split("\n").length);
      assert.deepEqual(lines(requests), lines(bare.requests));
    });

    test("a loop draws a nudge", async (t) => {
      const { requests } = await (await start(t)).run(times(4, shell("cat missing.txt")));
      assert.doesNotMatch(requests[1].latest, /Drift:/);
      assert.match(requests.at(-1).text, /Drift: `cat missing\.txt` failed/);
    });

    test("a loop of failed edits draws a nudge", async (t) => {
      const { requests } = await (await start(t)).run([read("notes.txt"), ...times(5, edit("notes.txt", "absent", "beta"))]);
      assert.match(requests.at(-1).text, /Drift: .*notes\.txt.* failed/);
    });

    test("context arrives before the agent starts, and again after a compaction", async (t) => {
      const { run } = await start(t, {
        opening: probe("say AT-START", "session_start"),
        prompt: probe("say AT-PROMPT", "before_agent_start"),
        compaction: probe("say AT-COMPACTION", "session_compact"),
      });
      const { requests, compactions } = await run([shell("echo one"), compact(shell("echo two")), shell("echo three")]);
      assert.match(requests[0].text, /AT-START[^]*AT-PROMPT/);
      assert.ok(compactions.length > 0);
      assert.deepEqual(requests.map((request) => request.text.includes("AT-COMPACTION")), [false, false, true, true]);
    });

    test("/harness starts the pipeline", async (t) => {
      const { requests } = await (await start(t)).run([], '/harness "add a flag"');
      assert.match(requests[0].text, /l1-spec/);
    });

    for (const decision of ["block", "ask"]) {
      test(`a call does not run on ${decision}, and the model is told why`, async (t) => {
        const { project, run } = await start(t, { gate: probe(decision, "tool_call", "forbidden"), broken: probe("panic", "tool_call") });
        const { requests } = await run([shell("touch forbidden"), write("forbidden.txt", "x\n"), shell("touch allowed")]);
        assert.deepEqual(["forbidden", "forbidden.txt", "allowed"].map(project.exists), [false, false, true]);
        assert.match(requests[1].latest, new RegExp(`\\[gate/said\\] ${decision}`));
        assert.doesNotMatch(requests.at(-1).text, /policy broken failed/);
      });
    }

    test("a halted call does not run, and the agent stops where it can be stopped", async (t) => {
      const { project, run } = await start(t, { gate: probe("halt", "tool_call", "forbidden") });
      const { requests } = await run([shell("touch forbidden")]);
      assert.ok(!project.exists("forbidden"));
      if (harness === "codex") assert.match(requests[1].latest, /Stop now/);
      else assert.equal(requests.length, 1);
    });

    test("a halt after a failed command stops the agent too", async (t) => {
      const { requests } = await (await start(t, { gate: probe("halt", "tool_result") })).run([shell("exit 3")]);
      if (harness === "codex") assert.match(requests[1].text, /Stop now/);
      else assert.equal(requests.length, 1);
    });

    test("a blocked prompt is not sent", async (t) => {
      const { requests } = await (await start(t, { gate: probe("block", "before_agent_start") })).run([]);
      assert.equal(requests.length, 0);
    });

    test("mc-ready warns, and the command still runs", async (t) => {
      const { project, run } = await start(t);
      project.write({ "mc.js": "require('fs').writeFileSync('handed-in', process.argv[3])", "../projects/README.md": "" });
      const { requests } = await run([shell('node mc.js ready 99292 "Proof is in /tmp/99292-evidence/"')]);
      assert.equal(project.read("handed-in"), "99292");
      assert.match(requests[1].text, /\[paths.*\/tmp\/99292-evidence/);
    });

    test("a policy's tool runs in the agent's session", async (t) => {
      const { requests } = await (await start(t, { counter: probe("count", "session_start") })).run([
        tool("probe_do", { steps: "say count:; count" }),
        tool("probe_do", { steps: "refuse" }),
      ]);
      assert.match(requests[0].text, /probe_do/);
      assert.match(requests[1].latest, /count:; 2/);
      assert.match(requests[2].latest, /told to refuse/);
    });

    test("each call is counted once", async (t) => {
      const { run, journal } = await start(t, { gate: probe("block", "tool_call", "forbidden"), counter: probe("warn", "tool_result") });
      await run([read("notes.txt"), [shell("echo a"), shell("exit 1")], edit("notes.txt", "absent", "x"), shell("touch forbidden"), shell("echo b")]);
      const ids = (await journal()).filter((entry) => entry.policy === "counter").map((entry) => entry.id);
      assert.deepEqual([ids.length, new Set(ids).size], [6, 6]);
    });

    test("nine denied calls in one reply are no loop, and nine replies are", async (t) => {
      const { run } = await start(t, { gate: probe("block", "tool_call", "forbidden") });
      const together = await run([Array.from({ length: 9 }, (_, index) => shell(`touch forbidden-${"abcdefghi"[index]}`))]);
      assert.equal(together.requests[1].latest.match(/\[gate\/said\] block/g).length, 9);
      assert.doesNotMatch(together.requests[1].latest, /Drift:/);
      const alike = await run([times(9, shell("touch forbidden"))]);
      assert.doesNotMatch(alike.requests[1].latest, /Stop:|afresh/);
      const apart = await run(times(9, shell("touch forbidden")));
      assert.match(apart.requests.at(-1).text, /Drift:/);
    });

    if (harness === "pi") {
      test("a loop draws a nudge though every call has the same id", async (t) => {
        const { requests } = await (await start(t)).run(times(8, { ...shell("cat missing.txt"), id: "call_0" }));
        assert.match(requests.at(-1).text, /Drift: `cat missing\.txt` failed/);
      });
    }

    test("an agent that stops is sent back, a bounded number of times", async (t) => {
      const { requests, status } = await (await start(t, { gate: probe("block", "agent_stop") })).run(() => say("Done."));
      assert.match(requests[1].latest, /\[gate\/said\] block/);
      assert.deepEqual([status, requests.length], [0, 9]);
    });
  });
}

test("claude: a subagent keeps its own state", async (t) => {
  const project = await createProject(t, { install: "claude", config: { policies: { counter: probe("say result; count", "tool_result:shell") } } });
  const delegate = raw("Agent", { description: "helper", prompt: "Look around", subagent_type: "general-purpose", run_in_background: false });
  const { requests } = await project.run("claude", "Go", [shell("echo a"), delegate, shell("echo b"), say("Looked."), shell("echo c")]);
  assert.deepEqual([1, 3, 5].map((index) => requests[index].latest.match(/result; (\d)/)[1]), ["1", "1", "2"]);
});

test("codex: failed patches draw a nudge in a session that has no transcript", async (t) => {
  const project = await createProject(t, { install: "codex", files: { "notes.txt": "alpha\n" } });
  const { requests } = await project.run("codex", "Go", times(5, edit("notes.txt", "absent", "beta")), { args: ["--ephemeral"] });
  assert.match(requests.at(-1).text, /Drift: .*notes\.txt.* failed/);
});

test("codex: a call in another project meets the policies of the session's own", async (t) => {
  const project = await createProject(t, { install: "codex", config: { policies: { gate: probe("block", "tool_call", "forbidden") } } });
  project.write({ "../other/.harness/config.json": {} });
  const { requests } = await project.run("codex", "Go", [raw("exec_command", { cmd: "touch forbidden", workdir: project.path("../other") })]);
  assert.match(requests[1].latest, /\[gate\/said\] block/);
  assert.ok(!project.exists("../other/forbidden"));
});
