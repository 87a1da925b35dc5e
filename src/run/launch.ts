import { CageError } from "../base/errors.js";
import type { Plan } from "../contract/plan.js";
import type { BrokerNeeds } from "../enforce/broker-needs.js";
import type { Landlock } from "../enforce/landlock.js";
import type { BrokerLaunch, Launch, LaunchRule } from "../helper/plan-message.js";
import type { Endpoint } from "../helper/questions.js";

export interface Order extends Omit<Launch, "limits" | "rules" | "broker" | "landlock"> {
  plan: Plan;
  /** Undefined without a broker. */
  broker: BrokerNeeds | undefined;
  landlock: Landlock;
  endpoints: Endpoint[];
  pidfdGetfd: boolean;
}

/** Puts a plan into the helper's terms. */
export function launchOf(order: Order): Launch {
  const { plan, landlock, broker } = order;
  const { limits } = plan;
  if (limits.addressSpace !== undefined && plan.profile !== "text") {
    throw new CageError("CONFIG_INVALID", "limits.addressSpace works only in the text profile. Use limits.memory.");
  }
  const rules: LaunchRule[] = [];
  for (const { path, access, identity, root } of plan.rules)
    rules.push({ path, kind: root ? "root" : "sibling", rights: landlock.rights[access], identity });
  for (const { path, kind, access, identity } of broker?.rules ?? [])
    rules.push({ path, kind, rights: landlock.rights[access], identity });
  return { ...order, limits, rules, broker: broker && brokerLaunch(order, broker) };
}

function brokerLaunch({ plan, endpoints, pidfdGetfd }: Order, needs: BrokerNeeds): BrokerLaunch {
  return {
    openNetwork: plan.network.mode === "open",
    ownUnixSockets: plan.unixSockets === "own",
    takesDescriptors: pidfdGetfd,
    holes: needs.holes,
    lifted: plan.lifted,
    plainPrefixes: needs.plainPrefixes,
    pools: needs.pools,
    endpoints,
  };
}
