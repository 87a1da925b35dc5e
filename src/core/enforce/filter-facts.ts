import type { Architecture } from "./syscalls.js";

/** What the filter depends on. */
export interface FilterFacts {
  architecture: Architecture;
  landlockAbi: number;
  broker: boolean;
  pidfdGetfd: boolean;
  openNetwork: boolean;
  ownUnixSockets: boolean;
  debug?: boolean;
  /** Some directories can be listed only through the broker. */
  brokerLists?: boolean;
}
