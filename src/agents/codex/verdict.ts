import { constants } from "node:fs";
import { lstat, open, type FileHandle } from "node:fs/promises";
import { dirname } from "node:path";
import type { CageError, FailureReason } from "../../core/contract/errors.js";
import { noAnswer, reasonForStatus, type Failure } from "../turn/failure.js";
import { MAX_MESSAGE_BYTES } from "../turn/output.js";
import { judgeTurn, type FinishedTurn, type Verdict } from "../turn/verdict.js";

type LastMessage = { bytes: Buffer } | { unusable: string };

const WHY_UNREADABLE: Record<string, string> = { ENOENT: "is missing", ELOOP: "is a symlink" };

const BLOCK_PAGE = /status:? 403\b[^<{]*<(!doctype|html|head|body)|blocked by cloudflare/i;
// Codex gives the cause of a failed turn only in words. The first match counts.
const CAUSES: [RegExp, FailureReason][] = [
  [/out of credits|spend cap|usage limit|quota exceeded/i, "rate-limit"],
  [/(log|sign) in again|with your ChatGPT plan, upgrade/i, "auth"],
  [/rate.limit/i, "rate-limit"],
  // Codex words a content filter as a broken stream.
  [/incomplete response|content.filter/i, "other"],
  [/stream disconnected|error sending request|connection|timed out|high demand|at capacity/i, "network"],
];

const MISMATCH: Failure = {
  code: "OUTPUT_MISMATCH",
  reason: "other",
  message:
    "Codex's last-message file differs from the last message in its events, so neither can be trusted. A tool may have tampered with one: distrust the job's input.",
};

/** Besides the checks that every agent gets, the file with its last message must agree with its events. */
export async function judgeCodexTurn(finished: FinishedTurn, lastMessageFile: string): Promise<Verdict> {
  const lastMessage = await readLastMessage(lastMessageFile);
  return judgeTurn(withFailureOnOneLine(finished), {
    title: "Codex",
    reasonFor,
    checkMessage(text) {
      if ("unusable" in lastMessage) {
        // probe last-message-required: undefined
        return noAnswer(`Codex's last-message file ${lastMessage.unusable}`);
      }
      // probe last-message-equal: undefined
      return lastMessage.bytes.equals(Buffer.from(text)) ? undefined : MISMATCH;
    },
  });
}

/** Whether a new token could help. It could not with a plan that lacks Codex, or with a 403. */
export function isTokenRejected({ reason, message }: CageError): boolean {
  if (reason !== "auth") return false;
  // probe refresh-only-for-rejected-token: 401
  const status = statusIn(message);
  return status === undefined ? /(log|sign) in again/i.test(message) : status === 401;
}

function reasonFor(said: string): FailureReason {
  if (BLOCK_PAGE.test(said)) return "network";
  // What follows a status is the server's own text, which may hold any word.
  const status = statusIn(said);
  const byStatus = status === undefined ? "other" : reasonForStatus(status);
  if (byStatus !== "other") return byStatus;
  return CAUSES.find(([pattern]) => pattern.test(said))?.[1] ?? "other";
}

function statusIn(said: string): number | undefined {
  const digits = /status:? (\d{3})\b/i.exec(said)?.[1];
  return digits === undefined ? undefined : Number(digits);
}

/** Only the last lines of a failure are quoted, but Codex puts the cause first, before what may be a whole page. */
function withFailureOnOneLine(finished: FinishedTurn): FinishedTurn {
  const { end } = finished.transcript;
  if (!end || !("failure" in end)) return finished;
  const failure = finished.redactor.text(end.failure).replace(/\s+/g, " ");
  return { ...finished, transcript: { ...finished.transcript, end: { ...end, failure } } };
}

/** To be called once every process of the run has ended, so that nothing changes between the checks and the read. */
async function readLastMessage(path: string): Promise<LastMessage> {
  try {
    if (!(await lstat(dirname(path))).isDirectory()) return { unusable: "is no longer in the run's directory" };
    const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    return await readRegular(file).finally(() => file.close());
  } catch (error) {
    const { code = "" } = error as NodeJS.ErrnoException;
    return { unusable: WHY_UNREADABLE[code] ?? `cannot be read (${code})` };
  }
}

async function readRegular(file: FileHandle): Promise<LastMessage> {
  const status = await file.stat();
  if (!status.isFile()) return { unusable: "is not a regular file" };
  if (status.nlink !== 1) return { unusable: "is a link to another file" };
  if (status.size > MAX_MESSAGE_BYTES) return { unusable: "is larger than any message" };
  return { bytes: await file.readFile() };
}
