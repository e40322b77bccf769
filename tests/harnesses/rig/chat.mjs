// The Chat Completions protocol, as Copilot CLI and OpenCode speak it.
import { resolve } from "node:path";

function copilotCall(step, workspace) {
  const path = step.path && resolve(workspace, step.path);
  switch (step.kind) {
    case "shell":
      return ["bash", { command: step.command, description: "Run" }];
    case "read":
      return ["view", { path }];
    case "write":
      return ["create", { path, file_text: step.content }];
    case "edit":
      return ["edit", { path, old_str: step.oldText, new_str: step.newText }];
    default:
      return [step.kind === "tool" ? `harness-host-${step.name}` : step.name, step.input];
  }
}

function openCodeCall(step) {
  switch (step.kind) {
    case "shell":
      return ["bash", { command: step.command, description: "Run" }];
    case "read":
      return ["read", { filePath: step.path }];
    case "write":
      return ["write", { filePath: step.path, content: step.content }];
    case "edit":
      return ["edit", { filePath: step.path, oldString: step.oldText, newString: step.newText }];
    default:
      return [step.kind === "tool" ? `harness-host_${step.name}` : step.name, step.input];
  }
}

export const chat = {
  conversation: (body) => body.messages ?? [],
  isReply: (message) => message.role === "assistant",
  toolNames: (body) => (body.tools ?? []).map((tool) => tool.function?.name),
  /** Such as a request for the session's title. */
  isAside: (body) => !body.tools?.length,

  frames(steps, { body, id, tokens, workspace }) {
    const callOf = body.model === "mock-opencode" ? openCodeCall : copilotCall;
    const content = steps.find((step) => step.kind === "say")?.text;
    const calls = steps.filter((step) => step.kind !== "say").map((step, index) => {
      const [name, input] = callOf(step, workspace);
      return { index, id: `call_${id}_${index}`, type: "function", function: { name, arguments: JSON.stringify(input) } };
    });
    const chunk = (choice) => ({ id, object: "chat.completion.chunk", created: 0, model: body.model, choices: [{ index: 0, ...choice }] });
    const usage = { prompt_tokens: tokens, completion_tokens: 5, total_tokens: tokens + 5 };
    return [
      chunk({ delta: { role: "assistant", content, ...(calls.length > 0 && { tool_calls: calls }) } }),
      { ...chunk({ delta: {}, finish_reason: calls.length > 0 ? "tool_calls" : "stop" }), usage },
      "[DONE]",
    ];
  },
};
