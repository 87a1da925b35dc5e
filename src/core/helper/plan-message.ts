import type { Hole, Identity } from "../contract/plan.js";
import type { Limits } from "../contract/settings.js";
import type { Endpoint } from "./questions.js";
import type { Outgoing } from "./wire.js";

/** All that the helper needs to run a command. `native/plan/plan.h` explains each part. */
export interface Launch {
  /** Undefined if the command was not found. */
  file: string | undefined;
  argv: string[];
  env: Record<string, string>;
  cwd: string;
  onTerminal?: boolean;
  limits: Limits;
  cgroup?: string | undefined;
  /** The keeper counts memory and tasks, in place of a cgroup. */
  watch?: boolean;
  /** The trees whose growth `limits.disk` bounds. */
  diskRoots?: string[];
  landlock: { command: Layer; broker: Layer; fileRights: number; rights: { write: number; device: number } };
  rules: LaunchRule[];
  filter: Buffer;
  /** Without it the command has Landlock and seccomp alone. */
  broker?: BrokerLaunch | undefined;
}

/** What a Landlock ruleset handles: whatever it does not handle, it allows. */
export interface Layer {
  files: number;
  network: number;
  scopes: number;
}

export interface LaunchRule {
  path: string;
  kind: (typeof RULE_KINDS)[number];
  rights: number;
  identity: Identity;
}

export interface BrokerLaunch {
  openNetwork: boolean;
  ownUnixSockets: boolean;
  takesDescriptors: boolean;
  debug: boolean;
  /** The broker asks for a stand-in for any dotenv file, and for these paths. */
  dotenvStandIns: boolean;
  standInPaths: string[];
  holes: (Hole & { inTree: boolean; exists: boolean })[];
  lifted: string[];
  /** The trees in which the broker asks about a file that may have become a secret. */
  watched: string[];
  plainPrefixes: string[];
  /** The run's copy of the preloaded library. */
  preload?: string | undefined;
  pools: { tree: string; site: string }[];
  /** The broker opens for the command the directories within `listed`, less those within `unlisted`. */
  listed: string[];
  unlisted: string[];
  servesProc: boolean;
  endpoints: Endpoint[];
  writeRecord?: WriteRecordRequest | undefined;
}

/** Has the broker keep a record of the run's writes, which `readWriteRecord` reads. */
export interface WriteRecordRequest {
  /** The helper makes it, in a directory that exists and that the run cannot write. Whoever asked removes it. */
  file: string;
  /** Canonical. What lies in none of them is left out. */
  roots: string[];
  /** At most `WRITE_RECORD_BYTES`, which is the default. */
  maxBytes?: number;
  /** Lets the record lack directories, links, and what is in git's objects or `node_modules`. That spares most trips to the broker. */
  skipsStores?: boolean;
}

/** Enough for about a million entries. */
export const WRITE_RECORD_BYTES = 134_217_728;

/** In the order of `RuleKind`. */
const RULE_KINDS = ["root", "sibling", "tree", "shared", "broker"] as const;
const RESOURCE = { cpuTime: 0, fileSize: 1, core: 4, openFiles: 7, addressSpace: 9 };

/** `native/plan/plan.c` reads these records in any order, and refuses a plan with one that it does not know. */
export function planMessage(launch: Launch): Outgoing[] {
  const { file = "", cwd, onTerminal = false, limits, landlock, broker } = launch;
  return [
    ["plan"],
    ["command", { file, cwd, onTerminal }],
    ...limitRecords(launch),
    layerRecord("command-layer", landlock.command),
    layerRecord("broker-layer", landlock.broker),
    ["rights", { file: landlock.fileRights, write: landlock.rights.write, terminal: landlock.rights.device }],
    ...launch.rules.map(ruleRecord),
    ...(broker ? brokerRecords(broker) : []),
    ...launch.argv.map((text): Outgoing => ["argument", { text }]),
    ...Object.entries(launch.env).map(([name, value]): Outgoing => ["variable", { text: `${name}=${value}` }]),
    ...rlimitRecords(limits),
    ["filter", { code: launch.filter.toString("hex") }],
  ];
}

function limitRecords({ limits, cgroup = "", watch, diskRoots = [] }: Launch): Outgoing[] {
  const { timeout = 0, output = 0, disk = 0, memory = 0, tasks = 0 } = limits;
  const watched = { watchedMemory: watch ? memory : 0, watchedTasks: watch ? tasks : 0 };
  return [
    ["limits", { timeoutMs: timeout, outputBytes: output, diskBytes: disk, ...watched, cgroup }],
    ...diskRoots.map((path): Outgoing => ["disk-root", { path }]),
  ];
}

function layerRecord(name: string, { files, network, scopes }: Layer): Outgoing {
  return [name, { files, network, scopes }];
}

function ruleRecord({ path, kind, rights, identity }: LaunchRule): Outgoing {
  const [device = "", inode = ""] = identity.split(":");
  return ["rule", { path, kind: RULE_KINDS.indexOf(kind), rights, device, inode }];
}

function brokerRecords(broker: BrokerLaunch): Outgoing[] {
  const { openNetwork, ownUnixSockets, takesDescriptors, debug, dotenvStandIns } = broker;
  const records: Outgoing[] = [["broker", { openNetwork, ownUnixSockets, takesDescriptors, debug, dotenvStandIns }]];
  for (const { path, kind, rule, inTree, exists } of broker.holes)
    records.push(["hole", { path, secret: kind === "secret", rule, inTree, exists }]);
  for (const path of broker.lifted) records.push(["lifted", { path }]);
  for (const path of broker.watched) records.push(["watched", { path }]);
  for (const path of broker.standInPaths) records.push(["stand-in", { path }]);
  for (const path of broker.plainPrefixes) records.push(["plain", { path }]);
  if (broker.preload) records.push(["preload", { path: broker.preload }], ["plain", { path: broker.preload }]);
  for (const { tree, site } of broker.pools) records.push(["pool", { tree, site }]);
  for (const path of broker.listed) records.push(["listed", { path }]);
  for (const path of broker.unlisted) records.push(["unlisted", { path }]);
  records.push(["proc", { served: broker.servesProc }]);
  for (const { address, port } of broker.endpoints)
    records.push(["endpoint", { address: address.includes(":") ? address : `::ffff:${address}`, port }]);
  if (broker.writeRecord) {
    const { file, roots, maxBytes = WRITE_RECORD_BYTES, skipsStores = false } = broker.writeRecord;
    records.push(["write-record", { path: file, limit: maxBytes, skipsStores }]);
    for (const path of roots) records.push(["recorded", { path }]);
  }
  return records;
}

function rlimitRecords(limits: Limits): Outgoing[] {
  const records: Outgoing[] = [["rlimit", { name: "on core dumps", resource: RESOURCE.core, soft: 0, hard: 0 }]];
  const add = (key: keyof typeof RESOURCE, soft: number, hard: number): number =>
    records.push(["rlimit", { name: `limits.${key}`, resource: RESOURCE[key], soft, hard }]);
  for (const key of ["fileSize", "openFiles", "addressSpace"] as const) {
    const amount = limits[key];
    if (amount !== undefined) add(key, amount, amount);
  }
  if (limits.cpuTime !== undefined) {
    // SIGXCPU at the limit, and SIGKILL a second later for a process that ignores it.
    const seconds = Math.ceil(limits.cpuTime / 1000);
    add("cpuTime", seconds, seconds + 1);
  }
  return records;
}
