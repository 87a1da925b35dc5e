import { isWithin } from "../base/names.js";
import { wildcardPattern } from "../base/wildcards.js";
import type { Plan } from "../contract/plan.js";
import type { RunDirectories } from "../contract/run.js";
import type { Settings } from "../contract/settings.js";
import { judgeSetting } from "../secrets/settings.js";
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
      passed(data.access.pathVariables.flatMap(({ names }) => names)).filter(([, paths]) =>
        paths.split(":").some(isReadable),
      ),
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

/** A tool's variables, less their credentials. */
export interface CarriedVariables {
  variables: Variables;
  /** Those that say more than a credential and may hold one. Each is missing, or has an address that leads nowhere. */
  suspect: string[];
}

/** The variables of `hostEnv` that a pattern names, in either letter case. In a pattern, `*` stands for any text. */
export function carriedVariables(hostEnv: Variables, patterns: string[]): CarriedVariables {
  const isNamed = new RegExp(wildcardPattern(patterns), "is");
  const carried: CarriedVariables = { variables: {}, suspect: [] };
  for (const [name, value] of Object.entries(hostEnv).filter(([each]) => isNamed.test(each))) {
    const verdict = judgeSetting(name, value);
    if (verdict.kind === "mixed") carried.suspect.push(name);
    if (verdict.kind !== "credential" && verdict.value !== undefined) carried.variables[name] = verdict.value;
  }
  return carried;
}
