import { readdirSync, readFileSync } from "node:fs";

/**
 * Stops this process, which the shell waits for, and not its group: a caged program must not stop other processes.
 * A Ctrl-Z from the terminal stops this process too, which then hears of it only after `fg`, when it is old news.
 */
export function suspendJob(): void {
  const processes = new Map(readdirSync("/proc").flatMap(readProcess));
  const isOurs = (pid: number | undefined, depth = 0): boolean =>
    pid !== undefined &&
    depth < processes.size &&
    (pid === process.pid || isOurs(processes.get(pid)?.parent, depth + 1));
  if ([...processes.values()].some(({ stopped, parent }) => stopped && isOurs(parent)))
    process.kill(process.pid, "SIGTSTP");
}

function readProcess(name: string): [number, { stopped: boolean; parent: number }][] {
  if (!/^\d+$/.test(name)) return [];
  try {
    const stat = readFileSync(`/proc/${name}/stat`, "latin1");
    const [state, parent] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return [[Number(name), { stopped: state === "T", parent: Number(parent) }]];
  } catch {
    return [];
  }
}
