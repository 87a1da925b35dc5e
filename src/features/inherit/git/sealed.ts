import { appendFileSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { encodeName, fsPath } from "../../../core/base/names.js";
import { SYSTEM_FILE } from "../../../core/policy/git/user-config.js";
import { gitCopies } from "../../../core/policy/git/config-copies.js";
import { routesToProxy } from "./routes.js";
import { matcher } from "../shared/keys.js";
import { REFUSING_HOOKS, refusingScript } from "./guards.js";
import { literalPattern } from "../../../core/policy/git/user-sources.js";
import { formatGitConfig, type GitEntry } from "../../../core/git/config-file.js";
import type { Site } from "../../../core/policy/site.js";
import type { PlannedRun } from "../../../core/run/feature.js";
import type { GitKeys } from "../shared/schema.js";
import { ignorePatterns, type GitDefaults } from "./defaults.js";

export interface SealedGit {
  env: Record<string, string>;
  /** Writes the files that the variables name, where the run can only read. */
  write(): void;
}

/** The user's git settings as the system's config: the lowest rank, so that `--global` and a repository's own still win. */
export function sealedGit(
  run: PlannedRun,
  keys: GitKeys,
  { items, excludes, signing }: GitDefaults,
): SealedGit | undefined {
  const { sealed } = run.directories;
  const routes = routesToProxy(run, items);
  if (items.length + signing.length + routes.length === 0) return undefined;
  const signingKeys = keys.signing;
  const isSigning = matcher(signingKeys.keys);
  const files = new Map<string, string>();
  const refusals: string[] = [];
  const add = (name: string, text: string): string => {
    files.set(`${sealed}/${name}`, text);
    return `${sealed}/${name}`;
  };
  const convert = ({ key, value }: GitEntry): GitEntry | [] => {
    // Not left out, since the system's file may turn it on too.
    if (isSigning(key)) return { key, value: "false" };
    if (key === "core.hookspath" && value?.startsWith(REFUSING_HOOKS)) {
      refusals.push(value.slice(REFUSING_HOOKS.length));
      return { key, value: `${sealed}/hooks` };
    }
    const patterns = key === "core.excludesfile" ? excludes.get(value ?? "") : undefined;
    return { key, value: patterns === undefined ? value : add(`gitignore${files.size || ""}`, `${patterns}\n`) };
  };

  const first = [...routes, { key: "include.path", value: SYSTEM_FILE }];
  const copies = gitCopies(`${sealed}/gitconfig`, [...first, ...items], convert);
  const env: Record<string, string> = { GIT_CONFIG_SYSTEM: `${sealed}/gitconfig` };
  if (signing.length > 0) {
    const off = add("git-unsigned", formatGitConfig(signingKeys.keys.map((key) => ({ key, value: "false" }))));
    const where = add("git-unsigned-where", formatGitConfig(signing.flatMap((common) => includesFor(common, off))));
    // The variable behind `git -c`, since nothing else outranks a repository's own config.
    env.GIT_CONFIG_PARAMETERS = `'include.path=${where.replaceAll("'", "'\\''")}'`;
  }
  return {
    env,
    write() {
      for (const [path, text] of [...files, ...copies]) writeFileSync(fsPath(path), encodeName(text));
      if (refusals.length > 0) writeRefusingHooks(`${sealed}/hooks`, refusals.join("; "));
    },
  };
}

/** Has git in the cage ignore the secrets that appeared during the run, as it does those that were there at its start. */
export function ignoreNewSecrets(site: Site, sealed: string, paths: string[]): void {
  // probe new-secrets-ignored: []
  const lines = ignorePatterns(site, paths).map((pattern) => `${pattern}\n`);
  // There is one for each ignore file that the user's config names.
  for (const name of readdirSync(fsPath(sealed)).filter((each) => each.startsWith("gitignore")))
    appendFileSync(fsPath(`${sealed}/${name}`), encodeName(lines.join("")));
}

function writeRefusingHooks(directory: string, cause: string): void {
  mkdirSync(fsPath(directory));
  for (const hook of ["pre-commit", "commit-msg", "pre-merge-commit", "pre-applypatch", "pre-push"])
    writeFileSync(fsPath(`${directory}/${hook}`), encodeName(`#!/bin/sh\n${refusingScript(cause)}\n`), { mode: 0o700 });
}

/** For a repository and its linked worktrees. */
function includesFor(common: string, file: string): GitEntry[] {
  const pattern = literalPattern(common).replaceAll("\n", "?");
  return [pattern, `${pattern}/worktrees/`].map((each) => ({ key: `includeif.gitdir:${each}.path`, value: file }));
}
