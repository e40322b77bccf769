// The Gemini protocol, as Gemini CLI speaks it.

function geminiCall(step) {
  switch (step.kind) {
    case "shell":
      return ["run_shell_command", { command: step.command }];
    case "read":
      return ["read_file", { file_path: step.path }];
    case "write":
      return ["write_file", { file_path: step.path, content: step.content }];
    case "edit":
      return ["replace", { file_path: step.path, instruction: "Edit", old_string: step.oldText, new_string: step.newText }];
    default:
      return [step.kind === "tool" ? `mcp_harness-host_${step.name}` : step.name, step.input];
  }
}

export const gemini = {
  conversation: (body) => body.contents ?? [],
  isReply: (message) => message.role === "model",
  toolNames: (body) => (body.tools ?? []).flatMap((tool) => tool.functionDeclarations ?? []).map((tool) => tool.name),

  frames(steps, { id, tokens }) {
    const parts = steps.map((step, index) => {
      if (step.kind === "say") return { text: step.text };
      const [name, args] = geminiCall(step);
      return { functionCall: { id: `call_${id}_${index}`, name, args } };
    });
    const usageMetadata = { promptTokenCount: tokens, candidatesTokenCount: 5, totalTokenCount: tokens + 5 };
    return [{ candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }], usageMetadata }];
  },
};
