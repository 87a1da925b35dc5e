import { readExactly } from "../../fs/exact-file.js";
import { encodeName } from "../../base/names.js";
import { isWithinAny } from "../../base/paths.js";
import type { Holes } from "../holes.js";
import type { Site } from "../site.js";
import { readRepositoryConfig, type Repository } from "./repositories.js";

/** Runs git in a cage in which only `read` is open, and gives its output. */
export type CagedGit = (request: {
  args: string[];
  cwd: string;
  read: string[];
  env: Record<string, string>;
  input: Buffer;
}) => Promise<Buffer>;

const OBJECT_HEADER = /^[0-9a-f]+ \w+ (\d+)$/;

/**
 * Those of a checkout's files that `git show HEAD:FILE` would print inside the cage, and that are therefore no secret.
 * A run can write any id into the index or a tree, and any bytes under an id. So the bytes themselves are compared, and
 * git sees neither the file nor anything else that could give it bytes which the run cannot read.
 */
export async function committedAmong(
  site: Site,
  holes: Holes,
  repository: Required<Repository>,
  paths: string[],
  git: CagedGit,
): Promise<string[]> {
  const { checkout, own, common } = repository;
  if (![own, common].every((directory) => isOpen(site, holes, directory))) return [];
  const asked = paths.filter((path) => !/[\r\n]/.test(path));
  // git gives up at an included file that it cannot open.
  const configs = readRepositoryConfig(site, repository).settings.map(({ file }) => site.disk.trace(file).real);
  const output = await git({
    args: ["cat-file", "--batch"],
    cwd: own,
    read: [...new Set([own, common, ...configs])],
    env: { GIT_DIR: own },
    input: encodeName(asked.map((path) => `HEAD:${path.slice(checkout.length + 1)}\n`).join("")),
  }).catch(() => Buffer.alloc(0));
  const objects = objectsIn(output);
  return asked.filter((path, at) => isSame(readExactly(path)?.bytes, objects[at]));
}

function isOpen({ trees, disk }: Site, holes: Holes, directory: string): boolean {
  const hasSecret = holes.allBeneath(directory).some(({ kind, path }) => kind === "secret" && disk.stat(path));
  return isWithinAny(directory, trees) && !holes.isClosed(directory) && !hasSecret;
}

/** One for each line of input. A missing object has a line without a size, and no content. */
function objectsIn(output: Buffer): (Buffer | undefined)[] {
  const objects: (Buffer | undefined)[] = [];
  for (let at = 0, end: number; (end = output.indexOf("\n", at)) >= 0;) {
    const size = OBJECT_HEADER.exec(output.toString("latin1", at, end))?.[1];
    at = end + 1;
    objects.push(size === undefined ? undefined : output.subarray(at, at + Number(size)));
    if (size !== undefined) at += Number(size) + 1;
  }
  return objects;
}

/** git may change the ends of lines as it checks a file out. */
function isSame(file: Buffer | undefined, blob: Buffer | undefined): boolean {
  const lines = (bytes: Buffer): string => bytes.toString("latin1").replaceAll("\r\n", "\n");
  return file !== undefined && blob !== undefined && lines(file) === lines(blob);
}
