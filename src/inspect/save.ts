import { mkdirSync } from "node:fs";
import { appendEntry } from "../core/audit/log-writer.js";
import { CageError, throwProblems } from "../core/contract/errors.js";
import { encodeName, isWithin } from "../core/base/names.js";
import { messageOf } from "../core/base/errors.js";
import type { Key } from "../core/config/findings.js";
import { parseConfig } from "../core/config/parse.js";
import { directoryOf } from "../core/config/project-choice.js";
import { rewriteConfig, withListEntry } from "../core/config/rewrite.js";
import { resolveSettings } from "../core/config/settings.js";
import type { CageConfig } from "../core/contract/config.js";
import type { Additions, SavedAdditions } from "../core/contract/live.js";
import { policyProblems } from "../core/policy/survey/problems.js";
import { statePath } from "../core/state/kind.js";
import { CONFIG_LOCK } from "../core/state/kinds.js";
import { withLease } from "../core/state/lease.js";

const LISTS: Record<keyof Additions, Key> = {
  hosts: ["network", "allow"],
  sockets: ["allowSockets"],
  read: ["read"],
  write: ["writeAllowlist"],
  addDirs: ["addDirs"],
  notSecret: ["notSecret"],
  keep: ["dotenv", "keep"],
};
const PATH_LISTS: (keyof Additions)[] = ["sockets", "read", "write", "addDirs"];

/**
 * Adds to a project's entry in a config file. `first` runs once the additions are known to be good, and before anything
 * is saved, so that a failure of either leaves both undone.
 */
export async function saveAdditions(
  stateDir: string,
  saved: SavedAdditions,
  first: () => Promise<void>,
): Promise<void> {
  let once: Promise<void> | undefined;
  const edit = async (text: string): Promise<string> => {
    const edited = withAdditions(text, saved);
    await refuseIfFaulty(configOf(text, saved), configOf(edited, saved));
    once ??= first().then(() => record(stateDir, saved));
    await once;
    return edited;
  };
  mkdirSync(stateDir, { recursive: true, mode: 0o700 });
  await withLease(statePath(stateDir, CONFIG_LOCK), {}, () => rewriteConfig(saved.file, edit));
}

/** The config as a run in the project would have it. */
function configOf(text: string, { file, project }: SavedAdditions): CageConfig {
  return { ...parseConfig(encodeName(text), file), profile: "project", workspace: project };
}

function withAdditions(text: string, saved: SavedAdditions): string {
  const config = configOf(text, saved);
  const { homeRoot, network, dotenv } = resolveSettings(config);
  if (network.mode === "open" && saved.hosts.length > 0) {
    const cause = `${saved.file} opens the network for ${saved.project}, and a list of hosts would close it`;
    throw new CageError("CONFIG_INVALID", `${cause}. Edit the file if you mean that.`);
  }
  if (dotenv === "closed" && saved.keep) {
    const cause = `${saved.file} closes dotenv files for ${saved.project}, and a value to keep would give them stand-ins`;
    throw new CageError("CONFIG_INVALID", `${cause}. Edit the file if you mean that.`);
  }
  const spelt = (path: string): string => (isWithin(path, homeRoot) ? `~${path.slice(homeRoot.length)}` : path);
  const written = Object.keys(config.projects ?? {}).find((name) => directoryOf(name, homeRoot) === saved.project);
  const entry = ["projects", written ?? spelt(saved.project)];
  let edited = text;
  for (const list of Object.keys(LISTS) as (keyof Additions)[]) {
    const values = (saved[list] ?? []).map((value) => (PATH_LISTS.includes(list) ? spelt(value) : value));
    for (const value of values) edited = withListEntry(edited, [...entry, ...LISTS[list]], value);
  }
  return edited;
}

/** What the next start would refuse is not saved, nor what would do nothing. */
async function refuseIfFaulty(before: CageConfig, after: CageConfig): Promise<void> {
  const [old, settings] = [resolveSettings(before), resolveSettings(after)];
  const { problems, warnings } = await policyProblems(settings);
  // A new tree may make an older entry needless, which is no fault of the new one.
  const isAdded = ([list, index]: Key): boolean =>
    (list === "read" ||
      list === "writeAllowlist" ||
      list === "addDirs" ||
      list === "notSecret" ||
      list === "allowSockets") &&
    !old[list].includes(settings[list][Number(index)] ?? "");
  const idle = warnings.filter(({ code, key = [] }) => code === "NO_EFFECT" && isAdded(key));
  const faults = [...problems, ...idle.map(({ message }) => ({ code: "CONFIG_INVALID" as const, message }))];
  throwProblems(faults.map(({ code, message }) => ({ code, message: `Nothing was allowed: ${message}` })));
}

async function record(stateDir: string, saved: SavedAdditions): Promise<void> {
  try {
    await appendEntry(stateDir, { event: "saved", ...saved });
  } catch (cause) {
    const message = `Nothing was saved, since the audit log cannot be written: ${messageOf(cause)}.`;
    throw new CageError("AUDIT_FAILED", message, { cause });
  }
}
