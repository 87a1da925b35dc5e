import { shellWord } from "../base/shell-word.js";
import type { Remedy } from "../contract/report.js";

/** The text ends with the flags, if there are any. The run chose their paths, and the user may paste them into a shell. */
export function remedyWith(cause: string, flags: string[] = [], lead: string = "Allow it with"): Remedy {
  return { text: flags.length > 0 ? `${cause} ${lead} ${flags.map(shellWord).join(" ")}` : cause, flags };
}
