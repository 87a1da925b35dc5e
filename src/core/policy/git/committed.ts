import { isWithinAny } from "../../base/paths.js";
import { readWithoutLinks } from "../../fs/read.js";
import { GitRepository, type GitRunner } from "../../git/repository.js";
import type { Holes } from "../holes.js";
import type { Site } from "../site.js";
import { readRepositoryConfig, type Repository } from "./repositories.js";

const TIMEOUT_MS = 20_000;
const FILE_LIMIT = 1 << 20;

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
  runner: GitRunner,
): Promise<string[]> {
  const { checkout, own, common } = repository;
  if (![own, common].every((directory) => isOpen(site, holes, directory))) return [];
  // git gives up at an included file that it cannot open.
  const configs = readRepositoryConfig(site, repository).settings.map(({ file }) => site.disk.trace(file).real);
  const read = [...new Set([own, common, ...configs])];
  const git = new GitRepository(runner, { cwd: own, read, env: { GIT_DIR: own }, timeoutMs: TIMEOUT_MS });
  // If git cannot say, all stay closed.
  const objects = await git.objects(paths.map((path) => `HEAD:${path.slice(checkout.length + 1)}`)).catch(() => []);
  return paths.filter((path, at) => isSame(readWithoutLinks(path, FILE_LIMIT), objects[at]?.body));
}

function isOpen({ trees, disk }: Site, holes: Holes, directory: string): boolean {
  // probe committed-in-open-repository: false
  if (!isWithinAny(directory, trees)) return false;
  const hasSecret = holes.allBeneath(directory).some(({ kind, path }) => kind === "secret" && disk.stat(path));
  return !holes.isClosed(directory) && !hasSecret;
}

/** git may change the ends of lines as it checks a file out. */
function isSame(file: Buffer | undefined, blob: Buffer | undefined): boolean {
  if (file === undefined || blob === undefined) return false;
  const lines = (bytes: Buffer): string => bytes.toString("latin1").replaceAll("\r\n", "\n");
  // probe committed-by-content: true
  return lines(file) === lines(blob);
}
