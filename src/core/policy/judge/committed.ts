import { isBelow, isWithinAny, parentOf } from "../../base/paths.js";
import { GitRepository, type GitRunner } from "../../git/repository.js";
import { readRepositoryConfig, repositoryAt } from "../git/repositories.js";
import { trackedAmong } from "../git/tracked.js";
import type { Holes, KnownHole } from "../holes.js";
import type { Site } from "../site.js";

const TIMEOUT_MS = 20_000;
/** Each costs one start of git. */
const MOST_CHECKOUTS = 32;

/**
 * For each of these files, what `git show HEAD:FILE` would print inside the cage. The run can have those bytes anyway.
 * A run can write any id into the index or a tree, and any bytes under an id. So only the bytes themselves count, and
 * git sees neither the file nor anything else that could give it bytes which the run cannot read.
 */
export async function committedBytes(
  site: Site,
  holes: Holes,
  runner: GitRunner,
  paths: string[],
): Promise<Map<string, Buffer>> {
  const committed = new Map<string, Buffer>();
  const checkouts = [...new Set(paths.flatMap((path) => checkoutOf(site, path) ?? []))];
  let asked = 0;
  for (const checkout of checkouts) {
    const tracked = trackedAmong(site, checkout, paths).filter((path) => checkoutOf(site, path) === checkout);
    if (tracked.length === 0 || asked === MOST_CHECKOUTS) continue;
    asked++;
    const git = openRepository(site, holes, runner, checkout);
    const names = tracked.map((path) => `HEAD:${path.slice(checkout.length + 1)}`);
    // If git cannot say, none counts as committed.
    const objects = (await git?.objects(names).catch(() => [])) ?? [];
    for (const [at, object] of objects.entries()) {
      if (object?.type === "blob") committed.set(tracked[at] as string, object.body);
    }
  }
  return committed;
}

/** git may change the ends of lines as it checks a file out. */
export function isAsCommitted(file: Buffer, blob: Buffer | undefined): boolean {
  if (blob === undefined) return false;
  const lines = (bytes: Buffer): string => bytes.toString("latin1").replaceAll("\r\n", "\n");
  // probe committed-by-content: true
  return lines(file) === lines(blob);
}

function checkoutOf({ trees, disk }: Site, path: string): string | undefined {
  for (let at = parentOf(path); at !== "/" && isWithinAny(at, trees); at = parentOf(at)) {
    if (disk.stat(`${at}/.git`)) return isBelow(path, `${at}/.git`) ? undefined : at;
  }
  return undefined;
}

function openRepository(site: Site, holes: Holes, runner: GitRunner, checkout: string): GitRepository | undefined {
  const repository = repositoryAt(site, checkout);
  const { own, common } = repository;
  if (![own, common].every((directory) => isOpen(site, holes, directory))) return undefined;
  // git gives up at an included file that it cannot open.
  const configs = readRepositoryConfig(site, repository).settings.map(({ file }) => site.disk.trace(file).real);
  const read = [...new Set([own, common, ...configs])];
  return new GitRepository(runner, { cwd: own, read, env: { GIT_DIR: own }, timeoutMs: TIMEOUT_MS });
}

function isOpen({ trees, disk }: Site, holes: Holes, directory: string): boolean {
  // probe committed-in-open-repository: false
  if (!isWithinAny(directory, trees)) return false;
  // A config with a token is text, which git never takes for an object.
  const isConfig = ({ rule }: KnownHole): boolean => rule === "secret-content" || rule === "git-token";
  const secrets = holes.allBeneath(directory).filter((hole) => hole.kind === "secret" && !isConfig(hole));
  return !holes.isClosed(directory) && !secrets.some(({ path }) => disk.stat(path));
}
