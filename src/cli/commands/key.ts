import { publicKey } from "../../index.js";
import { stateDirFrom } from "../shared/config.js";
import type { Flags } from "../shared/flags.js";
import { printJson, STDOUT, write } from "../shared/output.js";

export async function main(flags: Flags): Promise<number> {
  const key = await publicKey(await stateDirFrom(flags));
  if (flags.json) printJson(key);
  else write(STDOUT, key.pem);
  return 0;
}
