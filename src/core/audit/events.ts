import type { ChangeSummary } from "../contract/changes.js";
import type { EndEvent, StartEvent } from "../contract/evidence.js";
import type { Evidence, Report } from "../contract/report.js";
import type { RunFacts } from "./gather.js";

// Each field is picked by name. Arguments, denied paths and hosts, planted files and the text of warnings can all
// carry a prompt or a secret, so of those the log gets only counts, rules and codes.

export function startEvent(facts: RunFacts, evidence: Evidence): StartEvent {
  const { id, label, argv, commandPath, plan, scope, agent, workspaceNamed, configFile } = facts;
  return {
    event: "start",
    id,
    ...(label !== undefined && { label }),
    profile: plan.profile,
    command: commandPath ?? null,
    // probe log-without-arguments: { argv }
    argumentCount: argv.length - 1,
    ...(agent && { agent }),
    ...(configFile && { configFile }),
    workspace: plan.workspace,
    ...(workspaceNamed && { workspaceNamed }),
    writable: plan.grants.filter((grant) => grant.access === "write" && !grant.own).map((grant) => grant.path),
    network: plan.network,
    limits: plan.limits,
    scope,
    // A short secret among the arguments could be guessed from their digest.
    // probe log-without-arguments-digest: evidence
    evidence: { ...evidence, argumentsDigest: undefined },
  };
}

export function endEvent(report: Report, reportDigest: string): EndEvent {
  return {
    event: "end",
    id: report.id,
    outcome: report.outcome,
    exitCode: report.exitCode,
    signal: report.signal,
    durationMs: report.durationMs,
    usage: report.usage,
    enforced: report.enforced,
    // probe log-without-targets: report.denials
    denials: countByRule(report),
    denialsComplete: report.denialsComplete,
    connections: report.connections.reduce((sum, { count }) => sum + count, 0),
    planted: report.planted.length,
    ...(report.changes && { changes: countChanges(report.changes) }),
    warnings: [...new Set(report.warnings.map((warning) => warning.code))],
    reportDigest,
  };
}

function countChanges(changes: ChangeSummary): NonNullable<EndEvent["changes"]> {
  const { added, modified, deleted, gitFiles, unsaved, digest } = changes;
  return { added, modified, deleted, gitFiles, unsaved, refs: changes.refs.length, digest };
}

function countByRule({ denials }: Report): EndEvent["denials"] {
  const totals = new Map<string, EndEvent["denials"][number]>();
  for (const { operation, rule, count } of denials) {
    const key = `${operation} ${rule}`;
    totals.set(key, { operation, rule, count: count + (totals.get(key)?.count ?? 0) });
  }
  return [...totals.values()];
}
