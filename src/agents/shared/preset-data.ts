import { PRESET_NAMES } from "../../core/contract/settings.js";
import { expandHome } from "../../core/base/paths.js";
import { CageError } from "../../core/contract/errors.js";
import type { Settings } from "../../core/contract/settings.js";
import { readProfileData } from "../../core/installation.js";
import type { Preset } from "./preset-schema.js";

export type { Adjustment, Preset, PresetApi, PresetProvider } from "./preset-schema.js";

export function readPreset(name: string): Preset {
  if (PRESET_NAMES.includes(name)) return readProfileData<Preset>(`agents/${name}`);
  const message = `There is no agent preset ${JSON.stringify(name)}. Choose one of ${PRESET_NAMES.join(", ")}.`;
  throw new CageError("CONFIG_INVALID", message);
}

/** Where the agent's own installer puts it, inside the directory that also holds its login. */
export function installedPlaces({ installed, inherit }: Preset, { homeRoot, hostEnv }: Settings): string[] {
  const moved = inherit && hostEnv[inherit.directoryEnv];
  return installed.flatMap(({ path }) => [
    expandHome(path, homeRoot),
    ...(moved?.startsWith("/") ? [path.replace(`~/${inherit?.directory}`, () => moved)] : []),
  ]);
}
