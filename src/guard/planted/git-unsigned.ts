import { writeFile } from "node:fs/promises";
import { listSome } from "../../core/base/lists.js";
import { encodeName } from "../../core/base/names.js";
import type { Warning } from "../../core/contract/errors.js";
import type { GitRepository } from "../../core/git/repository.js";
import { withScratchDirectory } from "../../core/git/scratch.js";
import { gitCopies } from "../../core/policy/git/config-copies.js";
import { readRepositoryConfig } from "../../core/policy/git/repositories.js";
import { entriesIn, readGitSources, withoutPlainIncludes, type GitSource } from "../../core/policy/git/user-sources.js";
import { contentOf, STORED_REF } from "../baseline/git-state.js";
import { gitIn, type GitChange, type Search } from "./search.js";

const MOST_SHOWN = 3;
const COMMIT_LIMIT = 1000;
const TAGS = "refs/tags/";
const SIGNING_KEY = /^(commit|tag)\.(gpgsign|forcesignannotated)$/;

/** Says which new commits and tags git would have signed outside. Starts no git unless some config speaks of signing. */
export async function unsignedWarnings(search: Search, changes: GitChange[]): Promise<Warning[]> {
  const users = withoutPlainIncludes(readGitSources(search.site));
  const warnings: Warning[] = [];
  for (const change of changes.map(withPlainNames)) {
    const { after, common, checkout, changed } = change;
    if (!changed.some((name) => /^(?:refs\/(?:heads|tags)\/|(?:logs\/)?HEAD$|packed-refs$)/.test(name))) continue;
    // probe inherit-unsigned-told: []
    const own = readRepositoryConfig(search.site, { own: after.directory, common }).settings;
    if (![...entriesIn(users), ...own].some(({ key }) => SIGNING_KEY.test(key))) continue;

    const git = gitIn(search, change);
    const wanted = await signingWanted(git, users);
    const commits = wanted.has("commit.gpgsign") ? await unsignedCommits(search, git, common) : [];
    const tags = await unsignedTags(git, change, wanted);
    const made = [...commits.map((id) => `commit ${id.slice(0, 12)}`), ...tags.map((name) => `tag ${name}`)];
    if (made.length > 0) warnings.push(notSigned(checkout ?? common, made));
  }
  return warnings;
}

/** A reftable's refs get the names that they would have as files. The shared ones count once, not for each worktree. */
function withPlainNames(change: GitChange): GitChange {
  const names = change.changed.map((name) => (name.startsWith(STORED_REF) ? name.slice(STORED_REF.length) : name));
  const isMain = change.after.directory === change.common;
  return { ...change, changed: names.filter((name) => isMain || !name.startsWith("refs/")) };
}

/** git is asked, since the answer may hang on an `includeIf`. */
function signingWanted(git: GitRepository, users: GitSource["items"]): Promise<Set<string>> {
  return withScratchDirectory(async (directory) => {
    const userConfig = `${directory}/config`;
    // With no match at all, git would fail.
    const items = [{ key: "commit.gpgsign", value: "false" }, ...users];
    const files = gitCopies(userConfig, items, (entry) => (SIGNING_KEY.test(entry.key) ? entry : []));
    for (const [path, text] of files) await writeFile(path, encodeName(text));
    const asUser = git.with({ read: [directory], env: { GIT_CONFIG_GLOBAL: userConfig } });
    const lines = await asUser.lines(["config", "--bool", "--get-regexp", SIGNING_KEY.source]);
    const values = new Map(lines.map((line) => line.split(" ") as [string, string]));
    return new Set([...values.keys()].filter((key) => values.get(key) === "true"));
  });
}

/** A commit that was only fetched is older than the run. git signs no stash, so only branches and HEAD count. */
async function unsignedCommits(search: Search, git: GitRepository, common: string): Promise<string[]> {
  const history = await search.git.historyOf(common);
  const { own } = await history.runCommits();
  if (own.length === 0) return [];
  const limits = [`--max-age=${Math.floor(search.sinceMs / 1000)}`, `--max-count=${COMMIT_LIMIT}`];
  const commits = await git.fields(["rev-list", "--header", ...limits, "--ignore-missing", "--branches", "HEAD", "--"]);
  const headers = commits.map((commit) => commit.split("\n\n", 1)[0] ?? "");
  const unsigned = headers.filter((header) => !/^gpgsig/m.test(header));
  return unsigned.map((header) => header.slice(0, header.indexOf("\n"))).filter((id) => own.includes(id));
}

async function unsignedTags(git: GitRepository, { after, changed }: GitChange, wanted: Set<string>): Promise<string[]> {
  const fetched = changed.includes("FETCH_HEAD") ? (contentOf(after, "FETCH_HEAD")?.toString() ?? "") : "";
  const made = changed.filter((name) => name.startsWith(TAGS) && !fetched.includes(`tag '${name.slice(TAGS.length)}'`));
  if (made.length === 0 || !(wanted.has("tag.gpgsign") || wanted.has("tag.forcesignannotated"))) return [];
  const format = "--format=%(refname) %(objecttype) %(if)%(contents:signature)%(then)signed%(end)";
  const lines = await git.lines(["for-each-ref", format, TAGS]);
  return lines.flatMap((line) => {
    const [name = "", type, signed] = line.split(" ");
    const isMissed = type === "tag" ? !signed : wanted.has("tag.gpgsign");
    return made.includes(name) && isMissed ? name.slice(TAGS.length) : [];
  });
}

function notSigned(repository: string, made: string[]): Warning {
  const remedy = "Sign outside the cage, with `git rebase --force-rebase BASE` or `git tag --force --sign`.";
  return {
    code: "GIT_UNSIGNED",
    message: `Not signed, since your signing key stays outside: ${listSome(made, MOST_SHOWN)} in ${repository}. ${remedy}`,
  };
}
