import { openCage } from "../cage.js";
import { examineConfig } from "../core/config/settings.js";
import { CageError, type Problem } from "../core/contract/errors.js";
import type { Diagnosis, Guarantee, ProbeOptions } from "../core/contract/operator.js";
import type { Report } from "../core/contract/report.js";
import type { Settings } from "../core/contract/settings.js";
import { probeKernel } from "../core/helper/features.js";
import { checkConfig, type Loaded } from "./check.js";
import { withDecoys } from "./decoys.js";
import { canaryGuarantees, evidenceGuarantee, kernelGuarantees, scopeGuarantees } from "./guarantees.js";
import { stateProblems } from "./machine.js";
import { problemsOf } from "./problems.js";
import { runSelftest } from "./selftest.js";

const TRIAL_QUOTAS = { memory: 256 * 2 ** 20, tasks: 64, cpuQuota: 100 };

export async function diagnose(loaded: Loaded, options: ProbeOptions): Promise<Diagnosis> {
  const checked = await checkConfig(loaded, options);
  // Every probe would read the same damaged files.
  if (checked.problems[0]?.code === "PROFILE_BUILD_FAILED") return { ...checked, guarantees: [] };
  const { settings } = examineConfig(loaded.status === "fulfilled" ? loaded.value : {}, options);
  // The question is about the machine, and people ask it from their home directory.
  const isAside = ({ code }: Problem): boolean => code === "WORKSPACE_INVALID" && settings.workspace === undefined;
  const problems = checked.problems.filter((problem) => !isAside(problem));
  if (problems.length === 0) {
    const outcome = await trial(settings, options.signal);
    if (Array.isArray(outcome)) problems.push(...outcome);
  }
  const guarantees = await probeGuarantees(settings, options.signal);
  const warnings = [...checked.warnings, ...checked.problems.filter(isAside)];
  return { ...checked, ok: problems.length === 0, problems, warnings, guarantees };
}

/** Probes under the defaults, so that a config that cannot run still learns what the machine offers. */
async function probeGuarantees(settings: Settings, signal: AbortSignal | undefined): Promise<Guarantee[]> {
  const { cwd, hostEnv: env, homeRoot } = settings;
  const plain = examineConfig({ homeRoot, scope: "off" }, { cwd, env }).settings;
  const features = await probeKernel(env).catch(problemsOf);
  const canaries = await runSelftest(plain, signal).catch(unlessCancelled);
  const unscoped = await trial(plain, signal);
  const scoped = await trial({ ...plain, scope: "required" }, signal);
  const limited = Array.isArray(scoped)
    ? scoped
    : await trial({ ...plain, scope: "required", limits: TRIAL_QUOTAS }, signal);
  return [
    ...kernelGuarantees(features, unscoped),
    ...canaryGuarantees(canaries),
    ...scopeGuarantees(scoped, limited),
    evidenceGuarantee(unscoped, stateProblems(settings)),
  ];
}

/** One real run that does nothing: its report, or why there was none. */
function trial(given: Settings, signal: AbortSignal | undefined): Promise<Report | Problem[]> {
  return withDecoys(given, async ({ settings }) => {
    const cage = await openCage(settings);
    const result = await cage.run(["/bin/true"], { signal }).finally(() => cage.close());
    if (result.ok) return result;
    const code = result.outcome === "cancelled" ? "CANCELLED" : "PROFILE_BUILD_FAILED";
    const ending = `${result.outcome}, status ${result.exitCode ?? result.signal}`;
    throw new CageError(code, `A trial run of /bin/true failed (${ending}). Check the limits. ${result.stderr}`.trim());
  }).catch(unlessCancelled);
}

function unlessCancelled(error: unknown): Problem[] {
  if (error instanceof CageError && error.code === "CANCELLED") throw error;
  return problemsOf(error);
}
