// The `files` import: a policy may read the workspace, and what it writes stays in memory.
import * as fs from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { type Entry, Failure, type Imports } from "./contract.ts";

/** What was written, by absolute path. */
export type Written = Map<string, Uint8Array | "dir" | "removed">;

function onDisk<T>(action: () => T): T {
  try {
    return action();
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw code === "ENOENT" || code === "ENOTDIR" ? new Failure("not-found") : new Failure("other", message);
  }
}

const real = (path: string): string =>
  fs.existsSync(path) ? fs.realpathSync(path) : join(real(dirname(path)), basename(path));

export function openFiles(workspace: string, written: Written): Imports["files"] {
  function granted(path: string): string {
    const at = real(resolve(workspace, path));
    if (!join(at, "/").startsWith(join(workspace, "/"))) throw new Failure("denied");
    return at;
  }

  function stat(path: string): Entry {
    const [at, name] = [granted(path), basename(path)];
    const held = written.get(at);
    if (held === "removed") throw new Failure("not-found");
    if (held === "dir") return { name, kind: "dir", size: 0n, modifiedUnixMs: 0n };
    if (held) return { name, kind: "file", size: BigInt(held.length), modifiedUnixMs: 0n };
    const found = onDisk(() => fs.statSync(at, { bigint: true }));
    const kind = found.isFile() ? "file" : found.isDirectory() ? "dir" : "other";
    return { name, kind, size: found.size, modifiedUnixMs: found.mtimeMs };
  }

  function find(path: string): Entry | undefined {
    try {
      return stat(path);
    } catch {
      return undefined;
    }
  }

  function read(path: string): Uint8Array {
    if (stat(path).kind !== "file") throw new Failure("other", "not a regular file");
    const held = written.get(granted(path));
    return held instanceof Uint8Array ? held : onDisk(() => fs.readFileSync(granted(path)));
  }

  function makeDir(path: string): void {
    const [at, found] = [granted(path), find(path)];
    if (found && found.kind !== "dir") throw new Failure("exists");
    if (found) return;
    makeDir(dirname(at));
    written.set(at, "dir");
  }

  return {
    read,
    stat,
    makeDir,
    listDir(path) {
      const folder = granted(path);
      const stored = written.get(folder) === "dir" ? [] : onDisk(() => fs.readdirSync(folder));
      const held = [...written.keys()].filter((at) => dirname(at) === folder).map((at) => basename(at));
      return [...new Set([...stored, ...held])].sort().flatMap((name) => find(join(folder, name)) ?? []);
    },
    write(path, contents, mode) {
      if (mode === "create-new" && find(path)) throw new Failure("exists");
      makeDir(dirname(granted(path)));
      const before = mode === "append" && find(path) ? [read(path)] : [];
      written.set(granted(path), Buffer.concat([...before, contents]));
    },
    remove(path) {
      if (stat(path).kind !== "file") throw new Failure("other", "not a regular file");
      written.set(granted(path), "removed");
    },
    link() {
      throw new Failure("denied");
    },
  };
}
