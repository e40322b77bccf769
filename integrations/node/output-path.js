// @ts-check
"use strict";

const { spawnSync } = require("node:child_process");

/**
 * @param {string[]} args
 * @param {import("node:child_process").SpawnSyncOptions} options
 */
function paths(args, options) {
  const binary = process.env.HARNESS_HOST_BIN || "harness-host";
  const result = spawnSync(binary, ["paths", ...args], { ...options, encoding: "utf8" });
  if (result.status === null) {
    const cause = result.error?.message ?? `stopped by ${result.signal}`;
    throw new Error(`cannot run ${binary} (${cause}); put harness-host on PATH, or set HARNESS_HOST_BIN`);
  }
  return result;
}

/** @type {typeof import("./output-path").resolve} */
function resolve({ client, skill, mc, agent, model, new: another, brief, legacyLink }) {
  const args = Object.entries({ client, skill, mc, agent, model })
    .filter(([, value]) => value != null)
    .map(([flag, value]) => `--${flag}=${value}`);
  if (another) args.push("--new");
  if (brief != null) args.push("--brief=-");
  if (legacyLink) args.push("--legacy-link");

  const { status, stdout, stderr } = paths(["resolve", "--json", ...args], { input: brief });
  if (status !== 0) throw new Error(stderr.trim());
  process.stderr.write(stderr);
  return JSON.parse(stdout).path;
}

module.exports = { resolve };

if (require.main === module) {
  process.exitCode = paths(process.argv.slice(2), { stdio: "inherit" }).status ?? 1;
}
