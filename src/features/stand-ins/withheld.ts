import { listSome } from "../../core/base/lists.js";
import type { Warning } from "../../core/contract/errors.js";

const NAMES_SHOWN = 12;
const FILES_SHOWN = 3;

/** By dotenv file, the variables that the run's stand-ins lacked. The person is told of them, and the run is not. */
export type Withheld = Map<string, Set<string>>;

export function withheldWarnings(withheld: Withheld): Warning[] {
  const files = [...withheld].filter(([, names]) => names.size > 0);
  if (files.length === 0) return [];
  const names = [...new Set(files.flatMap(([, each]) => [...each]))];
  const paths = files.map(([path]) => path);
  const cause = `The run read ${listSome(paths, FILES_SHOWN)} without ${listSome(names, NAMES_SHOWN)}`;
  const remedy = "If it needs one that is no secret, add --keep NAME, or save that with `runcage allow --keep NAME`.";
  return [{ code: "DOTENV_WITHHELD", message: `${cause}. ${remedy}` }];
}
