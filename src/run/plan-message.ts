import { CageError } from "../base/errors.js";
import { isWithin } from "../base/names.js";
import type { Identity, Plan } from "../contract/plan.js";
import type { Limits } from "../contract/settings.js";
import type { Landlock } from "../enforce/landlock.js";
import type { Field } from "../helper/wire.js";
import type { BrokerNeeds } from "../enforce/broker-needs.js";

/** All that the helper needs to run a command. `native/plan/plan.c` reads what is written here. */
export interface Launch {
  plan: Plan;
  /** Undefined on the floor alone. */
  broker: BrokerNeeds | undefined;
  landlock: Landlock;
  filter: Buffer;
  file: string | undefined;
  argv: string[];
  env: Record<string, string>;
  cwd: string;
  cgroup: string | undefined;
  endpoints: { address: string; port: number }[];
  pidfdGetfd: boolean;
  onTerminal: boolean;
}

const KIND = { root: 0, sibling: 1, tree: 2, shared: 3, broker: 4 };
const RESOURCE = { cpuTime: 0, fileSize: 1, core: 4, openFiles: 7, addressSpace: 9 };

export function planMessage(launch: Launch): Field[] {
  const { plan, landlock, broker } = launch;
  const { limits } = plan;
  if (limits.addressSpace !== undefined && plan.profile !== "text") {
    throw new CageError("CONFIG_INVALID", "limits.addressSpace works only in the text profile. Use limits.memory.");
  }
  const fields: Field[] = ["plan", launch.file ?? "", launch.cwd, launch.cgroup ?? ""];
  for (const layer of [landlock.command, landlock.broker]) fields.push(layer.files, layer.network, layer.scopes);
  fields.push(
    landlock.fileRights,
    landlock.rights.write,
    landlock.rights.device,
    limits.timeout ?? 0,
    limits.output ?? 0,
  );
  fields.push(
    ...[broker, plan.network.mode === "open", plan.unixSockets === "own", launch.pidfdGetfd, launch.onTerminal].map(
      (on) => (on ? 1 : 0),
    ),
  );

  for (const { path, access, identity, root } of plan.rules) {
    fields.push("rule", path, root ? KIND.root : KIND.sibling, landlock.rights[access], inFields(identity));
  }
  if (broker) addBroker(fields, launch, broker);
  for (const argument of launch.argv) fields.push("argument", argument);
  for (const [name, value] of Object.entries(launch.env)) fields.push("variable", `${name}=${value}`);
  fields.push(...rlimits(limits), "filter", launch.filter.toString("hex"));
  return fields;
}

function addBroker(fields: Field[], { plan, landlock, endpoints }: Launch, broker: BrokerNeeds): void {
  for (const { path, kind, access, identity } of broker.rules)
    fields.push("rule", path, KIND[kind], landlock.rights[access], inFields(identity));
  const trees = broker.rules.filter(({ kind }) => kind === "tree");
  for (const { path, kind, rule } of plan.holes) {
    fields.push(
      "hole",
      path,
      kind === "secret" ? 1 : 0,
      rule,
      trees.some((tree) => isWithin(path, tree.path)) ? 1 : 0,
      broker.existing.has(path) ? 1 : 0,
    );
  }
  for (const path of plan.lifted) fields.push("lifted", path);
  for (const prefix of broker.plainPrefixes) fields.push("plain", prefix);
  for (const { tree, site } of broker.pools) fields.push("pool", tree, site);
  for (const { address, port } of endpoints)
    fields.push("endpoint", address.includes(":") ? address : `::ffff:${address}`, port);
}

function inFields(identity: Identity): string {
  return identity.replace(":", "\0");
}

function rlimits(limits: Limits): Field[] {
  const fields: Field[] = ["rlimit", "on core dumps", RESOURCE.core, 0, 0];
  for (const name of ["fileSize", "openFiles", "addressSpace"] as const) {
    const amount = limits[name];
    if (amount !== undefined) fields.push("rlimit", `limits.${name}`, RESOURCE[name], amount, amount);
  }
  if (limits.cpuTime === undefined) return fields;
  // SIGXCPU at the limit, and SIGKILL a second later for a process that ignores it.
  const seconds = Math.ceil(limits.cpuTime / 1000);
  return [...fields, "rlimit", "limits.cpuTime", RESOURCE.cpuTime, seconds, seconds + 1];
}
