import { closeSync, constants, existsSync, openSync, readFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { ignoring } from "../../base/errors.js";
import type { Problem } from "../../contract/errors.js";
import type { EnforcedScope } from "../../contract/report.js";
import type { Limits } from "../../contract/settings.js";
import { notDelegated, requestedQuotas, unavailable, type Quota } from "./refusals.js";

const MOUNT = "/sys/fs/cgroup";
const FILES: Record<Quota, string> = { memory: "memory.max", tasks: "pids.max", cpuQuota: "cpu.max" };

/**
 * The quotas that the cgroup does not hold. systemd accepts a limit for a controller that it lacks, and does nothing.
 * A value below the one asked for is fine: the kernel rounds memory down to whole pages.
 */
export function quotaProblems(directory: string, limits: Limits, swaps = "/proc/swaps"): Problem[] {
  return requestedQuotas(limits).flatMap((quota) => {
    const shown = readSetting(join(directory, FILES[quota]));
    if (shown === undefined) {
      // probe quota-needs-controller: []
      return notDelegated(quota);
    }
    // probe quota-read-back: false
    if ((parseQuota(shown) ?? Infinity) > limits[quota]!) {
      return unavailable(
        quota,
        `${FILES[quota]} reads "${shown}" after asking for ${limits[quota]}. Choose another value`,
      );
    }
    if (quota === "memory" && maySwap(directory, swaps)) {
      return unavailable(quota, "the run could use swap beyond it. Boot with swapaccount=1 or turn swap off");
    }
    return [];
  });
}

export function readQuotas(directory: string): Omit<EnforcedScope, "unit" | "cgroup"> {
  const read = (quota: Quota): number | null => parseQuota(readSetting(join(directory, FILES[quota])));
  return { memoryBytes: read("memory"), tasks: read("tasks"), cpuQuotaPercent: read("cpuQuota") };
}

export function controllersOf(directory: string): string[] {
  return readSetting(join(directory, "cgroup.controllers"))?.split(" ") ?? [];
}

/** A process's place in the cgroup v2 tree; empty if it has none. */
export function cgroupOf(pid: number): string {
  return /^0::(.*)$/m.exec(readSetting(`/proc/${pid}/cgroup`) ?? "")?.[1] ?? "";
}

export function cgroupDirectory(cgroup: string): string {
  // Beside cgroup v1, systemd mounts v2 one level down, where it tracks processes and has no controllers.
  return join(existsSync(`${MOUNT}/cgroup.controllers`) ? MOUNT : `${MOUNT}/unified`, cgroup);
}

export function killCgroup(directory: string): void {
  // The cgroup may go with its last process, before or during the write.
  ignoring(["ENOENT", "ENODEV"], () => {
    const descriptor = openSync(join(directory, "cgroup.kill"), constants.O_WRONLY);
    try {
      writeSync(descriptor, "1");
    } finally {
      closeSync(descriptor);
    }
  });
}

/** A count, or from cpu.max a quota and its period, which make a percentage. "max" is no limit. */
function parseQuota(shown: string | undefined): number | null {
  const [, amount, period] = /^(\d+)(?: (\d+))?$/.exec(shown ?? "") ?? [];
  if (amount === undefined) return null;
  return period === undefined ? Number(amount) : Math.round((Number(amount) / Number(period)) * 1e6) / 1e4;
}

function maySwap(directory: string, swaps: string): boolean {
  const shown = readSetting(join(directory, "memory.swap.max"));
  // Without swap accounting there is no such file, which matters only if a swap area is listed below the heading.
  return shown === undefined ? (readSetting(swaps) ?? "").includes("\n") : shown !== "0";
}

function readSetting(path: string): string | undefined {
  return ignoring(["ENOENT"], () => readFileSync(path, "utf8").trim());
}
