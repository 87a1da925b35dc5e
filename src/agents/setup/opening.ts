import { relative } from "node:path";
import { isBelow } from "../../core/base/paths.js";
import { writtenHost } from "../../core/config/hosts.js";
import type { Plan } from "../../core/contract/plan.js";
import type { AgentStart, Injection } from "../../core/contract/run.js";
import { Disk } from "../../core/policy/disk.js";

export function describeStart(agent: string, injections: Injection[], { network, holes, workspace }: Plan): AgentStart {
  const listed = network.mode === "allow" ? network.hosts : [];
  const hosts = [...injections.map(({ baseUrl }) => new URL(baseUrl).hostname), ...listed.map(writtenHost)];
  const disk = new Disk();
  const secrets = holes.filter(({ kind, path }) => kind === "secret" && isBelow(path, workspace) && disk.stat(path));
  return {
    agent,
    credential: credentialOf(injections),
    hosts: network.mode === "open" ? "open" : [...new Set(hosts)],
    hidden: secrets.map(({ path }) => relative(workspace, path)),
  };
}

function credentialOf(injections: Injection[]): AgentStart["credential"] {
  if (injections.some(({ currentKey }) => currentKey)) return "login";
  return injections.length > 0 ? "key" : "none";
}
