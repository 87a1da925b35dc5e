// What the adapters for both SDKs share. Each process that an SDK asks for becomes one run, in a cage of its own.
import { basename } from "node:path";
import { createRedactor } from "../core/secrets/redact.js";
import { judgeEnding } from "../agents/turn/failure.js";
import { CageError } from "../core/contract/errors.js";
import { resolveSettings } from "../core/config/settings.js";
import type { CageConfig, ConfigOrigin } from "../core/contract/config.js";
import type { Report } from "../core/contract/report.js";
import type { Settings } from "../core/contract/settings.js";
import { explainUnder } from "../inspect/preview.js";

/** Why each of an SDK's options cannot be honoured, with the remedy. */
export type Refusals = Record<string, string>;

export const ENV_REFUSAL: string =
  "the cage makes the environment. Name variables in the config's env, and give the environment that it picks from, keys included, as env in the third argument";

const NO_QUEUE = "each process has a cage of its own, so nothing would queue. Limit the calls yourself";
const CONFIG_REFUSALS: Refusals = {
  maxConcurrent: NO_QUEUE,
  maxQueued: NO_QUEUE,
  codex: "it is for cage.codex() and conversations. Use the SDK's own options",
};

export function settingsFor(
  agent: "claude" | "codex",
  config: CageConfig,
  origin: ConfigOrigin & { configFile?: string },
): Settings {
  refuseOptions(config, CONFIG_REFUSALS, "The setting");
  if ((config.agent ?? agent) !== agent) throw refusal("The setting agent", `this SDK starts ${agent}. Remove it`);
  const settings = resolveSettings({ ...config, agent }, origin);
  if (settings.traits.usersWorkspace) return settings;
  const why = "an SDK expects its directory and its sessions to last. Use project, or cage.conversation()";
  throw refusal(`The profile ${settings.profile}`, why);
}

export function refuseOptions(options: object, refusals: Refusals, kind = "The option"): void {
  for (const [name, value] of Object.entries(options)) {
    if (value !== undefined && Object.hasOwn(refusals, name)) throw refusal(`${kind} ${name}`, refusals[name] ?? "");
  }
}

/** A preset knows its agent by name, and would leave another command without the arguments that it needs. */
export function checkProgram(path: string, agent: string): void {
  if (basename(path) !== agent)
    throw refusal(`The program ${path}`, `it is not called ${agent}. Name a program with that file name`);
}

/** An agent passes over a file that it cannot read, and an SDK's option never widens the cage. */
export async function requireReadable(settings: Settings, option: string, paths: string[]): Promise<void> {
  if (paths.length === 0) return;
  const closed = (await explainUnder(settings, paths)).find(({ read }) => !read);
  if (!closed) return;
  throw refusal(option, `the cage cannot read ${closed.path}. Add it to read or writeAllowlist in the config`);
}

/** Why the cage ended a run, if it did. An SDK would see only a signal. */
export function cageEnding(title: string, report: Report): CageError | undefined {
  if (["exited", "signaled", "cancelled"].includes(report.outcome)) return undefined;
  const failure = judgeEnding(title, report, "", createRedactor([]));
  return failure && new CageError(failure.code, failure.message, { reason: failure.reason, started: true, report });
}

export function refusal(what: string, why: string): CageError {
  return new CageError("CONFIG_INVALID", `${what} cannot be used with a caged SDK: ${why}.`);
}
