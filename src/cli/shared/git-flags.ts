import { isSameRepository, parseRemote } from "../../core/config/git-url.js";
import { type Flags, UsageError } from "./flags.js";

type Entry = Record<string, unknown>;

/** `--git` adds a repository. `--push` and `--gh` apply to those that it names, or else to the config's only one. */
export function setGit(config: Record<string, unknown>, { git: urls, push, gh }: Flags): void {
  if (!urls && !push && !gh) return;
  const listed: unknown[] = config.git === undefined ? [] : [config.git].flat();
  // A value of the wrong type stays as it is, so that the schema still reports it.
  if (!listed.every(isEntry)) return;
  const named = new Set(urls?.map((url) => entryFor(url, listed)) ?? listed);
  if (!urls && named.size !== 1) {
    const cause = named.size === 0 ? "no repository is listed" : "the config lists several repositories";
    throw new UsageError(`${push ? "--push" : "--gh"} needs --git URL, since ${cause}.`);
  }
  for (const entry of named) {
    const patterns = entry.push ?? [];
    if (push && Array.isArray(patterns)) entry.push = [...(patterns as unknown[]), ...push];
    if (gh) entry.gh = true;
  }
  config.git = listed.length === 1 && !Array.isArray(config.git) ? listed[0] : listed;
}

/** The entry that has this repository in any spelling. It is added if there is none. */
function entryFor(url: string, listed: Entry[]): Entry {
  const wanted = parseRemote(url);
  const known = listed.find((entry) => {
    const remote = parseRemote(String(entry.url));
    return remote && wanted && isSameRepository(remote, wanted);
  });
  if (known) return known;
  const added = { url };
  listed.push(added);
  return added;
}

function isEntry(value: unknown): value is Entry {
  return typeof value === "object" && value !== null;
}
