import { gc } from "../../index.js";
import { printWait } from "../shared/progress.js";
import { stateDirFrom } from "../shared/config.js";
import type { Flags } from "../shared/flags.js";
import { counted, print, printJson, printTable, STDERR, STDOUT } from "../shared/output.js";

export async function main(flags: Flags): Promise<number> {
  const dryRun = !!flags["dry-run"];
  const result = await gc(await stateDirFrom(flags), { dryRun, onWait: printWait });
  const { removed, failed } = result;
  if (flags.json) {
    printJson(result);
  } else {
    printTable(
      STDOUT,
      removed.map(({ kind, path, reason }) => [kind, path, [reason, "dim"]]),
    );
    print(STDOUT, `${dryRun ? "Would remove" : "Removed"} ${counted(removed.length, "item")}.`);
    for (const { path, reason } of failed) print(STDERR, `runcage: ${path} was not removed: ${reason}`);
  }
  return failed.length > 0 ? 1 : 0;
}
