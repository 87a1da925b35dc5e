// A reftable has no file for each ref. So git is asked, and its answers join the state as files of their own. Their names
// begin with a slash, which no real file's can.
import { readRefs } from "../../core/git/refs.js";
import type { GitRepository, GitRunner } from "../../core/git/repository.js";
import { Disk } from "../../core/policy/disk.js";
import { hasReftable } from "../../core/policy/git/head.js";
import { openGitDirectory } from "../../core/policy/git/open.js";
import { commonDirectoryOf } from "../../core/policy/git/pointers.js";
import { STORED_REF, type GitState } from "./git-state.js";

/** A state whose refs cannot be read is no longer whole. */
export async function addStoredRefs(state: GitState, runGit: GitRunner, homeRoot: string): Promise<void> {
  const disk = new Disk();
  const own = state.directory;
  const common = commonDirectoryOf(disk, own);
  if (!hasReftable(disk, common)) return;
  try {
    const git = openGitDirectory(runGit, { disk, homeRoot }, { own, common });
    const [refs, logs] = await Promise.all([readRefs(git, { rootRefs: true }), readLogs(git)]);
    for (const [name, value] of [...refs, ...logs]) {
      state.files.set(STORED_REF + name, { type: "file", stamp: value, changedMs: 0, links: 1 });
      state.contents.set(STORED_REF + name, Buffer.from(value));
    }
  } catch {
    state.whole = false;
  }
}

/** The ids in the logs of HEAD, the stash and the branches, by the names that the logs would have as files. */
async function readLogs(git: GitRepository): Promise<Map<string, string>> {
  const options = ["--walk-reflogs", "--ignore-missing", "--no-show-signature", "--format=%H %gD"];
  const logs = new Map<string, string>();
  for (const line of await git.lines(["log", ...options, "HEAD", "refs/stash", "--branches", "--"])) {
    const [, id, ref = ""] = /^(\w+) (.*)@\{/.exec(line) ?? [];
    const name = ref === "HEAD" || ref === "refs/stash" ? `logs/${ref}` : "logs/refs/heads";
    if (id) logs.set(name, `${logs.get(name) ?? ""}${id}\n`);
  }
  return logs;
}
