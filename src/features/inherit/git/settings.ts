import { expandHome } from "../../../core/base/paths.js";
import type { GitEntry } from "../../../core/git/config-file.js";
import { configPath } from "../../../core/git/config-paths.js";
import { commandIn } from "../../../core/policy/git/programs.js";
import type { Site } from "../../../core/policy/site.js";
import { withoutLogins } from "../../../core/secrets/patterns.js";
import { judgeSetting, showsCredential, urlMayHoldCredential } from "../../../core/secrets/settings.js";
import { isProxySetting, matcher } from "../shared/keys.js";
import type { NamedPaths } from "../shared/named.js";
import type { GitKeys } from "../shared/schema.js";

/** What becomes of one of the user's git settings. With neither, it is of no use inside. */
export interface Judged {
  entry?: GitEntry;
  /** Why it does not apply inside as it stands. */
  leftOut?: string | undefined;
}

/** Without `named`, a setting opens nothing. */
export type GitJudge = (entry: GitEntry, named: NamedPaths | undefined) => Judged;

const CREDENTIAL: Judged = { leftOut: "may hold a credential" };
/** A word of a command that is a path. */
const PATH_WORD = /(?<![^\s=!"'])(~|\$HOME|\$\{HOME\})?(\/[\w./+@-]+)(?![^\s;|&)"'])/g;

/** Every setting comes along in which no credential is found. */
export function gitJudge(site: Site, keys: GitKeys): GitJudge {
  const { inherit, network } = site.settings;
  const isAlways = matcher([...keys.always.keys, ...keys.signing.keys]);
  const [isLogin, isDirectory, isGuard] = [
    matcher(keys.logins.keys),
    matcher(keys.directories.keys),
    matcher(keys.guards.keys),
  ];
  return (entry, named) => {
    const { key, value } = entry;
    const name = key.slice(key.lastIndexOf(".") + 1);
    if (isAlways(key) && name !== "excludesfile") return { entry };
    if (!isAlways(key) && !inherit.includes("git")) return {};
    // probe inherit-git-logins: false
    if (isLogin(key)) return {};
    const isAlias = key.startsWith("alias.");
    // The cage's own proxy is the only way out.
    if (!isAlias && network.mode !== "open" && isProxySetting(name)) return {};
    if (key.startsWith("url.")) return judgeRewrite(entry);
    if (showsCredential(key)) return CREDENTIAL;
    if (value === undefined) return { entry };
    const isCommand = isAlias || commandIn({ key, value }) !== undefined;
    // probe inherit-git-judged: ({ kind: "ordinary", value })
    const verdict = judgeSetting(isCommand ? "" : name, value);
    if (verdict.kind === "credential") return {};
    if (verdict.kind === "mixed")
      return isCommand || !verdict.value ? CREDENTIAL : { ...CREDENTIAL, entry: { key, value: verdict.value } };
    const plain = { key, value: verdict.value };
    return isCommand ? judgeCommand(site, plain, named, isGuard(key)) : judgePath(site, plain, named, isDirectory(key));
  };
}

type Setting = { key: string; value: string };

function judgePath(site: Site, entry: Setting, named: NamedPaths | undefined, isDirectory: boolean): Judged {
  const { key, value } = entry;
  const path = configPath(value, site.settings.homeRoot);
  // git looks for a relative one in each checkout.
  if (!path.startsWith("/")) return { entry };
  const { real, stats } = site.disk.trace(path);
  const isOptional = path !== expandHome(value, site.settings.homeRoot);
  if (isOptional && !stats) return {};
  // git copies this file into each new repository.
  const config = key === "init.templatedir" ? site.disk.text(`${real}/config`) : undefined;
  if (config && judgeSetting("", config.replace(/ *= */g, "=")).kind !== "ordinary") return CREDENTIAL;
  // git would pass over hooks that it cannot read.
  const isUnreadable = isDirectory && !named && stats?.isDirectory() && !site.isWritableByRuns(real);
  const leftOut = isUnreadable ? "is in a file that a run could have written" : named?.add(path, isDirectory);
  return leftOut ? { leftOut } : { entry: { key, value: path } };
}

/** A rewrite still leads to its server without the login. One from a URL with a login would take others along. */
function judgeRewrite({ key, value = "" }: GitEntry): Judged {
  const entry = { key: withoutLogins(key), value };
  return urlMayHoldCredential(`${entry.key} ${value}`) ? CREDENTIAL : { entry };
}

/** The run may start the program. A guard also gets the files that it is given, such as its script. */
function judgeCommand(site: Site, { key, value }: Setting, named: NamedPaths | undefined, isGuard: boolean): Judged {
  const { homeRoot } = site.settings;
  const words = [...value.matchAll(PATH_WORD)].filter(({ index }) => isGuard || /^!?$/.test(value.slice(0, index)));
  const faults = words.map(([, home, rest = ""]) => named?.add((home ? homeRoot : "") + rest, false));
  return { entry: { key, value }, leftOut: faults.find(Boolean) };
}
