// What a run stored in git, in an index or a commit, for a path that it could not write itself.
import { writeFile } from "node:fs/promises";
import { readWithoutLinks } from "../../core/fs/read.js";
import { readIndexEntries } from "../../core/git/index-file.js";
import { joinRecords, splitRecords, type GitRepository } from "../../core/git/repository.js";
import { withScratchDirectory } from "../../core/git/scratch.js";
import { readRepositoryConfig } from "../../core/policy/git/repositories.js";
import { contentOf, INDEX_FILE } from "../baseline/git-state.js";
import { hasGitlinkMark, isHidden, isLeftOut, isMarked, modeOf } from "../files/index.js";
import { FILE_LIMIT, objectId } from "../files/versions.js";
import type { RunCommits } from "../history/run-commits.js";
import type { Entry } from "../history/users-history.js";
import { keptCopies } from "../stored/copies.js";
import { gitIn, GITLINK, type GitChange, type Search } from "./search.js";

interface Staged extends Entry {
  /** Marked skip-worktree or assume-unchanged, so that git does not look at the file. */
  hidden: boolean;
  /** The mark is skip-worktree alone. */
  isLeftOut: boolean;
}

/** An entry that is new since the run began. Without a commit, it is in the index. */
type NewEntry = Entry & { commit?: string };

/** The mode of an entry that a commit removes. */
const REMOVED = "000000";

/**
 * Lists the secrets and protected files for which the run put something into a checkout's index, or into a commit that
 * a ref or a stash leads to. Gives the paths of the gitlinks in its commits.
 */
export async function checkStored(search: Search, change: GitChange, checkout: string): Promise<string[]> {
  const { findings, guarded } = search;
  const history = await search.git.historyOf(change.common);
  const commits = await findings.attempt(() => history.runCommits());
  if (!change.changed.some((name) => INDEX_FILE.test(name)) && !commits?.moved.length) return [];
  const old = await readIndex(search, change, (name) => change.before?.contents.get(name));
  const now = await readIndex(search, change, (name) => contentOf(change.after, name));
  // probe git-marks-planted: remove
  await checkHiddenEntries(search, { ...change, checkout }, old, now);

  const committed = commits ? await committedEntries(search, change, checkout, commits) : [];
  const known = new Set(old.map(keyOf));
  const stored: NewEntry[] = [
    // probe git-index-planted: remove
    ...now,
    // probe git-commit-planted: remove
    ...committed,
  ].filter((entry) => !known.has(keyOf(entry)));
  const kinds = await guarded.among(checkout, stored);
  const isSecret = (entry: NewEntry): boolean => kinds.get(entry) === "secret";
  const suspects = [...kinds.keys()].filter((entry) => wouldChangeFile(search, checkout, entry, isSecret(entry)));
  // A rebase, a revert or a switch brings the user's own versions back.
  const usersOwn = await findings.attempt(() => history.users().among(suspects.filter(({ mode }) => mode !== REMOVED)));

  for (const entry of suspects) {
    const path = `${checkout}/${entry.name}`;
    // Old content is as good as new for getting a secret tracked again.
    // probe git-old-secret-planted: false
    const isNewlyTracked = isSecret(entry) && !!search.disk.stat(path) && !old.some(({ name }) => name === entry.name);
    if (usersOwn?.has(entry) && !isNewlyTracked) continue;
    if (isSecret(entry) || !wasReplacedInRun(search, path, entry))
      findings.add(path, reasonFor(entry, isSecret(entry)));
  }
  return gitlinksAmong(checkout, committed);
}

export async function gitlinksInIndex(search: Search, change: GitChange, checkout: string): Promise<string[]> {
  return gitlinksAmong(checkout, await readIndex(search, change, (name) => contentOf(change.after, name)));
}

/** Empty if there is no index. */
async function readIndex(
  search: Search,
  change: GitChange,
  read: (name: string) => Buffer | undefined,
): Promise<Staged[]> {
  const unreadable = new Error(`${change.after.directory}/index cannot be read.`);
  if (change.after.files.has("index") && !contentOf(change.after, "index")) throw unreadable;
  const bytes = read("index");
  if (!bytes) return [];
  const entries = readIndexEntries(bytes, read);
  if (!entries) throw unreadable;
  if (entries.some(({ rawName }) => rawName.endsWith("/"))) return readSparseIndex(gitIn(search, change), bytes);
  return entries.map((entry) => ({
    name: entry.name,
    mode: modeOf(entry),
    id: entry.id,
    hidden: isHidden(entry) && !hasGitlinkMark(entry),
    isLeftOut: isLeftOut(entry) && !isMarked(entry),
  }));
}

/** In a sparse index, one entry can stand for a whole tree. git lists what is in those. */
function readSparseIndex(git: GitRepository, bytes: Buffer): Promise<Staged[]> {
  return withScratchDirectory(async (directory) => {
    await writeFile(`${directory}/index`, bytes);
    // git would otherwise drop the mark from each file that it finds.
    const args = ["-c", "sparse.expectFilesOutsideOfPatterns=true", "ls-files", "--stage", "-v", "-z"];
    const records = await git.with({ read: [directory], env: { GIT_INDEX_FILE: `${directory}/index` } }).fields(args);
    return records.map((record) => {
      const [tag = "", mode = "", id = ""] = record.split(" ", 3);
      return {
        name: record.slice(record.indexOf("\t") + 1),
        mode,
        id,
        hidden: /[Sa-z]/.test(tag),
        isLeftOut: tag === "S",
      };
    });
  });
}

