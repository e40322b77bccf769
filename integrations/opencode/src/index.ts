// Translates OpenCode's events for harness-host, and its verdicts for OpenCode.
import type { BusEvent, Client, Hooks, Result } from "./opencode.ts";
import { type Agent, Policies } from "./policies.ts";
import { type Verdict, paragraphs } from "./protocol.ts";

const NAME = "harness-host";
/** The plugin may be installed for both the user and the project; only the first copy acts. */
const shared = globalThis as { harnessHostProjects?: Set<string> };
const served = (shared.harnessHostProjects ??= new Set());

const forModel = (verdict: Verdict) => paragraphs(verdict.reason, verdict.context);
/** The tags let a replay tell our text from the tool's. */
const addition = (text: string) => (text ? `\n\n<${NAME}>\n${text}\n</${NAME}>` : "");
/** `opencode run` puts quotation marks around a prompt that has spaces. */
const unquoted = (prompt: string) => prompt.match(/^"(.*)"$/s)?.[1].replaceAll('\\"', '"') ?? prompt;

function outcome(tool: string, { output, content = [], metadata }: Result) {
  const text = output ?? content.flatMap((block) => block.text ?? []).join("\n");
  if (metadata?.exit === undefined) return { output: text, is_error: tool === "invalid" };
  return { output: text, exit_code: metadata.exit };
}

function amend(result: Result, output: string | undefined, added: string): void {
  if (result.output !== undefined) {
    result.output = (output ?? result.output) + added;
    if (output !== undefined && result.metadata?.output) result.metadata.output = output;
  } else if (result.content) {
    if (output !== undefined) result.content = [{ type: "text", text: output }, ...result.content.filter((block) => block.type !== "text")];
    if (added) result.content.push({ type: "text", text: added });
  }
}

