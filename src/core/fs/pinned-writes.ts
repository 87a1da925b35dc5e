// Runs write these directories too, perhaps at this very moment. So every write goes through a pinned directory, and
// makes a new file: a name that exists may be a link to any file of the user's.
import { randomBytes } from "node:crypto";
import { mkdirSync, renameSync, rmSync } from "node:fs";
import { errnoOf } from "../state/state-files.js";
import { Pinned } from "./pinned.js";

/** Calls `work` on the directory that holds `path`, made if need be. Fails if a link lies on the way from `root`. */
export function atParent(root: string, path: string, work: (directory: Pinned, name: string) => void): void {
  const names = path.split("/");
  const last = names.pop() as string;
  let directory = Pinned.directory(root);
  try {
    for (const name of names) {
      const parent = directory;
      if (!parent.stat(name)) unlessThere(() => mkdirSync(parent.at(name)));
      directory = parent.subdirectory(name);
      parent.close();
    }
    work(directory, last);
  } finally {
    directory.close();
  }
}

/** Has `create` make a file, exclusively, and gives it the name. */
export function replaceFile(directory: Pinned, name: string, create: (draft: string | Buffer) => void): void {
  const draft = directory.at(`.runcage-${randomBytes(8).toString("hex")}`);
  try {
    create(draft);
    renameSync(draft, directory.at(name));
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}

/** For what a run that starts at the same time makes as well. */
export function unlessThere(make: () => void): void {
  try {
    make();
  } catch (error) {
    if (errnoOf(error) !== "EEXIST") throw error;
  }
}
