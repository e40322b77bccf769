// node main.ts POLICY.wasm… < events.jsonl
import { load } from "./component.ts";
import { serve } from "./harness.ts";

await serve(load);
