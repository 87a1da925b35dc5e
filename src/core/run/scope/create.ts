import { existsSync } from "node:fs";
import { userInfo } from "node:os";
import { basename } from "node:path";
import { throwProblems, type Warning } from "../../contract/errors.js";
import { cgroupDirectory, cgroupOf, killCgroup, quotaProblems, readQuotas } from "./cgroup.js";
import { withManager } from "./connection.js";
import { startScope } from "./manager.js";
import type { ScopeEntry, ScopeRequest } from "./scope.js";
import type { ManagerSocket } from "./sockets.js";

/** Asks the manager for a scope, and believes only what the kernel then shows. */
export async function createScope(sockets: ManagerSocket[], { id, pid, limits }: ScopeRequest): Promise<ScopeEntry> {
  const unit = `runcage-${id}.scope`;
  await withManager(sockets, (connection) => startScope(connection, unit, pid, limits));
  const cgroup = cgroupOf(pid);
  const directory = cgroupDirectory(cgroup);
  // probe scope-membership-checked: true
  const isInUnit = basename(cgroup) === unit;
  if (!isInUnit || !existsSync(directory)) {
    throw new Error(`the run is not in ${unit} under cgroup v2, though systemd started that unit.`);
  }
  // probe quota-failure-stops: remove
  throwProblems(quotaProblems(directory, limits));
  const enforced = { unit, cgroup, ...readQuotas(directory) };
  return { scope: { enforced, directory, kill: () => killCgroup(directory) }, warnings: lingerWarnings() };
}

/** A service outlives its user's logins. Without linger the user's manager does not, and takes its scopes along. */
function lingerWarnings(): Warning[] {
  if (process.geteuid!() === 0 || cgroupOf(process.pid).includes("/user.slice/")) return [];
  const { username } = userInfo();
  if (existsSync(`/var/lib/systemd/linger/${username}`)) return [];
  const message = `The run will be stopped when ${username} logs out. Prevent that with \`loginctl enable-linger ${username}\`.`;
  return [{ code: "NO_LINGER", message }];
}
