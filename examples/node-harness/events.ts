// Turns an event of the wire format, with pi's tool names, into a call of the contract.
import { resolve } from "node:path";

interface Edit {
  oldText?: string;
  newText?: string;
}

export interface Event {
  type: string;
  time?: string;
  prompt?: string;
  tool?: string;
  input?: Edit & { command?: string; path?: string; pattern?: string; content?: string; edits?: Edit[] };
  output?: string;
  is_error?: boolean;
  task?: string;
  outcome?: string;
  evidence?: string[];
}

export interface Call {
  hook: string;
  argument: unknown;
  /** The subscriptions that it answers to, and the text that their `mentions` are looked for in. */
  topics: string[];
  text: string;
}

const KINDS: Record<string, string> = {
  bash: "shell",
  read: "read",
  write: "write",
  edit: "edit",
  grep: "search",
  find: "search",
  ls: "search",
};

export function toolCall({ tool: name = "", input = {} }: Pick<Event, "tool" | "input">, cwd: string) {
  const [kind, { command, content }] = [KINDS[name] ?? "other", input];
  const paths = input.path === undefined ? [] : [resolve(cwd, input.path)];
  const edits = content === undefined ? (input.edits ?? [input]) : [{ newText: content }];
  const writes = kind === "write" || kind === "edit" ? paths : [];
  return {
    id: "",
    name,
    kind,
    input: JSON.stringify(Object.fromEntries(Object.entries(input).sort(([a], [b]) => (a < b ? -1 : 1)))),
    command,
    // Any line but one of plain words takes a shell parser.
    invocations: command && /^[\w ./:=@-]+$/.test(command) ? [{ argv: command.trim().split(/ +/), cwd }] : [],
    query: input.pattern,
    changes: writes.flatMap((path) => edits.map((edit) => ({ path, old: edit.oldText, new: edit.newText ?? "" }))),
    reads: writes.length > 0 ? [] : paths,
    writes,
    extra: "{}",
  };
}

/** Nothing for an event that this harness does not raise. */
export function toCall(event: Event, cwd: string): Call | undefined {
  const { type, prompt = "", task = "", outcome = "", evidence = [], output = "" } = event;
  switch (type) {
    case "before_agent_start":
      return { hook: "beforeAgentStart", argument: prompt, topics: [type], text: prompt };
    case "mc-ready":
      return { hook: "onMcReady", argument: { task, outcome, evidence, extra: "{}" }, topics: [type], text: outcome };
    case "tool_result": {
      const call = toolCall(event, cwd);
      const ending = event.is_error === undefined ? "unknown" : event.is_error ? "failed" : "succeeded";
      return {
        hook: "onToolResult",
        argument: { call, outcome: ending, witnessed: false, output },
        topics: [type, `${type}:${call.kind}`],
        text: [call.name, call.command, ...call.reads, ...call.writes].join("\n"),
      };
    }
  }
}
