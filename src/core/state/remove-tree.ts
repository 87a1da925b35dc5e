import { lstatSync, unlinkSync } from "node:fs";
import { ignoring } from "../base/errors.js";
import { fsPath } from "../base/names.js";
import { childOf, nameOf, parentOf } from "../base/paths.js";
import { realPath } from "../fs/read.js";
import { HelperBinary } from "../helper/binary.js";
import { withHelper } from "../helper/session.js";

/** Removes whatever lies at `path`, if anything does. A tree goes whatever its depth and modes, and no link in it is followed. */
export async function removeTree(path: string): Promise<void> {
  const stats = lstatSync(fsPath(path), { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return ignoring(["ENOENT"], () => unlinkSync(fsPath(path)));
  const real = childOf(realPath(parentOf(path)), nameOf(path));
  await withHelper(new HelperBinary(), (session) => session.discard(real));
}
