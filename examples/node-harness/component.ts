// Loads a policy's component with jco.
import { readFile } from "node:fs/promises";
import { transpileBytes } from "@bytecodealliance/jco-transpile";
import { WASIShim } from "@bytecodealliance/preview2-shim/instantiation";
import type { Policy } from "./contract.ts";

type Hooks = Record<string, (...args: unknown[]) => unknown>;
type Instantiate = (core: (name: string) => WebAssembly.Module, imports: object) => { hooks: Hooks };

/** By default the shim hands a guest this process's environment and network. */
export function emptyWasi(): object {
  const wasi = new WASIShim({ sandbox: { preopens: {}, env: {}, args: [], enableNetwork: false } }).getImportObject();
  // What a policy prints must not get among the verdicts.
  return { ...wasi, "wasi:cli/stdout": { getStdout: wasi["wasi:cli/stderr"].getStderr } };
}

export async function load(file: string): Promise<Policy> {
  const { files } = await transpileBytes(await readFile(file), { name: "policy", instantiation: "sync" });
  const glue = `data:text/javascript;base64,${Buffer.from(files["policy.js"]).toString("base64")}`;
  const { instantiate }: { instantiate: Instantiate } = await import(glue);
  const compiled: Record<string, WebAssembly.Module> = {};
  const core = (name: string) => (compiled[name] ??= new WebAssembly.Module(Uint8Array.from(files[name])));

  return async (imports, hook, ...args) => {
    const { hooks } = instantiate(core, {
      ...emptyWasi(),
      "harness:policy/files": imports.files,
      "harness:policy/state": imports.state,
      "harness:policy/ask": imports.ask,
      "harness:policy/repo": imports.repo,
      "harness:policy/calls": imports.calls,
    });
    return hooks[hook](...args);
  };
}
