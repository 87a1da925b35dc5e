import { parseHostRule } from "../config/hosts.js";
import type { Remedy } from "../contract/report.js";
import type { Network } from "../contract/settings.js";
import type { Holes } from "./holes.js";
import { remedyWith } from "./remedy-text.js";
import { powerOfPort, powerOfSocket, whyNotReachable } from "./services.js";
import type { Site } from "./site.js";

/** A refused connection. `target` is as in its denial. */
interface Refusal {
  operation: string;
  target: string;
  site: Site;
  holes: Holes;
  network: Network;
}

const ACTS_OUTSIDE =
  "That service acts outside the cage: it can read, write and reach for the run whatever it can itself.";
const IF_TRUSTED = "If you accept that, allow it with";
const LOOPBACK = /^(127\.[\d.]+|\[::1\]):(\d+)$/;

export function hostRemedy(refusal: Pick<Refusal, "target" | "site">): Remedy {
  const { target } = refusal;
  if (LOOPBACK.test(target)) return localPortRemedy(refusal);
  if (/\.localhost:\d+$/.test(target)) return remedyWith("Use localhost in place of this name, and allow that.");
  return remedyWith("This host is not listed.", allowHost(target));
}

/** The target is `NAME:PORT (ADDRESS:PORT)`. */
export function addressRemedy({ target, site }: Refusal): Remedy {
  const address = /\((.*)\)$/.exec(target)?.[1] ?? target;
  const cause = "The name leads to a private address, which has to be listed too.";
  if (!LOOPBACK.test(address)) return remedyWith(cause, allowHost(address));
  const { text, flags } = localPortRemedy({ target: address, site });
  return { text: `${cause} ${text}`, flags };
}

export function localPortRemedy({ target, site }: Pick<Refusal, "target" | "site">): Remedy {
  const [, , port] = LOOPBACK.exec(target) ?? [];
  if (port === undefined) return remedyWith("It belongs to a program outside the cage.");
  const power = powerOfPort(site.settings.hostEnv, Number(port));
  return power ? withoutFlag(power) : remedyWith(ACTS_OUTSIDE, allowHost(target), IF_TRUSTED);
}

export function socketRemedy(refusal: Pick<Refusal, "target" | "site" | "holes">): Remedy {
  const { target } = refusal;
  const power = powerOfSocket(refusal, target);
  // probe powerful-socket-not-offered: remove
  if (power) return withoutFlag(power);
  if (!target.startsWith("/"))
    return remedyWith("An abstract socket has no path, so no flag can allow one that the run did not bind.");
  if (/\/(nscd\/socket|systemd\/resolve\/[^/]+|avahi-daemon\/socket)$/.test(target))
    return remedyWith("That service would look up any name for the run. Programs do without it.");
  const fault = whyNotReachable(refusal, target);
  return fault ? remedyWith(`It ${fault}`) : remedyWith(ACTS_OUTSIDE, ["--allow-socket", target], IF_TRUSTED);
}

/** UDP, a server on another address than loopback, or a connection to an address that is not listed. */
export function networkRemedy({ operation, target, network }: Refusal): Remedy {
  const isMadeUp = /^198\.1[89]\./.test(target);
  const flags = operation === "connect" && /:\d+$/.test(target) && !isMadeUp ? allowHost(target) : [];
  if (flags.length > 0) return remedyWith("This address is not listed.", flags);
  const cause =
    operation === "connect" && isMadeUp
      ? "The name behind this address is unknown, or this run can be given no hosts."
      : "Only TCP leads out, to listed hosts, and servers listen on loopback.";
  if (network.mode !== "none") return remedyWith(`${cause} For more, replace the list of hosts with --net open.`);
  return remedyWith(
    `${cause} To reach one host, use --allow-host HOST[:PORT].`,
    ["--net", "open"],
    "To reach any, use",
  );
}

function withoutFlag(power: string): Remedy {
  return remedyWith(`It is ${power}. No flag is offered: do that step outside the cage.`);
}

function allowHost(endpoint: string): string[] {
  try {
    // A run chooses the name, and must not get a wildcard offered.
    return parseHostRule(endpoint).kind === "subdomains" ? [] : ["--allow-host", endpoint];
  } catch {
    return [];
  }
}
