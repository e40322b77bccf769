// The parts of OpenCode's plugin interface that the plugin uses.

export interface TextPart {
  type: "text";
  id: string;
  text: string;
  synthetic?: boolean;
}

export interface ToolPart {
  type: "tool";
  tool: string;
  callID: string;
  state: { status: string; input: unknown; error?: string };
}

export type Part = TextPart | ToolPart | { type: "step-finish"; reason: string };

/** What a message must repeat to go on with the same agent and model. */
export interface Settings {
  agent?: string;
  model?: { providerID: string; modelID: string; variant?: string };
}

export interface MessageInfo extends Settings {
  id: string;
  sessionID: string;
  role: "user" | "assistant";
  /** True for the summary of a compaction. */
  summary?: unknown;
}

export type BusEvent =
  | { type: "session.created"; properties: { info: { id: string } } }
  | { type: "session.compacted"; properties: { sessionID: string } }
  | { type: "message.updated"; properties: { info: MessageInfo } }
  | { type: "message.part.updated"; properties: { part: Part & { sessionID: string; messageID: string } } };

export interface Call {
  tool: string;
  sessionID: string;
  callID: string;
}

/** A built-in tool has `output`, and an MCP tool `content`. */
export interface Result {
  output?: string;
  content?: { type: string; text?: string }[];
  metadata?: { exit?: number | null; output?: string };
}

type InSession<Body = never> = { path: { id: string }; body?: Body };

export interface Client {
  session: {
    get(request: InSession): Promise<{ data?: { parentID?: string; agent?: string } }>;
    abort(request: InSession): Promise<unknown>;
    prompt(request: InSession<Settings & { variant?: string; parts: { type: "text"; text: string }[] }>): Promise<unknown>;
  };
  tui: { showToast(request: { body: { message: string; variant: "warning" } }): Promise<unknown> };
}

export interface Hooks {
  config?(config: { mcp?: Record<string, unknown> }): Promise<void>;
  event?(input: { event: BusEvent }): Promise<void>;
  dispose?(): Promise<void>;
  "chat.message"?(input: { sessionID: string }, output: { message: MessageInfo; parts: Part[] }): Promise<void>;
  "tool.execute.before"?(call: Call, output: { args: unknown }): Promise<void>;
  "tool.execute.after"?(call: Call & { args: unknown }, result: Result): Promise<void>;
  "experimental.chat.messages.transform"?(input: unknown, output: { messages: { info: MessageInfo; parts: Part[] }[] }): Promise<void>;
}
