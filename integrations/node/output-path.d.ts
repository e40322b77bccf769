export interface ResolveOptions {
  /** The client's slug. */
  client: string;
  /** The skill's name; `mc-N` for a task's build evidence, `forge` for its forged artifacts. */
  skill: string;
  /** The task's number or key, as 4211 or `ENG-123`, or 0 for none. */
  mc: string | number;
  agent?: string;
  model?: string;
  /** Start another run, even if this one exists. */
  new?: boolean;
  /** The text of `brief.md`, saved unless there is one. */
  brief?: string;
  /** Leave a link to the evidence at `/tmp/<mc>-evidence`, unless something is there. */
  legacyLink?: boolean;
}

/**
 * Makes or finds a run's folder, and returns its absolute path. Throws the reason for a refusal.
 *
 * Starts `harness-host` from PATH, or the binary that `HARNESS_HOST_BIN` names, and waits for it.
 */
export function resolve(options: ResolveOptions): string;
