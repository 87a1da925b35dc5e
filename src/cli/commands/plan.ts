import { existsSync } from "node:fs";
import { fsPath, isWithin } from "../../core/base/names.js";
import { writtenHost } from "../../core/config/hosts.js";
import { formatLimit } from "../../core/config/limits.js";
import { type Grant, type Hole, type Limits, type Network, type Plan, plan } from "../../index.js";
import { withConfig } from "../shared/config.js";
import { describeProblem } from "../shared/failure.js";
import type { Flags } from "../shared/flags.js";
import { type Cell, counted, print, printJson, printTable, STDOUT } from "../shared/output.js";

const LABELS: Record<Grant["access"] | Hole["kind"], Cell> = {
  list: ["list", "dim"],
  read: "read",
  device: "device",
  write: ["write", "green"],
  shared: ["own files", "green"],
  protected: ["protected", "yellow"],
  secret: ["secret", "red"],
};

export async function main(flags: Flags, argv: string[]): Promise<number> {
  const planned = await withConfig(flags, (config) => plan(config, { argv: argv.length > 0 ? argv : undefined }));
  if (flags.json) printJson(planned);
  else printPlan(planned, flags.all !== undefined);
  return 0;
}

function printPlan(
  {
    profile,
    workspace,
    network,
    injected,
    git,
    unixSockets,
    allowSockets,
    dotenv,
    debug,
    limits,
    grants,
    holes,
    lifted,
    warnings,
  }: Plan,
  all: boolean,
): void {
  const facts = {
    Profile: profile,
    Workspace: workspace,
    Network: describeNetwork(network),
    ...(injected.length > 0 && { "Keys go to": injected.map(describeRoute).join(" ") }),
    ...(git.length > 0 && { Git: git.map(describeRepository).join(" ") }),
    "Unix sockets": [unixSockets, ...allowSockets].join(", "),
    ...(debug && { Tracing: "the run's own processes" }),
    Limits: describeLimits(limits),
    Dotenv: describeDotenv(dotenv),
  };
  printTable(
    STDOUT,
    Object.entries(facts).map(([name, value]): Cell[] => [[name, "bold"], value]),
  );
  print(STDOUT);
  const shown = holes.filter((hole) => all || (narrowsGrant(hole, grants) && existsSync(fsPath(hole.path))));
  printTable(STDOUT, treeRows([...grants, ...shown]));
  print(STDOUT);
  const hidden = holes.length - shown.length;
  const rest =
    hidden > 0
      ? ` --all adds ${counted(hidden, "closed or read-only path")} that do not exist yet, or make no difference here.`
      : "";
  print(STDOUT, [`Everything else is closed.${rest}`, "dim"]);
  for (const path of lifted) print(STDOUT, `Not a secret, despite its name: ${path}`);
  for (const warning of warnings) print(STDOUT, "warning: ", ...describeProblem(warning, "yellow"));
}

function narrowsGrant({ path, kind }: Hole, grants: Grant[]): boolean {
  const takesFrom = ({ access }: Grant): boolean => access === "write" || (kind === "secret" && access === "read");
  return grants.some((grant) => takesFrom(grant) && isWithin(path, grant.path));
}

/** Each entry stands indented below the nearest one that holds it, and is named from there. */
function treeRows(entries: (Grant | Hole)[]): Cell[][] {
  // With the slash as the lowest character, a directory's content follows it directly.
  const order = ({ path }: Grant | Hole): string => path.replaceAll("/", "\0");
  const sorted = entries.toSorted(
    (one, other) => Number(order(one) > order(other)) - Number(order(one) < order(other)),
  );
  let parents: string[] = [];
  return sorted.map((entry) => {
    parents = parents.filter((parent) => parent !== entry.path && isWithin(entry.path, parent));
    const parent = parents.at(-1);
    const name = "  ".repeat(parents.length) + (parent ? entry.path.slice(parent.length + 1) : entry.path);
    if (entry.path !== "/") parents.push(entry.path);
    if ("kind" in entry) return [LABELS[entry.kind], [entry.rule, "dim"], name];
    return [LABELS[entry.access], [entry.rule, "dim"], entry.except ? `${name} (but not ${entry.except})` : name];
  });
}

function describeNetwork(network: Network): string {
  if (network.mode !== "allow") return network.mode;
  if (network.hosts.length === 0) return "none";
  const hosts = network.hosts.map((rule) => `${writtenHost(rule)}:${rule.ports.join(",")}`);
  return `only ${hosts.join(" ")}`;
}

function describeDotenv(dotenv: Plan["dotenv"]): string {
  if (dotenv === "closed") return dotenv;
  const lists = Object.entries(dotenv).filter(([, names]) => names.length > 0);
  return ["stand-ins", ...lists.map(([verb, names]) => `${verb} ${names.join(" ")}`)].join(", ");
}

function describeRepository({ url, push, gh }: Plan["git"][number]): string {
  return `${url} (${push.length > 0 ? `push to ${push.join(", ")}` : "fetch only"}${gh ? ", and gh" : ""})`;
}

function describeRoute({ baseUrl, methods }: Plan["injected"][number]): string {
  return methods ? `${baseUrl} (${methods.join(", ")})` : baseUrl;
}

function describeLimits(limits: Limits): string {
  const entries = Object.entries(limits) as [keyof Limits, number][];
  return entries.map(([name, amount]) => `${name} ${formatLimit(name, amount)}`).join(", ") || "none";
}
