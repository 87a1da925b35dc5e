import type { AcceptResult } from "../../index.js";
import { shortPath } from "./changes.js";
import { counted, print, STDERR, STDOUT } from "./output.js";

export function printAccepted({ id, ok, changes, conflicts }: AcceptResult, discard: boolean): void {
  if (ok)
    return print(STDOUT, `${discard ? "Dropped" : "Installed"} ${counted(changes.length, "change")} of run ${id}.`);
  print(STDERR, "runcage: ", ["nothing was done, since these have changed meanwhile:", "yellow"]);
  for (const path of conflicts) print(STDERR, `  ${shortPath(path)}`);
  print(STDERR, "Name the other paths, or make the change by hand and drop it with --discard.");
}
