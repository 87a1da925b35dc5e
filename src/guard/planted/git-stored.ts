import { differences, gitFor, type AskGit } from "./ask-git.js";
import { commitsAmong, commitsFrom, readTips, type Tips } from "./git-commits.js";
import { checkHiddenEntries, INDEX, readIndex, readOldIndex, type IndexEntry } from "./git-index.js";
import { GITLINK, type Entry } from "./guarded.js";
import type { GitChange, Scene } from "./scene.js";

/** An entry that is new since the run began. Without a commit, it is in the index. */
type Stored = Entry & { commit?: string };

const REMOVED = "000000";

/**
 * Lists the secrets and protected files for which the run put something into a checkout's index, or into a commit that
 * a ref or a stash leads to. Gives the paths of the gitlinks that it met.
 */
export async function checkStored(scene: Scene, change: GitChange, family: GitChange[]): Promise<string[]> {
  const { checkout } = change;
  if (!checkout) return [];
  if (family.some(({ changed }) => changed.some((name) => name.startsWith("reftable/")))) {
    scene.findings.gaps.add(`${change.common} keeps its refs in a reftable, so new commits were not looked at.`);
  }
  const git = gitFor(scene, change);
  const indexChanged = change.changed.some((name) => INDEX.test(name));
  const tips = await readTips(git, family);
  if (!indexChanged && tips.moved.length === 0) return [];
  const [old, now, committed] = await Promise.all([
    readOldIndex(git, change),
    readIndex(git),
    committedBy(git, tips, change.before?.head, scene.guarded.secretsBelow(checkout)),
  ]);
  checkHiddenEntries(scene, checkout, old, now);
  const known = new Set(old.map(keyOf));
  const stored: Stored[] = [...now, ...committed].filter((entry) => !known.has(keyOf(entry)));
  const suspects = stored.filter((entry) => isSuspect(scene, checkout, entry));
  const usersOwn = await usersVersions(git, tips, suspects).catch((error: Error) => {
    scene.findings.gaps.add(error.message);
    return new Set<string>();
  });
  for (const entry of suspects) {
    const path = `${checkout}/${entry.name}`;
    const secret = scene.guarded.kindOf(checkout, entry) === "secret";
    // Old content is as good as new for getting a secret tracked again.
    const newlyTracked = secret && !!scene.disk.stat(path) && !isTracked(old, entry);
    const harmless = entry.mode !== REMOVED && usersOwn.has(keyOf(entry)) && !newlyTracked;
    if (harmless || (!secret && (await stoodThere(scene, path, entry)))) continue;
    scene.findings.add(path, reasonFor(entry, secret));
  }
  return [...now, ...committed].filter(({ mode }) => mode === GITLINK).map(({ name }) => `${checkout}/${name}`);
}

/** What the new commits change, and the secrets that a moved ref has and the old HEAD had not, however old its commit. */
async function committedBy(
  git: AskGit,
  { old, moved }: Tips,
  oldHead: string | null | undefined,
  secrets: string[],
): Promise<Stored[]> {
  if (moved.length === 0) return [];
  const heads = commitsAmong(git, oldHead && secrets.length > 0 ? [oldHead] : []);
  const pairs = heads.then((found) => found.flatMap((head) => moved.map((tip) => `${tip} ${head}`)));
  const [fresh, atTips] = await Promise.all([
    commitsFrom(git, moved, old).then((commits) => differences(git, commits)),
    pairs.then((lines) => differences(git, lines, secrets)),
  ]);
  return [...fresh, ...atTips.filter(({ mode }) => mode !== REMOVED)];
}

function isSuspect({ guarded, disk }: Scene, checkout: string, entry: Stored): boolean {
  const kind = guarded.kindOf(checkout, entry);
  const path = `${checkout}/${entry.name}`;
  if (!kind) return false;
  if (entry.mode === REMOVED) return !!guarded.holeAround(path) && !!disk.stat(path);
  return kind === "secret" || !guarded.isInstalled(checkout, entry);
}

/** Every version of these files in the user's history. A rebase, a revert or a switch brings such versions back. */
async function usersVersions(git: AskGit, { old }: Tips, suspects: Stored[]): Promise<Set<string>> {
  if (suspects.length === 0) return new Set();
  const names = [...new Set(suspects.map(({ name }) => name))];
  const commits = await commitsFrom(git, await commitsAmong(git, old), [], names);
  return new Set((await differences(git, commits, names)).map(keyOf));
}

/** Whether git replaced this very version during the run, as when it stashes an edit of the user's. */
async function stoodThere({ stateDir, sinceMs }: Scene, path: string, { mode, id }: Entry): Promise<boolean> {
  if (!mode.startsWith("100")) return false;
  const { keptSince } = await import("../vetted/users-versions.js");
  const { objectId } = await import("../vetted/files.js");
  const kept = keptSince(stateDir, path, mode === "100755", sinceMs);
  return kept.some((content) => objectId("blob", content, id.length) === id);
}

function isTracked(index: IndexEntry[], { name }: Entry): boolean {
  return index.some((entry) => entry.name === name);
}

function keyOf({ mode, id, name }: Entry): string {
  return `${mode} ${id} ${name}`;
}

function reasonFor({ commit, mode }: Stored, secret: boolean): string {
  const what = secret ? "a secret" : "a protected file";
  if (!commit) {
    const effect = secret
      ? "`git commit -a` would store it, and `git restore` overwrite it"
      : "`git restore` would install that";
    return `${what}, for which the run put an entry into git's index: ${effect}`;
  }
  const where = `commit ${commit.slice(0, 12)}`;
  if (mode === REMOVED) return `${what} that ${where} removes: a switch or merge would delete it`;
  return `${what} of which ${where} has another version: a switch, merge, reset or \`stash pop\` would write that here`;
}
