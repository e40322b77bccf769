// Loads a policy's Extism build. Every function takes the JSON array of its arguments and gives JSON.
import { readFile } from "node:fs/promises";
import { type CallContext, createPlugin } from "@extism/extism";
import { Failure, type Imports, type Policy } from "../node-harness/contract.ts";

const decode = (base64: string) => Buffer.from(base64, "base64");

function toJson(value: unknown): string {
  return JSON.stringify(value ?? null, function (this: Record<string, unknown>, key, plain: unknown) {
    const original = this[key];
    if (original instanceof Uint8Array) return Buffer.from(original).toString("base64");
    return typeof original === "bigint" ? Number(original) : plain;
  });
}

function hostFunction<A extends unknown[]>(body: (...args: A) => unknown) {
  return (call: CallContext, input: bigint) => call.store(toJson(body(...call.read(input)?.json())));
}

/** For the functions that return a `result`. */
function fallible<A extends unknown[]>(body: (...args: A) => unknown) {
  return hostFunction((...args: A) => {
    try {
      return { ok: body(...args) ?? null };
    } catch (error) {
      if (error instanceof Failure) return { err: error.payload };
      throw error;
    }
  });
}

const hostFunctions = ({ files, state, ask, repo, calls }: Imports) => ({
  files_read: fallible(files.read),
  files_stat: fallible(files.stat),
  files_list_dir: fallible(files.listDir),
  files_write: fallible((path: string, contents: string, mode: Parameters<typeof files.write>[2]) =>
    files.write(path, decode(contents), mode),
  ),
  files_make_dir: fallible(files.makeDir),
  files_link: fallible(files.link),
  files_remove: fallible(files.remove),
  state_load: hostFunction(state.load),
  state_save: hostFunction((bytes: string) => state.save(decode(bytes))),
  state_publish: hostFunction(state.publish),
  state_fact: hostFunction(state.fact),
  ask_model: hostFunction(ask.model),
  ask_person: hostFunction(ask.person),
  repo_head: fallible(repo.head),
  repo_changes: fallible(repo.changes),
  repo_committed: fallible(repo.committed),
  calls_describe: hostFunction(calls.describe),
});

export async function load(file: string): Promise<Policy> {
  const module = await WebAssembly.compile(await readFile(file));

  return async (imports, hook, ...args) => {
    const functions = { "extism:host/user": hostFunctions(imports) };
    const plugin = await createPlugin({ wasm: [{ module }] }, { useWasi: false, functions });
    try {
      const output = await plugin.call(hook.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`), toJson(args));
      return JSON.parse(output?.text() ?? "", (_, value: unknown) => value ?? undefined);
    } finally {
      await plugin.close();
    }
  };
}