/** Lists the files that the run has hidden from git, and the secrets that it no longer hides. */
async function checkHiddenEntries(
  search: Search,
  change: GitChange & { checkout: string },
  old: Staged[],
  now: Staged[],
): Promise<void> {
  const { disk, guarded, findings, site } = search;
  const { checkout, common, after } = change;
  const onlyHiddenIn = (entries: Staged[], others: Staged[]): Staged[] => {
    const alsoHidden = new Set(others.filter(({ hidden }) => hidden).map(({ name }) => name));
    // A sparse checkout marks the files that it leaves out.
    return entries.filter(({ hidden, name }) => hidden && !alsoHidden.has(name) && disk.stat(`${checkout}/${name}`));
  };
  const isSparse = (): boolean => {
    const { settings } = readRepositoryConfig(site, { own: after.directory, common });
    return settings.findLast(({ key }) => key === "core.sparsecheckout")?.value === "true";
  };
  for (const { name, isLeftOut } of onlyHiddenIn(now, old)) {
    // A protected file stays where a sparse checkout leaves it out, and git then drops the mark by itself.
    if (isLeftOut && guarded.holeAround(`${checkout}/${name}`)?.kind === "protected" && isSparse()) continue;
    const reason = "marked skip-worktree or assume-unchanged: `git status` and `git diff` would not show its changes";
    findings.add(`${checkout}/${name}`, reason);
  }
  for (const [{ name }, kind] of await guarded.among(checkout, onlyHiddenIn(old, now))) {
    const reason = "a secret that has lost its skip-worktree or assume-unchanged mark: git would store it";
    if (kind === "secret") findings.add(`${checkout}/${name}`, reason);
  }
}

/** What the run's commits change, and the secrets that a moved ref has and the old HEAD had not, however old its commit. */
async function committedEntries(
  search: Search,
  change: GitChange,
  checkout: string,
  commits: RunCommits,
): Promise<NewEntry[]> {
  const git = gitIn(search, change);
  const oldHead = change.before?.head;
  const secrets = search.guarded.secretsBelow(checkout);
  // Where all stands on the old HEAD, each difference from it is in one of the run's commits.
  const needsTips = oldHead && secrets.length > 0 && commits.bases.some((id) => id !== oldHead);
  const pairs = needsTips ? commits.moved.map((tip) => `${tip} ${oldHead}`) : [];
  const [inCommits, atTips] = await Promise.all([
    differences(git, commits.own, []),
    search.findings.attempt(() => differences(git, pairs, secrets)),
  ]);
  return [...inCommits, ...(atTips ?? []).filter(({ mode }) => mode !== REMOVED)];
}

/** What each commit changes. A line is a commit, and may go on with the commit to compare it with in place of its parents. */
async function differences(git: GitRepository, lines: string[], names: string[]): Promise<NewEntry[]> {
  if (lines.length === 0) return [];
  // With -c a merge shows only what none of its parents has.
  const options = ["--stdin", "-z", "-r", "-c", "--raw", "--root", "--no-renames", "--ignore-submodules=none"];
  const output = await git.output(["diff-tree", ...options, "--", ...names], joinRecords(lines, "\n"));
  const fields = splitRecords(output, "\0").values();
  const found: NewEntry[] = [];
  let commit = "";
  for (const field of fields) {
    if (!field.startsWith(":")) {
      commit = field;
      continue;
    }
    // The parents' modes and the commit's, then their ids in the same way, then a status. The next field is the name.
    const words = field.replace(/^:+/, "").split(" ");
    const mode = words[(words.length - 3) / 2] ?? "";
    found.push({ commit, mode, id: words.at(-2) ?? "", name: fields.next().value ?? "" });
  }
  return found;
}

function wouldChangeFile({ guarded, disk }: Search, checkout: string, entry: Entry, isSecret: boolean): boolean {
  const path = `${checkout}/${entry.name}`;
  if (entry.mode === REMOVED) return !!guarded.holeAround(path) && !!disk.stat(path);
  if (isSecret || !entry.mode.startsWith("100") || disk.trace(path).real !== path) return true;
  const content = readWithoutLinks(path, FILE_LIMIT);
  return !content || objectId("blob", content, entry.id.length) !== entry.id;
}

/** Whether git replaced this very version during the run, as when it stashes an edit of the user's. */
function wasReplacedInRun({ run, sinceMs }: Search, path: string, { mode, id }: Entry): boolean {
  if (!mode.startsWith("100")) return false;
  return keptCopies(run.stateDir, path, sinceMs).some(
    ({ content, executable }) => executable === (mode === "100755") && objectId("blob", content, id.length) === id,
  );
}

function gitlinksAmong(checkout: string, entries: Entry[]): string[] {
  return entries.filter(({ mode }) => mode === GITLINK).map(({ name }) => `${checkout}/${name}`);
}

function keyOf({ mode, id, name }: Entry): string {
  return `${mode} ${id} ${name}`;
}

function reasonFor({ commit, mode }: NewEntry, secret: boolean): string {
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
