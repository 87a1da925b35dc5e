import { sign } from "node:crypto";
import { messageOf } from "../base/errors.js";
import { CageError } from "../contract/errors.js";
import type { RunningRun } from "../contract/evidence.js";
import type { Report } from "../contract/report.js";
import type { Settings } from "../contract/settings.js";
import type { Append } from "../helper/append.js";
import { takeDamageWarnings } from "../state/damaged.js";
import type { PidSpace } from "../state/kinds.js";
import { canonicalJson, digestOf } from "./canonical.js";
import { endEvent, startEvent } from "./events.js";
import { createFileDigester } from "./file-digests.js";
import { gatherEvidence, type RunFacts } from "./gather.js";
import { loadSigningKey, type SigningKey } from "./keys.js";
import { currentPidSpace, registerRun, unregisterRun } from "./live.js";
import { appendEntry } from "./log-writer.js";
import { recordNotes } from "./run-notes.js";

export interface Recorder {
  /** Call before the command starts. Rejects with `AUDIT_FAILED`, and then the command must not start. */
  begin(facts: RunFacts, append: Append): Promise<Recording>;
}

/** Neither method rejects: by now the caller's result or error matters more than the log's. */
export interface Recording {
  /** Gives the signed report, to which nothing may be added. */
  finish(report: Report, append: Append): Promise<Report>;
  abandon(error: CageError, append: Append): Promise<void>;
}

/** Keeps the audit log, the list of live runs and the signatures for one cage. */
export function createRecorder({ stateDir }: Pick<Settings, "stateDir">): Recorder {
  const digestFile = createFileDigester(stateDir);
  let lastKey: SigningKey | undefined;
  let space: PidSpace | undefined;

  async function begin(facts: RunFacts, append: Append): Promise<Recording> {
    const { id } = facts;
    const key = loadSigningKey(stateDir, lastKey);
    lastKey = key;
    const { evidence, warnings } = await gatherEvidence(facts, digestFile);
    space ??= currentPidSpace();
    registerRun(stateDir, describeRun(facts), space, facts.directory);
    // probe audit-entry-required: await appendEntry(stateDir, startEvent(facts, evidence), append).catch(() => {})
    await appendEntry(stateDir, startEvent(facts, evidence), append);
    return {
      finish(report, append) {
        // probe damage-told: []
        const damage = takeDamageWarnings(stateDir);
        const all = [...report.warnings, ...warnings, ...damage];
        return closeRun(stateDir, { ...report, warnings: all, evidence }, key, append);
      },
      async abandon({ code }, append) {
        await appendEntry(stateDir, { event: "abandoned", id, code }, append).catch(() => undefined);
        unregisterRun(stateDir, id);
      },
    };
  }

  return {
    begin: (facts, append) =>
      begin(facts, append).catch((cause: unknown) => {
        unregisterRun(stateDir, facts.id);
        const message = `The run cannot be recorded, so it was not started: ${messageOf(cause)}. ${remedy(stateDir)}`;
        throw new CageError("AUDIT_FAILED", message, { cause });
      }),
  };
}

async function closeRun(stateDir: string, report: Report, key: SigningKey, append: Append): Promise<Report> {
  recordNotes(stateDir, report);
  let text = canonicalJson(report);
  try {
    await appendEntry(stateDir, endEvent(report, digestOf(text)), append);
  } catch (error) {
    const message = `The audit log has this run's start but not its end: ${messageOf(error)}. ${remedy(stateDir)}`;
    report.warnings.push({ code: "AUDIT_FAILED", message });
    text = canonicalJson(report);
  }
  unregisterRun(stateDir, report.id);
  const value = sign(null, Buffer.from(text), key.privateKey).toString("base64");
  return { ...report, signature: { algorithm: "ed25519", keyId: key.keyId, value } };
}

function describeRun({ id, label, startedAt, plan, commandPath, keeperPid, scope }: RunFacts): RunningRun {
  return {
    id,
    ...(label !== undefined && { label }),
    startedAt,
    profile: plan.profile,
    command: commandPath ?? null,
    workspace: plan.workspace,
    pid: keeperPid,
    unit: scope?.unit ?? null,
  };
}

function remedy(stateDir: string): string {
  return `Check that ${stateDir} is yours and writable, that its disk has room, and that audit.jsonl in it is a regular file.`;
}
