// Snapshots leave protected files out, so that an undo never takes back the user's own edit of one. What the supervisor
// installs for a run is written down here instead.
import { movedPath, type Move } from "../../core/base/moved-paths.js";
import { isOlderThan } from "../../core/state/gc.js";
import { Records } from "../../core/state/records.js";
import type { Version } from "../files/versions.js";
import { INSTALLED, INSTALLED_DAYS, keyOf } from "./kinds.js";

export interface Installed {
  path: string;
  /** What the path had before the first change. */
  before: Version | undefined;
  /** The digest of what it had after the last. */
  after: string;
}

export function writeInstalled(stateDir: string, id: string, { path, before, after }: Installed): void {
  const records = new Records(stateDir, INSTALLED);
  if (records.namesIn(id).length === 0) {
    for (const run of records.keys()) if (isOlderThan(records.path(run), INSTALLED_DAYS)) records.remove(run);
  }
  const name = `${id}/${keyOf(path)}.json`;
  const first = records.read(name) ?? {
    path,
    before: before && { ...before, content: before.content.toString("base64") },
  };
  records.write(name, { ...first, after });
}

export function readInstalled(stateDir: string, id: string): Installed[] {
  const records = new Records(stateDir, INSTALLED);
  const names = records.namesIn(id).filter((name) => name.endsWith(".json"));
  return names
    .flatMap((name) => records.read(`${id}/${name}`) ?? [])
    .map(({ path, before, after }) => ({
      path,
      before: before && { ...before, content: Buffer.from(before.content, "base64") },
      after,
    }));
}

/** For a run whose tree has been moved since. */
export function moveInstalled(stateDir: string, id: string, move: Move): void {
  for (const installed of readInstalled(stateDir, id)) {
    const path = movedPath(installed.path, move);
    if (path === installed.path) continue;
    writeInstalled(stateDir, id, { ...installed, path });
    new Records(stateDir, INSTALLED).remove(`${id}/${keyOf(installed.path)}.json`);
  }
}
