import { existsSync } from "node:fs";
import { release } from "node:os";
import { realPathIfAny } from "../fs/read.js";
import type { Warning } from "../contract/errors.js";
import { fsPath, isWithin } from "../base/names.js";
import type { Plan } from "../contract/plan.js";
import type { EnforcedScope, Evidence } from "../contract/report.js";
import { digestArguments, digestOf } from "./canonical.js";
import type { FileDigester } from "./file-digests.js";

const MAX_COMMAND_BYTES = 1024 ** 3;
const MAX_LOCKFILE_BYTES = 64 * 1024 ** 2;
const LOCKFILES = [
  ...["package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb", "deno.lock"],
  ...["uv.lock", "poetry.lock", "Pipfile.lock", "Cargo.lock", "go.sum", "Gemfile.lock", "composer.lock", "flake.lock"],
];

/** What is known of a run just before its command starts. */
export interface RunFacts {
  id: string;
  label?: string | undefined;
  startedAt: string;
  /** As the caller gave it, without what a preset adds. */
  argv: string[];
  commandPath: string | undefined;
  plan: Plan;
  helperDigest: string;
  keeperPid: number;
  baseCommit: string | null;
  scope: EnforcedScope | null;
  agent?: string;
  workspaceNamed?: boolean;
  configFile?: string;
  /** The run's root directory. */
  directory: string;
}

/** Takes the digests before the command can change anything. A file that has to be left out gets a warning. */
export async function gatherEvidence(
  facts: RunFacts,
  digestFile: FileDigester,
): Promise<{ evidence: Evidence; warnings: Warning[] }> {
  const { plan, commandPath, helperDigest, baseCommit } = facts;
  const warnings: Warning[] = [];
  const digest = async (path: string, maxBytes: number): Promise<string | null> => {
    const result = isSecret(path, plan) ? null : await digestFile(path, maxBytes);
    if (result === null) warnings.push(leftOut(path, maxBytes));
    return result;
  };
  const command = commandPath === undefined ? undefined : realPathIfAny(commandPath);
  const commandDigest = command === undefined ? null : await digest(command, MAX_COMMAND_BYTES);
  const lockfiles: Record<string, string> = {};
  for (const name of LOCKFILES) {
    const path = `${plan.workspace}/${name}`;
    const result = existsSync(fsPath(path)) ? await digest(path, MAX_LOCKFILE_BYTES) : null;
    if (result !== null) lockfiles[name] = result;
  }
  const planDigest = digestPlan(plan, facts.id);
  const digests = { planDigest, helperDigest, commandDigest, argumentsDigest: digestArguments(facts.argv) };
  return { evidence: { ...digests, kernel: release(), baseCommit, lockfiles }, warnings };
}

/** Leaves out inodes and the run's id, so that two runs under the same policy have the same digest. */
function digestPlan(plan: Plan, id: string): string {
  const { profile, workspace, grants, holes, lifted, network, injected, git, unixSockets, limits } = plan;
  // probe routes-signed: []
  const routes = [...injected, ...git];
  const allowed = [network, unixSockets, plan.dotenv, plan.debug, ...plan.allowSockets];
  const policy = JSON.stringify([profile, workspace, grants, holes, lifted, ...allowed, limits, ...routes]);
  return digestOf(policy.replaceAll(`/run-${id}`, "/run-ID"));
}

/** A short secret can be guessed from its digest. The run's own directories are open though they lie in `stateDir`. */
// probe no-digest-of-secret: false
function isSecret(path: string, plan: Plan): boolean {
  const own = plan.grants.find((grant) => grant.own && isWithin(path, grant.path));
  return plan.holes.some(
    (hole) => hole.kind === "secret" && isWithin(path, hole.path) && (!own || isWithin(hole.path, own.path)),
  );
}

function leftOut(path: string, maxBytes: number): Warning {
  const rule = `a readable regular file of at most ${maxBytes / 1024 ** 2} MiB that is no link and no secret`;
  return { code: "EVIDENCE_INCOMPLETE", message: `The report has no digest of ${path}. Only ${rule} gets one.` };
}
