import picomatch from "picomatch";
import { sha256 } from "../../../core/base/digest.js";
import { isWithin } from "../../../core/base/names.js";
import { DRAFT_NAME } from "../../../core/fs/replace.js";
import { type HomeWriter } from "../../../core/run/home/writer.js";
import type { Copy } from "./collect.js";
import { formatOf, parseOrNothing } from "../formats/format.js";
import type { Inheritance } from "./sources.js";
import { changesIn, isEmpty, isSame, merged, split, type Table } from "../formats/table.js";

/** What was put into a HOME, by path: a file's digest, or the settings themselves. */
export type Placed = Record<string, string | Table>;

/**
 * Brings HOME's copies up to the user's files, whatever a run did to them, and removes those whose original is gone.
 * Only an unchanged copy is ever deleted.
 */
export async function placeCopies(
  home: HomeWriter,
  data: Inheritance,
  copies: Map<string, Copy>,
  before: Placed,
): Promise<Placed> {
  const placed: Placed = {};
  // Removals go first, since a file may have become a directory.
  const gone = Object.keys(before).filter((path) => !copies.has(path));
  for (const path of [...gone, ...copies.keys()]) {
    const [copy, old] = [copies.get(path), before[path]];
    const rule = data.settings.find(({ paths }) => picomatch.isMatch(path, paths, { dot: true }));
    if (copy) placed[path] = "settings" in copy ? copy.settings : sha256(copy.bytes);
    if (copy && "bytes" in copy) placeFile(home, path, copy, old);
    else if (rule) await placeSettings(home, path, rule.own, copy?.settings, typeof old === "object" ? old : {});
    else placeFile(home, path, undefined, old);
  }
  const paths = [...copies.keys()];
  for (const { path, over } of data.outranking) {
    // probe agent-outranking: remove
    if (paths.some((each) => isWithin(each, over))) moveOthersAside(home, path, paths);
  }
  return placed;
}

function placeFile(
  home: HomeWriter,
  path: string,
  copy: Extract<Copy, { bytes: Buffer }> | undefined,
  oldDigest: unknown,
): void {
  const present = home.read(path);
  const isCurrent = copy && present?.bytes?.equals(copy.bytes);
  if (isCurrent && present?.executable === copy.executable) return;
  if (present && !present.bytes) home.moveAside(path);
  if (present?.bytes && !isCurrent && sha256(present.bytes) !== oldDigest) home.keepAside(path, present.bytes);
  if (copy) home.write(path, copy.bytes, copy.executable);
  else home.remove(path);
}

/** The agent saves some choices in this file itself. Those under the `own` keys stay, unless the user's file makes them. */
async function placeSettings(
  home: HomeWriter,
  path: string,
  own: string[],
  users: Table | undefined,
  old: Table,
): Promise<void> {
  const format = await formatOf(path);
  const present = home.read(path);
  const found = parseOrNothing(format, present?.bytes);
  const { named, rest } = split(found ?? {}, own);
  // probe agent-edit-undone: changesIn(found ?? {}, old)
  const choices = changesIn(named, old);
  const wanted = merged(choices, users ?? {}, "replace");
  const text = format.print(wanted);
  // By its bytes: the agent would drop all rules of a file with a fault that this parser forgives.
  if (users && present?.bytes?.toString() === text) return;
  if (present && !present.bytes) home.moveAside(path);
  const isCopy = found && [old, wanted].some((table) => isSame(rest, split(table, own).rest));
  if (present?.bytes && !isCopy) home.keepAside(path, present.bytes);
  if (users || !isEmpty(wanted)) home.write(path, text);
  else home.remove(path);
}

/** Moves aside all at the path that is no copy. */
function moveOthersAside(home: HomeWriter, path: string, copies: string[]): void {
  if (!copies.some((copy) => isWithin(copy, path))) {
    if (home.read(path)) home.moveAside(path);
    return;
  }
  for (const name of home.list(path) ?? []) {
    // Another run that starts now may have a draft here.
    if (!DRAFT_NAME.test(name)) moveOthersAside(home, `${path}/${name}`, copies);
  }
}
