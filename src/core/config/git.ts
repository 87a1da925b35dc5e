import type { CageConfig, GitConfig } from "../contract/config.js";
import type { GitRepository, Traits } from "../contract/settings.js";
import { type Findings, type Key, shown } from "./findings.js";
import { checkBaseUrl } from "./network.js";
import { isRefName } from "./refs.js";

const EXAMPLE = '"https://forge.example/firm/app.git"';

export function resolveGit(git: CageConfig["git"] = [], { runsTools }: Traits, findings: Findings): GitRepository[] {
  if (!runsTools && [git].flat().length > 0) {
    findings.refuse(["git"], "has no effect in a profile without tools. Remove it, or use another profile.");
    return [];
  }
  const seen = new Set<string>();
  return (Array.isArray(git) ? git : [git]).flatMap((entry: Partial<GitConfig>, at) => {
    // A key of the wrong shape has been reported and taken out.
    if (entry.url === undefined || entry.tokenEnv === undefined) return [];
    const key = Array.isArray(git) ? ["git", at] : ["git"];
    const before = findings.problems.length;
    const url = repositoryUrl(entry.url, [...key, "url"], findings);
    const push = (entry.push ?? []).flatMap((text, index) => refPattern(text, [...key, "push", index], findings) ?? []);
    if (url === undefined) return [];
    const name = url.replace(/^https?:|\.git$/g, "");
    if (seen.has(name)) findings.refuse([...key, "url"], "names a repository a second time. Join the two entries.");
    seen.add(name);
    return findings.problems.length > before ? [] : { url, tokenEnv: entry.tokenEnv, push };
  });
}

function repositoryUrl(text: string, key: Key, findings: Findings): string | undefined {
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) {
    return findings.refuse(key, `must be the repository's https URL, such as ${EXAMPLE}, even if its remote uses ssh.`);
  }
  if (checkBaseUrl(text, key, findings) === undefined) return undefined;
  const { origin, pathname } = new URL(text);
  const path = pathname.replace(/\/+$/, "");
  if (/^(\/[\w.~%+@-]+)+$/.test(path) && /^[\w.:/[\]-]+$/.test(origin)) return origin + path;
  return findings.refuse(key, `must name one repository, such as ${EXAMPLE}. Use a list for several.`);
}

/** A pattern names branches unless it starts with `refs/`. */
function refPattern(text: string, key: Key, findings: Findings): string | undefined {
  const pattern = text.startsWith("refs/") ? text : `refs/heads/${text}`;
  if (isRefName(pattern.replace("*", "x")) && !text.startsWith("+")) return pattern;
  const remedy = 'Write a name with at most one *, such as "agent/*" or "refs/tags/nightly-*"';
  return findings.refuse(key, `is ${shown(text)}, which is no pattern for a branch or a ref. ${remedy}.`);
}
