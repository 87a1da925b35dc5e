// git goes on without a filter or a hook that it cannot find. Inside the cage, that would store what the user keeps out.
import { shellWord } from "../../../core/base/shell-word.js";
import type { GitEntry } from "../../../core/git/config-file.js";
import { isSource, type GitSource } from "../../../core/policy/git/user-sources.js";
import { NOWHERE, showsCredential } from "../../../core/secrets/settings.js";

/** A setting that cannot come along. */
export interface Refusal {
  entry: GitEntry;
  cause: string;
}

/** Starts a `core.hooksPath` that stands for hooks which refuse. The cause follows. */
export const REFUSING_HOOKS = "\0";

const CLEANS = /^(filter\..+)\.(?:clean|process)$/s;
/** What a hook needs beside its command. */
const HOOK_SWITCH = /^hook\..+\.(?:event|enabled)$/s;

/** What takes the setting's place, so that git refuses what it guards. Nothing, if it is no guard. */
export function closedGuard({ entry, cause }: Refusal, isGuard: (key: string) => boolean): GitEntry[] {
  const { key, value = "" } = entry;
  // Outside, that address is rewritten, and never asked.
  if (/^url\..*insteadof$/s.test(key) && !showsCredential(value) && /^https?:\/\//.test(value))
    return [{ key: `url.${NOWHERE}${key.slice(key.lastIndexOf("."))}`, value }];
  if (showsCredential(key)) return [];
  if (key === "core.hookspath") return [{ key, value: REFUSING_HOOKS + cause }];
  if (HOOK_SWITCH.test(key) && /^[a-z\d-]*$/.test(value)) return [entry];
  // probe inherit-git-guards-closed: []
  return isGuard(key) ? [{ key, value: `sh -c ${shellWord(refusingScript(cause))}` }] : [];
}

export function refusingScript(cause: string): string {
  // A filter's command has its own meaning for %.
  const message = `runcage: refused, as a filter or hook of yours cannot run in the cage: ${cause.replaceAll("%", "?")}`;
  return `echo ${shellWord(message)} >&2; exit 1`;
}

/** Makes each filter that cleans a required one, in the file that defines it. */
export function withRequiredFilters(items: GitSource["items"]): GitSource["items"] {
  const nested = items.map((item) => (isSource(item) ? { ...item, items: withRequiredFilters(item.items) } : item));
  const entries = items.filter((item): item is GitEntry => !isSource(item));
  // probe inherit-git-filters-required: []
  const required = requiredFilters(entries);
  return [...nested, ...required];
}

export function requiredFilters(entries: GitEntry[]): GitEntry[] {
  return filtersIn(entries).map((filter) => ({ key: `${filter}.required`, value: "true" }));
}

/** A required filter has to work both ways. These rank below all others. */
export function defaultSmudges(entries: GitEntry[]): GitEntry[] {
  return filtersIn(entries).map((filter) => ({ key: `${filter}.smudge`, value: "cat" }));
}

/** As `filter.NAME`. */
function filtersIn(entries: GitEntry[]): string[] {
  const filters = entries.flatMap(({ key, value }) => (value ? (CLEANS.exec(key)?.[1] ?? []) : []));
  return [...new Set(filters)];
}
