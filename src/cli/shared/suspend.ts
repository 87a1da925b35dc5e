import { processStatus } from "../../core/base/processes.js";
import { messageOf } from "../../core/state/state-files.js";

/**
 * Stops this process, which the shell waits for, and not its group: a caged program must not stop other processes.
 * A Ctrl-Z from the terminal stops this process too, which then hears of it only after `fg`, when it is old news.
 */
export function suspendJob(): void {
  stopBesideCommand().catch(async (error: unknown) => {
    const { print, STDERR } = await import("./output.js");
    print(STDERR, `runcage: the job cannot suspend itself: press Ctrl-Z if it hangs. ${messageOf(error)}`);
  });
}

async function stopBesideCommand(): Promise<void> {
  const { processTree } = await import("./process-tree.js");
  const ours = (await processTree())(process.pid);
  if (ours.some(({ pid }) => processStatus(pid)?.state === "T")) process.kill(process.pid, "SIGTSTP");
}
