// git writes the patch, since what `git apply` takes is whatever git writes. It gets the changed files as two commits in
// a scratch repository, and never sees the workspace, with its config and attributes.
import { CageError } from "../../../core/contract/errors.js";
import { decodeName, encodeName } from "../../../core/base/names.js";
import { childOf, isBelow } from "../../../core/base/paths.js";
import type { LineCount } from "../../../core/contract/changes.js";
import { gitRunner } from "../../../core/enforce/caged-git.js";
import { withScratchRepository } from "../../../core/git/scratch.js";
import type { Entry } from "../store/entry.js";
import type { Objects } from "../store/objects.js";
import type { Change } from "../store/entry.js";

const MIB = 1 << 20;
const BATCH_BYTES = 16 * MIB;
const FILE_LIMIT = 256 * MIB;
const GIT_LIMITS = { timeoutMs: 600_000, maxOutputBytes: 5 * FILE_LIMIT };
const PATH_LIMIT = 4096;

/** The changes beneath `root` as a patch that `git apply` takes. */
export async function* patchOf(objects: Objects, root: string, changes: Change[]): AsyncGenerator<Buffer> {
  const shown = patchable(root, changes);
  const large = shown.find(isTooLarge);
  if (large) {
    const message = `${large.path} is past a patch's limit of ${FILE_LIMIT / MIB} MiB for one file. \`diff --stat\` and \`undo\` have none.`;
    throw new CageError("SNAPSHOT_TOO_LARGE", message);
  }
  for (const batch of batches(shown)) yield await askGit(objects, root, batch, ["--patch", "--binary"]);
}

export async function lineCountsOf(objects: Objects, root: string, changes: Change[]): Promise<LineCount[]> {
  const shown = patchable(root, changes);
  const counts: LineCount[] = shown.filter(isTooLarge).map(({ path }) => ({ path, lines: null }));
  for (const batch of batches(shown.filter((change) => !isTooLarge(change)))) {
    const text = decodeName(await askGit(objects, root, batch, ["--numstat", "-z"]));
    for (const [, added, deleted, path = ""] of text.matchAll(/([\d-]+)\t([\d-]+)\t([^\0]+)\0/g)) {
      const lines = added === "-" ? null : { added: Number(added), deleted: Number(deleted) };
      counts.push({ path: childOf(root, path), lines });
    }
  }
  return counts;
}

/** A patch knows files and links outside `.git`, under paths that a system call takes. */
function patchable(root: string, changes: Change[]): Change[] {
  return changes.filter(({ path, before, after, gitDirectory }) => {
    if (gitDirectory || before?.leftOut || after?.leftOut || !isBelow(path, root)) return false;
    return path.length - root.length < PATH_LIMIT && (gitMode(before) ?? gitMode(after)) !== undefined;
  });
}

function isTooLarge({ before, after }: Change): boolean {
  return [before, after].some((entry) => entry?.type === "file" && entry.size > FILE_LIMIT);
}

function batches(changes: Change[]): Change[][] {
  const all: Change[][] = [];
  let bytes = Infinity;
  for (const change of changes) {
    const size = (change.before?.size ?? 0) + (change.after?.size ?? 0);
    if (bytes + size > BATCH_BYTES) {
      all.push([]);
      bytes = 0;
    }
    all.at(-1)?.push(change);
    bytes += size;
  }
  return all;
}

function askGit(objects: Objects, root: string, batch: Change[], format: string[]): Promise<Buffer> {
  return withScratchRepository(gitRunner({}), async (scratch) => {
    const git = scratch.with(GIT_LIMITS);
    const input = Buffer.concat([...commit(objects, root, batch, "before"), ...commit(objects, root, batch, "after")]);
    const quickly = ["-c", "core.fsync=none", "-c", "pack.compression=0", "-c", "fastimport.unpackLimit=0"];
    await git.output([...quickly, "fast-import", "--quiet", "--depth=0"], input);
    return git.output(["diff-tree", "-r", "--no-renames", ...format, "before", "after"]);
  });
}

/** One side of the changes, in the language of `git fast-import`. */
function commit(objects: Objects, root: string, batch: Change[], side: "before" | "after"): Buffer[] {
  const files = batch.flatMap(({ path, [side]: entry }) => {
    const mode = gitMode(entry);
    if (!entry || !mode) return [];
    const bytes = entry.type === "link" ? encodeName(entry.content) : objects.read(entry.content);
    return [Buffer.from(`M ${mode} inline ${quoted(path.slice(root.length + 1))}\ndata ${bytes.length}\n`), bytes];
  });
  return [Buffer.from(`commit refs/heads/${side}\ncommitter runcage <> 0 +0000\ndata 0\n`), ...files];
}

function gitMode(entry: Entry | undefined): string | undefined {
  if (entry?.type === "link") return "120000";
  if (entry?.type !== "file") return undefined;
  return entry.mode & 0o100 ? "100755" : "100644";
}

function quoted(path: string): string {
  const octal = (byte: string): string => `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`;
  const bytes = encodeName(path).toString("latin1");
  return `"${bytes.replace(/[^\w./-]/g, octal)}"`;
}