function hooks(command: string, client: Client, directory: string): Hooks {
  const policies = new Policies(command, client, directory);
  const newSessions = new Set<string>();
  let servers: string[] = [];

  /** An MCP tool is `SERVER_TOOL`. */
  function toolName(name: string): string {
    const server = servers.find((server) => name.startsWith(`${server}_`));
    return server ? `mcp__${server}__${name.slice(server.length + 1)}` : name;
  }

  /**
   * `opencode run` exits once the session is idle, and no hook is awaited between a reply's end and then. So this
   * holds the whole process while the policies decide, and the message is stored while OpenCode takes its snapshot.
   */
  function stop(agent: Agent): void {
    const verdict = policies.raiseNow(agent, { type: "agent_stop", message: agent.reply.text });
    if (verdict.decision !== "block") return void agent.held.push(verdict.context);
    agent.sentBack = forModel(verdict);
    const body = { ...agent.settings, variant: agent.settings.model?.variant, parts: [{ type: "text" as const, text: agent.sentBack }] };
    client.session.prompt({ path: { id: agent.id }, body }).catch(() => {});
  }

  /** Follows a reply, since a text's end does not tell whether calls come after it. */
  function follow(event: BusEvent): void {
    if (event.type === "message.updated") {
      const { id, sessionID, role, summary } = event.properties.info;
      const agent = policies.agents.get(sessionID);
      // Ids grow with time, and an older message may still be updated.
      if (!agent || role !== "assistant" || id <= agent.reply.id) return;
      agent.reply = { id, text: "", mayBeLast: !summary && !agent.origin.agent };
      agent.turn += 1;
    } else if (event.type === "message.part.updated") {
      const { part } = event.properties;
      const agent = policies.agents.get(part.sessionID);
      if (agent?.reply.id !== part.messageID) return;
      if (part.type === "text") agent.reply.text = part.text;
      if (part.type === "tool") agent.reply.mayBeLast = false;
      if (part.type === "step-finish" && part.reason === "stop" && agent.reply.mayBeLast) stop(agent);
    }
  }

  return {
    async config(config) {
      config.mcp = { [NAME]: { type: "local", command: [command, "mcp"] }, ...config.mcp };
      servers = Object.keys(config.mcp).sort((one, other) => other.length - one.length);
    },

    async event({ event }) {
      follow(event);
      if (event.type === "session.created") newSessions.add(event.properties.info.id);
      if (event.type !== "session.compacted") return;
      const agent = await policies.agent(event.properties.sessionID);
      agent.held.push((await policies.raise(agent, { type: "session_compact" })).context);
    },

    async "chat.message"({ sessionID }, { message, parts }) {
      const agent = await policies.agent(sessionID);
      const typed = parts.filter((part) => part.type === "text").filter((part) => !part.synthetic);
      const prompt = typed.map((part) => part.text).join("\n");
      agent.settings = { agent: message.agent, model: message.model };
      if (agent.origin.agent || typed.length === 0 || prompt === agent.sentBack) return;
      if (!agent.hasBegun) {
        agent.hasBegun = true;
        const source = newSessions.delete(sessionID) ? undefined : "resume";
        agent.held.push((await policies.raise(agent, { type: "session_start", source })).context);
      }
      const verdict = await policies.raise(agent, { type: "before_agent_start", prompt: unquoted(prompt).trimStart() });
      if (verdict.decision !== "pass") throw new Error(verdict.reason);
      const text = agent.takeHeld(verdict.context);
      if (text) parts.push({ ...typed[0], id: `${typed[0].id}h`, text, synthetic: true });
    },

    async "tool.execute.before"({ tool, sessionID, callID: id }, { args: input }) {
      const agent = await policies.agent(sessionID);
      const verdict = await policies.raise(agent, { type: "tool_call", id, tool: toolName(tool), input });
      agent.openCalls.set(id, verdict.decision === "pass" ? verdict.context : undefined);
      if (verdict.decision !== "pass") throw new Error(forModel(verdict));
    },

    async "tool.execute.after"({ tool, sessionID, callID: id, args: input }, result) {
      const agent = await policies.agent(sessionID);
      const before = agent.openCalls.get(id);
      agent.openCalls.delete(id);
      const event = { type: "tool_result", id, tool: toolName(tool), input, ...outcome(tool, result), can_rewrite: true };
      const verdict = await policies.raise(agent, event);
      amend(result, verdict.output, addition(agent.takeHeld(before, forModel(verdict))));
    },

    // A failed, invalid or blocked call has no hook after it. This one runs before each request, on a fresh copy.
    async "experimental.chat.messages.transform"(_input, { messages }) {
      const agent = policies.agents.get(messages[0]?.info.sessionID);
      if (!agent) return;
      const calls = messages.flatMap((message) => message.parts).filter((part) => part.type === "tool");
      for (const { tool, callID: id, state } of calls.filter((call) => call.state.status === "error")) {
        const before = agent.openCalls.get(id);
        const failure = { type: "tool_result", id, tool: toolName(tool), input: state.input, output: state.error, is_error: true, can_rewrite: true };
        if (agent.openCalls.delete(id)) {
          const verdict = await policies.raise(agent, failure);
          agent.errors.set(id, (verdict.output ?? state.error) + addition(agent.takeHeld(before, forModel(verdict))));
        } else if (!agent.errors.has(id)) {
          // A resumed session has the error as it was stored. It is masked again, under a name that keeps it from being counted.
          agent.errors.set(id, (await policies.raise(agent, { ...failure, agent: `earlier-${id}` })).output ?? state.error ?? "");
        }
        state.error = agent.errors.get(id) ?? state.error;
      }
    },

    async dispose() {
      for (const agent of policies.agents.values()) {
        if (agent.hasBegun) await policies.raise(agent, { type: "session_shutdown" });
      }
      policies.close();
      served.delete(directory);
    },
  };
}

export function plugin(command: string) {
  return async ({ client, directory }: { client: Client; directory: string }): Promise<Hooks> => {
    if (served.has(directory)) return {};
    served.add(directory);
    return hooks(command, client, directory);
  };
}
