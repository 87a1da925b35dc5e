import { parseHostRule } from "../../config/hosts.js";
import type { Remedy } from "../../contract/report.js";
import { remedyWith, type Refusal } from "./refusal.js";

export function hostRemedy({ target }: Pick<Refusal, "target">): Remedy {
  if (/(^|\.)localhost:\d+$/.test(target))
    return remedyWith("Use 127.0.0.1 in place of this name, and allow that address.");
  return remedyWith("This host is not listed.", allowHost(target));
}

/** The target is `NAME:PORT (ADDRESS:PORT)`. */
export function addressRemedy({ target }: Refusal): Remedy {
  const address = /\((.*)\)$/.exec(target)?.[1] ?? target;
  return remedyWith("The name leads to a private address, which has to be listed too.", allowHost(address));
}

export function serviceRemedy({ target }: Refusal): Remedy {
  return remedyWith("It belongs to a program outside the cage.", allowHost(target));
}

/** A connection or a name lookup that did not go through the proxy. */
export function bypassRemedy({ network }: Refusal): Remedy {
  if (network.mode === "none")
    return remedyWith("The network is closed. --allow-host HOST[:PORT] opens one host, and this all.", [
      "--net",
      "open",
    ]);
  return remedyWith(
    "Only the proxy in HTTPS_PROXY leads out, and this went around it. Point the program at it, or replace the list of hosts with --net open.",
  );
}

function allowHost(endpoint: string): string[] {
  try {
    // A run chooses the name, and must not get a wildcard offered.
    return parseHostRule(endpoint).kind === "subdomains" ? [] : ["--allow-host", endpoint];
  } catch {
    return [];
  }
}
