// A model server on loopback that plays a script and records what it is sent.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { anthropic } from "./anthropic.mjs";
import { chat } from "./chat.mjs";
import { gemini } from "./gemini.mjs";
import { responses } from "./responses.mjs";
import { say } from "./steps.mjs";

const PROTOCOLS = {
  "/v1/messages": anthropic,
  "/v1/responses": responses,
  "/v1/chat/completions": chat,
  "/v1beta/models/gemini-2.5-pro:streamGenerateContent": gemini,
};
const FULL_CONTEXT_TOKENS = 990_000;
/** How pi, Claude Code and Codex each ask for a summary. */
const SUMMARY_REQUEST = /context summarization assistant|create a detailed summary of|CONTEXT CHECKPOINT COMPACTION/;

/** Every string in `value`, a line each, so that a test can match text without JSON's escapes. */
function strings(value) {
  if (typeof value === "string") return value;
  return value && typeof value === "object" ? Object.values(value).map(strings).filter(Boolean).join("\n") : "";
}

function serverSentEvent(frame) {
  const name = frame.type ? `event: ${frame.type}\n` : "";
  return `${name}data: ${typeof frame === "string" ? frame : JSON.stringify(frame)}\n\n`;
}

function record(protocol, body) {
  const conversation = protocol.conversation(body);
  const latest = conversation.slice(conversation.findLastIndex(protocol.isReply) + 1);
  return { body, text: strings(body), latest: strings(latest), tools: protocol.toolNames(body) };
}

/**
 * `script` is a list with one entry a request, or one function for all requests. An entry is a step,
 * an array of steps, or `(request, index) => either`. Past its end the model says "Done.".
 */
export async function startModel(script, { workspace = "/" } = {}) {
  const model = { requests: [], compactions: [], errors: [] };

  async function stepsFor(protocol, body) {
    if (protocol.isAside?.(body)) return [say("A title")];
    const request = record(protocol, body);
    if (SUMMARY_REQUEST.test(strings(request.body.system) + request.latest)) {
      model.compactions.push(request);
      return [say("Summary of the work so far.")];
    }
    const index = model.requests.push(request) - 1;
    const entry = typeof script === "function" ? script : script[index];
    return [(typeof entry === "function" ? await entry(request, index) : entry) ?? say("Done.")].flat();
  }

  async function answer(incoming, outgoing) {
    const protocol = PROTOCOLS[incoming.url.split("?")[0]];
    if (!protocol || incoming.method !== "POST") return outgoing.writeHead(404).end();
    const body = await json(incoming);
    const steps = await stepsFor(protocol, body).catch((error) => {
      model.errors.push(error);
      return [say("The script failed.")];
    });
    if (steps[0].kind === "hang") return;
    if (steps[0].kind === "httpError") {
      const error = { type: "error", error: { type: "api_error", message: steps[0].message } };
      return outgoing.writeHead(steps[0].status, { "content-type": "application/json" }).end(JSON.stringify(error));
    }
    const tokens = steps.some((step) => step.fillsContext) ? FULL_CONTEXT_TOKENS : 10;
    const frames = protocol.frames(steps, { body, id: randomUUID().slice(0, 8), tokens, workspace });
    outgoing.writeHead(200, { "content-type": "text/event-stream" });
    outgoing.end(frames.map(serverSentEvent).join(""));
  }

  // A harness that is stopped mid-request breaks its connection, which is no fault of the script.
  const server = createServer((incoming, outgoing) => answer(incoming, outgoing).catch(() => outgoing.destroy()));
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  model.url = `http://127.0.0.1:${server.address().port}`;
  model.close = () => server.close().closeAllConnections();
  return model;
}
