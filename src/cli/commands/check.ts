import { check } from "../../index.js";
import { configFrom } from "../shared/config.js";
import { printFindings } from "../shared/failure.js";
import type { Flags } from "../shared/flags.js";
import { counted, print, printJson, STDOUT } from "../shared/output.js";

export async function main(flags: Flags): Promise<number> {
  const result = await check(configFrom(flags), { configOnly: flags["config-only"] !== undefined });
  if (flags.json) {
    printJson(result);
  } else {
    printFindings(result);
    const tally = `${counted(result.problems.length, "problem")}, ${counted(result.warnings.length, "warning")}`;
    print(STDOUT, result.ok ? ["OK", "green"] : ["Refused", "red"], `: ${tally}`);
  }
  return result.ok ? 0 : 1;
}
