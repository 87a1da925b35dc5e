import { basename } from "node:path";
import type { Problem, Warning } from "../contract/errors.js";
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
  /** The id of the checkout that is its workspace. */
  checkout: string | undefined;
  /** These four are as in the request. */
  patchDigest: boolean;
  keptWorkspace: string | undefined;
  freshHome: boolean;
  label: string | undefined;
  /** Besides the settings'. */
  env: Record<string, string>;
  searchPath: string[];
  /** Real paths to read besides the settings'. */
  read: string[];
  /** Programs inside a closed directory of credentials. */
  installed: string[];
  /** More writable directories of the run's own, by name. */
  directories: string[];
  restrictions: RunRequest["restrictions"];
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
  const keyed = [...(request.injections ?? []), ...configuredInjections(settings)];
  const injections = keyed.map((injection) => ({ ...injection, watch: request.watchReplies }));
  return {
    settings,
    argv,
    cwd,
    checkout: request.checkout?.id,
    patchDigest: request.patchDigest ?? false,
    keptWorkspace: request.keptWorkspace,
    freshHome: request.freshHome ?? false,
    label: request.label,
    env,
    searchPath: searchPathFor(settings, env),
    read,
    installed: request.installed ?? [],
    directories,
    restrictions: request.restrictions,
    limits: resolveLimits(settings, request.limits),
    network: networkOf(settings, request.allowHosts ?? [], injections.length + settings.git.length > 0),
    injections,
    warnings: [...settings.warnings, ...warnings],
  };
}

export function needsProxy({ network, injections, settings }: RunSpec): boolean {
  return network.mode === "allow" || injections.length + settings.git.length > 0;
}

/** A run cannot start without these keys, though it can be planned. */
export function missingKeys(spec: RunSpec): Problem[] {
  const keys = configuredInjections(spec.settings).flatMap(({ baseUrl, key, variables }, at): Problem[] => {
    const message = `${variables.keyEnv} is not set, so there is no key for ${baseUrl}. Export it, or remove the inject entry.`;
    return key ? [] : [{ code: "CONFIG_INVALID", message, key: ["inject", at, "keyEnv"] }];
  });
  return [...keys, ...tokenProblems(spec), ...requestLimitProblems(spec)];
}

/** A gateway has one config for its turns and for the commands between them, which have no key and so spend nothing. */
function requestLimitProblems({ argv, checkout, limits, injections, settings }: RunSpec): Problem[] {
  const isGateways = settings.traits.unattended || checkout !== undefined;
  const isAgent = basename(argv[0] ?? "") === settings.agent;
  const mayTakeTurns = isGateways ? !isAgent : !settings.agent && settings.codex !== undefined;
  const isForTurns = mayTakeTurns && limits.requests === settings.limits.requests;
  if (limits.requests === undefined || injections.length > 0 || isForTurns) return [];
  const message =
    'limits.requests counts the requests to which the proxy adds a key or a login, and this run has neither. Give it an agent with a key or a login, or an inject entry, or set the limit to "none" for this run.';
  return [{ code: "CONFIG_INVALID", message, key: ["limits", "requests"] }];
}

/** A token must be set outside, and only there. */
function tokenProblems({ settings: { git, hostEnv }, env }: RunSpec): Problem[] {
  return git.flatMap(({ tokenEnv, url }): Problem[] => {
    if (tokenEnv === undefined) return [];
    if (Object.hasOwn(env, tokenEnv)) {
      const message = `The run's env names ${tokenEnv}, whose token the proxy adds so that it never enters the cage. Remove it.`;
      return [{ code: "CONFIG_INVALID", message }];
    }
    const message = `${tokenEnv} is not set, so there is no token for ${url}. Export it, or remove the git entry.`;
    return hostEnv[tokenEnv]?.trim() ? [] : [{ code: "CONFIG_INVALID", message, key: ["git"] }];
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

/** Hosts, or keys for the proxy to add, turn `none` into an allowlist, and leave `open` as it is. */
function networkOf({ network }: Settings, moreHosts: string[], addsKeys: boolean): Network {
  const hosts = [...(network.mode === "allow" ? network.hosts : []), ...moreHosts.map(parseHostRule)];
  const unchanged = network.mode === "open" || (hosts.length === 0 && !addsKeys);
  return unchanged ? network : { mode: "allow", hosts };
}
