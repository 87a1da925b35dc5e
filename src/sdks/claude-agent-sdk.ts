// The entry point runcage/claude-agent-sdk.
import { resolve } from "node:path";
import { currentDirectory } from "../core/config/paths.js";
import type { CageConfig, ConfigOrigin } from "../core/contract/config.js";
import type { Report } from "../core/contract/report.js";
import { openCage } from "../cage.js";
import {
  checkProgram,
  ENV_REFUSAL,
  refusal,
  refuseOptions,
  requireReadable,
  settingsFor,
  type Refusals,
} from "./caged.js";
import { CagedProcess } from "./caged-process.js";

export interface ClaudeCageOptions extends ConfigOrigin {
  /** Gets the report of each run. Default: its warnings go to `process.emitWarning`. */
  onReport?: (report: Report) => void;
  /** The servers from `createSdkMcpServer` that may be used, though their tools run in this process. */
  uncagedServers?: string[];
}

/** What the SDK passes to `spawnClaudeCodeProcess`. */
export interface SpawnRequest {
  command: string;
  args: string[];
  env: Record<string, string | undefined>;
  signal: AbortSignal;
}

/** Those of the SDK's options that the cage has a say in. */
interface Known {
  cwd?: string;
  additionalDirectories?: string[];
  projectConfigRoot?: string;
  plugins?: { path: string }[];
  mcpServers?: Record<string, { type?: string }>;
  sandbox?: { enabled?: boolean };
  settings?: string | Pick<Known, "sandbox">;
  settingsDelivery?: string;
  stderr?: (text: string) => void;
  systemPrompt?: string | string[] | { type: string; append?: string };
}

const NATIVE = "only the native claude is started. Remove it";
const REFUSALS: Refusals = {
  env: ENV_REFUSAL,
  spawnClaudeCodeProcess: "it would replace the cage. Remove it",
  executable: NATIVE,
  executableArgs: NATIVE,
  sessionStore: "the SDK would look for sessions outside the cage's home. Remove it: resume works without it",
  debugFile: "the cage may not be able to write it. Use debug with stderr",
};
const OWN_SANDBOX = "Claude Code's own sandbox cannot start in the cage. Put its rules into the config";

/** The options for `query()` that make it start Claude Code in a cage. */
export function cagedOptions<Options extends object = object>(
  config: CageConfig = {},
  options: Options = {} as Options,
  { onReport = emitWarnings, uncagedServers = [], ...origin }: ClaudeCageOptions = {},
): Options & { spawnClaudeCodeProcess: (request: SpawnRequest) => CagedProcess } {
  // An option that is null counts as left out.
  const known: Known = Object.fromEntries(Object.entries(options).filter(([, value]) => value !== null));
  checkOptions(known, uncagedServers);
  const cwd = resolve(currentDirectory(origin.cwd), known.cwd ?? ".");
  const settings = settingsFor("claude", config, { ...origin, cwd });
  const { additionalDirectories = [], plugins = [], projectConfigRoot = [] } = known;
  const paths = { additionalDirectories, plugins: plugins.map(({ path }) => path), projectConfigRoot };
  const onStderr = known.stderr ?? ((text: string): unknown => process.stderr.write(text));
  const prompt = appendedAsArgument(known);

  const spawnClaudeCodeProcess = ({ command, args, env, signal }: SpawnRequest): CagedProcess =>
    new CagedProcess({ signal, onStderr, onReport }, async (stop) => {
      checkProgram(command, "claude");
      for (const [name, given] of Object.entries(paths)) {
        await requireReadable(
          settings,
          `The option ${name}`,
          [given].flat().map((path) => resolve(cwd, path)),
        );
      }
      const added = Object.entries(env).filter((entry): entry is [string, string] => entry[1] !== undefined);
      const cage = await openCage(settings);
      return cage.spawn([command, ...args, ...prompt.args], { cwd, env: Object.fromEntries(added), signal: stop });
    });
  // From an empty environment the SDK passes on only its own variables, and none of this process's secrets.
  // probe sdk-environment-empty: without env: {}
  return { ...(known as Options), ...prompt.options, cwd, env: {}, spawnClaudeCodeProcess };
}

/** The SDK sends `append` in a message, where it would replace the briefing. As an argument it is merged with it. */
function appendedAsArgument({ systemPrompt }: Known): { options: object; args: string[] } {
  if (typeof systemPrompt !== "object" || !("append" in systemPrompt)) return { options: {}, args: [] };
  const { append, ...rest } = systemPrompt;
  return { options: { systemPrompt: rest }, args: append ? ["--append-system-prompt", append] : [] };
}

function checkOptions(options: Known, uncagedServers: string[]): void {
  refuseOptions(options, REFUSALS);
  const { sandbox, settings, settingsDelivery, mcpServers = {} } = options;
  if (sandbox && sandbox.enabled !== false) throw refusal("The option sandbox", OWN_SANDBOX);
  if (typeof settings === "object" && settings.sandbox?.enabled) throw refusal("settings.sandbox", OWN_SANDBOX);
  if (settingsDelivery === "initialize") {
    throw refusal("The option settingsDelivery", "runcage merges the settings with its own, as an argument. Remove it");
  }
  for (const [name, { type }] of Object.entries(mcpServers)) {
    if (type !== "sdk") continue;
    // probe sdk-uncaged-servers: true
    if (uncagedServers.includes(name)) continue;
    const why = "its tools would run in this process, uncaged. If that is meant, list it in uncagedServers";
    throw refusal(`The server ${JSON.stringify(name)}`, why);
  }
}

function emitWarnings({ warnings }: Report): void {
  for (const { code, message } of warnings) process.emitWarning(message, { type: "RuncageWarning", code });
}
