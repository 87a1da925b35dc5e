import { statSync } from "node:fs";

export interface ManagerSocket {
  path: string;
  /** True for the manager's own socket, false for a message bus that it has joined. */
  direct: boolean;
}

/**
 * The sockets on which this user's systemd manager may answer, best first. Services and cron jobs have no
 * XDG_RUNTIME_DIR and `su` leaves another user's, so the usual place is always tried too.
 */
export function managerSockets(hostEnv: Record<string, string>, uid = process.geteuid!()): ManagerSocket[] {
  // The system bus would admit only 256 of root's connections at a time.
  if (uid === 0) return [{ path: "/run/systemd/private", direct: true }].filter(({ path }) => isSocketOf(uid, path));
  const directories = [hostEnv.XDG_RUNTIME_DIR ?? "", `/run/user/${uid}`].filter((path) => path.startsWith("/"));
  const buses = [...directories.map((directory) => `${directory}/bus`), ...sessionBusPaths(hostEnv)];
  // Without dbus-user-session there is a manager but no bus.
  const managers = directories.map((directory) => `${directory}/systemd/private`);
  return [...new Set([...buses, ...managers])]
    .filter((path) => isSocketOf(uid, path))
    .map((path) => ({ path, direct: managers.includes(path) }));
}

/** Paths only: other kinds of address can run a program or reach the network. */
function sessionBusPaths(hostEnv: Record<string, string>): string[] {
  const addresses = hostEnv.DBUS_SESSION_BUS_ADDRESS?.split(";") ?? [];
  return addresses.flatMap((address) => /^unix:(?:.*,)?path=(\/[^,]*)/.exec(address)?.[1] ?? []);
}

function isSocketOf(uid: number, path: string): boolean {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats !== undefined && stats.isSocket() && stats.uid === uid;
  } catch {
    return false;
  }
}
