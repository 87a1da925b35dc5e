import { CageError } from "../core/contract/errors.js";
import { isAddress } from "../core/config/hosts.js";
import type { Plan, Verdict } from "../core/contract/plan.js";
import { isLoopback } from "../core/net/addresses.js";
import { Allowlist } from "../core/net/allowlist.js";
import { endpointOf, parseAuthority, type Target } from "../core/net/target.js";
import { hostRemedy } from "../core/policy/remedy.js";

const URL_START = /^([a-z][a-z\d+.-]*):\/\/(?:[^/?#]*@)?([^/?#]*)/i;
const HOST_AND_PORT = /^(\[[^\]]*\]|[^/:]+):\d+$/;
const PORTS: Record<string, number> = { http: 80, https: 443, ws: 80, wss: 443, ssh: 22, git: 9418 };

export function looksLikeHost(written: string): boolean {
  return URL_START.test(written) || HOST_AND_PORT.test(written);
}

/** Whether a run could connect, by the proxy's own allowlist. No name is looked up. */
export function explainHost({ network, injected }: Plan, written: string): Verdict {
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
  const { text, flags } = hostRemedy({ target: endpointOf(address) });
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
