import { CageError } from "../core/contract/errors.js";
import { isAddress } from "../core/config/hosts.js";
import type { Plan, Verdict } from "../core/contract/plan.js";
import { isLoopback } from "../core/net/addresses.js";
import { Allowlist } from "../core/net/allowlist.js";
import { endpointOf, parseAuthority, type Target } from "../core/net/target.js";
import type { Policy } from "../core/policy/policy.js";
import { hostRemedy, socketRemedy } from "../core/policy/service-remedies.js";
import { powerOfSocket, whyNotReachable } from "../core/policy/services.js";

const URL_START = /^([a-z][a-z\d+.-]*):\/\/(?:[^/?#]*@)?([^/?#]*)/i;
const HOST_AND_PORT = /^(\[[^\]]*\]|[^/:]+):\d+$/;
const PORTS: Record<string, number> = { http: 80, https: 443, ws: 80, wss: 443, ssh: 22, git: 9418 };

export function looksLikeHost(written: string): boolean {
  return URL_START.test(written) || HOST_AND_PORT.test(written);
}

/** Whether a run could connect, by the proxy's own allowlist. No name is looked up. */
export function explainHost({ network, injected }: Plan, { site }: Policy, written: string): Verdict {
  const target = targetOf(written);
  const answer = (connect: boolean, rule: string, text: string, flags: string[] = []): Verdict => ({
    path: endpointOf(target),
    read: connect,
    write: connect,
    rule,
    connection: { allowed: connect, text, flags },
  });
  if (network.mode === "open") return answer(true, "open-network", "The network is open.");
  if (new Allowlist(network.mode === "allow" ? network.hosts : []).has(target.host, target.port)) {
    const isName = !isAddress(target.host) && target.host !== "localhost";
    const caveat = isName ? " If it leads to a private address, that has to be listed too." : "";
    return answer(true, "allowed-host", `It is listed.${caveat}`);
  }

  const address = target.host === "localhost" ? { ...target, host: "127.0.0.1" } : target;
  const { text, flags } = hostRemedy({ target: endpointOf(address), site });
  if (injected.some(({ baseUrl }) => endpointOf(targetOf(baseUrl)) === endpointOf(target)))
    return answer(
      false,
      "host-not-allowed",
      `Only its injected API is reached, at the URL that the run is given. ${text}`,
      flags,
    );
  if (isLoopback(address.host))
    return answer(false, "local-service", `Only the run's own servers are open. ${text}`, flags);
  return answer(false, "host-not-allowed", text, flags);
}

/** Whether a run could connect to the Unix socket at this real path. */
export function explainSocket({ allowSockets }: Plan, policy: Policy, path: string): Verdict {
  const leadsHere = (listed: string): boolean =>
    policy.site.disk.trace(listed).real === path && whyNotReachable(policy, listed) === undefined;
  if (!allowSockets.some(leadsHere)) {
    const connection = { allowed: false, ...socketRemedy({ ...policy, target: path }) };
    return { path, read: false, write: false, rule: "unix-socket", connection };
  }
  const power = powerOfSocket(policy, path);
  const text = `It is listed. ${power ? `It is ${power}.` : "Its service acts outside the cage."}`;
  return { path, read: true, write: true, rule: "allowed-socket", connection: { allowed: true, text, flags: [] } };
}

function targetOf(written: string): Target {
  const [, scheme = "", authority = written] = URL_START.exec(written) ?? [];
  const port = /:\d+$/.test(authority) ? "" : `:${PORTS[scheme.toLowerCase()] ?? ""}`;
  try {
    return parseAuthority(authority + port, false);
  } catch {
    throw new CageError(
      "CONFIG_INVALID",
      `${JSON.stringify(authority)} names no host and port. Write HOST:PORT, or put ./ before a path.`,
    );
  }
}
