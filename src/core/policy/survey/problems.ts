import type { Problem, Warning } from "../../contract/errors.js";
import { expandHome, isBelow, isWithinAny } from "../../base/paths.js";
import type { Settings } from "../../contract/settings.js";
import { surveyAreas, type Areas } from "./areas.js";
import { loadPolicyData, type PolicyData } from "../data.js";
import type { Disk } from "../disk.js";
import { whyNotReadable } from "../grants.js";
import { fixedPartOf } from "../not-secret.js";
import { whyNotReachable } from "../services.js";
import { crontabFor } from "../startup/crontab.js";

type ListName = "read" | "protect" | "secrets" | "addDirs" | "writeAllowlist" | "notSecret" | "allowSockets";

const MISSING = "does not exist, and the run cannot create it. Check the spelling.";

/** For each list of the config, why one of its entries does nothing, with the remedy. */
const WHY_IDLE: Record<ListName, (areas: Areas, entry: string) => string | undefined> = {
  read({ site, holes }, path) {
    const writable = isWithinAny(site.disk.trace(path).real, site.trees);
    return (
      whyNotReadable(site, holes, path) ?? (writable ? "is writable, and so readable already. Remove it." : undefined)
    );
  },
  protect({ site }, path) {
    const { real, stats } = site.disk.trace(path);
    if (isWithinAny(real, site.trees) || site.holdsTree(real)) return stats ? undefined : MISSING;
    return "lies in no writable tree, so it is not writable anyway. Check the path.";
  },
  allowSockets: whyNotReachable,
  secrets: ({ site }, path) => (site.disk.trace(path).stats ? undefined : MISSING),
  addDirs({ site }, entry) {
    const { real } = site.disk.trace(entry);
    const isWritable = real === site.roots.workspace || site.trees.some((tree) => isBelow(real, tree));
    return isWritable ? "is in another writable tree already. Remove it." : undefined;
  },
  writeAllowlist({ site }, written) {
    const path = expandHome(written, site.settings.homeRoot);
    return site.trees.some((tree) => isBelow(path, tree)) ? "lies inside another writable tree. Remove it." : undefined;
  },
  notSecret({ site, holes }, glob) {
    const { path } = fixedPartOf(glob);
    const hole = path.startsWith("/") ? holes.around(site.disk.trace(path).real) : undefined;
    if (hole?.kind !== "secret") return undefined;
    return `is inside the closed area ${hole.path} (${hole.rule}), which stays closed. Remove it.`;
  },
};

/** What is wrong with the workspace and the allowlist, and which entries have no effect. Changes nothing. */
export async function policyProblems(
  settings: Settings,
  data: PolicyData = loadPolicyData(),
  disk?: Disk,
): Promise<{ problems: Problem[]; warnings: Warning[] }> {
  const areas = surveyAreas(settings, data, await crontabFor(settings), undefined, disk);
  return { problems: areas.problems, warnings: [...areas.warnings, ...idleEntries(areas), ...idleSettings(areas)] };
}

function idleEntries(areas: Areas): Warning[] {
  return (Object.keys(WHY_IDLE) as ListName[]).flatMap((name) =>
    areas.site.settings[name].flatMap((entry, index): Warning | [] => {
      const cause = WHY_IDLE[name](areas, entry);
      return cause ? { code: "NO_EFFECT", message: `${name} entry ${entry} ${cause}`, key: [name, index] } : [];
    }),
  );
}

function idleSettings({ site: { settings, trees, disk } }: Areas): Warning[] {
  const { gatewayRepo, protectStartup } = settings;
  if (!protectStartup && trees.length === 0 && !gatewayRepo) {
    const message = "protectStartup: false opens files only in writable trees, and this config has none. Remove it.";
    return [{ code: "NO_EFFECT", message, key: ["protectStartup"] }];
  }
  if (!gatewayRepo || disk.trace(gatewayRepo).stats) return [];
  const message = `gatewayRepo entry ${gatewayRepo} does not exist. Name the gateway's checkout.`;
  return [{ code: "NO_EFFECT", message, key: ["gatewayRepo"] }];
}
