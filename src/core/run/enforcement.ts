import { throwProblems, type Warning } from "../contract/errors.js";
import type { Network } from "../contract/settings.js";
import { OWN_ARCHITECTURE } from "../enforce/syscalls.js";
import { ABI_CAP, kernelProblems, readFeatures } from "../helper/features.js";
import type { FilterFacts } from "../enforce/filter-facts.js";
import { landlockFor, type Landlock } from "../enforce/landlock.js";
import { buildFilter } from "../enforce/seccomp.js";
import type { Session } from "../helper/session.js";
import type { CageContext } from "./context.js";

/** What this kernel will enforce for one run. */
export interface Enforcement extends FilterFacts {
  landlock: Landlock;
  /** Whether the broker lists directories is known only with the plan. */
  filterFor(brokerLists: boolean): Buffer;
  warnings: Warning[];
}

const FLOOR_ONLY: Warning = {
  code: "BROKER_UNAVAILABLE",
  message:
    "No seccomp listener is available here, so the run has Landlock and seccomp alone. Secrets stay closed, but nothing can be created or removed " +
    "beside a secret or a protected file, or in /tmp; modes and times cannot be changed; there are no Unix sockets, and no TCP but under an " +
    "open network, where servers are not tied to this machine; denials are not reported; all of /proc that you can read is open, with the command lines of other programs.",
};

export async function chooseEnforcement(
  { settings, filters }: CageContext,
  session: Session,
  network: Network,
): Promise<Enforcement> {
  const features = await readFeatures(session, settings.hostEnv);
  throwProblems(kernelProblems(settings, features, network.mode === "allow"));
  const facts: FilterFacts = {
    architecture: OWN_ARCHITECTURE,
    landlockAbi: features.landlockAbi,
    broker: features.listener,
    pidfdGetfd: features.pidfdGetfd,
    openNetwork: network.mode === "open",
    ownUnixSockets: settings.unixSockets === "own",
    debug: settings.debug,
  };
  const filterFor = (brokerLists: boolean): Buffer => {
    const key = JSON.stringify({ ...facts, brokerLists });
    const filter = filters.get(key) ?? buildFilter({ ...facts, brokerLists });
    filters.set(key, filter);
    return filter;
  };
  const capped = features.landlockAbi < (await session.features).landlockAbi;
  return {
    ...facts,
    landlock: landlockFor(facts.landlockAbi, facts.openNetwork),
    filterFor,
    warnings: [
      ...(facts.broker ? [] : [FLOOR_ONLY]),
      ...(capped
        ? [
            {
              code: "ABI_CAPPED",
              message: `${ABI_CAP} holds Landlock at ABI ${facts.landlockAbi}, below what this kernel has.`,
            },
          ]
        : []),
    ],
  };
}
