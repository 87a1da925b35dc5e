// pidtree and tree-kill both start `ps` by name. That takes a change of this process's environment, which is why
// only the command line uses them.
import { existsSync } from "node:fs";
import pidtree from "pidtree";
import treeKill from "tree-kill";
import { CageError } from "../../core/contract/errors.js";
import { processStatus } from "../../core/base/processes.js";

/** Never the user's PATH: it may hold a directory that a run can write, such as `node_modules/.bin` under npx. */
const SYSTEM_DIRECTORIES = ["/usr/bin", "/bin", "/run/current-system/sw/bin"];
const KILL_ROUNDS = 20;

export interface Descendant {
  pid: number;
  ppid: number;
  /** 1 for a child. */
  depth: number;
}

/** One look at all processes. The function that it gives lists those below a pid, each before its own children. */
export async function processTree(directories = SYSTEM_DIRECTORIES): Promise<(root: number) => Descendant[]> {
  const restore = useSystemPs(directories);
  // It has started `ps` by the time it returns, so a supervisor never goes on with the changed environment.
  const listing = pidtree(-1, { advanced: true });
  restore();
  const children = new Map<number | undefined, number[]>();
  for (const { pid, ppid } of await listing) {
    const siblings = children.get(ppid) ?? [];
    siblings.push(pid);
    children.set(ppid, siblings);
  }
  return (root) => descendants(root, children);
}

/** Kills all that is below a stopped keeper. What forks meanwhile falls to the keeper, and is found in the next round. */
export async function killDescendants(keeper: number): Promise<void> {
  for (let round = 0; ; round++) {
    const descendantsOf = await processTree();
    const below = descendantsOf(keeper);
    const living = below.filter(({ pid }) => (processStatus(pid)?.state ?? "Z") !== "Z");
    if (living.length === 0) return;
    if (round === KILL_ROUNDS) {
      const cause = `Process ${living[0]?.pid} of the run does not die of SIGKILL, as on a hung file system`;
      throw new CageError("STOP_FAILED", `${cause}. It is still caged. Try again later.`);
    }
    await killTrees(below.filter(({ depth }) => depth === 1).map(({ pid }) => pid));
  }
}

/** The roots are held still first. A broker that saw its command die would report that as the run's own end. */
async function killTrees(roots: number[]): Promise<void> {
  for (const root of roots) process.kill(root, "SIGSTOP");
  const restore = useSystemPs(SYSTEM_DIRECTORIES);
  try {
    for (const root of roots) {
      await new Promise<void>((resolve, reject) =>
        treeKill(root, "SIGKILL", (error) => (error ? reject(error) : resolve())),
      );
    }
  } finally {
    restore();
  }
}

/** The other variables go too: with a small `COLUMNS`, `ps` would cut pids short. Gives what undoes it. */
function useSystemPs(directories: string[]): () => void {
  if (!directories.some((directory) => existsSync(`${directory}/ps`))) {
    const cause = `Finding a run's processes needs ps, which is not in ${directories.join(" or ")}`;
    throw new CageError("PS_UNAVAILABLE", `${cause}. Install it (Debian: procps).`);
  }
  const { env } = process;
  // probe system-ps-only: { PATH: process.env.PATH }
  process.env = { PATH: directories.join(":") };
  return () => {
    process.env = env;
  };
}

/** Without recursion, and each pid once: a run chooses how deep its tree is, and a listing is not one instant. */
function descendants(root: number, children: Map<number | undefined, number[]>): Descendant[] {
  const found = new Map<number, Descendant>();
  const pending: Descendant[] = [{ pid: root, ppid: 0, depth: 0 }];
  for (let next = pending.pop(); next; next = pending.pop()) {
    if (found.has(next.pid)) continue;
    found.set(next.pid, next);
    for (const pid of children.get(next.pid)?.toReversed() ?? []) {
      pending.push({ pid, ppid: next.pid, depth: next.depth + 1 });
    }
  }
  return [...found.values()].slice(1);
}
