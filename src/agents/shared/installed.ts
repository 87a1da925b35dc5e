import { expandHome } from "../../core/base/paths.js";
import type { Settings } from "../../core/contract/settings.js";
import type { Preset } from "./preset-data.js";

/** Where the agent's own installer puts it, inside the directory that also holds its login. */
export function installedPlaces({ installed, inherit }: Preset, { homeRoot, hostEnv }: Settings): string[] {
  const moved = inherit && hostEnv[inherit.directoryEnv];
  return installed.flatMap(({ path }) => [
    expandHome(path, homeRoot),
    ...(moved?.startsWith("/") ? [path.replace(`~/${inherit?.directory}`, () => moved)] : []),
  ]);
}
