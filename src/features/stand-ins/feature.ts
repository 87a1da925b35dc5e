import type { Feature, Hooks } from "../../core/run/feature.js";
import { standInsFor, type StandIns } from "./paths.js";

/** Gives a program that opens a closed dotenv file, or a closed part of git's config, a harmless file in its place. */
export const standIns: Feature = { hooksFor: standInHooks };

function standInHooks(): Hooks {
  let paths: StandIns;
  return {
    surveyed(policy, survey) {
      paths = standInsFor(policy, survey);
      return [];
    },
    async prepare(run) {
      return {
        standInPaths: [...paths.linked, ...paths.gitIncludes],
        answerers: {
          async "stand-in"(file, { thread }) {
            const { serveStandIn } = await import("./serve.js");
            return serveStandIn(run, paths, file, thread);
          },
        },
      };
    },
  };
}
