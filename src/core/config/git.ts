import type { CageConfig, GitConfig } from "../contract/config.js";
import type { GitRepository, Traits } from "../contract/settings.js";
import { type Findings, type Key, shown } from "./findings.js";
import { isSameRepository, parseRemote, type Remote, repositoryName } from "./git-url.js";
import { checkBaseUrl } from "./network.js";
import { isRefName } from "./refs.js";

const EXAMPLES = '"https://forge.example/firm/app.git" or "git@forge.example:firm/app.git"';

export function resolveGit(git: CageConfig["git"] = [], { runsTools }: Traits, findings: Findings): GitRepository[] {
  if (!runsTools && [git].flat().length > 0) {
    findings.refuse(["git"], "has no effect in a profile without tools. Remove it, or use another profile.");
    return [];
  }
  const seen: Remote[] = [];
  return (Array.isArray(git) ? git : [git]).flatMap((entry: Partial<GitConfig>, at) => {
    // A key of the wrong shape has been reported and taken out.
    if (entry.url === undefined) return [];
    const { tokenEnv, gh } = entry;
    const key = Array.isArray(git) ? ["git", at] : ["git"];
    const before = findings.problems.length;
    const remote = remoteOf(entry.url, [...key, "url"], findings);
    const push = (entry.push ?? []).flatMap((text, index) => refPattern(text, [...key, "push", index], findings) ?? []);
    if (remote === undefined) return [];
    if (tokenEnv !== undefined && remote.transport === "ssh") {
      const remedy = "or remove tokenEnv to use your own ssh";
      findings.refuse([...key, "url"], `must be the repository's https URL, since ssh takes no token, ${remedy}.`);
    }
    if (gh && repositoryName(remote).split("/").length !== 2)
      findings.refuse([...key, "gh"], "needs a repository on GitHub, whose path is OWNER/NAME. Remove it.");
    if (seen.some((other) => isSameRepository(other, remote)))
      findings.refuse([...key, "url"], "names a repository a second time. Join the two entries.");
    seen.push(remote);
    if (findings.problems.length > before) return [];
    return { url: remote.url, ...(tokenEnv !== undefined && { tokenEnv }), push, ...(gh && { gh }) };
  });
}

/** Messages leave the URL out, as it may hold a password. */
function remoteOf(text: string, key: Key, findings: Findings): Remote | undefined {
  if (/^https?:\/\//i.test(text) && checkBaseUrl(text, key, findings) === undefined) return undefined;
  const remedy = "Use a list for several";
  return parseRemote(text) ?? findings.refuse(key, `must name one repository, such as ${EXAMPLES}. ${remedy}.`);
}

/** A pattern names branches unless it starts with `refs/`. */
function refPattern(text: string, key: Key, findings: Findings): string | undefined {
  const pattern = text.startsWith("refs/") ? text : `refs/heads/${text}`;
  if (isRefName(pattern.replace("*", "x")) && !text.startsWith("+")) return pattern;
  const remedy = 'Write a name with at most one *, such as "agent/*" or "refs/tags/nightly-*"';
  return findings.refuse(key, `is ${shown(text)}, which is no pattern for a branch or a ref. ${remedy}.`);
}
