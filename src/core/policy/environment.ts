import { isWithin } from "../base/names.js";
import type { Plan } from "../contract/plan.js";
import type { RunDirectories } from "../contract/run.js";
import type { Settings } from "../contract/settings.js";
import type { Policy } from "./policy.js";

type Variables = Record<string, string>;

const DEFAULT_PATH = "/usr/local/bin:/usr/bin:/bin";

/** The absolute entries of the PATH that the run is to have: a relative one would depend on what a run left behind. */
export function searchPathFor({ env, hostEnv }: Settings, own: Variables = {}): string[] {
  const path = own.PATH ?? env.set.PATH ?? hostEnv.PATH ?? DEFAULT_PATH;
  return [...new Set(path.split(":").filter((entry) => entry.startsWith("/")))];
}

/** The command's environment, from an allowlist and the config. Nothing is inherited. */
export function baseEnvironment(
  { site, toolchainVariables }: Policy,
  plan: Plan,
  directories: RunDirectories,
): Variables {
  const { settings, data, disk } = site;
  const isReadable = (path: string): boolean => path.startsWith("/") && hasRuleFor(plan, disk.trace(path).real);
  const passed = (names: string[]): [string, string][] =>
    names.flatMap((name) => (Object.hasOwn(settings.hostEnv, name) ? [[name, settings.hostEnv[name] as string]] : []));
  return {
    ...Object.fromEntries(passed(data.access.variables.flatMap(({ names }) => names))),
    ...Object.fromEntries(
      passed(data.access.pathVariables.flatMap(({ names }) => names)).filter(([, path]) => isReadable(path)),
    ),
    // probe environment-listed: ...settings.hostEnv
    ...toolchainVariables,
    PATH: searchPathFor(settings).join(":"),
    HOME: directories.home,
    TMPDIR: directories.tmp,
    ...Object.fromEntries(passed(settings.env.pass)),
    ...settings.env.set,
  };
}

/** Whether Landlock lets the command read the file, or something in the directory. */
export function hasRuleFor({ rules }: Plan, real: string): boolean {
  return rules.some(({ path, access }) => access !== "list" && (isWithin(real, path) || isWithin(path, real)));
}
