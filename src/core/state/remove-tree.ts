import { realDirectory } from "../base/choose-run.js";
import { childOf, nameOf, parentOf } from "../base/paths.js";
import { HelperBinary } from "../helper/binary.js";
import { Session } from "../helper/session.js";

/** Removes a tree that a run has written, whatever its depth and modes, without following a link in it. */
export async function removeTree(path: string): Promise<void> {
  const session = new Session(new HelperBinary());
  try {
    await session.discard(childOf(realDirectory(parentOf(path)), nameOf(path)));
  } finally {
    await session.close();
  }
}
