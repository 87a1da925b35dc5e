import { linkSync, mkdirSync, mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import { CageError } from "../../core/contract/errors.js";
import { cagedGit } from "../../core/enforce/caged-git.js";
import { borrowing, type GitOptions } from "./git.js";
import { refusePipes } from "./pipes.js";
import { stageWork, tooLarge, type Git } from "./stage.js";
import { baseCommitOf, requireWorkspace, type Stored } from "./store.js";
import { whileUnlocked } from "./unlock.js";
import { whileUsing } from "./uses.js";

const PATCH_LIMIT_MIB = 64;
const TIMEOUT_MS = 120_000;
/** git only warns of these, and would leave the files out. */
const UNREAD = /: (?:Permission denied|File name too long)$/m;

/** The patch from the base commit to the workspace's files. git runs caged, on the base's config and objects. */
export async function diffCheckout(stored: Stored, options: GitOptions): Promise<Buffer> {
  const write = (): Promise<Buffer> => writePatch(stored, options);
  try {
    return await whileUsing(stored, "shared", write);
  } catch (error) {
    if (!/Permission denied|EACCES/.test((error as Error).message)) throw error;
    return whileUsing(stored, "alone", () => whileUnlocked(stored.work, write));
  }
}

async function writePatch(stored: Stored, options: GitOptions): Promise<Buffer> {
  const commit = baseCommitOf(stored);
  requireWorkspace(stored);
  await refusePipes(stored.work, options);
  const scratch = mkdtempSync(`${stored.directory}/diff-`);
  try {
    mkdirSync(`${scratch}/objects`);
    // A link keeps the index's time, by which git knows which of its entries to doubt. git never writes one in place.
    linkSync(`${stored.base}/index`, `${scratch}/index`);
    const git = gitOn(stored, scratch, options);
    await stageWork(git, stored.work, commit);
    return await git(["diff-index", "--cached", "--patch", "--binary", commit]);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

function gitOn({ base, work }: Stored, scratch: string, options: GitOptions): Git {
  const env = { GIT_DIR: base, GIT_WORK_TREE: work, GIT_OBJECT_DIRECTORY: `${scratch}/objects` };
  return async (args, { input, index = `${scratch}/index` } = {}) => {
    const { exitCode, stdout, stderr } = await cagedGit({
      ...options,
      args: ["-C", work, ...args],
      input,
      env: { ...env, GIT_INDEX_FILE: index, ...borrowing(`${base}/objects`) },
      // git changes into the workspace itself, and says so if it may not.
      cwd: scratch,
      read: [base, work],
      write: [scratch],
      timeoutMs: TIMEOUT_MS,
      maxOutputBytes: PATCH_LIMIT_MIB << 20,
    }).catch((error: Error) => {
      throw /printed more than/.test(error.message) ? tooLarge(work, `is over ${PATCH_LIMIT_MIB} MiB`) : error;
    });
    const unread = stderr.split("\n").find((line) => UNREAD.test(line));
    if (exitCode === 0 && !unread) return stdout;
    const said = JSON.stringify((unread ?? stderr.trim()).slice(-500));
    throw new CageError(
      "GIT_FAILED",
      `No patch can be made of ${work}: git said ${said}. Mend that in a run, or reset().`,
    );
  };
}
