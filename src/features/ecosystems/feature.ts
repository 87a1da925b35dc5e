import { readProfileData } from "../../core/installation.js";
import type { Feature, Hooks } from "../../core/run/feature.js";
import { ecosystemNames, ecosystemsInUse, locateCaches, type InUse, type Located } from "./caches.js";
import { prepareEcosystems } from "./prepare.js";
import type { Ecosystems } from "./schema.js";
import { withEcosystems } from "./variables.js";

/** Lets package managers find what the user has downloaded, and keeps their stores from being written. */
export const ecosystems: Feature = {
  hooksFor: ({ settings, searchPath }) => (settings.traits.runsTools ? ecosystemHooks(searchPath) : undefined),
  async stores() {
    const { UNSHARED } = await import("./unshare.js");
    return [UNSHARED];
  },
  async profiles() {
    const { ECOSYSTEMS_SCHEMA } = await import("./schema.js");
    return { ecosystems: ECOSYSTEMS_SCHEMA };
  },
};

function ecosystemHooks(searchPath: string[]): Hooks {
  const data = readProfileData<Ecosystems>("ecosystems");
  let located: Located[] = [];
  let inUse: InUse[] = [];
  return {
    names: ecosystemNames(Object.values(data)),
    readable(site, holes) {
      located = locateCaches(site, holes, data);
      return located.flatMap(({ readable }) => readable.map((path) => ({ path, rule: "download-cache" as const })));
    },
    surveyed({ site }, { named }) {
      inUse = ecosystemsInUse(site, located, named, searchPath);
      return [];
    },
    async prepare(run) {
      const warnings = await prepareEcosystems(run, inUse);
      return { env: withEcosystems(run, inUse), warnings };
    },
  };
}
