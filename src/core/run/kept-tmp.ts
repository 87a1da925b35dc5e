// The helper moves all that a `project` run made in /tmp to one private directory, even if the supervisor is dead by then.
// Whether a person would want any of it is decided here.
import { lstatSync, renameSync, symlinkSync } from "node:fs";
import { isRegistered } from "../audit/live.js";
import { sha256 } from "../base/digest.js";
import { errnoOf, messageOf } from "../base/errors.js";
import { listSome } from "../base/lists.js";
import { fsPath } from "../base/names.js";
import { nameOf } from "../base/paths.js";
import { printable } from "../base/printable.js";
import type { Warning } from "../contract/errors.js";
import { namesIn } from "../fs/read.js";
import type { Site } from "../policy/site.js";
import { KEPT_TMP_DAYS, KEPT_TMP_NAME, keptTmpNames } from "../state/kept-tmp.js";
import { removeTree } from "../state/remove-tree.js";

const MOST_NAMED = 5;
const MOST_LOOKS = 5000;
const LOCK_NAME = /(?:^|[._-])(?:lock|lck|pid)$/i;
/** A lock holds a pid or a host's name. A package manager's lock file, which is worth keeping, is longer. */
const LARGEST_LOCK = 128;
/** What tools put directly in /tmp for themselves, and make again. */
const TOOLS_OWN = /^(?:hsperfdata_.*|\.dotnet|node-compile-cache|v8-compile-cache.*|pnpm-store-operation-locks-\d+)$/;

/** The link lies in the run's own directory, so that whoever cleans up after the run finds it. */
export function askToKeepTmp(site: Site, id: string, runDirectory: string): void {
  if (!site.settings.traits.usersWorkspace) return;
  symlinkSync(`${site.tmpRoot}/kept-tmp-${id}.new-${digestOf(site)}`, fsPath(`${runDirectory}/keep-tmp-in`));
}

/** Names what this run saved in /tmp, and what earlier ones did that were killed before they could. It never rejects. */
export async function nameKeptTmp(site: Site, ownId: string): Promise<Warning[]> {
  if (!site.settings.traits.usersWorkspace) return [];
  const warnings: Warning[] = [];
  try {
    const ownDigest = digestOf(site);
    for (const name of keptTmpNames(site.tmpRoot)) {
      const [, id = "", digest] = KEPT_TMP_NAME.exec(name) ?? [];
      if (digest !== ownDigest) continue;
      // A run that is still ending names its own.
      if (id !== ownId && isRegistered(site.stateDir, id)) continue;
      const who = id === ownId ? "The run" : `The earlier run ${id}, which was killed,`;
      warnings.push(...(await settle(`${site.tmpRoot}/${name}`, `${site.tmpRoot}/kept-tmp-${id}`, who)));
    }
  } catch (error) {
    const message = `What the run saved in /tmp, if anything, is kept in ${site.tmpRoot}, which could not be looked through: ${messageOf(error)}`;
    warnings.push({ code: "TMP_KEPT", message });
  }
  return warnings;
}

async function settle(unnamed: string, kept: string, who: string): Promise<Warning[]> {
  try {
    renameSync(unnamed, kept);
  } catch (error) {
    // Another run has got there first.
    if (errnoOf(error) === "ENOENT") return [];
    throw error;
  }
  const budget = { looks: MOST_LOOKS };
  const names = namesIn(kept).filter((name) => !TOOLS_OWN.test(name) && holdsWork(`${kept}/${name}`, budget));
  if (names.length === 0) {
    // If this fails, `gc` takes it in time.
    await removeTree(kept).catch(() => {});
    return [];
  }
  const saved = listSome(
    names.sort().map((name) => `/tmp/${printable(name)}`),
    MOST_NAMED,
  );
  const now = names.length === 1 ? `It is now ${kept}/${printable(names[0] as string)}` : `They are now in ${kept}`;
  const message = `${who} saved ${saved}. ${now}. \`runcage gc\` removes that after ${KEPT_TMP_DAYS} days, and a reboot may do so sooner.`;
  return [{ code: "TMP_KEPT", message }];
}

/** Whether it is or holds a file with content, other than a lock. What cannot be looked through may. */
function holdsWork(path: string, budget: { looks: number }): boolean {
  budget.looks--;
  if (budget.looks < 0) return true;
  try {
    const stats = lstatSync(fsPath(path));
    if (stats.isDirectory()) return namesIn(path).some((name) => holdsWork(`${path}/${name}`, budget));
    const isLock = LOCK_NAME.test(nameOf(path)) && stats.size <= LARGEST_LOCK;
    return stats.isFile() && stats.size > 0 && !isLock;
  } catch {
    return true;
  }
}

/** All of a user's state directories share the place in /tmp, and each speaks only of its own runs. */
function digestOf({ stateDir }: Site): string {
  return sha256(stateDir).slice(0, 8);
}
