import type { Feature, Hooks } from "../../core/run/feature.js";
import { standInsFor, type StandIns } from "./paths.js";
import { withheldWarnings, type Withheld } from "./withheld.js";

/** Gives a program that opens a dotenv file, a file with a token in it or a closed part of git's config a harmless file in its place. */
export const standIns: Feature = {
  hooksFor: standInHooks,
  async profiles() {
    const { DOTENV_SCHEMA } = await import("./schema.js");
    return { dotenv: DOTENV_SCHEMA };
  },
};

function standInHooks(): Hooks {
  let paths: StandIns;
  const withheld: Withheld = new Map();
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
            return serveStandIn({ run, standIns: paths, withheld }, file, thread);
          },
        },
      };
    },
    finish: async () => ({ warnings: withheldWarnings(withheld) }),
  };
}
