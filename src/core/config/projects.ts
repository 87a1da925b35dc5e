import { isRecord } from "../base/objects.js";
import type { CageConfig, ConfigOrigin, ProjectConfig } from "../contract/config.js";
import type { Warning } from "../contract/errors.js";
import { Findings, keyName, type Key } from "./findings.js";
import { currentDirectory, resolveHomeRoot, resolvePath, userHome } from "./paths.js";
import { directoryOf, mainCheckoutOf, projectOf, whyInDoubt, type Start } from "./project-choice.js";
import { projectSchema } from "./schema.js";
import { isFromFile, SOURCE, sourceOf, type ConfigSource } from "./source.js";

/** What a config remembers of having been given its project's entry. */
interface Applied {
  /** The config as it was before. */
  base: CageConfig;
  warnings: Warning[];
}

/** Like a config's source, it survives `{ ...config }`. */
const APPLIED: unique symbol = Symbol("runcage.projectApplied");

/** A value of the merged config, and where it was written. */
type Move = [to: Key, from: Key];

/**
 * The config with the entry of `projects` for this start laid over it, once. It need not have been checked: what is
 * faulty is left as it is, for the check to report. `typed` is what the command line is about to set.
 */
export function withProject<Config>(
  unchecked: Config,
  origin: ConfigOrigin,
  typed: { workspace?: string; profile?: string } = {},
): Config {
  if (!isRecord(unchecked) || !isRecord(unchecked.projects) || appliedTo(unchecked)) return unchecked;
  const base = unchecked as CageConfig;
  // The other profiles give each run a fresh workspace.
  if ((typed.profile ?? base.profile ?? "project") !== "project") return unchecked;
  const start = startOf(base, origin, typed.workspace ?? base.workspace);
  const project = projectOf(start);
  const own = [mainCheckoutOf(project), project];
  const warnings: Warning[] = [];
  let config = base;
  // A worktree's own entry comes after its main checkout's, and so overrules it.
  const isMain = (name: string): number => Number(directoryOf(name, start.homeRoot) === own[0]);
  for (const [name, entry] of Object.entries(base.projects ?? {}).sort(
    ([one], [other]) => isMain(other) - isMain(one),
  )) {
    const directory = directoryOf(name, start.homeRoot);
    if (directory === undefined) continue;
    const applies = own.includes(directory);
    const doubt = applies ? undefined : whyInDoubt(directory, project, start);
    if ((!applies && !doubt) || !projectSchema().safeParse(entry).success) continue;
    // Whatever a run leaves behind may only narrow the next.
    const { secrets, protect } = entry;
    config = mergeEntry(config, name, doubt ? { secrets, protect } : entry);
    if (doubt) warnings.push(notApplied(name, doubt));
  }
  return { ...config, [APPLIED]: { base, warnings } satisfies Applied } as Config;
}

export function appliedTo(config: unknown): Applied | undefined {
  return (config as { [APPLIED]?: Applied } | null | undefined)?.[APPLIED];
}

/** Refuses each name under `projects` that could never be a workspace's. */
export function checkProjectNames({ projects = {} }: CageConfig, homeRoot: string, findings: Findings): void {
  for (const name of Object.keys(projects)) {
    if (directoryOf(name, homeRoot) === undefined) {
      findings.refuse(["projects", name], 'names no directory. Start it with "/" or "~/".');
    } else if (name.includes("*")) {
      findings.refuse(["projects", name], "takes a path, not a pattern. Give each project an entry of its own.");
    }
  }
}

function startOf(config: CageConfig, origin: ConfigOrigin, workspace: unknown): Start {
  const findings = new Findings();
  const cwd = currentDirectory(origin.cwd);
  const homeRoot = resolveHomeRoot(textOf(config.homeRoot), userHome(origin.env ?? process.env), cwd, findings);
  return { cwd, homeRoot, workspace: resolvePath(textOf(workspace), [], { cwd, homeRoot, findings }) };
}

function textOf(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}

function notApplied(name: string, cause: string): Warning {
  const key = ["projects", name];
  const message = `Only secrets and protect are taken from ${keyName(key)}: it ${cause}`;
  return { code: "PROJECT_NOT_APPLIED", message, key };
}

/** Lays the entry `name` of `projects` over a config: lists append, objects merge, and any other value replaces. */
function mergeEntry(config: CageConfig, name: string, entry: ProjectConfig): CageConfig {
  const source = sourceOf(config);
  const moves: Move[] = [];

  const merge = (base: unknown, over: unknown, key: Key): unknown => {
    const from = ["projects", name, ...key];
    if (over === undefined) return base;
    // `git` is one repository, or a list of them.
    const isList = (Array.isArray(base) && Array.isArray(over)) || (key.join() === "git" && base !== undefined);
    if (isList) {
      const [before, after] = [[base].flat(), [over].flat()];
      after.forEach((_, at) => moves.push([[...key, before.length + at], Array.isArray(over) ? [...from, at] : from]));
      return [...before, ...after];
    }
    if (isRecord(base) && isRecord(over)) {
      const merged = Object.entries(over).map(([part, value]) => [part, merge(base[part], value, [...key, part])]);
      return { ...base, ...Object.fromEntries(merged) };
    }
    // What a program has changed in a loaded config counts like a flag.
    if (source && base !== undefined && !isFromFile(config, key)) return base;
    moves.push([key, from]);
    return structuredClone(over);
  };

  const merged = merge(config, entry, []) as CageConfig;
  return source ? ({ ...merged, [SOURCE]: moved(source, moves) } as CageConfig) : merged;
}

/** So that a problem with a merged value points into the entry. */
function moved(source: ConfigSource, moves: Move[]): ConfigSource {
  return {
    ...source,
    keyInFile(key) {
      const [to, from] = moves.find(([start]) => start.every((part, at) => part === key[at])) ?? [];
      return to && from ? [...from, ...key.slice(to.length)] : (source.keyInFile?.(key) ?? key);
    },
  };
}
