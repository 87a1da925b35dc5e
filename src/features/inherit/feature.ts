import { readProfileData } from "../../core/installation.js";
import { readGitSources, type GitSource } from "../../core/policy/git/user-sources.js";
import { isReadable } from "../../core/policy/grants.js";
import { outermost } from "../../core/base/paths.js";
import type { Feature, Hooks } from "../../core/run/feature.js";
import { carryGit } from "./git/carry.js";
import { gitDefaults, type GitDefaults } from "./git/defaults.js";
import { ignoreNewSecrets, sealedGit, type SealedGit } from "./git/sealed.js";
import { inheritRegistries } from "./registries/home.js";
import { registrySources, searchedFiles } from "./registries/sources.js";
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

function inheritHooks(searchPath: string[]): Hooks {
  const data = readProfileData<InheritData>("inherit");
  let sources: GitSource[] = [];
  let defaults: GitDefaults;
  let git: SealedGit | undefined;
  return {
    readable(site, holes) {
      sources = readGitSources(site);
      const { named, programs } = carryGit(site, data.git, sources, holes, searchPath);
      return [
        ...outermost(named).map((path) => ({ path, rule: "git-setting" as const })),
        ...programs.map((path) => ({ path, rule: "toolchain" as const })),
      ];
    },
    surveyed(policy) {
      defaults = gitDefaults(policy, data.git, carryGit(policy.site, data.git, sources, policy.holes, searchPath));
      return defaults.warnings;
    },
    async prepare(run) {
      const { policy, directories } = run;
      git = sealedGit(run, data.git, defaults);
      const managers = registrySources(policy.site, policy.holes, data.registries);
      const registries = await inheritRegistries(run, managers);
      const searched = searchedFiles(policy.site, managers);
      return {
        // What the config or the request sets stays as it is.
        env: { ...registries.env, ...git?.env, ...run.env },
        warnings: registries.warnings,
        standInPaths: [...searched.keys()].filter((path) => !isReadable(policy, path)),
        answerers: {
          async "stand-in"({ path }, { thread }) {
            const manager = searched.get(path);
            if (!manager || isReadable(policy, path)) return undefined;
            const { serveEmptyFile } = await import("./registries/stand-in.js");
            return serveEmptyFile(run, manager, path, thread);
          },
        },
        onNewSecrets: (paths) => ignoreNewSecrets(policy.site, directories.sealed, paths),
      };
    },
    start: () => git?.write(),
  };
}
