import { lstatSync } from "node:fs";

/** Tells `[ID] [PATH...]` apart. A first word of hex digits is an id, unless a file has that name. */
export function splitRunOperand(operands: string[]): { id?: string; paths: string[] } {
  const [first = "", ...rest] = operands;
  const isId = /^[0-9a-f]{1,20}$/.test(first) && !lstatSync(first, { throwIfNoEntry: false });
  return isId ? { id: first, paths: rest } : { paths: operands };
}
