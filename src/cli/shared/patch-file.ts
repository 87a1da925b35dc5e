import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { messageOf } from "../../core/base/errors.js";
import { absolute } from "./arguments.js";
import { prepareOutputFile } from "./report-file.js";

export interface PatchFile {
  /** Throws `RescuedPatch` if it had to go elsewhere. */
  save(patch: Buffer): void;
  /** Returns where it went. */
  saveUnfinished(patch: Buffer): string;
}

/** The patch is whole, in the file that the message names. */
export class RescuedPatch extends Error {}

/** Checks the target of `--patch` before any token is spent. */
export function preparePatchFile(typed: string): PatchFile {
  const writeFile = prepareOutputFile("patch", typed);
  return {
    save(patch) {
      try {
        writeFile(patch);
      } catch (error) {
        throw new RescuedPatch(`${messageOf(error)} The whole patch is in ${rescue(patch)}`);
      }
    },
    saveUnfinished(patch) {
      try {
        prepareOutputFile("patch", `${typed}.unfinished`)(patch);
        return absolute(`${typed}.unfinished`);
      } catch {
        return rescue(patch);
      }
    },
  };
}

function rescue(patch: Buffer): string {
  const path = `${mkdtempSync(`${tmpdir()}/runcage-patch-`)}/work.patch`;
  writeFileSync(path, patch);
  return path;
}
