// An event a line in, a verdict a line out, whichever runtime calls the policies.
import { randomInt } from "node:crypto";
import { globSync } from "node:fs";
import { homedir } from "node:os";
import { matchesGlob, relative } from "node:path";
import { parseArgs } from "node:util";
import { Failure, type Imports, type Manifest, type Policy, type Verdict } from "./contract.ts";
import { type Call, type Event, toCall, toolCall } from "./events.ts";
import { type Written, openFiles } from "./files.ts";
import { merge } from "./verdict.ts";

const workspace = process.cwd();
const harnessDir = `${workspace}/.harness`;

/** All that outlives a call. */
class Memory {
  written: Written = new Map();
  states = new Map<string, Uint8Array>();
  facts = new Map<string, string>();
}

function withoutGit(): never {
  throw new Failure("unavailable", "this harness does not ask git");
}

export function importsOf(policy: string, { written, states, facts }: Memory = new Memory()): Imports {
  return {
    files: openFiles(workspace, written),
    state: {
      load: () => states.get(policy) ?? new Uint8Array(),
      save: (bytes) => void states.set(policy, bytes),
      publish: (key, value) => void facts.set(key, value),
      fact: (key) => facts.get(key) || undefined,
    },
    ask: { model: () => false, person: () => false },
    repo: { head: withoutGit, changes: withoutGit, committed: withoutGit },
    calls: { describe: (tool, input) => toolCall({ tool, input: JSON.parse(input) }, workspace) },
  };
}

export function contextOf(settings: string, turn: number, time?: string) {
  return {
    harness: "example",
    session: "unnamed",
    user: "user",
    workspace,
    harnessDir,
    cwd: workspace,
    home: homedir(),
    env: [],
    unixMs: BigInt(time ? Date.parse(time) : Date.now()),
    seed: BigInt(randomInt(2 ** 47)),
    turn,
    interactive: false,
    settings,
    extra: "{}",
  };
}

function wants({ events, activeWhen }: Manifest, call: Call, written: Written): boolean {
  const isThere = (glob: string) =>
    globSync(glob).length > 0 || [...written].some(([path, held]) => held !== "removed" && matchesGlob(relative(workspace, path), glob));
  const exists = (globs: string[]) => globs.length === 0 || globs.some((glob) => isThere(glob.replace("$harness", ".harness")));
  const mentioned = (words: string[]) =>
    words.length === 0 || words.some((word) => call.text.toLowerCase().includes(word.toLowerCase()));
  return events.some((on) => call.topics.includes(on.event) && mentioned(on.mentions) && exists(on.files)) && exists(activeWhen);
}

/** Node's readline also ends a line at U+2028 and U+2029, which JSON may hold. */
async function* inputLines(): AsyncGenerator<string> {
  let rest = "";
  for await (const chunk of process.stdin.setEncoding("utf8")) {
    const lines = (rest + chunk).split("\n");
    rest = lines.pop() ?? "";
    yield* lines;
  }
  yield rest;
}

export async function serve(load: (file: string) => Promise<Policy>): Promise<void> {
  const { values, positionals } = parseArgs({ options: { settings: { type: "string" } }, allowPositionals: true });
  if (positionals.length === 0) throw new Error(`usage: main.ts [--settings '{"POLICY": {…}}'] POLICY.wasm… < EVENTS`);
  const allSettings: Record<string, object> = JSON.parse(values.settings ?? "{}");
  const policies = [];
  for (const file of positionals) {
    const policy = await load(file);
    const describe = async (settings: string) => (await policy(importsOf(file), "describe", settings)) as Manifest;
    const { name } = await describe("{}");
    const settings = JSON.stringify(allSettings[name] ?? {});
    policies.push({ name, policy, settings, manifest: await describe(settings) });
  }

  let [memory, turn] = [new Memory(), 0];
  for await (const line of inputLines()) {
    if (!line.trim()) continue;
    const event: Event = JSON.parse(line.trim());
    const call = toCall(event, workspace);
    const said = new Map<string, Verdict>();
    if (event.type === "tool_result") turn += 1;
    for (const { name, policy, settings, manifest } of policies) {
      if (!call || !wants(manifest, call, memory.written)) continue;
      // What a policy changes is kept only if its call returns.
      const staged = structuredClone(memory);
      try {
        const cx = contextOf(settings, turn, event.time);
        said.set(name, (await policy(importsOf(name, staged), call.hook, cx, call.argument)) as Verdict);
        memory = staged;
      } catch (error) {
        said.set(name, { decision: "pass", context: "", findings: [{ rule: "policy-failed", severity: "error", message: `${error}` }] });
      }
    }
    console.log(JSON.stringify(merge(event.type, said, workspace)));
  }
}
