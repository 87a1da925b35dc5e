import { allow, type AllowResult, CageError } from "../../index.js";
import { stateDirFrom, typedPath } from "../shared/config.js";
import type { Flags } from "../shared/flags.js";
import { print, printJson, STDOUT } from "../shared/output.js";
import { LIFTING_FLAGS, pickRefusals } from "../shared/pick.js";

export async function main(flags: Flags, [id]: string[]): Promise<number> {
  // Only to explain: what keeps a run from allowing is that it reaches neither a supervisor nor the user's config.
  if (process.env.RUNCAGE_DENIALS)
    throw new CageError("ALLOW_FAILED", "A run cannot allow anything. Ask the user to run this in another terminal.");
  const stateDir = await stateDirFrom(flags);
  const wanted = LIFTING_FLAGS.some((name) => flags[name]) ? flags : await pickRefusals(stateDir, id, flags);
  if (!wanted) return 0;
  const result = await allow(stateDir, {
    id,
    hosts: wanted["allow-host"],
    read: wanted.read?.map((path) => typedPath(path, false)),
    write: wanted.write?.map((path) => typedPath(path, true)),
    notSecret: wanted["not-secret"],
    save: flags.save !== undefined,
    configFile: flags.config?.[0],
  });
  if (flags.json) printJson(result);
  else printResult(result);
  return 0;
}

function printResult({ applied, saved, resume }: AllowResult): void {
  if (applied) print(STDOUT, `Run ${applied.id} can now reach ${applied.hosts.join(", ")}.`);
  if (!saved) return;
  const { file, project, hosts, read, write, notSecret } = saved;
  print(STDOUT, `Saved in ${file}, for every later run in ${project}:`);
  const lists = { reach: hosts, read, write, "no secret": notSecret };
  for (const [label, entries] of Object.entries(lists))
    for (const entry of entries) print(STDOUT, `  ${label} ${entry}`);
  if (read.length + write.length + notSecret.length === 0) return;
  print(STDOUT, "A path applies from the next start.");
  if (!resume) return;
  print(STDOUT, `Quit ${resume.agent}, and take up its session with this, adding any options that you gave before:`);
  print(STDOUT, "  ", [`runcage run --agent ${resume.agent} -- ${resume.argv.join(" ")}`, "bold"]);
}
