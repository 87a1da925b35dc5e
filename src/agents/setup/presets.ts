import { basename } from "node:path";
import type { Warning } from "../../core/contract/errors.js";
import type {
  CommandToPrepare,
  Injection,
  RequestHooks,
  Restrictions,
  RunRequest,
  WorkPlace,
} from "../../core/contract/run.js";
import type { Settings } from "../../core/contract/settings.js";
import { cleanKey, hostEntry, parseApiUrl } from "../shared/endpoint.js";
import { installedPlaces, readPreset, type Adjustment, type Preset, type PresetApi } from "../shared/preset-data.js";

type Variables = Record<string, string | undefined>;
type Shape = { args: string[]; env: Record<string, string> };

interface Apis {
  keyed: { api: PresetApi; injection: Injection }[];
  /** The user named a server but gave no key, as with a local model or a login. */
  keyless: { variable: string; url: URL }[];
}

/** What a preset amounts to for one request. */
interface PresetUse {
  settings: Settings;
  request: RunRequest;
  preset: Preset;
  apis: Apis;
  adjustments: Adjustment[];
  /** The command is the agent itself, and not, say, a shell that may start it. */
  isAgent: boolean;
}

/** Adds to a run what the configured agent needs. */
export async function applyPreset(settings: Settings, request: RunRequest): Promise<RunRequest> {
  if (settings.agent === undefined) return request;
  const preset = readPreset(settings.agent);
  const apis = chooseApis(preset, settings, { ...settings.hostEnv, ...settings.env.set, ...request.env });
  const { keyed, keyless } = apis;
  const isAgent = basename(request.argv[0] ?? "") === preset.command;
  // probe preset-sandbox-by-profile: [preset.innerSandbox]
  const innerSandbox = settings.traits.runsTools ? [preset.innerSandbox] : [];
  const adjustments = [...preset.adjustments, ...innerSandbox];
  const skipsArgs = !isAgent && [...adjustments, ...keyed.map(({ api }) => api)].some(({ args }) => args);
  return {
    ...request,
    read: preset.read.map(({ path }) => path.replace(/^~/, () => settings.homeRoot)),
    installed: installedPlaces(preset, settings),
    restrictions: (place) => restrictionsOf(preset, settings, isAgent ? request.argv.slice(1) : [], place),
    allowHosts: [...preset.hosts.map(({ host }) => host), ...keyless.map(({ url }) => hostEntry(url))],
    injections: keyed.map(({ injection }) => injection),
    warnings: [...(request.warnings ?? []), ...(skipsArgs ? [argsSkipped(preset)] : [])],
    hooks: [...(request.hooks ?? []), presetHooks({ settings, request, preset, apis, adjustments, isAgent })],
  };
}

/** The cage takes the place of the agent's own sandbox, and so has to forbid what that one would. */
async function restrictionsOf(
  preset: Preset,
  settings: Settings,
  args: string[],
  place: WorkPlace,
): Promise<Restrictions> {
  if (settings.traits.runsTools && preset.command === "claude") {
    const { claudeRestrictions } = await import("../restrictions/claude.js");
    return claudeRestrictions(settings, args, place);
  }
  if (settings.traits.runsTools && preset.command === "codex") {
    const { codexRestrictions } = await import("../restrictions/codex.js");
    return codexRestrictions(settings, args, place);
  }
  return { denied: [], allowed: [], readOnly: false, warnings: [] };
}

function presetHooks(use: PresetUse): RequestHooks {
  const { settings, request, preset, isAgent } = use;
  let markReported = (): void => {};
  return {
    async prepare(command) {
      const { directories, plan, cwd, hasSecretName } = command;
      const { args, env } = shapeCommand(use, command);
      const { setUpAgent } = await import("./set-up.js");
      const given = isAgent ? { preset: args, caller: request.argv.slice(1) } : undefined;
      const setUp = await setUpAgent(preset, { settings, directories, plan, cwd, env, hasSecretName }, given);
      markReported = setUp.markReported;
      return { args: setUp.args, env: { ...setUp.env, ...env }, warnings: setUp.warnings };
    },
    collect: async () => markReported(),
  };
}

/** The arguments and the variables that the preset's data asks for. */
function shapeCommand({ settings, request, preset, apis, adjustments }: PresetUse, command: CommandToPrepare): Shape {
  const { tmp } = command.directories;
  const shape: Shape = { args: [], env: {} };
  for (const adjustment of adjustments) adjust(shape, adjustment, tmp);
  for (const { name } of preset.pass) if (settings.hostEnv[name]) shape.env[name] = settings.hostEnv[name];
  for (const { variable, url } of apis.keyless) shape.env[variable] = url.href.replace(/\/$/, "");
  const chosen = { ...settings.env.set, ...request.env };
  // A key that no API uses must not get in through `env` either.
  const unused = preset.apis.filter(({ keyEnv }) => keyEnv in chosen || settings.env.pass.includes(keyEnv));
  const hidden = Object.fromEntries(unused.map(({ keyEnv }) => [keyEnv, ""]));
  for (const [at, { baseUrl, placeholder }] of command.apis.entries()) {
    const api = apis.keyed[at]?.api;
    if (!api) continue;
    adjust(shape, api, tmp, baseUrl);
    hidden[api.keyEnv] = placeholder;
    hidden[api.baseUrlEnv] = baseUrl;
  }
  return { args: shape.args, env: { ...shape.env, ...chosen, ...hidden } };
}

function chooseApis(preset: Preset, settings: Settings, variables: Variables): Apis {
  const apis: Apis = { keyed: [], keyless: [] };
  // A base URL serves one key: the config's own injection, else the first that is set.
  const served = new Set(settings.inject.flatMap(({ baseUrlEnv, keyEnv }) => [baseUrlEnv, keyEnv]));
  for (const api of preset.apis) {
    const key = cleanKey(variables[api.keyEnv], api.keyEnv);
    if (!key || served.has(api.baseUrlEnv) || served.has(api.keyEnv)) continue;
    served.add(api.baseUrlEnv);
    const baseUrl = parseApiUrl(variables[api.baseUrlEnv] || api.baseUrl, api.baseUrlEnv).href.replace(/\/$/, "");
    apis.keyed.push({ api, injection: { baseUrl, header: api.header, key } });
  }
  for (const variable of new Set(preset.apis.map(({ baseUrlEnv }) => baseUrlEnv))) {
    const url = variables[variable];
    if (url && !served.has(variable)) apis.keyless.push({ variable, url: parseApiUrl(url, variable) });
  }
  return apis;
}

function adjust(shape: Shape, adjustment: Adjustment, tmp: string, baseUrl = ""): void {
  const fill = (text: string): string =>
    text.replace(/\{tmp\}|\{baseUrl\}/g, (name) => (name === "{tmp}" ? tmp : baseUrl));
  shape.args.push(...(adjustment.args ?? []).map(fill));
  for (const [name, value] of Object.entries(adjustment.env ?? {})) shape.env[name] = fill(value);
}

function argsSkipped({ command }: Preset): Warning {
  return {
    code: "AGENT_ARGS_SKIPPED",
    message: `The command is not ${command} itself, so it got the preset's hosts and variables but not its arguments. If it starts ${command}, that one's own sandbox may fail: run ${command} directly.`,
  };
}
