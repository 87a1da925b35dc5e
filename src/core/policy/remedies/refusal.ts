import type { Remedy } from "../../contract/report.js";
import type { Network } from "../../contract/settings.js";
import type { BrokerDenial } from "../../helper/ending.js";
import type { Holes } from "../holes.js";
import type { Site } from "../site.js";

/** What a remedy is worked out from. */
export interface Refusal extends BrokerDenial {
  site: Site;
  holes: Holes;
  network: Network;
}

/** The text ends with the flags, if there are any, as a shell takes them. */
export function remedyWith(cause: string, flags: string[] = [], lead: string = "Allow it with"): Remedy {
  return { text: flags.length > 0 ? `${cause} ${lead} ${flags.map(quoted).join(" ")}` : cause, flags };
}

/** The run chose this text, and the user may paste it into a shell. */
export function quoted(text: string): string {
  return /^[\w./:@+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
