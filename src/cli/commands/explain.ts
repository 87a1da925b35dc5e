import { explain } from "../../index.js";
import { withConfig } from "../shared/config.js";
import type { Flags } from "../shared/flags.js";
import { headingRow, print, printJson, printTable, STDOUT, type Cell } from "../shared/output.js";

export async function main(flags: Flags, paths: string[]): Promise<number> {
  const verdicts = await withConfig(flags, (config) => explain(config, paths));
  if (flags.json) {
    printJson(verdicts);
  } else {
    const heading = headingRow("READ", "WRITE", "RULE", "PATH");
    printTable(STDOUT, [
      heading,
      ...verdicts.map(({ read, write, rule, path }) => [mark(read), mark(write), rule, path]),
    ]);
    for (const { path, connection } of verdicts) if (connection) print(STDOUT, `${path}: ${connection.text}`);
  }
  return 0;
}

function mark(allowed: boolean): Cell {
  return allowed ? ["yes", "green"] : ["no", "red"];
}
