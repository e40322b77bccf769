// node main.ts PLUGIN.wasm… < events.jsonl
import { serve } from "../node-harness/harness.ts";
import { load } from "./plugin.ts";

await serve(load);
