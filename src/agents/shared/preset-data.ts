import { readProfileData } from "../../core/installation.js";
import { CageError } from "../../core/contract/errors.js";
import type { Preset } from "./preset-schema.js";

export type { Adjustment, Inheritance, Preset, PresetApi } from "./preset-schema.js";

export const PRESET_NAMES = ["codex", "claude", "gemini", "opencode"];

export function readPreset(name: string): Preset {
  if (PRESET_NAMES.includes(name)) return readProfileData<Preset>(`agents/${name}`);
  const message = `There is no agent preset ${JSON.stringify(name)}. Choose one of ${PRESET_NAMES.join(", ")}.`;
  throw new CageError("CONFIG_INVALID", message);
}
