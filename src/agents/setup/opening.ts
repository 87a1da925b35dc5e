import { relative } from "node:path";
import { isBelow } from "../../core/base/paths.js";
import { formatEndpoint, writtenHost } from "../../core/config/hosts.js";
import type { Plan } from "../../core/contract/plan.js";
import type { AgentStart, Injection } from "../../core/contract/run.js";
import type { HostRule } from "../../core/contract/settings.js";
import { Disk } from "../../core/policy/disk.js";

export function describeStart(agent: string, injections: Injection[], { network, holes, workspace }: Plan): AgentStart {
  const listed = network.mode === "allow" ? network.hosts : [];
  const hosts = [...injections.map(({ baseUrl }) => new URL(baseUrl).host), ...listed.flatMap(spellingsOf)];
  const disk = new Disk();
  const secrets = holes.filter(({ kind, path }) => kind === "secret" && isBelow(path, workspace) && disk.stat(path));
  return {
    agent,
    credential: credentialOf(injections),
    hosts: network.mode === "open" ? "open" : [...new Set(hosts)],
    hidden: secrets.map(({ path }) => relative(workspace, path)),
  };
}

/** An address goes with its port, since "127.0.0.1" alone would read as every service of this machine. */
function spellingsOf(rule: HostRule): string[] {
  return rule.kind === "address" ? rule.ports.map((port) => formatEndpoint(rule.host, port)) : [writtenHost(rule)];
}

function credentialOf(injections: Injection[]): AgentStart["credential"] {
  if (injections.some(({ currentKey }) => currentKey)) return "login";
  return injections.length > 0 ? "key" : "none";
}
