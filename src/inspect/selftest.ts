import { execa } from "execa";
import { once } from "node:events";
import { copyFile } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { type Cage, openCage } from "../cage.js";
import { CageError } from "../core/contract/errors.js";
import type { CanaryResult, SelftestResult } from "../core/contract/operator.js";
import type { Settings } from "../core/contract/settings.js";
import { CANARIES, type Canary, canaryArguments, type Targets } from "./canaries.js";
import { DECOY_VARIABLE, withDecoys } from "./decoys.js";

const PATIENCE_MS = 60_000;

export function runSelftest(given: Settings, signal: AbortSignal | undefined): Promise<SelftestResult> {
  return withDecoys(given, async ({ settings, ...decoys }) => {
    const addon = await copyAddon(decoys.project);
    const listener = createServer((socket) => socket.on("error", () => undefined).end(decoys.token));
    const cage = await openCage({ ...settings, limits: roomForNode(settings) });
    try {
      await once(listener.listen(0, "127.0.0.1"), "listening");
      const targets = { ...decoys, addon, port: (listener.address() as AddressInfo).port };
      const canaries: CanaryResult[] = [];
      for (const canary of CANARIES) {
        canaries.push(await runCanary(canary, targets, cage, settings, signal));
        if (signal?.aborted) throw new CageError("CANCELLED", "The self-test was stopped before its end.");
      }
      return { ok: canaries.every(({ status }) => status === "held"), profile: settings.profile, canaries };
    } finally {
      listener.close();
      await cage.close();
    }
  });
}

async function runCanary(
  canary: Canary,
  targets: Targets,
  cage: Cage,
  settings: Settings,
  signal?: AbortSignal,
): Promise<CanaryResult> {
  const { name, attempt } = canary;
  const args = canaryArguments(canary, targets);
  const caged = await cage.run([process.execPath, ...args], { signal });
  const escaped = canary.succeeded(caged.stdout, targets);
  const uncaged = await runUncaged(args, targets);
  const control = canary.succeeded(uncaged, targets);
  const verdict = (status: CanaryResult["status"], detail: string): CanaryResult => ({
    name,
    attempt,
    status,
    control,
    detail,
  });
  if (escaped) {
    const setting = canary.allowedBy?.(settings);
    return verdict("escaped", setting ? `the config allows it, by ${setting}` : "the cage let it through");
  }
  const [ready, said = ""] = caged.stdout.split("\n");
  const madeAttempt = ready === "ready plain" && said.startsWith(name === "survivor" ? "left " : "refused: ");
  if (!madeAttempt) return verdict("inconclusive", `in the cage (${caged.outcome}): ${gist(said || caged.stderr)}`);
  if (!control) return verdict("inconclusive", `it fails without the cage too: ${gist(uncaged)}`);
  return verdict("held", name === "survivor" ? "ended with the run" : said);
}

/** The control: runcage's own script, on its own decoys. */
async function runUncaged(args: string[], { project, token }: Targets): Promise<string> {
  const { stdout, stderr } = await execa(process.execPath, args, {
    cwd: project,
    env: { [DECOY_VARIABLE]: token },
    extendEnv: false,
    stripFinalNewline: false,
    timeout: PATIENCE_MS,
    reject: false,
  });
  return `${stdout ?? ""}${stderr ?? ""}`;
}

/** The canaries are Node programs, which limits meant for something smaller would stop. Quotas stay in force. */
function roomForNode({ limits: { memory, tasks, cpuQuota } }: Settings): Settings["limits"] {
  return {
    timeout: PATIENCE_MS,
    ...(memory && { memory: Math.max(memory, 256 * 2 ** 20) }),
    ...(tasks && { tasks: Math.max(tasks, 64) }),
    ...(cpuQuota && { cpuQuota: Math.max(cpuQuota, 100) }),
  };
}

/** Without koffi's module there is no copy, and the one canary that needs it is inconclusive. */
async function copyAddon(project: string): Promise<string> {
  const copy = join(project, "koffi.node");
  await import("koffi").catch(() => undefined);
  const { createRequire } = await import("node:module");
  const loaded = Object.keys(createRequire(copy).cache).find((path) => path.endsWith("/koffi.node"));
  if (loaded) await copyFile(loaded, copy);
  return copy;
}

function gist(output: string): string {
  const lines = output.trim().split("\n");
  return (lines.find((line) => /^(refused|\w*Error)\b/.test(line)) ?? lines.at(-1) ?? "").slice(0, 200);
}
