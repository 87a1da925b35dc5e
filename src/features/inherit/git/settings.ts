import { configPath } from "../../../core/git/config-paths.js";
import { commandIn } from "../../../core/policy/git/programs.js";
import { wildcardPattern } from "../../../core/base/wildcards.js";
import type { GitEntry } from "../../../core/git/config-file.js";
import type { Site } from "../../../core/policy/site.js";
import { isCredentialName, withoutLogins } from "../../../core/secrets/patterns.js";
import { commandMayHoldCredential, showsCredential, urlMayHoldCredential } from "../shared/credentials.js";
import type { GitKeys } from "../shared/schema.js";

/** What becomes of one of the user's git settings. With neither `entry` nor `leftOut`, it is of no use inside. */
export interface Judged {
  entry?: GitEntry;
  /** The file or directory that it names, which the run has to read. */
  path?: string;
  /** The program that it starts. */
  program?: string;
  /** Why it stays outside, though git will behave differently for that. */
  leftOut?: string;
}

export type GitJudge = (entry: GitEntry, trusted: boolean) => Judged;

const CREDENTIAL: Judged = { leftOut: "may hold a credential" };
const URL_KEY = /^url\.|^lfs\.(?:push)?url$/;
/** A command's first word, if that is a path. */
const PROGRAM = /^(!?)(~|\$HOME|\$\{HOME\})?(\/[\w./+@-]+)(?=\s|$)/;

/** An allowlist, since any tool may keep its token in git's config under a name of its own. */
export function gitJudge(site: Site, keys: GitKeys): GitJudge {
  const { always, carried, signing, paths } = keys;
  const [isAlways, isSigning, isPath] = [matcher([always]), matcher([signing]), matcher([paths])];
  const isCarried = matcher(site.settings.inherit.includes("git") ? carried : []);
  return (entry, trusted) => {
    const { key, value } = entry;
    if (isSigning(key)) return { entry };
    // A name or a switch opens nothing, whoever wrote it.
    if (isAlways(key) && !isPath(key)) return { entry };
    // probe inherit-git-allowlist: false
    if (!isAlways(key) && !isCarried(key)) return {};
    if (!trusted) return { leftOut: "is in a file that a run could have written" };
    if (isPath(key)) return judgePath(site, entry);
    if (URL_KEY.test(key)) return judgeUrl(entry);
    if (value !== undefined && (key.startsWith("alias.") || commandIn({ key, value })))
      return judgeCommand(site, key, value);
    const isSecret =
      isCredentialName(key.slice(key.lastIndexOf(".") + 1), "possible") || showsCredential(`${key} ${value}`);
    return isSecret ? CREDENTIAL : { entry };
  };
}

export function matcher(groups: { keys: string[] }[]): (key: string) => boolean {
  const pattern = wildcardPattern(groups.flatMap(({ keys }) => keys));
  return (key) => pattern.test(key);
}

function judgePath(site: Site, entry: GitEntry): Judged {
  const path = configPath(entry.value ?? "", site.settings.homeRoot);
  if (showsCredential(entry.key)) return CREDENTIAL;
  // git looks for a relative one in each checkout.
  if (!path.startsWith("/")) return { entry };
  const real = site.trustedTrace(path)?.real;
  if (!real) return { entry: { key: entry.key, value: path } };
  // git copies this file into each new repository.
  const config = entry.key === "init.templatedir" ? site.disk.text(`${real}/config`) : undefined;
  return config && commandMayHoldCredential(config)
    ? CREDENTIAL
    : { entry: { key: entry.key, value: real }, path: real };
}

/** A rewrite still leads to its server without the login. One from a URL with a login would take others along. */
function judgeUrl({ key, value = "" }: GitEntry): Judged {
  const entry = { key: withoutLogins(key), value: key.startsWith("url.") ? value : withoutLogins(value) };
  return urlMayHoldCredential(`${entry.key} ${entry.value}`) ? CREDENTIAL : { entry };
}

function judgeCommand({ settings: { homeRoot } }: Site, key: string, value: string): Judged {
  const [start = "", bang = "", home, rest] = PROGRAM.exec(value) ?? [];
  // probe inherit-git-commands: false
  if (commandMayHoldCredential(value.slice(start.length))) return CREDENTIAL;
  if (rest === undefined) return { entry: { key, value } };
  // Inside, `~` is the private HOME.
  const program = (home ? homeRoot : "") + rest;
  const word = /^[\w./+@-]+$/.test(program) ? program : `'${program.replaceAll("'", "'\\''")}'`;
  return { entry: { key, value: bang + word + value.slice(start.length) }, program };
}
