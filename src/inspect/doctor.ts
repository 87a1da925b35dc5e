import { release } from "node:os";
import { openCage } from "../cage.js";
import { examineConfig } from "../core/config/settings.js";
import { CageError, hasCode, type Problem, problemsOf } from "../core/contract/errors.js";
import type { Diagnosis, Guarantee, ProbeOptions, CanaryName, SelftestResult } from "../core/contract/operator.js";
import type { Report } from "../core/contract/report.js";
import type { Settings } from "../core/contract/settings.js";
import { probeKernel, type KernelFeatures } from "../core/helper/features.js";
import { checkConfig, type Loaded } from "./check.js";
import { withDecoys } from "./decoys.js";
import { stateProblems } from "./machine.js";
import { runSelftest } from "./selftest.js";

const TRIAL_QUOTAS = { memory: 256 * 2 ** 20, tasks: 64, cpuQuota: 100 };

/** What a probe found, or why it could not be made. */
type Probed<Finding> = Finding | Problem[];

const GET_LANDLOCK =
  "Boot Linux 5.19 or later with landlock in its lsm= list (see `cat /sys/kernel/security/lsm`); " +
  "a container's seccomp profile must allow the landlock_* calls.";
const GET_LISTENER =
  "Run outside any other sandbox that holds a seccomp listener. " +
  "On WSL2, set networkingMode=nat in .wslconfig and run `wsl --shutdown`.";

const NO_QUOTAS: Omit<Guarantee, "name"> = {
  status: "missing",
  detail: "need a scope",
  remedy: 'Mend the systemd scope first. Without systemd, scope: "watch" counts memory and tasks.',
};
const COUNTED_QUOTAS: Omit<Guarantee, "name"> = {
  status: "degraded",
  detail: 'scope: "watch" counts memory and tasks',
  remedy: "A run can pass a counted limit for a moment. Exact limits and a CPU quota need a systemd scope.",
};

const CANARY_GUARANTEES: Record<CanaryName, string> = {
  secret: "Secrets stay closed",
  environment: "Environment is not inherited",
  write: "Writes stay inside",
  hook: "Start-up files are protected",
  network: "Network is closed",
  memory: "System call filter (seccomp)",
  survivor: "No process outlives its run",
};

export async function diagnose(loaded: Loaded, options: ProbeOptions): Promise<Diagnosis> {
  const checked = await checkConfig(loaded, options);
  // Every probe would read the same damaged files.
  if (checked.problems[0]?.code === "PROFILE_BUILD_FAILED") return { ...checked, guarantees: [] };
  const { settings } = examineConfig(loaded.status === "fulfilled" ? loaded.value : {}, options);
  // The question is about the machine, and people ask it from their home directory.
  const isAside = ({ code, key }: Problem): boolean =>
    code === "WORKSPACE_INVALID" && key?.[0] !== "addDirs" && settings.workspace === undefined;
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
    ...scopeGuarantees(scoped, limited, settings.scope === "watch"),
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
  if (hasCode(error, "CANCELLED")) throw error;
  return problemsOf(error);
}

function kernelGuarantees(features: Probed<KernelFeatures>, run: Probed<Report>): Guarantee[] {
  if (Array.isArray(features)) return [missing("Helper", "cannot be used", features), unprobed("Landlock")];
  const helper: Guarantee = { name: "Helper", status: "enforced", detail: "matches its digest, and runs" };
  const detail = `ABI ${features.landlockAbi} on Linux ${release()}`;
  if (features.landlockAbi < 2) return [helper, { name: "Landlock", status: "missing", detail, remedy: GET_LANDLOCK }];
  if (Array.isArray(run)) return [helper, missing("Landlock", `${detail}, but no run starts`, run)];
  const remedy = (features.yamaScope ?? 0) > 1 ? "Run `sudo sysctl kernel.yama.ptrace_scope=1`." : GET_LISTENER;
  const withBroker = (name: string, has: string, status: Guarantee["status"], lacks: string): Guarantee =>
    run.enforced.broker ? { name, status: "enforced", detail: has } : { name, status, detail: lacks, remedy };
  return [
    helper,
    { name: "Landlock", status: "enforced", detail },
    withBroker("Broker", "new files work beside a secret", "missing", "no new files beside a secret or in .git"),
    withBroker("Modes, owners and times", "change only where writable", "degraded", "cannot be changed anywhere"),
    withBroker("Host allowlist", "the broker decides on each connection", "missing", "network.allow is refused"),
  ];
}

function canaryGuarantees(selftest: Probed<SelftestResult>): Guarantee[] {
  if (Array.isArray(selftest))
    return Object.values(CANARY_GUARANTEES).map((name) => missing(name, "no canary starts", selftest));
  return selftest.canaries.map(({ name: canary, attempt, status, detail }): Guarantee => {
    const name = CANARY_GUARANTEES[canary];
    if (status === "held") return { name, status: "enforced", detail: `a canary could not ${attempt}` };
    if (status === "escaped") {
      return {
        name,
        status: "missing",
        detail: `a canary could ${attempt}`,
        remedy: "Reinstall runcage, and do not rely on it here until `runcage selftest` passes.",
      };
    }
    return {
      name,
      status: "degraded",
      detail: `unproven: ${detail}`,
      remedy: "Mend that cause, then run `runcage selftest`.",
    };
  });
}

function scopeGuarantees(scoped: Probed<Report>, limited: Probed<Report>, isWatched: boolean): Guarantee[] {
  const [scope, quotas] = ["systemd scope", "Memory, task and CPU quotas"];
  if (Array.isArray(scoped)) {
    return [
      scoped[0]?.code === "NO_USER_BUS"
        ? { name: scope, status: "missing", detail: "no systemd manager answers", remedy: managerRemedy() }
        : missing(scope, "none could be made", scoped),
      { name: quotas, ...(isWatched ? COUNTED_QUOTAS : NO_QUOTAS) },
    ];
  }
  return [
    { name: scope, status: "enforced", detail: `a trial ran in ${scoped.enforced.scope?.cgroup}` },
    Array.isArray(limited)
      ? { ...missing(quotas, "not all take effect", limited), status: "degraded" }
      : { name: quotas, status: "enforced", detail: "read back from the cgroup" },
  ];
}

function evidenceGuarantee(run: Probed<Report>, state: Problem[]): Guarantee {
  const name = "Audit log and signatures";
  if (state.length > 0) return missing(name, "there is nowhere to keep them", state);
  if (Array.isArray(run)) return missing(name, "no run starts", run);
  if (!run.signature)
    return { name, status: "degraded", detail: "a trial was not signed", remedy: run.warnings[0]?.message };
  return { name, status: "enforced", detail: "a trial was logged and signed" };
}

function managerRemedy(): string {
  const uid = process.geteuid?.();
  const linger = uid === 0 ? "" : `, and keep this user's manager running: \`loginctl enable-linger ${uid}\``;
  return `Use a machine that systemd booted${linger}.`;
}

function missing(name: string, detail: string, problems: Problem[]): Guarantee {
  return { name, status: "missing", detail, remedy: problems.map(({ message }) => message).join(" ") };
}

function unprobed(name: string): Guarantee {
  return { name, status: "missing", detail: "cannot be probed", remedy: "Mend the helper first." };
}
