import { CageError, type Warning } from "../../core/contract/errors.js";
import type { CommandToPrepare, Injection, RunRequest } from "../../core/contract/run.js";
import type { Settings } from "../../core/contract/settings.js";
import type { Preset } from "../shared/preset-data.js";

export type Variables = Record<string, string>;

export interface RouteRequest {
  settings: Settings;
  request: RunRequest;
  preset: Preset;
  /** The arguments, if the command is the agent itself. */
  args: string[] | undefined;
  /** False for a plan or a check, which asks no server. */
  starts: boolean;
}

/** How one run of an agent reaches its model. */
export interface Route {
  injections: Injection[];
  allowHosts: string[];
  warnings: Warning[];
  /** Why it cannot. */
  obstacle?: Obstacle | undefined;
  /** What the command is given for it, once the proxy listens. */
  shape(command: CommandToPrepare): Shape;
}

export interface Shape {
  args: string[];
  env: Variables;
  /** For the run's HOME, by path. */
  files?: Variables;
}

export interface Obstacle {
  kind: "missing" | "damaged" | "expired" | "provider";
  /** One line, with the cause and the remedy. */
  message: string;
}

export function errorFor({ kind, message }: Obstacle): CageError {
  if (kind === "provider") return new CageError("CONFIG_INVALID", message);
  return new CageError(kind === "expired" ? "AGENT_FAILED" : "CONFIG_INVALID", message, { reason: "auth" });
}

export function warningFor({ kind, message }: Obstacle): Warning {
  return { code: kind === "provider" ? "PROVIDER_UNAVAILABLE" : "NO_LOGIN", message };
}

export function blocked(obstacle: Obstacle | undefined, args: string[] = []): Route {
  return { injections: [], allowHosts: [], warnings: [], obstacle, shape: () => ({ args, env: {} }) };
}
