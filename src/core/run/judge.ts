import type { FilterFacts } from "../enforce/filter-facts.js";
import { landlockFor } from "../enforce/landlock.js";
import type { Planned } from "../enforce/planner.js";
import { withPreview } from "../enforce/preview.js";
import { buildFilter } from "../enforce/seccomp.js";
import { OWN_ARCHITECTURE } from "../enforce/syscalls.js";
import { readFeatures } from "../helper/features.js";
import type { Judgement } from "../helper/judge.js";
import type { RunSpec } from "../policy/spec.js";
import { hooksOf, type Feature } from "./feature.js";
import { launchOf } from "./launch.js";

/**
 * Plans the run, and asks the code that would enforce it about canonical paths. Changes nothing. A path that ends in a
 * slash stands for a new file in that directory.
 */
export function judgePaths(
  spec: RunSpec,
  features: Feature[],
  paths: string[],
): Promise<Planned & { judgements: Judgement[] }> {
  return withPreview(spec, hooksOf(features, spec), async (planned, session) => {
    const features = await readFeatures(session, spec.settings.hostEnv);
    // The broker's part of the plan names the rules, so it goes along even where there can be no broker. And a machine
    // that can run nothing still gets an answer.
    const facts: FilterFacts = {
      architecture: OWN_ARCHITECTURE,
      landlockAbi: Math.max(features.landlockAbi, 1),
      broker: true,
      pidfdGetfd: features.pidfdGetfd,
      openNetwork: planned.plan.network.mode === "open",
      ownUnixSockets: planned.plan.unixSockets === "own",
    };
    const landlock = landlockFor(facts.landlockAbi, facts.openNetwork);
    const enforcement = { ...facts, landlock, filterFor: () => buildFilter(facts), warnings: [] };
    const launch = launchOf(planned, enforcement, { argv: ["true"], env: {} }, []);
    return { ...planned, judgements: await session.judge(launch, paths, !features.listener) };
  });
}
