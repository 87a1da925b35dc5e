import { readProfileData } from "../config/installation.js";
import { CageError } from "../base/errors.js";

/** In arguments and values, `{tmp}` is the run's temporary directory, and `{baseUrl}` is an API's local URL. */
export interface Adjustment {
  /** Put before the caller's arguments. */
  args?: string[];
  env?: Record<string, string>;
  reason: string;
}

/** Its adjustment applies only if the key is set, and so is injected. */
export interface PresetApi extends Adjustment {
  keyEnv: string;
  baseUrlEnv: string;
  baseUrl: string;
  header: string;
}

export interface Preset {
  command: string;
  read: { path: string; reason: string }[];
  hosts: { host: string; reason: string }[];
  pass: { name: string; reason: string }[];
  apis: PresetApi[];
  adjustments: Adjustment[];
  innerSandbox: Adjustment;
}

export const PRESET_NAMES = ["codex", "claude", "gemini", "opencode"];

export function readPreset(name: string): Preset {
  if (PRESET_NAMES.includes(name)) return readProfileData<Preset>(`agents/${name}`);
  const message = `There is no agent preset ${JSON.stringify(name)}. Choose one of ${PRESET_NAMES.join(", ")}.`;
  throw new CageError("CONFIG_INVALID", message);
}
