import { existsSync } from "node:fs";
import { userInfo } from "node:os";
import { agentProblems } from "../agents/problems.js";
import { fsPath } from "../core/base/names.js";
import { isRecord } from "../core/base/objects.js";
import { abridged, type Key, keyName } from "../core/config/findings.js";
import { userHome } from "../core/config/paths.js";
import { directoryOf, realOrGiven, throughLink } from "../core/config/project-choice.js";
import { withProject, appliedTo } from "../core/config/projects.js";
import { examineConfig } from "../core/config/settings.js";
import { withPosition } from "../core/config/source.js";
import type { CageConfig } from "../core/contract/config.js";
import { type Problem, type Warning, problemsOf } from "../core/contract/errors.js";
import type { CheckOptions, CheckResult } from "../core/contract/operator.js";
import type { Settings } from "../core/contract/settings.js";
import { policyProblems } from "../core/policy/survey/problems.js";
import { AssumingDisk } from "./assuming-disk.js";
import { machineFindings } from "./machine.js";
import { profileProblems } from "./profiles.js";

export type Loaded = PromiseSettledResult<CageConfig>;

interface Faults {
  problems: Problem[];
  warnings: Warning[];
}

/** Goes on past each fault with the valid rest of the config, so that one call finds them all. */
export async function checkConfig(loaded: Loaded, options: CheckOptions): Promise<CheckResult> {
  const damage = await profileProblems();
  // probe profiles-checked: false
  if (damage.length > 0) return result(abridged(damage, "problems"), [], undefined, options);
  if (loaded.status === "rejected") return result(problemsOf(loaded.reason), [], undefined, options);
  const { settings, ...here } = await checkOne(loaded.value, options);
  const inProjects = await checkProjects(loaded.value, settings, here, options);
  const problems = [...here.problems, ...abridged(inProjects.problems, "problems")];
  return result(problems, [...here.warnings, ...abridged(inProjects.warnings, "warnings")], settings, options);
}

async function checkOne(
  written: CageConfig,
  options: CheckOptions,
  withMachine: boolean = !options.configOnly,
): Promise<Faults & { settings: Settings }> {
  const config = withProject(written, options);
  const { settings, problems: found, warnings } = examineConfig(config, options);
  const isHomeElsewhere = options.configOnly && !existsSync(fsPath(settings.homeRoot));
  const problems = found.filter(({ key }) => !(isHomeElsewhere && key?.[0] === "homeRoot"));
  const policy = await policyProblems(settings, undefined, options.configOnly ? new AssumingDisk(settings) : undefined);
  const machine = withMachine ? await machineFindings(settings) : { problems: [], warnings: [] };
  // Without a workspace in the config, the one at fault is only where the check happens to be run from.
  const skipsWorkspace = options.configOnly && settings.workspace === undefined;
  const later = [...policy.problems, ...agentProblems(settings), ...machine.problems].filter(
    ({ code, key }) => !(skipsWorkspace && code === "WORKSPACE_INVALID" && key?.[0] !== "addDirs"),
  );
  // A socket is there only while its service runs, on the machine that the config is for.
  const isAbsentSocket = ({ key = [] }: Warning): boolean =>
    key[0] === "allowSockets" && !existsSync(fsPath(settings.allowSockets[Number(key[1])] ?? ""));
  const idle = options.configOnly ? policy.warnings.filter((warning) => !isAbsentSocket(warning)) : policy.warnings;
  const place = <Item extends Warning>(item: Item): Item =>
    withPosition(config, item.key ? { ...item, key: originalKey(item.key, problems) } : item);
  const ownWarnings = abridged(warnings, "warnings").map((warning) => withPosition(config, warning));
  return {
    problems: [...problems, ...abridged(later, "problems").map(place)],
    warnings: [...ownWarnings, ...abridged([...idle, ...machine.warnings], "warnings").map(place)],
    settings,
  };
}

/** The settings' lists lack the entries that were refused, so their indexes lag behind the config's. */
function originalKey(key: Key, refused: Problem[]): Key {
  const depth = key.findIndex((part) => typeof part === "number");
  if (depth < 0) return key;
  const inList = refused.filter((problem) => problem.key?.slice(0, depth).join() === key.slice(0, depth).join());
  const gaps = [...new Set(inList.map((problem) => Number(problem.key?.[depth] ?? Infinity)))].sort(
    (one, other) => one - other,
  );
  return key.with(
    depth,
    gaps.reduce((index, gap) => (gap <= index ? index + 1 : index), Number(key[depth])),
  );
}

function result(
  problems: Problem[],
  warnings: CheckResult["warnings"],
  settings: Settings | undefined,
  { env = process.env }: CheckOptions,
): CheckResult {
  const rank = ({ position }: Pick<Problem, "position">): number =>
    position ? position.line * 2 ** 21 + position.column : Number.MAX_SAFE_INTEGER;
  return {
    ok: problems.length === 0,
    problems: problems.toSorted((one, other) => rank(one) - rank(other)),
    warnings: warnings.toSorted((one, other) => rank(one) - rank(other)),
    checkedWith: {
      user: userName(),
      home: settings?.homeRoot ?? userHome(env),
      path: env.PATH ?? "",
      configFile: settings?.configFile ?? problems[0]?.position?.file ?? null,
    },
  };
}

function userName(): string {
  try {
    return userInfo().username;
  } catch {
    return `uid ${process.geteuid?.()}`;
  }
}

/** What a run in each of the config's projects would meet, beyond what is `known` from the current directory. */
async function checkProjects(
  config: CageConfig,
  settings: Settings,
  known: Faults,
  options: CheckOptions,
): Promise<Faults> {
  const base = appliedTo(config)?.base ?? config;
  const found: Faults = { problems: [], warnings: [] };
  const seen = new Set([...known.problems, ...known.warnings].map(identityOf));
  for (const name of isRecord(base?.projects) ? Object.keys(base.projects) : []) {
    const key = ["projects", name];
    const directory = directoryOf(name, settings.homeRoot);
    if (directory === undefined || name.includes("*")) continue;
    const idle = whyIdle(directory, settings, options);
    if (idle) {
      found.warnings.push(withPosition(base, { code: "NO_EFFECT", message: `${keyName(key)} ${idle}`, key }));
      continue;
    }
    const { problems, warnings } = await checkOne(
      { ...base, profile: "project", workspace: directory },
      options,
      false,
    );
    const isNew = (item: Warning): boolean => !seen.has(identityOf(item));
    const named = <Item extends Warning>(item: Item): Item => ({ ...item, message: `In ${name}: ${item.message}` });
    found.problems.push(...problems.filter(isNew).map(named));
    found.warnings.push(...warnings.filter(isNew).map(named));
  }
  return found;
}

function whyIdle(directory: string, { profile, traits }: Settings, { configOnly }: CheckOptions): string | undefined {
  if (!traits.usersWorkspace) return `has no effect in the ${profile} profile, where each run gets a fresh workspace.`;
  if (!configOnly && !existsSync(fsPath(directory))) return "does not exist. Correct the path, or remove the entry.";
  return realOrGiven(directory) === directory ? undefined : throughLink(realOrGiven(directory));
}

function identityOf({ message, position }: Warning & Pick<Problem, "position">): string {
  return JSON.stringify([message, position]);
}
