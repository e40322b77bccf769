// The lines that `harness-host serve` reads and writes.

export interface Message {
  type: string;
  [field: string]: unknown;
}

export interface Question {
  policy: string;
  id: string;
  question: string;
  options: string[];
}

export interface Verdict {
  decision: "pass" | "ask" | "block" | "halt";
  /** For the model. */
  context?: string;
  reason?: string;
  /** For the user. */
  notice?: string;
  /** What the model gets in place of a tool's output. */
  output?: string;
  questions?: Question[];
}

export interface ToolList {
  tools: { name: string; description: string; parameters: object }[];
}

export interface ToolReply {
  text: string;
  data: unknown;
  is_error: boolean;
  questions?: Question[];
}

/** The texts that are present, each once, as paragraphs. */
export function paragraphs(...texts: (string | undefined)[]): string {
  return [...new Set(texts.filter(Boolean))].join("\n\n");
}
