import { writeFile } from "node:fs/promises";
import type { Warning } from "../../core/contract/errors.js";
import { encodeName } from "../../core/base/names.js";
import { readRepositoryConfig } from "../../core/policy/git/repositories.js";
import { gitCopies } from "../../core/policy/git/config-copies.js";
import { entriesIn, type GitSource } from "../../core/policy/git/user-sources.js";
import type { Site } from "../../core/policy/site.js";
import { gitFor, withScratch, type AskGit } from "./ask-git.js";
import { commitsAmong, readTips } from "./git-commits.js";
import { contentOf } from "./git-state.js";
import type { GitChange, Scene } from "./scene.js";

const MOST_SHOWN = 3;
const COMMIT_LIMIT = 1000;
const TAGS = "refs/tags/";

/** Says which new commits and tags git would have signed outside. Starts no git unless some config speaks of signing. */
export async function unsignedWarnings(
  scene: Scene,
  site: Site,
  changes: GitChange[],
  users: GitSource["items"],
): Promise<Warning[]> {
  const isSigning = (key: string): boolean => /^(commit|tag)\.(gpgsign|forcesignannotated)$/.test(key);
  const warnings: Warning[] = [];
  for (const change of changes) {
    const { after, common, checkout, changed } = change;
    if (!changed.some((name) => /^(?:refs\/(?:heads|tags)\/|(?:logs\/)?HEAD$|packed-refs$)/.test(name))) continue;
    const own = readRepositoryConfig(site, { own: after.directory, common }).settings;
    if (![...entriesIn(users), ...own].some(({ key }) => isSigning(key))) continue;

    const git = gitFor(scene, change);
    const wanted = await signingWanted(git, users, isSigning);
    const family = changes.filter((each) => each.common === common);
    const commits = wanted.has("commit.gpgsign") ? await unsignedCommits(git, family, scene.sinceMs) : [];
    const tags = await unsignedTags(git, change, wanted);
    const made = [...commits.map((id) => `commit ${id.slice(0, 12)}`), ...tags.map((name) => `tag ${name}`)];
    if (made.length > 0) warnings.push(describe(checkout ?? common, made));
  }
  return warnings;
}

/** git is asked, since the answer may hang on an `includeIf`. */
function signingWanted(
  git: AskGit,
  users: GitSource["items"],
  isSigning: (key: string) => boolean,
): Promise<Set<string>> {
  return withScratch(async (directory) => {
    const userConfig = `${directory}/config`;
    // With no match at all, git would fail.
    const items = [{ key: "commit.gpgsign", value: "false" }, ...users];
    const files = gitCopies(userConfig, items, (entry) => (isSigning(entry.key) ? entry : []));
    for (const [path, text] of files) await writeFile(path, encodeName(text));
    const keys = "^(commit|tag)\\.(gpgsign|forcesignannotated)$";
    const lines = (await git(["config", "--bool", "--get-regexp", keys], { userConfig })).trim().split("\n");
    const values = new Map(lines.map((line) => line.split(" ") as [string, string]));
    return new Set([...values.keys()].filter((key) => values.get(key) === "true"));
  });
}

/** A commit that was only fetched is older than the run. git signs no stash, so only branches and HEAD count. */
async function unsignedCommits(git: AskGit, family: GitChange[], sinceMs: number): Promise<string[]> {
  const old = await commitsAmong(git, (await readTips(git, family)).old);
  const limits = [`--max-age=${Math.floor(sinceMs / 1000)}`, `--max-count=${COMMIT_LIMIT}`];
  const args = ["rev-list", "--header", ...limits, "--ignore-missing", "--branches", "HEAD", "--stdin", "--"];
  const commits = (await git(args, { lines: old.map((id) => `^${id}`) })).split("\0").filter(Boolean);
  const headers = commits.map((commit) => commit.split("\n\n", 1)[0] ?? "");
  return headers.filter((header) => !/^gpgsig/m.test(header)).map((header) => header.slice(0, header.indexOf("\n")));
}

async function unsignedTags(git: AskGit, { after, changed }: GitChange, wanted: Set<string>): Promise<string[]> {
  const fetched = changed.includes("FETCH_HEAD") ? (contentOf(after, "FETCH_HEAD")?.toString() ?? "") : "";
  const made = changed.filter((name) => name.startsWith(TAGS) && !fetched.includes(`tag '${name.slice(TAGS.length)}'`));
  if (made.length === 0 || !(wanted.has("tag.gpgsign") || wanted.has("tag.forcesignannotated"))) return [];
  const format = "--format=%(refname) %(objecttype) %(if)%(contents:signature)%(then)signed%(end)";
  return (await git(["for-each-ref", format, TAGS])).split("\n").flatMap((line) => {
    const [name = "", type, signed] = line.split(" ");
    const isMissed = type === "tag" ? !signed : wanted.has("tag.gpgsign");
    return made.includes(name) && isMissed ? name.slice(TAGS.length) : [];
  });
}

function describe(repository: string, made: string[]): Warning {
  const more = made.length > MOST_SHOWN ? ` and ${made.length - MOST_SHOWN} more` : "";
  const what = made.slice(0, MOST_SHOWN).join(", ") + more;
  const remedy = "Sign outside the cage, with `git rebase --force-rebase BASE` or `git tag --force --sign`.";
  return {
    code: "GIT_UNSIGNED",
    message: `Not signed, since your signing key stays outside: ${what} in ${repository}. ${remedy}`,
  };
}
