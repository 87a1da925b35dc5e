// Besides the user's history, whatever once stood under a protected name is the user's: no run could have put it there.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { readBounded } from "../../core/fs/read.js";
import { encodeName } from "../../core/base/names.js";
import { parentOf } from "../../core/base/paths.js";
import { namesIn } from "../../features/undo/store/store.js";
import type { Checkout } from "./checkouts.js";
import { digestOf, FILE_LIMIT, type Version } from "./files.js";

export async function isInHistory(
  { root, history }: Checkout,
  path: string,
  version: Version | undefined,
): Promise<boolean> {
  return (await history?.has(path.slice(root.length + 1), version)) ?? false;
}

/** Saves a version that is about to be replaced, and gives the copy's path. */
export function keepVersion(stateDir: string, path: string, version: Version): string {
  const copy = copyPath(stateDir, path, version);
  mkdirSync(parentOf(copy), { recursive: true, mode: 0o700 });
  writeFileSync(copy, version.content, { mode: 0o600, flush: true });
  return copy;
}

export function wasKept(stateDir: string, path: string, version: Version | undefined): boolean {
  return version !== undefined && existsSync(copyPath(stateDir, path, version));
}

/** The contents that were kept for `path` since that time. */
export function keptSince(stateDir: string, path: string, executable: boolean, sinceMs: number): Buffer[] {
  return namesIn(`${stateDir}/replaced`).flatMap((name) => {
    const copy = `${stateDir}/replaced/${name}`;
    const isRecent = (statSync(copy, { throwIfNoEntry: false })?.mtimeMs ?? 0) >= sinceMs;
    const content = isRecent ? readBounded(copy, FILE_LIMIT) : undefined;
    return content && copyPath(stateDir, path, { content, executable }) === copy ? [content] : [];
  });
}

/** As git stores a file that it checks out with CRLF; undefined if not every line ends so. */
export function withoutCarriageReturns(version: Version | undefined): Version | undefined {
  const text = version?.content.toString("latin1") ?? "";
  if (!version || !text.includes("\r\n") || /(?<!\r)\n/.test(text)) return undefined;
  return { ...version, content: Buffer.from(text.replaceAll("\r\n", "\n"), "latin1") };
}

function copyPath(stateDir: string, path: string, version: Version): string {
  return `${stateDir}/replaced/${createHash("sha256").update(encodeName(path)).update(digestOf(version)).digest("hex")}`;
}
