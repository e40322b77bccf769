// Translates pi's events for harness-host, and its verdicts for pi.
import type { ExtensionAPI, ExtensionContext, SessionEntry, ToolResultEvent } from "@earendil-works/pi-coding-agent";
import { Policies, tellUser } from "./policies.ts";
import { type Verdict, paragraphs } from "./protocol.ts";

const LOADED_PROBE = "harness-host:loaded";

/** The extension may be installed for both the user and the project; only the first copy acts. */
function isFirstCopy(pi: ExtensionAPI): boolean {
  const probe = { loaded: false };
  pi.events.emit(LOADED_PROBE, probe);
  if (!probe.loaded) pi.events.on(LOADED_PROBE, (later) => void Object.assign(later as object, { loaded: true }));
  return !probe.loaded;
}

function textOf(content: readonly { type: string; text?: string }[] = []): string {
  return content.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n");
}

function exitCode({ structuredContent }: ToolResultEvent): number | undefined {
  const code = (structuredContent as { exit_code?: unknown } | undefined)?.exit_code;
  return Number.isInteger(code) ? (code as number) : undefined;
}

const isReply = (entry: SessionEntry) => entry.type === "message" && entry.message.role === "assistant";
const forModel = (verdict: Verdict) => paragraphs(verdict.reason, verdict.context);
const textBlock = (text: string) => ({ type: "text" as const, text });
const hiddenMessage = (content: string) => ({ customType: "harness-host", content, display: false });
const hiddenEntry = (content: string) => ({ type: "custom_message" as const, ...hiddenMessage(content) });

function haltIfTold(ctx: ExtensionContext, verdict: Verdict): void {
  if (verdict.decision !== "halt") return;
  tellUser(ctx, verdict.reason);
  ctx.abort();
}

export function plugin(command: string): (pi: ExtensionAPI) => void {
  return (pi) => {
    if (isFirstCopy(pi)) listen(pi, new Policies(command));
  };
}

function listen(pi: ExtensionAPI, policies: Policies): void {
  /** Calls that have had no result yet, with what the policies said before they ran. */
  const openCalls = new Map<string, { input: unknown; context?: string }>();
  /** Text for the model that no result could carry. It goes out as one message, as each steering message costs a request. */
  const held: (string | undefined)[] = [];
  const takeHeld = () => paragraphs(...held.splice(0));
  let lastReply = "";
  let isMidTask = false;

  pi.on("session_start", async (event, ctx) => {
    policies.turn = ctx.sessionManager.getBranch().filter(isReply).length;
    for (const { name, description, parameters } of await policies.tools(ctx)) {
      pi.registerTool({
        name,
        label: name,
        description,
        parameters,
        executionMode: "sequential",
        async execute(_id, input, _signal, _onUpdate, toolCtx) {
          const reply = await policies.callTool(toolCtx, name, input);
          return { content: [{ type: "text", text: reply.text }], details: reply.data, isError: reply.is_error };
        },
      });
    }
    if (event.reason === "reload") return;
    const source = policies.turn > 0 ? "resume" : undefined;
    held.push((await policies.raise(ctx, { type: "session_start", source })).context);
  });

  // Only `input` sees the prompt as it was typed, and can keep it from being sent.
  pi.on("input", async (event, ctx) => {
    const verdict = await policies.raise(ctx, { type: "before_agent_start", prompt: event.text.trimStart() });
    if (verdict.decision === "block" || verdict.decision === "halt") {
      tellUser(ctx, verdict.reason);
      return { action: "handled" };
    }
    held.push(verdict.context);
    return { action: "continue" };
  });

  pi.on("before_agent_start", () => {
    const text = takeHeld();
    return text ? { message: hiddenMessage(text) } : undefined;
  });

  pi.on("message_end", ({ message }) => {
    if (message.role !== "assistant") return;
    policies.turn += 1;
    lastReply = textOf(message.content);
    isMidTask = message.stopReason === "toolUse";
  });

  pi.on("tool_execution_start", (event) => void openCalls.set(event.toolCallId, { input: event.args }));

  pi.on("tool_call", async ({ toolCallId: id, toolName: tool, input }, ctx) => {
    const verdict = await policies.raise(ctx, { type: "tool_call", id, tool, input });
    const question = verdict.reason ?? `Run ${tool}?`;
    const allowed =
      verdict.decision === "pass" ||
      (verdict.decision === "ask" && ctx.hasUI && (await ctx.ui.confirm(`Allow this ${tool} call?`, question, { signal: ctx.signal })));
    openCalls.set(id, { input, context: allowed ? verdict.context : undefined });
    if (allowed) return undefined;
    haltIfTold(ctx, verdict);
    return { block: true, reason: forModel(verdict) };
  });

  pi.on("tool_result", async (event, ctx) => {
    const { toolCallId: id, toolName: tool, input, content, structuredContent } = event;
    const before = openCalls.get(id)?.context;
    openCalls.delete(id);
    const outcome = { output: textOf(content), is_error: event.isError, exit_code: exitCode(event), can_rewrite: true };
    const verdict = await policies.raise(ctx, { type: "tool_result", id, tool, input, ...outcome });
    haltIfTold(ctx, verdict);
    const text = paragraphs(before, forModel(verdict));
    // The result of a call that another tool made goes to that tool, not to the model.
    const isNested = Boolean(event.parentToolCallId);
    if (isNested) held.push(text);
    // The mark tells a replay whose words these are.
    const added = text && !isNested ? [{ ...textBlock(text), harnessHost: true }] : [];
    if (verdict.output !== undefined) {
      const images = content.filter((block) => block.type !== "text");
      // The structured form holds the old output. Only a calling tool needs it, and that one's result is judged in turn.
      return { content: [textBlock(verdict.output), ...images, ...added], structuredContent: isNested ? structuredContent : undefined };
    }
    // New content replaces the whole result, so the rest is handed back too.
    return added.length > 0 ? { content: [...content, ...added], structuredContent } : undefined;
  });

  // An invalid or blocked call gets no `tool_result`.
  pi.on("tool_execution_end", async ({ toolCallId: id, toolName: tool, result, isError }, ctx) => {
    const call = openCalls.get(id);
    if (!openCalls.delete(id) || ctx.signal?.aborted) return;
    const outcome = { output: textOf(result?.content), is_error: isError };
    const verdict = await policies.raise(ctx, { type: "tool_result", id, tool, input: call?.input, ...outcome });
    haltIfTold(ctx, verdict);
    held.push(forModel(verdict));
  });

  pi.on("turn_end", (event) => {
    const text = takeHeld();
    return text ? { entries: [...event.entries, hiddenEntry(text)] } : undefined;
  });

  pi.on("agent_before_settle", async (event, ctx) => {
    if (event.outcome !== "completed" || event.continue) return undefined;
    const verdict = await policies.raise(ctx, { type: "agent_stop", message: lastReply });
    if (verdict.decision !== "block") return void held.push(verdict.context);
    isMidTask = true;
    return { continue: true, entries: [...event.entries, hiddenEntry(forModel(verdict))] };
  });

  pi.on("session_compact", async (event, ctx) => {
    const { context } = await policies.raise(ctx, { type: "session_compact" });
    // Steering an agent that has finished would start it again.
    const requestFollows = !ctx.isIdle() && (isMidTask || event.willRetry);
    if (context && requestFollows) pi.sendMessage(hiddenMessage(context), { deliverAs: "steer" });
    else held.push(context);
  });

  pi.on("session_shutdown", async (event, ctx) => {
    if (event.reason !== "reload") await policies.raise(ctx, { type: "session_shutdown" });
    policies.close();
  });
}
