import { lstatSync } from "node:fs";
import { fsPath } from "../base/names.js";
import type { Policy } from "../policy/policy.js";
import { isReplaceable, whyNotReachable } from "../policy/services.js";

/**
 * The Unix sockets that a run may connect to, though it did not bind them. Each is known by its file's identity, which
 * the broker reads from the very file that it then connects to. So no link or rename leads the run to another.
 */
export class ReachableSockets {
  readonly #identities = new Set<string>();
  readonly #listed = new Set<string>();

  constructor(private readonly policy: Policy) {}

  /** A path that the user named. */
  list(path: string): void {
    this.#listed.add(path);
    const found = this.#find(path);
    if (found) this.#identities.add(found.identity);
  }

  /** A socket on which the supervisor itself listens. */
  addOwn(path: string): void {
    const identity = identityOf(path);
    if (identity === undefined) throw new Error(`${path} is no socket.`);
    this.#identities.add(identity);
  }

  has(identity: string): boolean {
    if (this.#identities.has(identity)) return true;
    // A service makes its socket anew at each start. That one counts too, where no run can have put it.
    return [...this.#listed].some((path) => {
      const found = this.#find(path);
      // probe replaced-socket-refused: without !isReplaceable(this.policy.site, found.real)
      return found?.identity === identity && !isReplaceable(this.policy.site, found.real);
    });
  }

  #find(path: string): { real: string; identity: string } | undefined {
    const site = this.policy.site.afresh();
    if (whyNotReachable({ site, holes: this.policy.holes }, path)) return undefined;
    const { real } = site.disk.trace(path);
    const identity = identityOf(real);
    // A run may have put a link on the way since the trace.
    return identity?.startsWith(`${site.disk.identity(real)}:`) ? { real, identity } : undefined;
  }
}

/** As the broker spells it. Inode numbers are reused, so the time of birth is part of it. */
function identityOf(path: string): string | undefined {
  const stats = lstatSync(fsPath(path), { bigint: true, throwIfNoEntry: false });
  return stats?.isSocket() ? `${stats.dev}:${stats.ino}:${stats.birthtimeNs}` : undefined;
}
