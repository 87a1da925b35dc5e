import { isWithinAny } from "../../../core/base/paths.js";
import type { Warning } from "../../../core/contract/errors.js";
import type { GitEntry } from "../../../core/git/config-file.js";
import { isSource, type GitSource } from "../../../core/policy/git/user-sources.js";
import type { Holes } from "../../../core/policy/holes.js";
import type { Site } from "../../../core/policy/site.js";
import { showsCredential } from "../../../core/secrets/settings.js";
import { matcher } from "../shared/keys.js";
import { leftOutWarning } from "../shared/left-out.js";
import type { NamedPaths } from "../shared/named.js";
import type { GitKeys } from "../shared/schema.js";
import { closedGuard, type Refusal } from "./guards.js";
import { gitJudge } from "./settings.js";

/** The part of the user's git config that a run may have. */
export interface CarriedGit {
  /** An include without a condition is replaced by its settings. Those that turn signing on are still here. */
  items: GitSource["items"];
  warnings: Warning[];
}

/** Adds what the settings name to `named`. */
export function carryGit(site: Site, keys: GitKeys, sources: GitSource[], holes: Holes, named: NamedPaths): CarriedGit {
  const judge = gitJudge(site, keys);
  const isGuard = matcher(keys.guards.keys);
  const isIdentity = matcher([...keys.always.keys, ...keys.signing.keys, "!core.excludesfile"]);
  const inherits = site.settings.inherit.includes("git");
  const leftOut: string[] = [];

  const refuse = (refusal: Refusal): GitEntry[] => {
    leftOut.push(refusal.cause);
    return closedGuard(refusal, isGuard);
  };

  const carry = (source: GitSource, fault: string | undefined, givesIdentity: boolean): GitSource["items"] =>
    source.items.flatMap((item) => {
      if (isSource(item)) return carryInclude(item, fault);
      const judged = judge(item, source.trusted && !fault ? named : undefined);
      if (!judged.entry && !judged.leftOut) return [];
      if (fault && !(givesIdentity && isIdentity(item.key)))
        return inherits || !givesIdentity ? refuse({ entry: item, cause: fault }) : [];
      const cause = `${shown(item.key)} in ${source.file} ${judged.leftOut}`;
      if (!judged.entry) return refuse({ entry: item, cause });
      if (judged.leftOut) leftOut.push(cause);
      return [judged.entry];
    });

  const carryInclude = (source: GitSource, above: string | undefined): GitSource["items"] => {
    const { file, real, condition } = source;
    // Its guards then hold in every repository.
    if (showsCredential(condition ?? "")) return carry(source, `${file} has a credential in its condition`, false);
    // probe inherit-git-closed: false
    const closed = isClosed(holes, real);
    const items = carry(
      source,
      above ?? (closed ? `${file} is closed` : whyUntrusted(site, source)),
      !closed && !above,
    );
    return condition === undefined || items.length === 0 ? items : [{ ...source, items }];
  };

  // The user's main file may be closed so that a run does not see all of it, and commits still need a name.
  const items = sources.flatMap((source) => {
    const closed = `${source.file} is closed, so only your identity is taken from it`;
    return carry(source, isClosed(holes, source.real) ? closed : whyUntrusted(site, source), true);
  });
  const remedy = "Keep tokens in variables, and your config outside closed and writable places.";
  return { items, warnings: leftOutWarning("git settings", leftOut, remedy) };
}

/** What a run could have written only counts inside the cage. But it could name any file of the user's, to have that copied in. */
function whyUntrusted(site: Site, { file, real, trusted }: GitSource): string | undefined {
  const isRunsAnyway = isWithinAny(real, site.trees) && site.disk.stat(real)?.nlink === 1;
  return trusted || isRunsAnyway ? undefined : `${file} is named by a file or a link that a run could have written`;
}

/** A file that is closed for a token in it is what the filtered copy is for. */
function isClosed(holes: Holes, path: string): boolean {
  const secrets = holes.allAround(path).filter(({ kind }) => kind === "secret");
  return holes.isClosed(path) && secrets.some(({ rule }) => rule !== "git-token" && rule !== "secret-content");
}

/** A warning goes into the report, and a subsection may be a URL with the token in it. */
function shown(key: string): string {
  const isPlain = /^[\w.-]+$/.test(key) && !showsCredential(key);
  return isPlain ? key : key.replace(/\..*\./s, ".*.");
}
