import { type ExplainedDenial, followDenials, readDenials } from "../../index.js";
import { stateDirFrom } from "../shared/config.js";
import type { Flags } from "../shared/flags.js";
import { formatJson, print, printJson, STDOUT, write } from "../shared/output.js";

export async function main(flags: Flags, [id]: string[]): Promise<number> {
  const stateDir = await stateDirFrom(flags);
  if (flags.follow) {
    for await (const denial of followDenials(stateDir, { id })) {
      if (flags.json) write(STDOUT, formatJson(denial, 0));
      else printDenial(denial);
    }
    return 0;
  }
  const denials = await readDenials(stateDir, { id });
  if (flags.json) printJson(denials);
  else if (denials.length === 0) print(STDOUT, "No refusal was seen.");
  else denials.forEach(printDenial);
  return 0;
}

function printDenial({ operation, target, rule, count, remedy, harmless }: ExplainedDenial): void {
  const times = count > 1 ? `, ${count} times` : "";
  print(STDOUT, [`${operation} ${target}`, harmless ? "dim" : "bold"], ` (${rule}${times})`);
  print(STDOUT, `  ${remedy.text}`);
}
