import type { FailureReason } from "../../base/errors.js";
import { missing, type Failure } from "../shared/failure.js";
import { judgeTurn, type Remains, type Verdict } from "../shared/verdict.js";
import type { LastMessage } from "./last-message.js";

// Codex gives the cause of a failed turn only in words. The first match counts.
const CAUSES: [RegExp, FailureReason][] = [
  [/status:? 40[13]\b|(log|sign) in again/i, "auth"],
  [/status:? 429\b|rate.limit|usage limit|quota exceeded/i, "rate-limit"],
  [
    /status:? (408|5\d\d)\b|stream disconnected|error sending request|connection|timed out|high demand|at capacity/i,
    "network",
  ],
];

const MISMATCH: Failure = {
  code: "OUTPUT_MISMATCH",
  reason: "other",
  message:
    "Codex's last-message file differs from the last message in its events, so neither can be trusted. A tool may have tampered with one: distrust the job's input.",
};

/** Besides the checks that every agent gets, the file with its last message must agree with its events. */
export function judge(remains: Remains, lastMessage: LastMessage): Verdict {
  return judgeTurn(remains, {
    title: "Codex",
    reasonFor: (said) => CAUSES.find(([pattern]) => pattern.test(said))?.[1] ?? "other",
    doubt(text) {
      if ("unusable" in lastMessage) return missing(`Codex's last-message file ${lastMessage.unusable}`);
      return lastMessage.bytes.equals(Buffer.from(text)) ? undefined : MISMATCH;
    },
  });
}
