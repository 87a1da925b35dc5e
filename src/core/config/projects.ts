import type { Warning } from "../contract/errors.js";
import type { CageConfig, ConfigOrigin } from "../contract/config.js";
import { Findings, keyName } from "./findings.js";
import { currentDirectory, resolveHomeRoot, resolvePath, userHome } from "./paths.js";
import { projectSchema } from "./schema.js";
import { directoryOf, projectOf, whyInDoubt, type Start } from "./project-choice.js";
import { isSection, mergeEntry } from "./project-merge.js";

/** What a config remembers of having been given its project's entry. */
interface Applied {
  /** The config as it was before. */
  base: CageConfig;
  warnings: Warning[];
}

/** Like a config's source, it survives `{ ...config }`. */
const APPLIED: unique symbol = Symbol("runcage.projectApplied");

/**
 * The config with the entry of `projects` for this start laid over it, once. It need not have been checked: what is
 * faulty is left as it is, for the check to report. `typed` is what the command line is about to set.
 */
export function withProject<Config>(
  unchecked: Config,
  origin: ConfigOrigin,
  typed: { workspace?: string; profile?: string } = {},
): Config {
  if (!isSection(unchecked) || !isSection(unchecked.projects) || appliedTo(unchecked)) return unchecked;
  const base = unchecked as CageConfig;
  // The other profiles give each run a fresh workspace.
  if ((typed.profile ?? base.profile ?? "project") !== "project") return unchecked;
  const start = startOf(base, origin, typed.workspace ?? base.workspace);
  const project = projectOf(start);
  const warnings: Warning[] = [];
  let config = base;
  for (const [name, entry] of Object.entries(base.projects ?? {})) {
    const directory = directoryOf(name, start.homeRoot);
    if (directory === undefined) continue;
    const doubt = directory === project ? undefined : whyInDoubt(directory, project, start);
    if ((directory !== project && !doubt) || !projectSchema().safeParse(entry).success) continue;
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
