// Each conversation has a directory in stateDir/conversations/vFORMAT. Of what is in it, a run gets only `work`.
import { randomBytes } from "node:crypto";
import { existsSync, lstatSync, mkdirSync, renameSync, utimesSync } from "node:fs";
import { readFile, rename, rm, writeFile } from "node:fs/promises";
import type { Tokens } from "../../core/contract/codex.js";
import type { AgentName } from "../../core/contract/conversation.js";
import { CageError } from "../../core/contract/errors.js";
import { Disk } from "../../core/policy/disk.js";
import { removeTree } from "../../core/state/remove-tree.js";
import { publishOnce, readState } from "../../core/state/state-files.js";
import type { SessionFile } from "../turn/session-file.js";

const FORMAT = 1;
export const CONVERSATION_ID = /^[0-9a-f]{20}$/;
/** Ends the name of a directory that is being removed. */
export const REMOVED = ".removed";

export interface Stored {
  id: string;
  directory: string;
  /** The workspace, where there is no checkout. */
  work: string;
  /** Holds the `Terms`, and is written last. Its time is that of the last use. */
  record: string;
  /** A line of JSON, and then the agent's session file. */
  memory: string;
  lock: string;
  /** The id of the latest turn's run. */
  lastRun: string;
}

/** What was asked for at the start. */
export interface Terms {
  agent: AgentName;
  model?: string | undefined;
  checkout?: string | undefined;
  label?: string | undefined;
}

/** What the turns so far leave to the next. */
export interface Memory extends SessionFile {
  /** As the agent gave them at the end of the last turn. */
  tokens: Tokens;
}

export function conversationsDirectory(stateDir: string): string {
  return `${new Disk().trace(stateDir).real}/conversations/v${FORMAT}`;
}

export function storedAt(stateDir: string, id: string): Stored {
  if (!CONVERSATION_ID.test(id)) throw notFound(id);
  const directory = `${conversationsDirectory(stateDir)}/${id}`;
  return {
    id,
    directory,
    work: `${directory}/work`,
    record: `${directory}/terms.json`,
    memory: `${directory}/memory`,
    lock: `${directory}/lock`,
    lastRun: `${directory}/last-run`,
  };
}

export function createStored(stateDir: string, terms: Terms): Stored {
  const stored = storedAt(stateDir, randomBytes(10).toString("hex"));
  mkdirSync(stored.work, { recursive: true, mode: 0o700 });
  publishOnce(stored.record, JSON.stringify(terms), "new");
  return stored;
}

/** Reading them counts as a use, so that gc leaves the conversation alone. */
export function useTerms({ id, record }: Stored): Terms {
  const text = readState(record);
  if (text === undefined) throw notFound(id);
  utimesSync(record, new Date(), new Date());
  return JSON.parse(text) as Terms;
}

export async function readMemory({ memory }: Stored): Promise<Memory | undefined> {
  if (!existsSync(memory)) return undefined;
  const all = await readFile(memory);
  const end = all.indexOf("\n");
  return { ...(JSON.parse(all.subarray(0, end).toString()) as Memory), bytes: all.subarray(end + 1) };
}

/** A crash leaves the old memory or the new one, whole. */
export async function saveMemory({ memory }: Stored, { bytes, ...facts }: Memory): Promise<void> {
  const draft = `${memory}.new`;
  try {
    await writeFile(draft, [`${JSON.stringify(facts)}\n`, bytes], { mode: 0o600, flush: true });
    await rename(draft, memory);
  } finally {
    await rm(draft, { force: true });
  }
}

/** It goes from its name at once, so that whoever waits for its lock finds nothing. Also finishes a removal that was cut short. */
export async function removeStored({ directory }: Stored): Promise<void> {
  const removed = directory + REMOVED;
  if (existsSync(directory)) renameSync(directory, removed);
  const isThere = (): boolean => lstatSync(removed, { throwIfNoEntry: false }) !== undefined;
  if (!isThere()) return;
  await removeTree(removed).catch((error: unknown) => {
    if (isThere()) throw error;
  });
}

export function notFound(id: string): CageError {
  const cause = "it was disposed of, removed by gc, or made with another stateDir";
  const message = `There is no conversation ${JSON.stringify(id.slice(0, 80))}: ${cause}. Start one with cage.conversation({ agent }).`;
  return new CageError("CONVERSATION_NOT_FOUND", message);
}
