import type { Problem } from "../../contract/errors.js";
import type { Limits } from "../../contract/settings.js";
import { cgroupDirectory, controllersOf } from "./cgroup.js";
import { withManager } from "./connection.js";
import { managerCgroup } from "./manager.js";
import { CONTROLLERS, notDelegated, requestedQuotas } from "./refusals.js";
import type { ManagerSocket } from "./sockets.js";

/** The quotas for which the manager has no controller. Rejects if no manager answers. */
export async function delegationProblems(sockets: ManagerSocket[], limits: Limits): Promise<Problem[]> {
  const controllers = controllersOf(cgroupDirectory(await withManager(sockets, managerCgroup)));
  return requestedQuotas(limits)
    .filter((quota) => !controllers.includes(CONTROLLERS[quota]))
    .map(notDelegated);
}
