import { outermost } from "../base/paths.js";
import { CageError } from "../contract/errors.js";
import { brokerNeeds, type BrokerNeeds } from "../enforce/broker-needs.js";
import type { Planned } from "../enforce/planner.js";
import { splitRules, type SplitRules } from "../enforce/split-rules.js";
import type { BrokerLaunch, Launch, LaunchRule } from "../helper/plan-message.js";
import type { Endpoint } from "../helper/questions.js";
import type { Enforcement } from "./enforcement.js";

/** Puts a plan into the helper's terms. */
export function launchOf(
  { plan, policy, cwd, commandPath }: Planned,
  enforcement: Enforcement,
  command: Pick<Launch, "argv" | "env" | "onTerminal" | "cgroup">,
  endpoints: Endpoint[],
): Launch {
  const { landlock } = enforcement;
  const needs = enforcement.broker ? brokerNeeds(policy.site, plan) : undefined;
  const { limits } = plan;
  // probe address-space-runner: false
  if (limits.addressSpace !== undefined && plan.profile !== "text") {
    throw new CageError("CONFIG_INVALID", "limits.addressSpace works only in the text profile. Use limits.memory.");
  }
  const split = splitRules(plan, policy, enforcement.broker);
  const listed = enforcement.broker ? split.listed : [];
  const rules: LaunchRule[] = [];
  for (const { path, access, identity, root } of split.command)
    rules.push({ path, kind: root ? "root" : "sibling", rights: landlock.rights[access], identity });
  for (const { path, kind, access, identity } of needs?.rules ?? [])
    rules.push({ path, kind, rights: landlock.rights[access], identity });
  for (const { path, identity } of listed) rules.push({ path, kind: "broker", rights: landlock.rights.list, identity });
  const broker = needs && brokerLaunch(plan, enforcement, { ...needs, ...split }, endpoints);
  const filter = enforcement.filterFor(listed.length > 0);
  const watch = policy.site.settings.scope === "watch";
  const writable = limits.disk === undefined ? [] : plan.grants.filter(({ access }) => access === "write");
  const diskRoots = outermost(writable.map(({ path }) => path));
  return { ...command, file: commandPath, cwd, limits, watch, diskRoots, landlock, rules, filter, broker };
}

function brokerLaunch(
  plan: Planned["plan"],
  { pidfdGetfd }: Enforcement,
  needs: BrokerNeeds & SplitRules,
  endpoints: Endpoint[],
): BrokerLaunch {
  return {
    openNetwork: plan.network.mode === "open",
    ownUnixSockets: plan.unixSockets === "own",
    takesDescriptors: pidfdGetfd,
    debug: plan.debug,
    dotenvStandIns: plan.dotenv !== "closed",
    standInPaths: [],
    holes: needs.holes,
    lifted: plan.lifted,
    watched: needs.watched,
    plainPrefixes: needs.plainPrefixes,
    pools: needs.pools,
    listed: needs.listed.map(({ path }) => path),
    unlisted: needs.unlisted,
    servesProc: needs.servesProc,
    endpoints,
  };
}
