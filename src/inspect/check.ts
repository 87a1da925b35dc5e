import { userInfo } from "node:os";
import { agentProblems } from "../agents/problems.js";
import { abridged, type Key } from "../core/config/findings.js";
import { userHome } from "../core/config/paths.js";
import { withProject } from "../core/config/projects.js";
import { examineConfig } from "../core/config/settings.js";
import { withPosition } from "../core/config/source.js";
import type { CageConfig } from "../core/contract/config.js";
import type { Problem, Warning } from "../core/contract/errors.js";
import type { CheckOptions, CheckResult } from "../core/contract/operator.js";
import type { Settings } from "../core/contract/settings.js";
import { policyProblems } from "../core/policy/survey/problems.js";
import { checkProjects, type Faults } from "./check-projects.js";
import { machineFindings } from "./machine.js";
import { problemsOf } from "./problems.js";
import { profileProblems } from "./profiles.js";

export type Loaded = PromiseSettledResult<CageConfig>;

/** Goes on past each fault with the valid rest of the config, so that one call finds them all. */
export async function checkConfig(loaded: Loaded, options: CheckOptions): Promise<CheckResult> {
  const damage = profileProblems();
  if (damage.length > 0) return result(abridged(damage, "problems"), [], undefined, options);
  if (loaded.status === "rejected") return result(problemsOf(loaded.reason), [], undefined, options);
  const { settings, ...here } = await checkOne(loaded.value, options);
  const inProjects = await checkProjects(loaded.value, settings, here, (config) =>
    checkOne(config, { ...options, configOnly: true }),
  );
  const problems = [...here.problems, ...abridged(inProjects.problems, "problems")];
  return result(problems, [...here.warnings, ...abridged(inProjects.warnings, "warnings")], settings, options);
}

async function checkOne(written: CageConfig, options: CheckOptions): Promise<Faults & { settings: Settings }> {
  const config = withProject(written, options);
  const { settings, problems, warnings } = examineConfig(config, options);
  const policy = await policyProblems(settings);
  const machine = options.configOnly ? { problems: [], warnings: [] } : await machineFindings(settings);
  // Without a workspace in the config, the one at fault is only where the check happens to be run from.
  const skipsWorkspace = options.configOnly && settings.workspace === undefined;
  const later = [...policy.problems, ...agentProblems(settings), ...machine.problems].filter(
    ({ code }) => !(skipsWorkspace && code === "WORKSPACE_INVALID"),
  );
  const place = <Item extends Warning>(item: Item): Item =>
    withPosition(config, item.key ? { ...item, key: originalKey(item.key, problems) } : item);
  const ownWarnings = abridged(warnings, "warnings").map((warning) => withPosition(config, warning));
  return {
    problems: [...problems, ...abridged(later, "problems").map(place)],
    warnings: [...ownWarnings, ...abridged([...policy.warnings, ...machine.warnings], "warnings").map(place)],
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
