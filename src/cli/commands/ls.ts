import { listStored, type StoredItem } from "../../index.js";
import { stateDirFrom } from "../shared/config.js";
import type { Flags } from "../shared/flags.js";
import { counted, headingRow, printJson, printTable, STDOUT } from "../shared/output.js";

const UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];

export async function main(flags: Flags): Promise<number> {
  const items = await listStored(await stateDirFrom(flags));
  if (flags.json) {
    printJson(items);
  } else {
    const heading = headingRow("KIND", "ID", "SIZE", "USED", "ABOUT");
    printTable(STDOUT, [heading, ...items.map((item) => [item.kind, item.id, sizeOf(item), item.usedAt, about(item)])]);
  }
  return 0;
}

function sizeOf({ bytes, bytesComplete }: StoredItem): string {
  const power = Math.max(
    0,
    UNITS.findLastIndex((_, at) => bytes >= 1024 ** at),
  );
  const number = Number((bytes / 1024 ** power).toFixed(1));
  return `${bytesComplete ? "" : "over "}${number} ${UNITS[power]}`;
}

function about({ agent, label, checkout, workspace, runs, path }: StoredItem): string {
  const parts = [agent, label, checkout && `on ${checkout}`, workspace, runs && counted(runs.length, "run")];
  return parts.filter(Boolean).join(", ") || path;
}
