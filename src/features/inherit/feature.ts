import { readProfileData } from "../../core/installation.js";
import { readGitSources, type GitSource } from "../../core/policy/git/user-sources.js";
import { isReadable } from "../../core/policy/grants.js";
import type { Holes } from "../../core/policy/holes.js";
import type { Site } from "../../core/policy/site.js";
import type { Feature, Hooks } from "../../core/run/feature.js";
import { carryGit } from "./git/carry.js";
import { gitDefaults, type GitDefaults } from "./git/defaults.js";
import { ignoreNewSecrets, sealedGit, type SealedGit } from "./git/sealed.js";
import { namedByTools, prepareTools, searchedFiles } from "./registries/hooks.js";
import { NamedPaths } from "./shared/named.js";
import type { InheritData } from "./shared/schema.js";

/** Carries the user's settings of git and the package managers into the run's own HOME, without their credentials. */
export const inherit: Feature = {
  hooksFor: ({ settings, searchPath }) => (settings.traits.runsTools ? inheritHooks(searchPath) : undefined),
  async stores() {
    const { INHERITED } = await import("./agents/record.js");
    return [INHERITED];
  },
  async profiles() {
    const { INHERIT_SCHEMA } = await import("./shared/schema.js");
    return { inherit: INHERIT_SCHEMA };
  },
};

/** The settings are read twice: before the walk for what to grant, and after it, when all holes are known. */
function inheritHooks(searchPath: string[]): Hooks {
  const data = readProfileData<InheritData>("inherit");
  const forGit = (site: Site, holes: Holes): NamedPaths => new NamedPaths(site, holes, searchPath, "git-setting");
  const forTools = (site: Site, holes: Holes): NamedPaths => new NamedPaths(site, holes, searchPath, "tool-setting");
  let sources: GitSource[] = [];
  let named: NamedPaths;
  let defaults: GitDefaults;
  let git: SealedGit | undefined;
  return {
    async readable(site, holes) {
      sources = readGitSources(site);
      named = forGit(site, holes);
      carryGit(site, data.git, sources, holes, named);
      const byGit = site.settings.inherit.includes("git") ? named.readable : [];
      return [...byGit, ...(await namedByTools({ site, holes, data, named: forTools(site, holes) }))];
    },
    surveyed(policy) {
      const { site, holes } = policy;
      defaults = gitDefaults(policy, data.git, carryGit(site, data.git, sources, holes, forGit(site, holes)));
      return defaults.warnings;
    },
    async prepare(run) {
      const { policy, directories } = run;
      const { site, holes } = policy;
      git = sealedGit(run, data.git, defaults);
      named.linkSpellings(run);
      // git passes over hooks and includes that are missing. Those that it may not use are refused, by name.
      for (const path of defaults.namedInHome) run.home.link({ path, target: `${site.settings.homeRoot}/${path}` });
      const tools = await prepareTools(run, { site, holes, data, named: forTools(site, holes) });
      const searched = searchedFiles(site, holes, tools.sources);
      return {
        // What the config or the request sets stays as it is.
        env: { ...tools.env, ...git?.env, ...run.env },
        warnings: tools.warnings,
        standInPaths: [...searched.keys()].filter((path) => !isReadable(policy, path)),
        answerers: {
          async "stand-in"({ path }, { thread }) {
            const manager = searched.get(path);
            if (!manager || isReadable(policy, path)) return undefined;
            const { serveEmptyFile } = await import("./registries/stand-in.js");
            return serveEmptyFile(run, manager, path, thread);
          },
        },
        onNewSecrets: (paths) => ignoreNewSecrets(site, directories.sealed, paths),
      };
    },
    start: () => git?.write(),
  };
}
