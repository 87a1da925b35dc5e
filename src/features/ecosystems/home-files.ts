import { readFileSync, writeFileSync } from "node:fs";
import type { Pinned } from "../../core/fs/pinned.js";
import { homeFilePath } from "../../core/installation.js";
import type { Ecosystem } from "./schema.js";
import { atParent, replaceFile } from "../../core/fs/pinned-writes.js";

const SIZE_LIMIT = 1 << 20;

/** Puts an ecosystem's files and lines into the run's HOME, and keeps what the user has put there. */
export function writeHomeFiles(home: string, { files = {}, lines = {} }: Ecosystem): void {
  for (const [path, source] of Object.entries(files)) {
    const text = readFileSync(homeFilePath(source), "latin1");
    const firstLine = text.slice(0, text.indexOf("\n"));
    rewrite(home, path, (present) => (present === "" || present.startsWith(firstLine) ? text : present));
  }
  for (const [path, wanted] of Object.entries(lines)) {
    // At the start, so that the user's own lines win.
    rewrite(home, path, (present) => [...wanted.filter((line) => !present.includes(line)), present].join("\n"));
  }
}

/** Changes the text of a file below the run's HOME. Throws if a link, or anything but a plain file, is in the way. */
export function rewrite(home: string, path: string, change: (present: string) => string): void {
  atParent(home, path, (directory, name) => {
    const present = directory.stat(name) ? textOf(directory.child(name), path) : "";
    const text = change(present);
    if (text === present) return;
    replaceFile(directory, name, (draft) =>
      writeFileSync(draft, text, { encoding: "latin1", flag: "wx", mode: 0o600 }),
    );
  });
}

/** As Latin-1, which keeps every byte. A file with a second name could be one that the run may not read. */
function textOf(file: Pinned, path: string): string {
  try {
    const { stats } = file;
    if (!stats.isFile() || stats.nlink > 1n || stats.size > SIZE_LIMIT)
      throw new Error(`${path} is no small, plain file`);
    return readFileSync(file.self, "latin1");
  } finally {
    file.close();
  }
}
