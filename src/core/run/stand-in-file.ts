import { createHash } from "node:crypto";
import { existsSync, futimesSync } from "node:fs";
import { fsPath } from "../base/names.js";
import { replaceFile } from "../fs/replace.js";
import type { Reply } from "../helper/questions.js";

export interface StandIn {
  bytes: Buffer;
  mode: number;
  modified: Date;
}

export const EMPTY_STAND_IN: StandIn = { bytes: Buffer.alloc(0), mode: 0o400, modified: new Date(0) };

/**
 * Stores a file in the run's private directory, and gives the reply that has the broker open it in a closed file's place.
 * A reader may still hold an earlier one, so each is named by what it is, and never written again.
 */
export function replyWithFile(privateDirectory: string, { bytes, mode, modified }: StandIn): Reply {
  const digest = createHash("sha256").update(`${mode} ${modified.getTime()} `).update(bytes).digest("hex");
  const name = `stand-in-${digest}`;
  const file = `${privateDirectory}/${name}`;
  if (!existsSync(fsPath(file))) {
    replaceFile(privateDirectory, name, bytes, {
      mode: (mode & 0o666) | 0o600,
      adjust: (fd) => futimesSync(fd, modified, modified),
    });
  }
  return { allowed: true, text: file };
}
