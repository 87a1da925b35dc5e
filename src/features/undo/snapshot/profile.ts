import * as z from "zod/mini";
import { distinct, matching, reasoned } from "../../../core/config/profile-shapes.js";
import { section } from "../../../core/config/shapes.js";

/** `profiles/undo.json`. */
export interface UndoProfile {
  /** A directory is rebuilt if it has one of the `names`, or holds one of the `markers`. */
  rebuilt: { names: string[]; markers: string[] };
  databaseFiles: { endings: string[]; cacheEndings: string[] };
  databaseDirectories: { markers: string[][] };
}

const names = distinct(matching(/^(?!\.\.?$)[\w.-]+$/, "must be a plain file name, or the ending of one"));

export const UNDO_SCHEMA: z.ZodMiniType = section({
  rebuilt: reasoned({ names, markers: names }),
  databaseFiles: reasoned({ endings: names, cacheEndings: names }),
  databaseDirectories: reasoned({ markers: z.array(names) }),
});
