import { HostProcess, failureNotice } from "./host-process.ts";
import type { Client, Settings } from "./opencode.ts";
import { type Message, type Verdict, paragraphs } from "./protocol.ts";

const DEADLINE_MS = 10_000;
/** Covers compiling the policies after an upgrade. */
const FIRST_DEADLINE_MS = 60_000;
const PASS: Verdict = { decision: "pass" };

/** One of OpenCode's sessions. A subagent has its own. */
export class Agent {
  hasBegun = false;
  /** Model replies so far. */
  turn = 0;
  reply = { id: "", text: "", mayBeLast: false };
  settings: Settings = {};
  /** What the agent was last sent back with. */
  sentBack?: string;
  /** Calls that have had no result yet, with what the policies said before they ran. */
  readonly openCalls = new Map<string, string | undefined>();
  /** What the model is shown for a failed call, where that is not the stored error. */
  readonly errors = new Map<string, string>();
  /** Text for the model that waits for a prompt or a result to carry it. */
  readonly held: (string | undefined)[] = [];

  constructor(
    readonly id: string,
    readonly origin: { session: string; agent?: string; role?: string },
  ) {}

  takeHeld(...more: (string | undefined)[]): string {
    return paragraphs(...this.held.splice(0), ...more);
  }
}

/** The policies, as one OpenCode project sees them. Nothing here throws: that would block a call. */
export class Policies {
  readonly agents = new Map<string, Agent>();
  private readonly host: HostProcess;
  private toldOfFailure = false;

  constructor(
    command: string,
    private readonly client: Client,
    private readonly cwd: string,
  ) {
    this.host = new HostProcess(command, "opencode");
  }

  async agent(id: string): Promise<Agent> {
    const known = this.agents.get(id);
    if (known) return known;
    const info = (await this.client.session.get({ path: { id } }).catch(() => undefined))?.data;
    const parent = info?.parentID ? await this.agent(info.parentID) : undefined;
    const origin = parent ? { session: parent.origin.session, agent: id, role: info?.agent } : { session: id };
    const agent = this.agents.get(id) ?? new Agent(id, origin);
    this.agents.set(id, agent);
    return agent;
  }

  async raise(agent: Agent, event: Message): Promise<Verdict> {
    const deadline = event.type === "session_start" ? FIRST_DEADLINE_MS : DEADLINE_MS;
    try {
      return this.act(agent, event, await this.host.request(this.message(agent, event), this.cwd, deadline));
    } catch (error) {
      return this.failed(error);
    }
  }

  raiseNow(agent: Agent, event: Message): Verdict {
    try {
      return this.act(agent, event, this.host.requestNow(this.message(agent, event), this.cwd, DEADLINE_MS));
    } catch (error) {
      return this.failed(error);
    }
  }

  close(): void {
    this.host.close();
  }

  private message(agent: Agent, event: Message): Message {
    return { ...agent.origin, cwd: this.cwd, turn: agent.turn, ...event };
  }

  private act(agent: Agent, event: Message, verdict: Verdict): Verdict {
    this.tellUser(verdict.notice);
    if (verdict.decision !== "halt") return verdict;
    this.tellUser(verdict.reason);
    // The abort waits for the hook that is running, so that hook cannot wait for it.
    if (event.type !== "before_agent_start") this.client.session.abort({ path: { id: agent.origin.session } }).catch(() => {});
    return verdict;
  }

  private failed(error: unknown): Verdict {
    if (!this.toldOfFailure) this.tellUser(failureNotice(error));
    this.toldOfFailure = true;
    return PASS;
  }

  private tellUser(message: string | undefined): void {
    if (!message) return;
    if (process.argv.includes("run")) console.error(message);
    else this.client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {});
  }
}
