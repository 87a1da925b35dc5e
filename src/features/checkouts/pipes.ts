import { CageError } from "../../core/contract/errors.js";
import { HelperBinary } from "../../core/helper/binary.js";
import { Session } from "../../core/helper/session.js";
import { NAME } from "../../core/helper/walk.js";
import { Disk } from "../../core/policy/disk.js";
import type { GitOptions } from "./git.js";

const READ_BY_GIT = [".gitignore", ".gitattributes"];

/** git would wait until its time is up at a named pipe with one of the names that it reads in every directory. */
export async function refusePipes(work: string, { helper = new HelperBinary() }: GitOptions): Promise<void> {
  const session = new Session(helper);
  try {
    session.addNames(READ_BY_GIT.flatMap((name) => [name, NAME.notable]));
    const disk = new Disk();
    const pipe = (await session.walk([{ path: work, mode: "names" }])).find(({ path }) => disk.stat(path)?.isFIFO());
    if (!pipe) return;
    const cause = `${JSON.stringify(pipe.path)} is a named pipe, on which git would hang`;
    throw new CageError("GIT_FAILED", `No patch can be made: ${cause}. Have a run remove it, or reset().`);
  } finally {
    await session.close();
  }
}
