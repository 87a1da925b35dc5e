import { readBounded } from "../../fs/read.js";
import { isObjectId, RefFiles, symbolicTarget } from "../../git/ref-files.js";
import type { Disk } from "../disk.js";
import { gitDirectoriesOf } from "./pointers.js";

/** The commit that a checkout is on, read from its files. No link is followed, lest a secret pass for a commit's name. */
export function readBaseCommit(disk: Disk, checkout: string): string | null {
  const { own, common } = gitDirectoriesOf(disk, checkout);
  const refsIn = (directory: string): RefFiles =>
    new RefFiles((name, maxBytes) => {
      const path = `${directory}/${name}`;
      return disk.trace(path).real === path ? readBounded(path, maxBytes) : undefined;
    });
  const head = refsIn(own).value("HEAD");
  const branch = symbolicTarget(head);
  const value = branch?.startsWith("refs/") ? refsIn(common).value(branch) : head;
  return value && isObjectId(value) ? value : null;
}
