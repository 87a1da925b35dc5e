import { mkdirSync, writeFileSync } from "node:fs";
import { encodeName, fsPath } from "../../core/base/names.js";
import { parentOf } from "../../core/base/paths.js";
import { ignoredAmong } from "../../core/git/ignore.js";
import { withScratchRepository } from "../../core/git/scratch.js";
import { EXCLUDE, readIgnoreFiles, type IgnoreFiles, type IgnoresBefore } from "../baseline/baseline.js";
import type { Search } from "./search.js";

const UNIGNORED = "a secret that git no longer ignores: `git add -A` would store it, and `git clean` delete it";

/** Lists the secrets that git ignored before the run and no longer does. `usersOwn` is the user's global ignore list. */
export async function checkIgnores(search: Search, before: IgnoresBefore, usersOwn: () => string): Promise<void> {
  const now = readIgnoreFiles(search.disk, before);
  const same = now.size === before.files.size && [...now].every(([path, text]) => before.files.get(path)?.equals(text));
  // probe git-unignored-planted: true
  if (same) return;
  const [wasIgnored, isIgnored] = await Promise.all([
    ignoredUnder(search, before, before.files, usersOwn()),
    ignoredUnder(search, before, now, usersOwn()),
  ]);
  for (const path of wasIgnored.filter((each) => !isIgnored.includes(each))) {
    // A secret that the user has moved away took its ignore files along.
    if (search.disk.stat(path)) search.findings.add(path, UNIGNORED);
  }
}

/** Asks git in an empty repository that has just these ignore files. */
function ignoredUnder(
  { run, disk }: Search,
  before: IgnoresBefore,
  files: IgnoreFiles,
  usersOwn: string,
): Promise<string[]> {
  const { checkout, secrets } = before;
  const nameOf = (path: string): string => path.slice(checkout.length + 1);
  return withScratchRepository(run.runGit, async (git, directory) => {
    const write = (name: string, content: Buffer): void => {
      mkdirSync(fsPath(parentOf(`${directory}/${name}`)), { recursive: true });
      writeFileSync(fsPath(`${directory}/${name}`), content);
    };
    write(".git/info/exclude", Buffer.concat([encodeName(`${usersOwn}\n`), files.get(EXCLUDE) ?? Buffer.of()]));
    for (const [path, text] of files) if (path !== EXCLUDE) write(nameOf(path), text);
    // A file stands for a directory of secrets, which `secrets/*` ignores as well as `secrets/` does.
    const asked = new Map(secrets.map((path) => [nameOf(disk.stat(path)?.isDirectory() ? `${path}/any` : path), path]));
    const ignored = await ignoredAmong(git, [...asked.keys()]);
    return ignored.flatMap((name) => asked.get(name) ?? []);
  });
}
