import { existsSync, statSync } from "node:fs";

export interface ManagerSocket {
  path: string;
  /** True for the manager's own socket, false for a message bus that it has joined. */
  direct: boolean;
}

const SYSTEM_PATHS = { buses: ["/run/dbus/system_bus_socket"], managers: ["/run/systemd/private"] };

/** The sockets on which this user's systemd manager may answer, best first. Root's is the system's. */
export function managerSockets(hostEnv: Record<string, string>, uid = process.geteuid!()): ManagerSocket[] {
  // A system bus also runs on machines that systemd did not boot.
  if (uid === 0 && !existsSync("/run/systemd/system")) return [];
  const { buses, managers } = uid === 0 ? SYSTEM_PATHS : userPaths(hostEnv, uid);
  // A direct connection gets every signal about every unit, so with many runs at once it is far slower than a bus.
  return [...new Set([...buses, ...managers])]
    .filter((path) => isSocketOf(uid, path))
    .map((path) => ({ path, direct: managers.includes(path) }));
}

/** Services and cron jobs have no XDG_RUNTIME_DIR and `su` leaves another user's, so the usual place is tried too. */
function userPaths(hostEnv: Record<string, string>, uid: number): typeof SYSTEM_PATHS {
  // probe bus-found-without-variables: ""
  const usual = `/run/user/${uid}`;
  const directories = [hostEnv.XDG_RUNTIME_DIR ?? "", usual].filter((path) => path.startsWith("/"));
  return {
    buses: [...directories.map((directory) => `${directory}/bus`), ...sessionBusPaths(hostEnv)],
    managers: directories.map((directory) => `${directory}/systemd/private`),
  };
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
