import { lstatSync } from "node:fs";
import { relative } from "node:path";
import { ignoring } from "../../core/base/errors.js";
import { fsPath } from "../../core/base/names.js";
import { isBelow } from "../../core/base/paths.js";
import type { Plan } from "../../core/contract/plan.js";
import type { AgentStart, Injection } from "../../core/contract/run.js";

export function describeStart(agent: string, injections: Injection[], { network, holes, workspace }: Plan): AgentStart {
  const listed = network.mode === "allow" ? network.hosts : [];
  const hosts = [
    ...injections.map(({ baseUrl }) => new URL(baseUrl).hostname),
    ...listed.map(({ host, kind }) => (kind === "subdomains" ? `*.${host}` : host)),
  ];
  const secrets = holes.filter(({ kind, path }) => kind === "secret" && isBelow(path, workspace) && exists(path));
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

function exists(path: string): boolean {
  return ignoring(["EACCES", "ENOTDIR", "ENOENT"], () => lstatSync(fsPath(path))) !== undefined;
}
