// Claude Code's own sandbox keeps its commands from what its settings deny reading. That sandbox is off in the cage.
import { from, parentOf } from "../../core/base/paths.js";
import type { PathPattern, Restrictions, WorkPlace } from "../../core/contract/run.js";
import type { Settings } from "../../core/contract/settings.js";
import { Disk } from "../../core/policy/disk.js";
import { JSON_FORMAT, parseOrNothing } from "../../features/inherit/formats/format.js";
import { tableAt, type Table } from "../../features/inherit/formats/table.js";
import { takeOption } from "../shared/arguments.js";
import { claudeDirectory } from "../shared/users-files.js";
import { SettingsFiles } from "./settings-files.js";

/** One source of settings, and the directory that its own paths start from. */
interface Layer {
  table: Table;
  root: string;
}

const MANAGED = "/etc/claude-code";
const DISALLOWED = /^--disallowed(Tools|-tools)(=|$)/;

export async function claudeRestrictions(settings: Settings, args: string[], place: WorkPlace): Promise<Restrictions> {
  const files = new SettingsFiles();
  const layers = await layersOf(files, settings, args, place);
  const restrictions: Restrictions = { denied: [], allowed: [], readOnly: false, warnings: files.warnings };
  const home = settings.homeRoot;
  for (const { table, root } of layers) {
    const { denyRead, allowRead } = tableAt(table, "sandbox", "filesystem");
    // probe claude-deny-read-closed: remove
    restrictions.denied.push(...textsIn(denyRead).map((path) => sandboxPattern(path, root, home)));
    restrictions.allowed.push(...textsIn(allowRead).map((path) => sandboxPattern(path, root, home)));
    // probe claude-read-rules-closed: []
    const rules = textsIn(tableAt(table, "permissions").deny);
    for (const rule of rules) {
      const [, negation, path] = /^Read\((!?)(.+)\)$/s.exec(rule.trim()) ?? [];
      if (path === undefined) continue;
      const list = negation ? restrictions.allowed : restrictions.denied;
      list.push(...rulePatterns(path.replace(/\\([()])/g, "$1"), { root, home, ...place }));
    }
  }
  return restrictions;
}

async function layersOf(files: SettingsFiles, settings: Settings, args: string[], place: WorkPlace): Promise<Layer[]> {
  const users = claudeDirectory(settings);
  const sources = [{ path: `${users}/settings.json`, root: users }];
  for (const root of new Set([place.workspace, place.cwd])) {
    for (const name of ["settings.json", "settings.local.json"])
      sources.push({ path: `${root}/.claude/${name}`, root });
  }
  for (const path of managedSettingsFiles()) sources.push({ path, root: place.cwd });

  const layers: Layer[] = [{ table: { permissions: { deny: disallowedBy(args) } }, root: place.cwd }];
  const given = takeOption(args, ["--settings"]).values.at(-1);
  if (given?.trimStart().startsWith("{")) {
    layers.push({ table: parseOrNothing(JSON_FORMAT, Buffer.from(given)) ?? {}, root: place.cwd });
  } else if (given !== undefined) {
    const path = from(place.cwd, given);
    sources.push({ path, root: parentOf(path) });
  }
  for (const { path, root } of sources) layers.push({ table: await files.read(path), root });
  return layers;
}

/** An administrator's, from the lowest rank to the highest. */
export function managedSettingsFiles(): string[] {
  const dropIns = new Disk().list(`${MANAGED}/managed-settings.d`).filter((name) => /^[^.].*\.json$/s.test(name));
  return [`${MANAGED}/managed-settings.json`, ...dropIns.map((name) => `${MANAGED}/managed-settings.d/${name}`)];
}

/** The option takes every word up to the next option, and each word may hold several rules. */
function disallowedBy(args: string[]): string[] {
  const rules: string[] = [];
  let isInOption = false;
  for (const word of args) {
    if (word === "--") break;
    if (word.startsWith("-")) isInOption = DISALLOWED.test(word);
    if (isInOption) rules.push(...(word.match(/\bRead\(.*?\)(?=[\s,]|$)/gs) ?? []));
  }
  return rules;
}

/** In the sandbox's lists a path is an ordinary one, and a relative one starts from the settings' root. */
function sandboxPattern(path: string, root: string, home: string): PathPattern {
  if (path === "~" || path.startsWith("~/")) return { base: home, pattern: path.slice(1) };
  return { base: path.startsWith("/") ? "/" : root, pattern: path };
}

/** In a rule `//` is the top of the disk, and `/` the settings' root. A name without a directory counts at any depth. */
function rulePatterns(path: string, { root, home, cwd }: { root: string; home: string; cwd: string }): PathPattern[] {
  if (path.startsWith("//")) return [{ base: "/", pattern: path }];
  if (path.startsWith("/")) return [{ base: root, pattern: path }];
  if (path === "~" || path.startsWith("~/")) return [{ base: home, pattern: path.slice(1) }];
  const here = { base: cwd, pattern: path };
  const hasDirectory = path.replace(/\/(\*\*)?$/, "").includes("/");
  return hasDirectory ? [here] : [here, { base: cwd, pattern: `**/${path}` }];
}

function textsIn(list: unknown): string[] {
  const items: unknown[] = Array.isArray(list) ? list : [];
  return items.filter((item): item is string => typeof item === "string" && item !== "" && !item.includes("\0"));
}
