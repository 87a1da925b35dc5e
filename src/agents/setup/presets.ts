import { basename } from "node:path";
import type { Warning } from "../../core/contract/errors.js";
import type { CommandToPrepare, RequestHooks, Restrictions, RunRequest, WorkPlace } from "../../core/contract/run.js";
import type { Settings } from "../../core/contract/settings.js";
import { PLACEHOLDER_END } from "../../core/net/credentials.js";
import { findRoute } from "../route/find.js";
import type { Route, Shape } from "../route/route.js";
import { installedPlaces, readPreset, type Adjustment, type Preset } from "../shared/preset-data.js";
import { describeStart } from "./opening.js";

/** What a preset amounts to for one request. */
interface PresetUse {
  settings: Settings;
  request: RunRequest;
  preset: Preset;
  route: Route;
  adjustments: Adjustment[];
  /** The command is the agent itself, and not, say, a shell that may start it. */
  isAgent: boolean;
}

/** Adds to a run what the configured agent needs. A `preview` starts nothing, and asks no server. */
export async function applyPreset(settings: Settings, request: RunRequest, use?: "preview"): Promise<RunRequest> {
  if (settings.agent === undefined) return request;
  const preset = readPreset(settings.agent);
  const isAgent = basename(request.argv[0] ?? "") === preset.command;
  const args = isAgent ? request.argv.slice(1) : undefined;
  const route = await findRoute({ settings, request, preset, args, starts: use !== "preview" });
  // probe preset-sandbox-by-profile: [preset.innerSandbox]
  const innerSandbox = settings.traits.runsTools ? [preset.innerSandbox] : [];
  const adjustments = [...preset.adjustments, ...innerSandbox];
  const skipsArgs = !isAgent && adjustments.some((adjustment) => adjustment.args);
  return {
    ...request,
    read: preset.read.map(({ path }) => path.replace(/^~/, () => settings.homeRoot)),
    installed: installedPlaces(preset, settings),
    restrictions: (place) => restrictionsOf(preset, settings, args ?? [], place),
    allowHosts: [...preset.hosts.map(({ host }) => host), ...route.allowHosts],
    startUpHosts: args ? startUpHostsOf(preset, args) : [],
    injections: route.injections,
    warnings: [...(request.warnings ?? []), ...route.warnings, ...(skipsArgs ? [argsSkipped(preset)] : [])],
    hooks: [...(request.hooks ?? []), presetHooks({ settings, request, preset, route, adjustments, isAgent })],
  };
}

function startUpHostsOf({ startUpHosts = [] }: Preset, argv: string[]): string[] {
  return startUpHosts.filter(({ unless }) => !unless.some((word) => argv.includes(word))).map(({ host }) => host);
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
      // A person must not learn only at the end why the agent asks them to log in.
      if (process.stdout.isTTY) for (const warning of use.route.warnings) request.onWarning?.(warning);
      const { args, env, files = {} } = shapeCommand(use, command);
      const { setUpAgent } = await import("./set-up.js");
      const given = isAgent ? { preset: args, caller: request.argv.slice(1) } : undefined;
      const setUp = await setUpAgent(preset, { settings, directories, plan, cwd, env, files, hasSecretName }, given);
      markReported = setUp.markReported;
      if (isAgent) request.onAgentStart?.(describeStart(preset.command, use.route.injections, plan));
      return { args: setUp.args, env: { ...setUp.env, ...env }, warnings: setUp.warnings };
    },
    collect: async () => markReported(),
  };
}

/** The arguments and the variables that the preset's data and its route ask for. */
function shapeCommand({ settings, request, preset, route, adjustments }: PresetUse, command: CommandToPrepare): Shape {
  const fill = (text: string): string => text.replaceAll("{tmp}", () => command.directories.tmp);
  const args = adjustments.flatMap((adjustment) => adjustment.args ?? []).map(fill);
  const adjusted = adjustments.flatMap(({ env = {} }) =>
    Object.entries(env).map(([name, value]) => [name, fill(value)]),
  );
  const routed = route.shape(command);
  const chosen = { ...settings.env.set, ...request.env };
  // A key that no API uses must not get in through `env` either.
  const keys = [preset, ...(preset.providers ?? [])].flatMap(({ apis = [] }) => apis.map(({ keyEnv }) => keyEnv));
  const hidden = keys.filter((name) => name in chosen || settings.env.pass.includes(name)).map((name) => [name, ""]);
  const isLocal = (value: string): boolean =>
    command.apis.some(({ baseUrl }) => value.startsWith(new URL(baseUrl).origin));
  const standIns = Object.entries(routed.env).filter(([, value]) => value.endsWith(PLACEHOLDER_END) || isLocal(value));
  const entries = [...Object.entries(routed.env), ...adjusted, ...Object.entries(chosen), ...hidden, ...standIns];
  return { ...routed, args: [...args, ...routed.args], env: Object.fromEntries(entries) as Shape["env"] };
}

function argsSkipped({ command }: Preset): Warning {
  return {
    code: "AGENT_ARGS_SKIPPED",
    message: `The command is not ${command} itself, so it got the preset's hosts and variables but not its arguments. If it starts ${command}, the agent's own sandbox may fail. If so, run ${command} directly.`,
  };
}
