import { programPaths } from "../../core/policy/toolchains.js";
import type { Feature, Hooks } from "../../core/run/feature.js";

/** Leads the run's git and gh to the proxy, for the repositories of the `git` setting. */
export const forges: Feature = {
  hooksFor: ({ settings, searchPath }) => (settings.git.length > 0 ? forgeHooks(searchPath) : undefined),
};

function forgeHooks(searchPath: string[]): Hooks {
  return {
    // What stands in for ssh is a script for Node.
    readable(site) {
      if (site.settings.git.every(({ tokenEnv }) => tokenEnv !== undefined)) return [];
      return programPaths(site, process.execPath, searchPath).map((path) => ({ path, rule: "toolchain" }));
    },
    async prepare(run) {
      const { proxy } = run;
      if (!proxy?.forges) return {};
      const { placeTransports } = await import("./transports.js");
      const env = await placeTransports(run, proxy.forges, proxy.port);
      if (proxy.forges.hubs.length === 0) return { env };
      const { placeGh } = await import("./gh.js");
      return { env: { ...env, ...(await placeGh(run, proxy, proxy.forges)) } };
    },
  };
}
