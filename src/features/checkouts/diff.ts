import { linkSync, mkdirSync, mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import { messageOf } from "../../core/base/errors.js";
import { CageError } from "../../core/contract/errors.js";
import { GitRepository, type GitRunner } from "../../core/git/repository.js";
import { borrowing } from "../../core/git/scratch.js";
import { refusePipes, whileUnlocked } from "./obstacles.js";
import { stageWork, tooLarge } from "./stage.js";
import type { StoredCheckout } from "./store.js";

const PATCH_LIMIT_MIB = 64;
const TIMEOUT_MS = 120_000;
/** git only warns of these, and would leave the files out. */
const UNREAD = /: (?:Permission denied|File name too long)$/m;

/** The patch from the base commit to the workspace's files. git runs caged, on the base's config and objects. */
export async function diffCheckout(stored: StoredCheckout, runner: GitRunner): Promise<Buffer> {
  const write = (): Promise<Buffer> => writePatch(stored, runner);
  try {
    return await stored.whileUsing("shared", write);
  } catch (error) {
    if (!/Permission denied|EACCES/.test(messageOf(error))) throw error;
    return stored.whileUsing("exclusive", () => whileUnlocked(stored.work, write));
  }
}

async function writePatch(stored: StoredCheckout, runner: GitRunner): Promise<Buffer> {
  const commit = stored.baseCommit();
  stored.requireWorkspace();
  await refusePipes(stored.work, stored.helper);
  const scratch = mkdtempSync(`${stored.directory}/diff-`);
  try {
    mkdirSync(`${scratch}/objects`);
    // A link keeps the index's time, by which git knows which of its entries to doubt. git never writes one in place.
    linkSync(`${stored.base}/index`, `${scratch}/index`);
    const git = gitOn(stored, scratch, runner);
    await stageWork(git, stored.work, commit);
    return await git.output(["diff-index", "--cached", "--patch", "--binary", commit]);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** git on the workspace's files, with a private index and a private place for new objects. */
function gitOn({ base, work }: StoredCheckout, scratch: string, runner: GitRunner): GitRepository {
  return new GitRepository(inWorkspace(work, runner), {
    cwd: scratch,
    read: [base, work],
    write: [scratch],
    env: {
      // probe checkout-patch-by-base: `${work}/.git`
      GIT_DIR: base,
      GIT_WORK_TREE: work,
      GIT_INDEX_FILE: `${scratch}/index`,
      GIT_OBJECT_DIRECTORY: `${scratch}/objects`,
      ...borrowing(`${base}/objects`),
    },
    timeoutMs: TIMEOUT_MS,
    maxOutputBytes: PATCH_LIMIT_MIB << 20,
  });
}

/** A runner that rejects unless git has read all of the workspace. */
function inWorkspace(work: string, runner: GitRunner): GitRunner {
  return async (command) => {
    // git changes into the workspace itself, and says so if it may not.
    const result = await runner({ ...command, args: ["-C", work, ...command.args] }).catch((error: unknown) => {
      throw /printed more than/.test(messageOf(error)) ? tooLarge(work, `is over ${PATCH_LIMIT_MIB} MiB`) : error;
    });
    const unread = result.stderr.split("\n").find((line) => UNREAD.test(line));
    if (result.exitCode === 0 && !unread) return result;
    const said = JSON.stringify((unread ?? result.stderr.trim()).slice(-500));
    const remedy = "Mend that in a run, or reset()";
    throw new CageError("GIT_FAILED", `No patch can be made of ${work}: git said ${said}. ${remedy}.`);
  };
}
