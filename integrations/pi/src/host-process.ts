import { type ChildProcessByStdio, spawn, spawnSync } from "node:child_process";
import type { Readable, Writable } from "node:stream";
import type { Message } from "./protocol.ts";

/** A host that keeps failing is left alone for a while, so that the agent does not wait out every deadline. */
const FAILURES_BEFORE_PAUSE = 3;
const PAUSE_MS = 60_000;
const EXIT_GRACE_MS = 1_000;
const STDERR_KEPT = 2_000;
const NOT_INSTALLED = "is not installed, or is not on PATH";

/** What the user is told, once a session, when the host gives no answer. */
export function failureNotice(error: unknown): string {
  const { message } = error as Error;
  if (message.endsWith(NOT_INSTALLED)) return `${message}. The rules that this project has for agents are off until you install it.`;
  return `Policies are not being applied: ${message}. Run \`harness-host doctor\`.`;
}

/** One `harness-host serve` child. */
class Child {
  ended = false;
  private readonly process: ChildProcessByStdio<Writable, Readable, Readable>;
  private waiting?: { resolve(line: string): void; reject(error: Error): void };
  private stdout = "";
  private stderr = "";

  constructor(command: string, args: string[], cwd: string) {
    this.process = spawn(command, args, { cwd, stdio: "pipe" });
    this.process.stdout.setEncoding("utf8").on("data", (chunk: string) => this.receive(chunk));
    this.process.stderr.on("data", (chunk) => (this.stderr = (this.stderr + chunk).slice(-STDERR_KEPT)));
    this.process.stdin.on("error", (error) => this.fail(error.message));
    this.process.on("error", (error: NodeJS.ErrnoException) =>
      this.fail(error.code === "ENOENT" ? NOT_INSTALLED : `cannot be started: ${error.message}`),
    );
    this.process.on("exit", (code, signal) => this.fail(`ended with ${signal ?? `status ${code}`} ${this.stderr}`.trim()));
  }

  async exchange(line: string, deadlineMs: number): Promise<string> {
    const timer = setTimeout(() => this.fail(`gave no answer in ${deadlineMs / 1000} s`, true), deadlineMs);
    try {
      return await new Promise((resolve, reject) => {
        this.waiting = { resolve, reject };
        this.process.stdin.write(`${line}\n`);
      });
    } finally {
      clearTimeout(timer);
    }
  }

  /** An open pipe would keep a headless harness from exiting. */
  close(): void {
    this.ended = true;
    this.process.stdin.end();
    this.process.stdout.destroy();
    this.process.stderr.destroy();
    setTimeout(() => this.process.kill("SIGKILL"), EXIT_GRACE_MS).unref();
  }

  /** Node's readline also ends a line at U+2028 and U+2029, which JSON may hold. */
  private receive(chunk: string): void {
    const lines = chunk.split("\n");
    lines[0] = this.stdout + lines[0];
    this.stdout = lines.pop() ?? "";
    for (const line of lines) this.waiting?.resolve(line);
  }

  private fail(cause: string, hung = false): void {
    this.waiting?.reject(hung ? new DeadlineError(cause) : new Error(cause));
    this.close();
  }
}

class DeadlineError extends Error {}

/** A tool's output may be cut in the middle of a character, and half a surrogate pair is not valid text. */
function wellFormed(_key: string, value: unknown): unknown {
  return typeof value === "string" ? value.toWellFormed() : value;
}

/** Keeps a host running, and gives it one message at a time. */
export class HostProcess {
  private child?: Child;
  private queue: Promise<unknown> = Promise.resolve();
  private failures = 0;
  private pausedUntil = 0;
  private readonly args: string[];

  constructor(
    private readonly command: string,
    harness: string,
  ) {
    this.args = ["serve", "--harness", harness];
  }

  request<Reply>(message: Message, cwd: string, deadlineMs: number): Promise<Reply> {
    const reply = this.queue.then(() => this.send(message, cwd, deadlineMs));
    this.queue = reply.catch(() => {});
    return reply as Promise<Reply>;
  }

  /** Asks a host of its own, and lets nothing else in this process run meanwhile. */
  requestNow<Reply>(message: Message, cwd: string, deadlineMs: number): Reply {
    const input = `${JSON.stringify(message, wellFormed)}\n`;
    const { error, stdout } = spawnSync(this.command, this.args, { cwd, input, timeout: deadlineMs, encoding: "utf8" });
    if (error) throw new Error(`${this.command} gave no answer: ${error.message}`);
    return JSON.parse(stdout);
  }

  close(): void {
    this.child?.close();
  }

  private async send(message: Message, cwd: string, deadlineMs: number): Promise<unknown> {
    if (Date.now() < this.pausedUntil) throw new Error(`${this.command} keeps failing`);
    const line = JSON.stringify(message, wellFormed);
    const exchange = () => {
      if (!this.child || this.child.ended) this.child = new Child(this.command, this.args, cwd);
      return this.child.exchange(line, deadlineMs);
    };
    let reply: { event?: string; error?: string };
    try {
      const answer = await exchange().catch((error: unknown) => {
        // The host counts an event once however often it is sent; a tool might act twice.
        if (error instanceof DeadlineError || message.type === "call_tool") throw error;
        return exchange();
      });
      reply = JSON.parse(answer);
    } catch (error) {
      this.close();
      if (++this.failures >= FAILURES_BEFORE_PAUSE) this.pausedUntil = Date.now() + PAUSE_MS;
      throw new Error(`${this.command} ${(error as Error).message}`);
    }
    this.failures = 0;
    if (reply.event === "error") throw new Error(reply.error);
    return reply;
  }
}
