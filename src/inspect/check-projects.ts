import { existsSync } from "node:fs";
import type { Problem, Warning } from "../core/contract/errors.js";
import { fsPath } from "../core/base/names.js";
import { keyName } from "../core/config/findings.js";
import { appliedTo, isSection } from "../core/config/projects.js";
import { directoryOf, realOrGiven, throughLink } from "../core/config/project-choice.js";
import { withPosition } from "../core/config/source.js";
import type { CageConfig } from "../core/contract/config.js";
import type { Settings } from "../core/contract/settings.js";

export interface Faults {
  problems: Problem[];
  warnings: Warning[];
}

/** What a run in each of the config's projects would meet, beyond what is `known` from the current directory. */
export async function checkProjects(
  config: CageConfig,
  settings: Settings,
  known: Faults,
  check: (config: CageConfig) => Promise<Faults>,
): Promise<Faults> {
  const base = appliedTo(config)?.base ?? config;
  const found: Faults = { problems: [], warnings: [] };
  const seen = new Set([...known.problems, ...known.warnings].map(identityOf));
  for (const name of isSection(base?.projects) ? Object.keys(base.projects) : []) {
    const key = ["projects", name];
    const directory = directoryOf(name, settings.homeRoot);
    if (directory === undefined || name.includes("*")) continue;
    const idle = whyIdle(directory, settings);
    if (idle) {
      found.warnings.push(withPosition(base, { code: "NO_EFFECT", message: `${keyName(key)} ${idle}`, key }));
      continue;
    }
    const { problems, warnings } = await check({ ...base, profile: "project", workspace: directory });
    const isNew = (item: Warning): boolean => !seen.has(identityOf(item));
    const named = <Item extends Warning>(item: Item): Item => ({ ...item, message: `In ${name}: ${item.message}` });
    found.problems.push(...problems.filter(isNew).map(named));
    found.warnings.push(...warnings.filter(isNew).map(named));
  }
  return found;
}

function whyIdle(directory: string, { profile, traits }: Settings): string | undefined {
  if (!traits.usersWorkspace) return `has no effect in the ${profile} profile, where each run gets a fresh workspace.`;
  if (!existsSync(fsPath(directory))) return "does not exist. Correct the path, or remove the entry.";
  return realOrGiven(directory) === directory ? undefined : throughLink(realOrGiven(directory));
}

function identityOf({ message, position }: Warning & Pick<Problem, "position">): string {
  return JSON.stringify([message, position]);
}
