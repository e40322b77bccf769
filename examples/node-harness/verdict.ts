// Merges what the policies say into one verdict of the wire format.
import { relative, resolve } from "node:path";
import { type Decision, Failure, type Finding, type Verdict } from "./contract.ts";
import { openFiles } from "./files.ts";

const WEAKEST_FIRST: Decision[] = ["pass", "ask", "block", "halt"];

/** What a decision comes to at an event, where there is no user to ask. */
const EFFECT: Record<string, Partial<Record<Decision, Decision>>> = {
  before_agent_start: { ask: "pass", block: "halt" },
  tool_result: { ask: "pass" },
  "mc-ready": { ask: "block" },
};

function place({ path, span }: Finding, workspace: string): { path?: string; line?: number; column?: number } {
  if (path === undefined) return {};
  try {
    const before = openFiles(workspace, new Map()).read(path).subarray(0, span?.start ?? 0);
    const lines = new TextDecoder().decode(before).split("\n");
    return { path: resolve(workspace, path), line: lines.length, column: [...lines[lines.length - 1]].length + 1 };
  } catch (error) {
    if (error instanceof Failure) return { path: resolve(workspace, path) };
    throw error;
  }
}

function opinion(event: string, policy: string, said: Verdict, workspace: string) {
  const decision = EFFECT[event][said.decision] ?? said.decision;
  const findings = said.findings.map((found) => {
    const { rule, severity, message, help } = found;
    return { policy, rule, severity, message, help, ...place(found, workspace) };
  });
  const alarms = findings
    .filter(({ severity }) => severity !== "note")
    .map(({ rule, message, help, path, line }) => {
      const file = path?.startsWith(`${workspace}/`) ? relative(workspace, path) : path;
      return `[${policy}/${rule}] ${file ? `${file}${line ? `:${line}` : ""}: ` : ""}${message}${help ? `\n  ${help}` : ""}`;
    })
    .join("\n");
  return decision === "pass"
    ? { ...said, decision, findings, context: said.context ?? alarms, reason: undefined }
    : { ...said, decision, findings, reason: alarms || said.context || `[${policy}] refused` };
}

export function merge(event: string, said: Map<string, Verdict>, workspace: string) {
  const opinions = [...said].map(([policy, verdict]) => opinion(event, policy, verdict, workspace));
  const joined = (key: "reason" | "context" | "notice" | "restart") =>
    opinions.flatMap((it) => it[key] || []).join("\n") || undefined;
  return {
    event,
    decision: WEAKEST_FIRST.findLast((decision) => opinions.some((it) => it.decision === decision)) ?? "pass",
    reason: joined("reason"),
    context: joined("context"),
    notice: joined("notice"),
    restart: joined("restart"),
    findings: opinions.flatMap((it) => it.findings),
  };
}
