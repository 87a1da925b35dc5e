import { parseGitConfig, type GitEntry } from "../../core/git/config-file.js";
import { Refused } from "../files/versions.js";
import { ALLOWED_KEYS, KEYS_OF_A_NEW_REPOSITORY, ONE_WAY_KEYS, type ValueContext } from "./config-keys.js";
import { isPlainUrl } from "./config-urls.js";

interface ConfigPlace {
  /** The run itself has made the repository. */
  isNew: boolean;
  isSafeDirectory(path: string): boolean;
}

/** Lines as git writes them. On these, no two versions of git disagree with each other or with the reader. */
const PLAIN_LINE =
  /^(?:\[[a-z]+(?: "(?:[^\0-\x1f\x7f"\\]|\\["\\])+")?\]|\t[a-z][a-z-]* = (?:[^\0-\x1f\x7f\\]|\\[nt"\\])*)?\r?$/i;
/** A remote with a URL for its name would stand in for that URL. */
const REMOTE_NAME = /^\w[\w.@+/-]*$/;
const OUTSIDE = "Do that outside the cage, or pass it with `git -c`.";

/** Throws `Refused`, naming the key, unless `after` differs from `before` only in what a run may set. */
export function judgeConfig(before: string, after: string, place: ConfigPlace): void {
  const [old, now] = [parseGitConfig(before), parseGitConfig(after)];
  if (now.badLine !== undefined) throw new Refused(`git would reject line ${now.badLine} of the new config.`);
  const rules = new Map([...ALLOWED_KEYS, ...ONE_WAY_KEYS, ...(place.isNew ? KEYS_OF_A_NEW_REPOSITORY : [])]);
  // Tools keep notes of their own under a branch, which go with it when it is renamed or deleted.
  const isFree = ({ key }: GitEntry): boolean => rules.has(patternOf(key)) || patternOf(key).startsWith("branch.*.");
  refuseDifference(
    old.entries.filter((entry) => !isFree(entry)),
    now.entries.filter((entry) => !isFree(entry)),
  );
  // probe extensions-stay-on: remove
  if (!place.isNew) refuseTurningBack(old.entries, now.entries);

  const remotes = new Set(now.entries.flatMap(({ key }) => /^remote\.(.+)\.url$/.exec(key)?.[1] ?? []));
  const context: ValueContext = {
    isUrl: (url) => isPlainUrl(url, place.isSafeDirectory),
    isRemote: (name) => remotes.has(name),
  };
  const withPattern = (entry: GitEntry): string => textOf({ ...entry, key: patternOf(entry.key) });
  const [unchanged, usersValues] = [new Set(old.entries.map(textOf)), new Set(old.entries.map(withPattern))];
  for (const entry of now.entries.filter((each) => !unchanged.has(textOf(each)))) {
    const { key, value = "true" } = entry;
    const remote = /^remote\.(.*)\.[^.]+$/s.exec(key)?.[1];
    if (remote !== undefined && !REMOTE_NAME.test(remote))
      throw new Refused(`${shown(key)} has no plain remote's name.`);
    if (usersValues.has(withPattern(entry))) continue;
    const rule = rules.get(patternOf(key));
    if (!rule) throw new Refused(`A run may not change ${shown(key)}. ${OUTSIDE}`);
    if (!rule(value, context)) throw new Refused(`A run may not give ${shown(key)} that value. ${OUTSIDE}`);
  }

  const oldLines = new Set(before.split("\n"));
  const odd = after.split("\n").findIndex((line) => !oldLines.has(line) && !PLAIN_LINE.test(line));
  if (odd >= 0) throw new Refused(`Line ${odd + 1} of the new config is not as \`git config\` writes it.`);
}

/** Where git would fetch from or push to, for each key that says so. */
export function destinationsIn(text: string): Map<string, string> {
  const found = new Map<string, string>();
  for (const { key, value = "" } of parseGitConfig(text).entries) {
    const isUrl = /^(?:remote|submodule)\.\*\.(?:push)?url$/.test(patternOf(key));
    const mayBeUrl = /^branch\.\*\.(?:push)?remote$/.test(patternOf(key)) && /^\/|:/.test(value);
    const picksRemote = key === "remote.pushdefault" || patternOf(key) === "branch.*.pushremote";
    if (isUrl || mayBeUrl || picksRemote) found.set(key, found.has(key) ? `${found.get(key)} and ${value}` : value);
  }
  return found;
}

/** The order counts too: the last of two values wins. */
function refuseDifference(old: GitEntry[], now: GitEntry[]): void {
  const [oldTexts, nowTexts] = [old.map(textOf), now.map(textOf)];
  if (oldTexts.join("\n") === nowTexts.join("\n")) return;
  const [oldSet, nowSet] = [new Set(oldTexts), new Set(nowTexts)];
  const changed =
    now.find((entry) => !oldSet.has(textOf(entry))) ??
    old.find((entry) => !nowSet.has(textOf(entry))) ??
    now.find((_, at) => nowTexts[at] !== oldTexts[at]) ??
    old.at(-1);
  throw new Refused(`A run may not change ${shown(changed?.key ?? "")}. ${OUTSIDE}`);
}

function refuseTurningBack(old: GitEntry[], now: GitEntry[]): void {
  for (const key of ONE_WAY_KEYS.keys()) {
    const [before, after] = [old, now].map((entries) => entries.findLast((entry) => entry.key === key)?.value);
    const isOn = after === "1" || after === "true";
    const isGone = old.some((entry) => entry.key === key) && !now.some((entry) => entry.key === key);
    if (isGone || (before !== after && !isOn)) throw new Refused(`A run may not change ${key}. ${OUTSIDE}`);
  }
}

function patternOf(key: string): string {
  return key.replace(/\..*\./s, ".*.");
}

function textOf({ key, value }: GitEntry): string {
  return JSON.stringify([key, value]);
}

function shown(key: string): string {
  return key.slice(0, 200);
}
