import type { CageError, FailureReason } from "../../core/contract/errors.js";
import { readRegular, type FileRead, type Unread } from "../../core/fs/read.js";
import { noAnswer, reasonForStatus, type Failure } from "../turn/failure.js";
import { MAX_MESSAGE_BYTES } from "../turn/output.js";
import { judgeTurn, type FinishedTurn, type Verdict } from "../turn/verdict.js";

const WHY_UNREAD: Record<Unread["problem"], string> = {
  missing: "is missing",
  link: "is a symlink",
  "not-regular": "is not a regular file",
  "hard-linked": "is a link to another file",
  "too-large": "is larger than any message",
  unreadable: "cannot be read, or is no longer in the run's directory",
};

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
export function judgeCodexTurn(finished: FinishedTurn, lastMessageFile: string): Verdict {
  const lastMessage = readLastMessage(lastMessageFile);
  return judgeTurn(withFailureOnOneLine(finished), {
    title: "Codex",
    reasonFor,
    checkMessage(text) {
      if (lastMessage.problem) {
        // probe last-message-required: undefined
        return noAnswer(`Codex's last-message file ${WHY_UNREAD[lastMessage.problem]}`);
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

function readLastMessage(path: string): FileRead {
  // probe last-message-no-link: "follow"
  const links = "refuse";
  // probe last-message-bounded: Infinity
  const maxBytes = MAX_MESSAGE_BYTES;
  return readRegular({ path, links }, { maxBytes, oneName: true });
}
