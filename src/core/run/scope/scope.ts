import { CageError, type Problem, type Warning } from "../../contract/errors.js";
import type { EnforcedScope } from "../../contract/report.js";
import type { Limits, Settings } from "../../contract/settings.js";
import { noManager, quotaWithoutScope, requestedQuotas } from "./refusals.js";
import { managerSockets } from "./sockets.js";

export interface ScopeRequest {
  id: string;
  /** A process that has no children yet: only it is moved. */
  pid: number;
  mode: Settings["scope"];
  limits: Limits;
  hostEnv: Record<string, string>;
}

export interface Scope {
  enforced: EnforcedScope;
  /** Absolute, in cgroupfs. It vanishes with the scope's last process. */
  directory: string;
  /** Sends SIGKILL to every process in the scope. */
  kill(): void;
}

export interface ScopeEntry {
  scope: Scope | null;
  warnings: Warning[];
}

/** Moves a process into a new transient scope. Only "auto" without a quota may go on with none. */
export async function enterScope(request: ScopeRequest): Promise<ScopeEntry> {
  const { mode, limits, hostEnv } = request;
  if (mode === "watch") return { scope: null, warnings: [] };
  const needed = isNeeded(mode, limits);
  if (mode === "off" && needed) throw quotaWithoutScope(limits);
  const sockets = mode === "off" ? [] : managerSockets(hostEnv);
  if (sockets.length === 0) {
    // probe required-scope-needs-manager: false
    if (needed) throw noManager(limits);
    return { scope: null, warnings: [] };
  }
  try {
    const { createScope } = await import("./create.js");
    return await createScope(sockets, request);
  } catch (error) {
    // probe manager-failure-refused: false
    if (needed) throw asRefusal(error, limits);
    const message = `The run has no systemd scope: ${(error as Error).message} Set scope to "off" to stop trying.`;
    return { scope: null, warnings: [{ code: "SCOPE_UNAVAILABLE", message }] };
  }
}

/** Why `enterScope` would refuse these settings. Starts nothing. */
export async function scopeProblems(settings: Pick<Settings, "scope" | "limits" | "hostEnv">): Promise<Problem[]> {
  const { scope: mode, limits, hostEnv } = settings;
  if (mode === "watch" || !isNeeded(mode, limits)) return [];
  if (mode === "off") return quotaWithoutScope(limits).problems;
  const sockets = managerSockets(hostEnv);
  if (sockets.length === 0) return noManager(limits).problems;
  try {
    const { delegationProblems } = await import("./delegation.js");
    return await delegationProblems(sockets, limits);
  } catch (error) {
    return asRefusal(error, limits).problems;
  }
}

function isNeeded(mode: Settings["scope"], limits: Limits): boolean {
  // probe quota-needs-manager: false
  const hasQuota = requestedQuotas(limits).length > 0;
  return mode === "required" || hasQuota;
}

function asRefusal(error: unknown, limits: Limits): CageError {
  return error instanceof CageError ? error : noManager(limits, error as Error);
}
