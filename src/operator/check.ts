import { userInfo } from "node:os";
import { agentProblems } from "../agents/problems.js";
import { type Key, valueAt } from "../config/findings.js";
import { userHome } from "../config/paths.js";
import { examineConfig } from "../config/settings.js";
import { withPosition } from "../config/source.js";
import type { CageConfig } from "../contract/config.js";
import type { Problem, Warning } from "../contract/errors.js";
import type { CheckOptions, CheckResult } from "../contract/operator.js";
import type { Settings } from "../contract/settings.js";
import { policyProblems } from "../policy/problems.js";
import { machineFindings } from "./machine.js";
import { problemsOf } from "./problems.js";

export type Loaded = PromiseSettledResult<CageConfig>;

/** Goes on past each fault with the valid rest of the config, so that one call finds them all. */
export async function checkConfig(loaded: Loaded, options: CheckOptions): Promise<CheckResult> {
  if (loaded.status === "rejected") return result(problemsOf(loaded.reason), [], undefined, options);
  const config = loaded.value;
  const { settings, problems, warnings } = examineConfig(config, options);
  const policy = await policyProblems(settings);
  const machine = options.configOnly ? { problems: [], warnings: [] } : await machineFindings(settings);
  // Without a workspace in the config, the one at fault is only where the check happens to be run from.
  const skipsWorkspace = options.configOnly && settings.workspace === undefined;
  const later = [...policy.problems, ...agentProblems(settings), ...machine.problems].filter(
    ({ code }) => !(skipsWorkspace && code === "WORKSPACE_INVALID"),
  );
  const place = <Item extends Warning>(item: Item): Item =>
    withPosition(config, item.key ? { ...item, key: originalKey(item.key, problems, config) } : item);
  const laterWarnings = [...policy.warnings, ...machine.warnings];
  return result(
    [...problems, ...later.map(place)],
    [...warnings.map((warning) => withPosition(config, warning)), ...laterWarnings.map(place)],
    settings,
    options,
  );
}

/** The settings' lists lack the entries that were refused, so their indexes lag behind the config's. */
function originalKey(key: Key, refused: Problem[], config: CageConfig): Key {
  const depth = key.findIndex((part) => typeof part === "number");
  const list = valueAt(config, key.slice(0, depth));
  if (depth < 0 || !Array.isArray(list)) return key;
  const gaps = refused.filter((problem) => problem.key?.slice(0, depth).join() === key.slice(0, depth).join());
  const kept = [...list.keys()].filter((index) => !gaps.some((problem) => problem.key?.[depth] === index));
  return key.with(depth, kept[Number(key[depth])] ?? Number(key[depth]));
}

function result(
  problems: Problem[],
  warnings: CheckResult["warnings"],
  settings: Settings | undefined,
  { env = process.env }: CheckOptions,
): CheckResult {
  const line = ({ position }: Pick<Problem, "position">): number => position?.line ?? Number.MAX_SAFE_INTEGER;
  return {
    ok: problems.length === 0,
    problems: problems.toSorted((one, other) => line(one) - line(other)),
    warnings: warnings.toSorted((one, other) => line(one) - line(other)),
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
