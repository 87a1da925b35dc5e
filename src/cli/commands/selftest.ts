import { selftest } from "../../index.js";
import { withConfig } from "../shared/config.js";
import type { Flags } from "../shared/flags.js";
import { type Cell, print, printJson, printTable, STDOUT } from "../shared/output.js";
import { catchSignals } from "../shared/signals.js";

const COLOURS = { held: "green", inconclusive: "yellow", escaped: "red" } as const;

export async function main(flags: Flags): Promise<number> {
  const { signal } = catchSignals();
  const result = await withConfig(flags, (config) => selftest(config, { signal }));
  const { ok, profile, canaries } = result;
  if (flags.json) {
    printJson(result);
  } else {
    const rows = canaries.map(({ status, attempt, control, detail }): Cell[] => [
      [status, COLOURS[status]],
      attempt,
      control ? "works uncaged" : "fails uncaged",
      detail,
    ]);
    printTable(STDOUT, rows);
    const held = canaries.filter(({ status }) => status === "held").length;
    print(STDOUT, [`The ${profile} cage held ${held} of ${canaries.length} canaries.`, ok ? "green" : "red"]);
  }
  return ok ? 0 : 1;
}
