import { type Diagnosis, doctor } from "../../index.js";
import { configFrom } from "../shared/config.js";
import { printFindings } from "../shared/failure.js";
import type { Flags } from "../shared/flags.js";
import { type Cell, print, printJson, printTable, STDOUT } from "../shared/output.js";
import { catchSignals } from "../shared/signals.js";

const COLOURS = { enforced: "green", degraded: "yellow", missing: "red" } as const;

export async function main(flags: Flags): Promise<number> {
  const diagnosis = await doctor(configFrom(flags), { signal: catchSignals().signal });
  if (flags.json) printJson(diagnosis);
  else printDiagnosis(diagnosis);
  return diagnosis.ok ? 0 : 1;
}

function printDiagnosis(diagnosis: Diagnosis): void {
  const { guarantees, ok } = diagnosis;
  printTable(
    STDOUT,
    guarantees.map(({ status, name, detail }): Cell[] => [[status, COLOURS[status]], name, detail]),
  );
  print(STDOUT);
  const said = new Set<string>();
  for (const { name, remedy } of guarantees) {
    if (remedy && !said.has(remedy)) print(STDOUT, [`${name}: `, "bold"], remedy);
    if (remedy) said.add(remedy);
  }
  if (said.size > 0) print(STDOUT);
  printFindings(diagnosis);
  print(STDOUT, ok ? ["This config can run here.", "green"] : ["This config cannot run here.", "red"]);
}
