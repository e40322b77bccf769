import { execFileSync } from "node:child_process";
import { join, resolve } from "node:path";
import { REPOSITORY } from "./project.mjs";

let component;

function build() {
  const folder = resolve(REPOSITORY, process.env.HARNESS_HOST_GUEST_DIR ?? "guest/target");
  const args = ["build", "--quiet", "--release", "--target", "wasm32-wasip2", "--package", "probe", "--target-dir", folder];
  execFileSync("cargo", args, { cwd: join(REPOSITORY, "guest"), stdio: "inherit" });
  return join(folder, "wasm32-wasip2/release/probe.wasm");
}

/** A configuration entry for `guest/probe`, which takes `steps` at each `event` that mentions one of `mentions`. */
export function probe(steps, event, ...mentions) {
  component ??= build();
  return { component, settings: { always: steps, events: [event], mentions } };
}
