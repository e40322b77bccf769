// The Anthropic Messages protocol, as pi and Claude Code speak it.
import { resolve } from "node:path";

function claudeCall(step, names, workspace) {
  const file_path = step.path && resolve(workspace, step.path);
  switch (step.kind) {
    case "shell":
      return ["Bash", { command: step.command }];
    case "read":
      return ["Read", { file_path }];
    case "write":
      return ["Write", { file_path, content: step.content }];
    case "edit":
      return ["Edit", { file_path, old_string: step.oldText, new_string: step.newText }];
    case "tool":
      return [names.find((name) => name.endsWith(`__${step.name}`)) ?? `mcp__harness-host__${step.name}`, step.input];
    default:
      return [step.name, step.input];
  }
}

function piCall(step) {
  switch (step.kind) {
    case "shell":
      return ["bash", { command: step.command }];
    case "read":
      return ["read", { path: step.path }];
    case "write":
      return ["write", { path: step.path, content: step.content }];
    case "edit":
      return ["edit", { path: step.path, edits: [{ oldText: step.oldText, newText: step.newText }] }];
    default:
      return [step.name, step.input];
  }
}

export const anthropic = {
  conversation: (body) => body.messages ?? [],
  isReply: (message) => message.role === "assistant",
  toolNames: (body) => (body.tools ?? []).map((tool) => tool.name),

  frames(steps, { body, id, tokens, workspace }) {
    const isClaude = !body.model.startsWith("mock");
    const usage = { input_tokens: tokens, output_tokens: 5 };
    const message = { id: `msg_${id}`, type: "message", role: "assistant", model: body.model, content: [], usage };
    const blocks = steps.flatMap((step, index) => {
      let content_block = { type: "text", text: "" };
      let delta = { type: "text_delta", text: step.text };
      if (step.kind !== "say") {
        const [name, input] = isClaude ? claudeCall(step, this.toolNames(body), workspace) : piCall(step);
        content_block = { type: "tool_use", id: step.id ?? `toolu_${id}_${index}`, name, input: {} };
        delta = { type: "input_json_delta", partial_json: JSON.stringify(input) };
      }
      return [
        { type: "content_block_start", index, content_block },
        { type: "content_block_delta", index, delta },
        { type: "content_block_stop", index },
      ];
    });
    const stop_reason = steps.every((step) => step.kind === "say") ? "end_turn" : "tool_use";
    return [
      { type: "message_start", message },
      ...blocks,
      { type: "message_delta", delta: { stop_reason }, usage },
      { type: "message_stop" },
    ];
  },
};
