import { memoized } from "../../base/memo.js";
import { isWithin } from "../../base/names.js";
import { pacer } from "../../base/pace.js";
import { nameOf, parentOf } from "../../base/paths.js";
import { readRegular } from "../../fs/read.js";
import type { Touch, WriteRecord } from "../../helper/write-record.js";
import { isSettingsName, secretSpans, type SecretSpan } from "../../secrets/content.js";
import { holdsCredential } from "../../secrets/patterns.js";
import { namesMeaning } from "../data.js";
import { loadLifter } from "../not-secret.js";
import type { Policy } from "../policy.js";
import { LARGEST_LOOKED_AT } from "./judge.js";
import { WrittenBytes } from "./written.js";

const MOST_FILES = 2000;
const MOST_BYTES = 4 << 20;

/**
 * Notes the values that look secret in the files that a run has written, such as a test's made-up token, so that the
 * next run gets those files whole. A file with a secret's name is another matter: the broker reports its very bytes.
 */
export async function noteWrittenValues({ site, holes }: Policy, writes: WriteRecord, startMs: number): Promise<void> {
  if (writes.paths.size === 0) return;
  const written = new WrittenBytes(site.stateDir, site.roots.workspace);
  const lifts = await loadLifter(site);
  const leftOut = new Set([...namesMeaning(site.data, "skipped"), ...namesMeaning(site.data, "generated"), ".git"]);
  const isLeftOut = memoized((directory: string): boolean => {
    const tree = site.trees.find((each) => isWithin(directory, each));
    const names = directory.slice(tree?.length).split("/");
    return tree === undefined || names.some((name) => leftOut.has(name));
  });
  const pause = pacer();
  const used = { files: 0, bytes: 0 };
  for (const [path, touches] of writes.paths) {
    if (used.files >= MOST_FILES || used.bytes >= MOST_BYTES) return;
    // What `notSecret` opened for this run must not stay open without it.
    if (isLeftOut(parentOf(path)) || holes.isClosed(path) || lifts(path, site.trees)) continue;
    // probe users-change-not-written: false
    if (!isRunsAlone(touches, startMs)) continue;
    const file = readRegular({ path, links: "refuse" }, { maxBytes: LARGEST_LOOKED_AT, oneName: true });
    used.files++;
    if (file.problem) continue;
    const { bytes } = file;
    used.bytes += bytes.length;
    const spans = secretSpans(bytes, path).filter((span) => !mayBeFilledIn(path, bytes, span));
    written.addValues(path, bytes, spans);
    await pause();
  }
}

/** Whether the run wrote the file and left it there, and nobody else had changed it since the start. */
function isRunsAlone(touches: Touch[], startMs: number): boolean {
  const found = touches[0]?.found;
  const changedMs = found ? Math.max(found.bornMs, Number(BigInt(found.modifiedNs) / 1_000_000n)) : 0;
  if (changedMs >= startMs) return false;
  const last = touches.findLast(({ kind }) => kind !== "metadata");
  return last?.kind === "write" || last?.kind === "place";
}

/** The record cannot tell who wrote last, and users do paste a service's token into settings that a run has just made. */
// probe pasted-token-not-written: false
function mayBeFilledIn(path: string, bytes: Buffer, { start, end }: SecretSpan): boolean {
  return isSettingsName(nameOf(path)) && holdsCredential(bytes.toString("latin1", start, end), { token: "certain" });
}
