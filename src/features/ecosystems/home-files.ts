import { readFileSync } from "node:fs";
import type { HostileTree } from "../../core/fs/hostile-tree.js";
import { homeFilePath } from "../../core/installation.js";
import type { Ecosystem } from "./schema.js";

/** Puts an ecosystem's files and lines into the run's HOME, and keeps what the user has put there. */
export function writeHomeFiles(home: HostileTree, { files = {}, lines = {} }: Ecosystem): void {
  for (const [path, source] of Object.entries(files)) {
    const text = readFileSync(homeFilePath(source), "latin1");
    const firstLine = text.slice(0, text.indexOf("\n"));
    home.rewrite(path, (present) => (present === "" || present.startsWith(firstLine) ? text : present));
  }
  for (const [path, wanted] of Object.entries(lines)) {
    // At the start, so that the user's own lines win.
    home.rewrite(path, (present) => [...wanted.filter((line) => !present.includes(line)), present].join("\n"));
  }
}
