import { readFileSync } from "node:fs";
import { plugin } from "./index.ts";

const manifest: { harnessHost: { command: string } } = JSON.parse(readFileSync(new URL("../package.json", import.meta.url), "utf8"));

export default plugin(manifest.harnessHost.command);
