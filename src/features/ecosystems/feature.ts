import { readProfileData } from "../../core/installation.js";
import type { Readable } from "../../core/policy/plan-hooks.js";
import type { Feature, Hooks } from "../../core/run/feature.js";
import { ecosystemNames, ecosystemsInUse, locateCaches, type InUse, type Located } from "./caches.js";
import { environmentOfProject, type CondaEnvironment } from "./conda.js";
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
  let conda: CondaEnvironment | undefined;
  let inUse: InUse[] = [];
  return {
    names: ecosystemNames(Object.values(data)),
    readable(site, holes) {
      located = locateCaches(site, holes, data);
      conda = data.conda && environmentOfProject(site, data.conda);
      return [
        ...located.flatMap(({ readable }) => readable.map((path): Readable => ({ path, rule: "download-cache" }))),
        ...(conda?.readable ?? []).map((path): Readable => ({ path, rule: "toolchain" })),
      ];
    },
    surveyed({ site }, { named }) {
      inUse = ecosystemsInUse(site, located, named, searchPath);
      return [];
    },
    async prepare(run) {
      const env = withEcosystems(run, inUse);
      // conda makes a new environment in the first of these.
      if (conda) env.CONDA_ENVS_PATH ??= `${run.directories.home}/.local/share/conda-envs:${conda.parent}`;
      return prepareEcosystems({ ...run, env }, inUse);
    },
  };
}
