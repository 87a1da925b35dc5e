import { mkdirSync, writeFileSync } from "node:fs";
import { readBounded } from "../../core/fs/read.js";
import { decodeName, encodeName, fsPath } from "../../core/base/names.js";
import { isBelow, parentOf } from "../../core/base/paths.js";
import type { Disk } from "../../core/policy/disk.js";
import { withScratch } from "./ask-git.js";
import type { Scene } from "./scene.js";

/** The ignore files that decide on a checkout's secrets, by their path. */
export type IgnoreFiles = Map<string, Buffer>;

export interface IgnoresBefore {
  checkout: string;
  common: string;
  secrets: string[];
  files: IgnoreFiles;
}

const SIZE_LIMIT = 1 << 20;

export function rememberIgnores(disk: Disk, checkout: string, common: string, all: string[]): IgnoresBefore {
  const secrets = all.filter((path) => isBelow(path, checkout) && !isBelow(path, common));
  return { checkout, common, secrets, files: readIgnoreFiles(disk, { checkout, common, secrets }) };
}

/** Lists the secrets that git ignored before the run and no longer does. `usersOwn` is the user's global ignore list. */
export async function checkIgnores(scene: Scene, before: IgnoresBefore, usersOwn: () => string): Promise<void> {
  const now = readIgnoreFiles(scene.disk, before);
  const same = now.size === before.files.size && [...now].every(([path, text]) => before.files.get(path)?.equals(text));
  if (same) return;
  const [was, is] = await Promise.all(
    [before.files, now].map((files) => ignoredUnder(scene, before, files, usersOwn())),
  );
  // A secret that the user has moved away took its ignore files along.
  for (const path of was?.filter((each) => !is?.includes(each) && scene.disk.stat(each)) ?? []) {
    scene.findings.add(
      path,
      "a secret that git no longer ignores: `git add -A` would store it, and `git clean` delete it",
    );
  }
}

function readIgnoreFiles(disk: Disk, { checkout, common, secrets }: Omit<IgnoresBefore, "files">): IgnoreFiles {
  const paths = new Set(secrets.length > 0 ? [disk.trace(`${common}/info/exclude`).real] : []);
  for (const secret of secrets) {
    for (let at = secret; isBelow(at, checkout); at = parentOf(at)) paths.add(`${parentOf(at)}/.gitignore`);
  }
  const files: IgnoreFiles = new Map();
  // git does not follow a .gitignore that is a link.
  for (const path of [...paths].filter((each) => disk.stat(each)?.isFile())) {
    // What is too long to read may hold anything.
    files.set(path.endsWith("/.gitignore") ? path : "exclude", readBounded(path, SIZE_LIMIT) ?? Buffer.from("!*\n"));
  }
  return files;
}

/** Asks git in an empty repository that has just these ignore files. */
function ignoredUnder(scene: Scene, before: IgnoresBefore, files: IgnoreFiles, usersOwn: string): Promise<string[]> {
  const { checkout, secrets } = before;
  return withScratch(async (scratch) => {
    const write = (name: string, content: Buffer | string): void => {
      mkdirSync(fsPath(parentOf(scratch + name)), { recursive: true });
      writeFileSync(fsPath(scratch + name), content);
    };
    for (const name of ["objects/none", "refs/none"]) write(`/.git/${name}`, "");
    write("/.git/HEAD", "ref: refs/heads/main\n");
    write("/.git/info/exclude", Buffer.concat([encodeName(`${usersOwn}\n`), files.get("exclude") ?? Buffer.of()]));
    for (const [path, text] of files) if (path !== "exclude") write(path.slice(checkout.length), text);
    // A file stands for a directory of secrets, which `secrets/*` ignores as well as `secrets/` does.
    const asked = new Map(
      secrets.map((path) => [
        `.${path.slice(checkout.length)}${scene.disk.stat(path)?.isDirectory() ? "/any" : ""}`,
        path,
      ]),
    );
    const { cagedGit } = await import("../../core/enforce/caged-git.js");
    const { exitCode, stdout, stderr } = await cagedGit({
      args: ["check-ignore", "--no-index", "--stdin", "-z"],
      cwd: scratch,
      read: [scratch],
      input: encodeName([...asked.keys()].join("\0")),
      hostEnv: scene.hostEnv,
      helper: scene.helper,
    });
    if (exitCode > 1) throw new Error(`git could not read the ignore files of ${checkout}: ${stderr.trim()}`);
    return decodeName(stdout)
      .split("\0")
      .flatMap((name) => asked.get(name) ?? []);
  });
}
