import * as z from "zod/mini";
import { configSchema } from "./schema.js";

const DESCRIPTIONS: Record<string, string> = {
  profile: "project: a person's agent in a checkout. tools: a gateway's run with a shell. text: one without tools.",
  agent: "A preset: codex, claude, gemini or opencode.",
  homeRoot: "What ~ means. Default: $HOME.",
  workspace: "The project profile's writable tree. Default: the checkout around the current directory.",
  stateDir: "Holds the audit log, the signing key and private homes. Default: ~/.local/state/runcage.",
  workspaceRoot: "Holds each run's directories. Default: runs, in stateDir.",
  gatewayRepo: "The caller's own checkout, which is closed with its siblings.",
  writeAllowlist: "More writable directories, below the home root.",
  read: "More paths to read.",
  protect: "More paths that cannot be written.",
  secrets: "More paths that can be neither read nor written.",
  notSecret: "Globs of files that only look like secrets.",
  protectStartup: "Keeps files that something outside will run later from being written. Default: true.",
  env: "Variables to pass on from outside, and variables to set.",
  network: "none (the default), open, or the hosts to allow.",
  inject: "APIs whose key the proxy adds, so that it never enters the cage.",
  unixSockets: "own: sockets that the run itself bound. none: no Unix sockets.",
  limits: 'Each with its unit, such as "10m", "2GiB" or "200%", or "none".',
  scope: "Whether a run needs a systemd scope.",
  broker: "auto lets a run go on without the broker where it cannot be had.",
  minLandlockAbi: "The oldest Landlock ABI to accept. Default: 2.",
  maxConcurrent: "Runs at once in one cage. Default: 256.",
  maxQueued: "Runs that may wait in one cage. Default: 1024.",
  codex: "How runcage codex starts Codex and logs in.",
};

/** The JSON Schema of a config file, for editors. */
export function configJsonSchema(): Record<string, unknown> {
  const schema = z.toJSONSchema(configSchema(), { target: "draft-7" });
  for (const [name, property] of Object.entries(schema.properties ?? {})) {
    if (typeof property === "object" && name in DESCRIPTIONS) property.description = DESCRIPTIONS[name];
  }
  return { ...schema, title: "runcage config", allowComments: true, allowTrailingCommas: true };
}
