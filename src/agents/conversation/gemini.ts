import { mkdirSync, writeFileSync } from "node:fs";
import * as z from "zod/mini";
import type { FailureReason } from "../../core/contract/errors.js";
import type { RunDirectories } from "../../core/contract/run.js";
import { messageIn, type Adapter } from "../turn/adapter.js";
import { reasonForStatus } from "../turn/failure.js";
import { answerByPreset, checkPresetAgent, type PresetAgent, type PresetTurn } from "./preset-turn.js";
import { findSessionFile } from "../turn/session-file.js";
import { judgeTurn, type Remains, type Verdict } from "../turn/verdict.js";
import { createRecorder } from "./gemini-events.js";

const title = "Gemini CLI";
const AGENT: PresetAgent = { name: "gemini", title, npmPackage: "@google/gemini-cli" };

const ARGS = ["--output-format=stream-json", "--yolo", "--skip-trust"];
// It reads its settings before --skip-trust counts, and so leaves out the workspace's. A second process would take them.
const ENV = { GEMINI_CLI_NO_RELAUNCH: "true" };
const SETTINGS = {
  // Its ten attempts would hide a rate limit for minutes.
  general: { maxAttempts: 2, enableAutoUpdate: false, sessionRetention: { enabled: false } },
  privacy: { usageStatisticsEnabled: false },
  advanced: { ignoreLocalEnv: true },
};
const STATUSES = [401, 403, 408, 429, 500, 502, 503, 504];
const StoredAnswer = z.object({ type: z.literal("gemini"), content: z.string() });

export const GEMINI: Adapter = {
  title,
  check: (settings) => checkPresetAgent(AGENT, settings),
  sessionsIn: ({ home }) => `${home}/.gemini/tmp`,
  isSessionFile: (path, sessionId) =>
    /^[\w-]+\/chats\/session-[\w-]+-(\w{8})\.jsonl$/.exec(path)?.[1] === sessionId.slice(0, 8),
  answer(question, start) {
    const { model, sessionId } = question;
    const turn: PresetTurn = {
      args: [...ARGS, ...(model ? [`--model=${model}`] : []), ...(sessionId ? [`--resume=${sessionId}`] : [])],
      env: ENV,
      dialect: { title, ifBroken: "`gemini` is the Gemini CLI", record: createRecorder(), messageIn },
      furnish({ home }) {
        mkdirSync(`${home}/.gemini`, { recursive: true });
        writeFileSync(`${home}/.gemini/settings.json`, JSON.stringify(SETTINGS));
      },
      judge,
    };
    return answerByPreset(AGENT, turn, question, start);
  },
};

async function judge(remains: Remains, directories: RunDirectories): Promise<Verdict> {
  const { transcript, report, redactor } = remains;
  const verdict = judgeTurn(remains, { title, reasonFor: (said) => reasonFor(said, report.exitCode) });
  if ("code" in verdict) return verdict;
  // After a cut stream it asks again, and its events keep the pieces of both attempts. Its session has the last alone.
  const file = await findSessionFile(GEMINI, directories, transcript.sessionId);
  const stored = "code" in file ? undefined : lastStoredAnswer(file.bytes);
  const hasLeftovers = stored && stored !== transcript.lastMessage && transcript.lastMessage?.endsWith(stored);
  return hasLeftovers ? { ...verdict, answer: redactor.text(stored) } : verdict;
}

function lastStoredAnswer(session: Buffer): string | undefined {
  const at = session.lastIndexOf('"type":"gemini"');
  try {
    const line = session.subarray(session.lastIndexOf("\n", at) + 1, session.indexOf("\n", at));
    return StoredAnswer.safeParse(JSON.parse(line.toString())).data?.content;
  } catch {
    return undefined;
  }
}

/** It exits with the server's HTTP status, of which the kernel keeps one byte. */
function reasonFor(said: string, exitCode: number | null): FailureReason {
  const status = STATUSES.find((candidate) => candidate % 256 === exitCode);
  if (status) return reasonForStatus(status);
  // Google answers a wrong key with 400.
  if (/api key/i.test(said)) return "auth";
  if (/quota|rate.limit/i.test(said)) return "rate-limit";
  return /stream ended|fetch failed|terminated|connect|timed out/i.test(said) ? "network" : "other";
}
