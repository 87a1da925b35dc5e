import type { Problem, Warning } from "../base/errors.js";
import { parseHostRule } from "../config/hosts.js";
import { resolveLimits } from "../config/limits.js";
import type { Injection, RunRequest } from "../contract/run.js";
import type { Limits, Network, Settings } from "../contract/settings.js";
import { searchPathFor } from "./environment.js";

/**
 * The one description of a run: the settings, with what the request and an agent's preset add to them. A run, `plan`,
 * `explain` and `check` all start from it, so that none can describe a run that another would not make.
 */
export interface RunSpec {
  /** As the user wrote them, so that a warning about an entry is about one of theirs. */
  settings: Settings;
  /** Empty where no command is meant. */
  argv: string[];
  /** Relative to the run's default directory. */
  cwd: string;
  /** Besides the settings'. */
  env: Record<string, string>;
  searchPath: string[];
  /** Real paths to read besides the settings'. */
  read: string[];
  /** More writable directories of the run's own, by name. */
  directories: string[];
  limits: Limits;
  network: Network;
  /** The request's first, then the settings'. */
  injections: SpecifiedInjection[];
  warnings: Warning[];
}

export interface SpecifiedInjection extends Injection {
  /** For an entry of `inject`, whose `key` is empty while its variable is not set. */
  variables?: { keyEnv: string; baseUrlEnv: string };
}

/** Looks at no file, and needs no key. */
export function specOf(settings: Settings, request: RunRequest = { argv: [] }): RunSpec {
  const { argv, cwd = ".", env = {}, read = [], directories = [], warnings = [] } = request;
  const injections = [...(request.injections ?? []), ...configuredInjections(settings)];
  return {
    settings,
    argv,
    cwd,
    env,
    searchPath: searchPathFor(settings, env),
    read,
    directories,
    limits: resolveLimits(settings, request.limits),
    network: networkOf(settings, request.allowHosts ?? [], injections),
    injections,
    warnings,
  };
}

export function needsProxy({ network, injections }: RunSpec): boolean {
  return network.mode === "allow" || injections.length > 0;
}

/** A run cannot start without these keys, though it can be planned. */
export function missingKeys({ settings }: RunSpec): Problem[] {
  return configuredInjections(settings).flatMap(({ baseUrl, key, variables }, at): Problem[] => {
    const message = `${variables.keyEnv} is not set, so there is no key for ${baseUrl}. Export it, or remove the inject entry.`;
    return key ? [] : [{ code: "CONFIG_INVALID", message, key: ["inject", at, "keyEnv"] }];
  });
}

function configuredInjections({
  inject,
  hostEnv,
}: Settings): (Injection & Required<Pick<SpecifiedInjection, "variables">>)[] {
  return inject.map(({ keyEnv, baseUrlEnv, ...route }) => ({
    ...route,
    key: hostEnv[keyEnv]?.trim() ?? "",
    variables: { keyEnv, baseUrlEnv },
  }));
}

/** Hosts or injections turn `none` into an allowlist, and leave `open` as it is. */
function networkOf({ network }: Settings, moreHosts: string[], injections: Injection[]): Network {
  const hosts = [...(network.mode === "allow" ? network.hosts : []), ...moreHosts.map(parseHostRule)];
  const unchanged = network.mode === "open" || hosts.length + injections.length === 0;
  return unchanged ? network : { mode: "allow", hosts };
}
