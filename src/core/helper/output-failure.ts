import type { Warning } from "../contract/errors.js";
import type { Message } from "./wire.js";

const STREAMS: Partial<Record<string, string>> = { 1: "stdout", 2: "stderr" };

/** The output that could not be written, from the records `lost-output` of `native/keeper/relay.c`. */
export function readLostOutput({ records }: Message): Warning | undefined {
  const lost = records.filter(({ name }) => name === "lost-output");
  if (lost.length === 0) return undefined;
  const causes = lost.map(({ fields }) => `${STREAMS[fields.fd ?? ""]}: ${fields.description}`).join("; ");
  const remedy = "Make room where it goes, or send it elsewhere, and run the command again.";
  return { code: "OUTPUT_FAILED", message: `The command's output was not written whole (${causes}). ${remedy}` };
}
