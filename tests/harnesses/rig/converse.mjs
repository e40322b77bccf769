import { createInterface } from "node:readline";

/** Runs pi with a user who gives each dialog the next of `answers`. */
export async function converse(project, script, answers) {
  const { requests } = await project.model(script);
  const pi = project.spawn("pi", ["--mode", "rpc", "--approve"]);
  const send = (message) => pi.stdin.write(`${JSON.stringify(message)}\n`);
  const dialogs = [];
  send({ type: "prompt", message: "Go" });
  for await (const line of createInterface({ input: pi.stdout })) {
    const event = JSON.parse(line);
    if (event.type === "agent_settled") pi.stdin.end();
    if (event.type !== "extension_ui_request" || !["confirm", "select", "input"].includes(event.method)) continue;
    send({ type: "extension_ui_response", id: event.id, ...answers[dialogs.push(event) - 1] });
  }
  return { requests, dialogs };
}
