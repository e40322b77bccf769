// The parts of wit/policy.wit that this harness touches, in the shapes that jco gives them.

export type Decision = "pass" | "ask" | "block" | "halt";

export interface Finding {
  rule: string;
  severity: "note" | "warning" | "error";
  message: string;
  help?: string;
  path?: string;
  span?: { start: number; end: number };
}

export interface Verdict {
  decision: Decision;
  findings: Finding[];
  context?: string;
  notice?: string;
  restart?: string;
}

export interface Manifest {
  name: string;
  events: { event: string; mentions: string[]; files: string[] }[];
  activeWhen: string[];
}

export interface Entry {
  name: string;
  kind: "file" | "dir" | "other" | "missing";
  size: bigint;
  modifiedUnixMs: bigint;
  linkTarget?: string;
}

/** How an import returns the contract's `failure` or `unknown`: jco reads `payload` from what is thrown. */
export class Failure extends Error {
  payload: { tag: string; val?: string };

  constructor(tag: "not-found" | "denied" | "exists" | "other" | "unavailable", val?: string) {
    super(val ?? tag);
    this.payload = { tag, val };
  }
}

export interface Imports {
  files: {
    read(path: string): Uint8Array;
    stat(path: string): Entry;
    listDir(path: string): Entry[];
    write(path: string, contents: Uint8Array, mode: "create-new" | "replace" | "append"): void;
    makeDir(path: string): void;
    link(path: string, target: string): void;
    remove(path: string): void;
  };
  state: {
    load(): Uint8Array;
    save(bytes: Uint8Array): void;
    publish(key: string, value: string): void;
    fact(key: string): string | undefined;
  };
  ask: {
    model(id: string, prompt: string): boolean;
    person(id: string, question: string, options: string[]): boolean;
  };
  repo: {
    head(folder: string): unknown;
    changes(folder: string, within: string[], since: string | undefined, withIgnored: boolean): unknown;
    committed(path: string, commit: string): Uint8Array | undefined;
  };
  calls: {
    describe(tool: string, input: string): unknown;
  };
}

/** Calls one hook, such as `onToolResult`, on a fresh instance. The hook's error is thrown. */
export type Policy = (imports: Imports, hook: string, ...args: unknown[]) => Promise<unknown>;
