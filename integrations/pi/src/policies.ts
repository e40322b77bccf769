import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { HostProcess, failureNotice } from "./host-process.ts";
import { type Message, type Question, type ToolList, type ToolReply, type Verdict, paragraphs } from "./protocol.ts";

const EVENT_DEADLINE_MS = 10_000;
/** Covers a command's own limit, and compiling the policies after an upgrade. */
const LONG_DEADLINE_MS = 60_000;
const MAX_QUESTIONS = 32;
const OWN_ANSWER = "Something else…";
const PASS: Verdict = { decision: "pass" };

export function tellUser(ctx: ExtensionContext, text: string | undefined): void {
  if (!text) return;
  if (ctx.hasUI) ctx.ui.notify(text, "warning");
  else console.error(text);
}

async function askUser(ctx: ExtensionContext, { question, options }: Question): Promise<string | undefined> {
  if (!ctx.hasUI) return undefined;
  const dialog = { signal: ctx.signal };
  const choice = options.length > 0 ? await ctx.ui.select(question, [...options, OWN_ANSWER], dialog) : OWN_ANSWER;
  return choice === OWN_ANSWER ? ctx.ui.input(question, undefined, dialog) : choice;
}

/** The policies, as one pi session sees them. */
export class Policies {
  /** Model replies so far. */
  turn = 0;
  private readonly host: HostProcess;
  private toldOfFailure = false;

  constructor(command: string) {
    this.host = new HostProcess(command, "pi");
  }

  /** Never throws: pi blocks a call whose handler does. */
  async raise(ctx: ExtensionContext, event: Message): Promise<Verdict> {
    try {
      const verdict = await this.request<Verdict>(ctx, event, EVENT_DEADLINE_MS);
      tellUser(ctx, verdict.notice);
      return await this.answerQuestions(ctx, verdict);
    } catch (error) {
      this.reportFailure(ctx, error);
      return PASS;
    }
  }

  async tools(ctx: ExtensionContext): Promise<ToolList["tools"]> {
    try {
      return (await this.request<ToolList>(ctx, { type: "list_tools" }, LONG_DEADLINE_MS)).tools ?? [];
    } catch (error) {
      this.reportFailure(ctx, error);
      return [];
    }
  }

  async callTool(ctx: ExtensionContext, tool: string, input: unknown): Promise<ToolReply> {
    const reply = await this.request<ToolReply>(ctx, { type: "call_tool", tool, input }, LONG_DEADLINE_MS);
    const answered = await this.answerQuestions(ctx, { ...PASS, questions: reply.questions });
    return { ...reply, text: paragraphs(reply.text, answered.reason, answered.context) };
  }

  close(): void {
    this.host.close();
  }

  private request<Reply>(ctx: ExtensionContext, message: Message, deadlineMs: number): Promise<Reply> {
    const origin = { session: ctx.sessionManager.getSessionId(), cwd: ctx.cwd, interactive: ctx.hasUI, turn: this.turn };
    return this.host.request({ ...origin, ...message }, ctx.cwd, deadlineMs);
  }

  private async answerQuestions(ctx: ExtensionContext, verdict: Verdict): Promise<Verdict> {
    const questions = [...(verdict.questions ?? [])];
    for (const [index, question] of questions.entries()) {
      if (index === MAX_QUESTIONS) break;
      const answer = await askUser(ctx, question);
      const outcome = answer === undefined ? { error: "the user gave no answer" } : { answer };
      const message = { type: "answer", policy: question.policy, question: question.id, ...outcome };
      const next = await this.request<Verdict>(ctx, message, EVENT_DEADLINE_MS);
      tellUser(ctx, next.notice);
      questions.push(...(next.questions ?? []));
      verdict = { ...(verdict.decision === "pass" ? next : verdict), context: paragraphs(verdict.context, next.context) };
    }
    return verdict;
  }

  private reportFailure(ctx: ExtensionContext, error: unknown): void {
    if (this.toldOfFailure) return;
    this.toldOfFailure = true;
    tellUser(ctx, failureNotice(error));
  }
}
