import { init, type ProfileName } from "../../index.js";
import type { Flags } from "../shared/flags.js";
import { print, printJson, STDOUT } from "../shared/output.js";

export async function main(flags: Flags): Promise<number> {
  const file = flags.config?.at(-1);
  const path = await init({ file, profile: flags.profile?.at(-1) as ProfileName | undefined });
  if (flags.json) printJson({ ok: true, path });
  else print(STDOUT, `Wrote ${path}. Edit it, then try it with: runcage check${file ? ` --config ${file}` : ""}`);
  return 0;
}
