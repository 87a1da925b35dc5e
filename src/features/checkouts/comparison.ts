// git compares the workspace's files with the base. It runs caged, on the base's config and objects and a private index.
import { existsSync, linkSync, mkdirSync, mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import { messageOf } from "../../core/base/errors.js";
import { CageError } from "../../core/contract/errors.js";
import { GitRepository, type GitRunner } from "../../core/git/repository.js";
import { borrowing } from "../../core/git/scratch.js";
import { tooLarge } from "./errors.js";
import { refusePipes, whileUnlocked } from "./obstacles.js";
import type { StoredCheckout } from "./store.js";

export interface Comparison {
  stored: StoredCheckout;
  /** Its index starts as that of the mark, or else of the base commit. */
  git: GitRepository;
  /** Holds `index`, and goes afterwards. */
  scratch: string;
}

const PATCH_LIMIT_MIB = 64;
const TIMEOUT_MS = 120_000;
/** git only warns of these, and would leave the files out. */
const LEFT_OUT = /: (?:Permission denied|File name too long)$|^Ignoring path /;

/** With `lasting`, the new objects are kept for later comparisons. */
export async function compare<Result>(
  stored: StoredCheckout,
  runner: GitRunner,
  objects: "lasting" | "scratch",
  work: (comparison: Comparison) => Promise<Result>,
): Promise<Result> {
  const attempt = async (): Promise<Result> => {
    // This throws unless the checkout is whole.
    stored.baseCommit();
    stored.requireWorkspace();
    await refusePipes(stored.work, stored.helper);
    const scratch = mkdtempSync(`${stored.directory}/diff-`);
    try {
      return await work(prepare(stored, runner, scratch, `${objects === "lasting" ? stored.mark : scratch}/objects`));
    } finally {
      await rm(scratch, { recursive: true, force: true });
    }
  };
  try {
    return await stored.whileUsing("shared", attempt);
  } catch (error) {
    if (!/Permission denied|EACCES/.test(messageOf(error))) throw error;
    return stored.whileUsing("exclusive", () => whileUnlocked(stored.work, attempt));
  }
}

function prepare(stored: StoredCheckout, runner: GitRunner, scratch: string, objects: string): Comparison {
  const { base, work, mark } = stored;
  mkdirSync(`${objects}/pack`, { recursive: true });
  const isMarked = existsSync(`${mark}/index`);
  // A link keeps the index's time, by which git knows which of its entries to doubt. git never writes one in place.
  linkSync(`${isMarked ? mark : base}/index`, `${scratch}/index`);
  const git = new GitRepository(inWorkspace(work, runner), {
    cwd: scratch,
    read: [base, work, mark],
    write: [scratch, objects],
    env: {
      // probe checkout-patch-by-base: `${work}/.git`
      GIT_DIR: base,
      GIT_WORK_TREE: work,
      GIT_INDEX_FILE: `${scratch}/index`,
      GIT_OBJECT_DIRECTORY: objects,
      ...borrowing(`${base}/objects`, ...(isMarked ? [`${mark}/objects`] : [])),
    },
    timeoutMs: TIMEOUT_MS,
    maxOutputBytes: PATCH_LIMIT_MIB << 20,
  });
  return { stored, git, scratch };
}

/** A runner that rejects unless git has taken all of the workspace. */
function inWorkspace(work: string, runner: GitRunner): GitRunner {
  return async (command) => {
    // git changes into the workspace itself, and says so if it may not.
    const result = await runner({ ...command, args: ["-C", work, ...command.args] }).catch((error: unknown) => {
      throw /printed more than/.test(messageOf(error)) ? tooLarge(work, `is over ${PATCH_LIMIT_MIB} MiB`) : error;
    });
    const leftOut = result.stderr.split("\n").find((line) => LEFT_OUT.test(line));
    if (result.exitCode === 0 && !leftOut) return result;
    const said = JSON.stringify((leftOut ?? result.stderr.trim()).slice(-500));
    const remedy = "Mend that in a run, or reset the checkout";
    throw new CageError("GIT_FAILED", `No patch can be made of ${work}: git said ${said}. ${remedy}.`);
  };
}
