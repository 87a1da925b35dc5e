import { randomBytes } from "node:crypto";
import type { BigIntStats } from "node:fs";
import { inDirectoryOf, installVersion, isSame, readVersion, type Version } from "./files.js";

/** Beside a protected file, `native/broker/judge.c` lets no run change what has such a name. */
const SCRATCH_PREFIX = ".runcage-new-";

/** Replaces `expected` with `version` under a protected name, and describes the file that is there then. */
export function installProtected(
  path: string,
  version: Version | undefined,
  expected: Version | undefined,
): BigIntStats | undefined {
  const scratch = SCRATCH_PREFIX + randomBytes(8).toString("hex");
  if (!isSame(version, expected)) installVersion(path, version, scratch, () => isSame(readVersion(path), expected));
  return version && inDirectoryOf(path, (directory, name) => directory.stat(name));
}
