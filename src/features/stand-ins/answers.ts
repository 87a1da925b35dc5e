import type { Answerers } from "../../core/helper/questions.js";
import type { Places } from "../../core/policy/places.js";
import type { Policy } from "../../core/policy/policy.js";
import type { Denials } from "../../core/run/denials.js";

/** How a run answers its broker's questions about secrets. Most runs ask none. */
export function secretAnswerers(policy: Policy, places: Places, denials: Denials): Answerers {
  return {
    async "stand-in"(path, { thread }) {
      const { serveStandIn } = await import("./serve.js");
      return serveStandIn({ policy, directory: places.privateDirectory, denials }, path, thread);
    },
    async "new-secrets"(paths) {
      const { ignoreNewSecrets } = await import("../../core/run/new-secrets.js");
      ignoreNewSecrets(policy.site, places.directories.sealed, paths);
      return { allowed: true };
    },
  };
}
