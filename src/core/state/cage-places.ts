// Cages with different settings share no stateDir. So each notes its places in the default one, which all of them close.
import { existsSync } from "node:fs";
import { sha256 } from "../base/digest.js";
import { messageOf } from "../base/errors.js";
import { fsPath } from "../base/names.js";
import { childOf, isWithinAny, nameOf, parentOf } from "../base/paths.js";
import { defaultStateDir, userHome } from "../config/paths.js";
import type { Warning } from "../contract/errors.js";
import type { Settings } from "../contract/settings.js";
import { entriesOf, removal } from "./gc.js";
import { type Chore, type GcContext, type RecordKind } from "./kind.js";
import { Records } from "./records.js";
import { json, matching, objectWith, oneOf } from "./schema.js";

/** A config file, or a `stateDir` or a `workspaceRoot`, that some cage of this user has run with. */
export interface CagePlace {
  path: string;
  kind: "config" | "state";
}

export const CAGE_PLACES: RecordKind<CagePlace> = {
  name: "cage-place",
  path: "cages",
  key: /^[0-9a-f]{32}\.json$/,
  schema: json(objectWith({ path: matching(/^\/[^\0]+$/), kind: oneOf("config", "state") })),
  lifetime: "until the file or the directory that it names is gone",
  sweep: placesThatAreGone,
};

/** Tells the user's other cages which places are this one's. */
export function noteCagePlaces(settings: Settings): Warning[] {
  const { hostEnv, configFile, stateDir, workspaceRoot, isTemporary } = settings;
  if (isTemporary) return [];
  const home = userHome(hostEnv);
  const closedInEveryCage = [defaultStateDir(home), childOf(home, ".config/runcage")];
  const directories = isWithinAny(workspaceRoot, [stateDir]) ? [stateDir] : [stateDir, workspaceRoot];
  const places = directories.map((path): CagePlace => ({ path, kind: "state" }));
  if (configFile) places.push({ path: configFile, kind: "config" });
  const records = new Records(defaultStateDir(home), CAGE_PLACES);
  const toNote = places.filter(({ path }) => !isWithinAny(path, closedInEveryCage));
  try {
    const fresh = toNote.filter((place) => records.examine(keyOf(place)).value === undefined);
    if (fresh.length > 0) forgetLongGone(records);
    // probe cage-places-noted: remove
    for (const place of fresh) records.write(keyOf(place), place);
    return [];
  } catch (error) {
    const cause = `Runs with another config may be able to reach ${toNote.map(({ path }) => path).join(" and ")}, since runcage could not record that they are its own: ${messageOf(error)}`;
    const remedy = `Let runcage write in ${records.path()}, or list those paths under secrets in the other configs.`;
    return [{ code: "CAGE_NOT_RECORDED", message: `${cause}. ${remedy}` }];
  }
}

function keyOf({ path }: CagePlace): string {
  return `${sha256(path).slice(0, 32)}.json`;
}

/** Every start reads all records, so those of temporary directories must not pile up until someone calls `gc`. */
function forgetLongGone(records: Records<CagePlace>): void {
  for (const key of records.keys()) {
    const place = records.examine(key).value;
    if (!place) continue;
    const needed = place.kind === "config" ? parentOf(place.path) : place.path;
    if (!existsSync(fsPath(needed))) records.remove(key);
  }
}

function placesThatAreGone(context: GcContext): Chore[] {
  const records = new Records(context.stateDir, CAGE_PLACES);
  return entriesOf(context, CAGE_PLACES).flatMap((file) => {
    const place = records.examine(nameOf(file)).value;
    return place && !existsSync(fsPath(place.path)) ? removal(context, file, `${place.path} is gone`) : [];
  });
}
