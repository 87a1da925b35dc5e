import { wildcardPattern } from "../../core/base/wildcards.js";
import { decodeName, encodeName } from "../../core/base/names.js";
import type { DotenvSettings } from "../../core/contract/settings.js";
import { readDotenv, type Assignment } from "./dotenv.js";

/** From the longest to the shortest. */
const COMMENTS = [
  "# runcage: a stand-in for a secret file. It may lack values: see dotenv.keep.\n",
  "# runcage stand-in: see dotenv.keep\n",
  "# runcage stand-in\n",
  "# runcage\n",
  "",
];

export interface StandInValues {
  /** The lines of the stand-in. */
  values: Buffer;
  /** The variables that have a value in the real file, and none in the stand-in. */
  withheld: string[];
  /** Why a value that `keep` asks for may not be among them. */
  missed?: string;
}

/** `isHarmless` says which values are kept though `keep` does not name them. */
export function valuesFor(
  { keep, set }: DotenvSettings,
  real: Buffer,
  isHarmless: (assignment: Assignment) => boolean = () => false,
): StandInValues {
  const { assignments, unclear, stoppedAt } = readDotenv(decodeName(real));
  const wanted = wildcardPattern(keep);
  // A variable may be set twice, and the earlier value must not stand for a later one that is withheld.
  const notHarmless = new Set([...assignments.filter((each) => !isHarmless(each)), ...unclear].map(({ name }) => name));
  // probe stand-in-keeps-only-named: true
  const isWanted = (name: string): boolean => wanted.test(name) || !notHarmless.has(name);
  const isKept = ({ name }: Assignment): boolean => isWanted(name) && !Object.hasOwn(set, name);
  const lacking = [...assignments.filter((each) => !isKept(each)), ...unclear];
  // The last line of a key in base64 looks like a variable whose value is empty, or an equals sign.
  const hadValue = lacking.filter(({ name, written }) => !/^(?:=?|""|'')$/.test(written) && !Object.hasOwn(set, name));
  const withheld = [...hadValue.map(({ name }) => name), ...(stoppedAt ? [`all from line ${stoppedAt} on`] : [])];
  const lines = [
    ...assignments
      .filter(isKept)
      .map(({ exported, name, written }) => `${exported ? "export " : ""}${name}=${written}\n`),
    ...Object.entries(set).map(([name, value]) => `${name}=${quoted(value)}\n`),
  ];
  const values = encodeName(lines.join(""));
  const mixed = unclear.find(isKept);
  if (mixed) return { values, withheld, missed: `line ${mixed.line} may set a second variable` };
  const hasAll = keep.every((name) => assignments.some((each) => each.name === name));
  if (stoppedAt && !hasAll)
    return { values, withheld, missed: `loaders would disagree on where a value ends, from line ${stoppedAt} on` };
  return { values, withheld };
}

/**
 * Archivers take a file's size from its path, and fail if they then read more or less. So a stand-in is as long as the
 * real file wherever its values fit: its comment is cut, or empty lines follow.
 */
export function fitTo(size: number, values: Buffer): Buffer {
  const comment = COMMENTS.find(({ length }) => length + values.length <= size) ?? (COMMENTS[0] as string);
  const padding = Math.max(0, size - comment.length - values.length);
  return Buffer.concat([Buffer.from(comment), values, Buffer.alloc(padding, "\n")]);
}

/** The config's schema has refused what fits between neither kind of quotes. */
function quoted(value: string): string {
  if (/^[\w./:@%+,-]*$/.test(value)) return value;
  return value.includes("'") ? `"${value}"` : `'${value}'`;
}
