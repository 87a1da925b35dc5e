import { isUtf8 } from "node:buffer";
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { isatty } from "node:tty";
import { messageOf } from "../../core/base/errors.js";
import { CageError } from "../../index.js";
import { absolute } from "./arguments.js";
import { STDOUT, write } from "./output.js";
import { printAnswer } from "./prompt.js";
import { prepareOutputFile } from "./report-file.js";

export interface PatchFile {
  /** Throws `RescuedPatch` if it had to go elsewhere. */
  save(patch: Buffer): void;
  /** Returns where it went. */
  saveUnfinished(patch: Buffer): string;
}

/** The patch is whole, in another file than was asked for. */
export class RescuedPatch extends CageError {
  constructor(
    cause: unknown,
    readonly file: string,
  ) {
    super("OUTPUT_FAILED", `${messageOf(cause)} The whole patch is in ${file}`, { cause });
  }
}

/** Checks the target of `--patch` before any token is spent. */
export function preparePatchFile(typed: string): PatchFile {
  const writeFile = prepareOutputFile("patch", typed);
  return {
    save(patch) {
      try {
        writeFile(patch);
      } catch (error) {
        throw new RescuedPatch(error, rescue(patch));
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

/** A terminal would obey the escapes in it. */
export function printPatch(patch: Buffer): void {
  if (patch.length > 0 && isatty(STDOUT)) printAnswer(patch.toString());
  else write(STDOUT, patch);
}

export function patchFields(patch: Buffer): { patch?: string; patchBase64?: string } {
  return isUtf8(patch) ? { patch: patch.toString() } : { patchBase64: patch.toString("base64") };
}

/** Writes a patch that has no other place, and returns its path. */
export function rescue(patch: Buffer): string {
  const path = `${mkdtempSync(`${tmpdir()}/runcage-patch-`)}/work.patch`;
  writeFileSync(path, patch);
  return path;
}
