// The OpenAI Responses protocol, as Codex speaks it.

const MCP_NAMESPACE = "mcp__harness_host";

const prefixed = (sign, text) => text.replace(/\n$/, "").split("\n").map((line) => `${sign}${line}\n`).join("");
const patch = (hunk) => `*** Begin Patch\n${hunk}*** End Patch\n`;

/** A string input marks a custom tool, an object a function. */
function codexCall(step) {
  switch (step.kind) {
    case "shell":
      return { name: "exec_command", input: { cmd: step.command, yield_time_ms: 30_000 } };
    case "read":
      return { name: "exec_command", input: { cmd: `cat '${step.path}'` } };
    case "write":
      return { name: "apply_patch", input: patch(`*** Add File: ${step.path}\n${prefixed("+", step.content)}`) };
    case "edit": {
      const lines = prefixed("-", step.oldText) + prefixed("+", step.newText);
      return { name: "apply_patch", input: patch(`*** Update File: ${step.path}\n@@\n${lines}`) };
    }
    case "tool":
      return { name: step.name, input: step.input, namespace: MCP_NAMESPACE };
    default:
      return step;
  }
}

function item(step, call_id, codeMode) {
  if (step.kind === "say") {
    return { type: "message", role: "assistant", content: [{ type: "output_text", text: step.text }] };
  }
  const { name, input, namespace } = codexCall(step);
  if (codeMode && step.kind !== "raw") {
    const callee = namespace ? `${namespace}__${name}` : name;
    return { type: "custom_tool_call", call_id, name: "exec", input: `text(await tools.${callee}(${JSON.stringify(input)}))` };
  }
  return typeof input === "string"
    ? { type: "custom_tool_call", call_id, name, input }
    : { type: "function_call", call_id, name, namespace, arguments: JSON.stringify(input) };
}

export const responses = {
  conversation: (body) => body.input ?? [],
  isReply: (entry) => entry.role === "assistant" || /_call$/.test(entry.type),
  toolNames: (body) => (body.tools ?? []).flatMap((tool) => tool.tools ?? [tool]).map((tool) => tool.name ?? tool.type),

  frames(steps, { body, id, tokens }) {
    const codeMode = body.model !== "gpt-5.5";
    const usage = { input_tokens: tokens, output_tokens: 5, total_tokens: tokens + 5 };
    return [
      ...steps.map((step, index) => ({ type: "response.output_item.done", item: item(step, `call_${id}_${index}`, codeMode) })),
      { type: "response.completed", response: { id: `resp_${id}`, usage } },
    ];
  },
};
