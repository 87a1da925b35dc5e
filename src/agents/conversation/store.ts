// Each conversation has a directory in stateDir. Of what is in it, a run gets only `work`.
import { randomBytes } from "node:crypto";
import { lstatSync, renameSync, utimesSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { listRuns } from "../../core/audit/live.js";
import { errnoOf, ignoring } from "../../core/base/errors.js";
import type { Tokens } from "../../core/contract/codex.js";
import type { AgentName } from "../../core/contract/conversation.js";
import { CageError } from "../../core/contract/errors.js";
import { Disk } from "../../core/policy/disk.js";
import { makeStateDirectory } from "../../core/state/directories.js";
import { leaveAlone } from "../../core/state/gc.js";
import { statePath, type Kind, type RecordKind } from "../../core/state/kind.js";
import { takeLease, type LeaseOptions } from "../../core/state/lease.js";
import { Records } from "../../core/state/records.js";
import { removeTree } from "../../core/state/remove-tree.js";
import { isNumber, isString, json, mapOf, objectWith, oneOf, optional, text } from "../../core/state/schema.js";
import type { SessionFile } from "../turn/session-file.js";

/** What was asked for at the start. */
export interface Terms {
  agent: AgentName;
  model?: string | undefined;
  checkout?: string | undefined;
  label?: string | undefined;
  systemPrompt?: string | undefined;
}

/** What the turns so far leave to the next. */
interface Memory extends SessionFile {
  /** As the agent gave them at the end of the last turn. */
  tokens: Tokens;
}

export const AGENT_NAMES: string[] = ["codex", "claude", "gemini"];
const ID = /^[0-9a-f]{20}$/;
/** Ends the name of a directory that is being removed. */
export const REMOVED = ".removed";
export const ABANDONED_DAYS = 7;
export const DYING_PATIENCE_MS = 60_000;

export const CONVERSATIONS: Kind = {
  name: "conversation",
  path: "conversations/v1",
  key: /^[0-9a-f]{20}(\.removed)?$/,
  lifetime: `until it is disposed of, or has not been used for ${ABANDONED_DAYS} days`,
  // sweep.ts supplies the sweeper.
  sweep: leaveAlone,
};

/** `terms.json` is written last. Its time is that of the last use. */
const TERMS: RecordKind<Terms> = {
  ...CONVERSATIONS,
  schema: json(
    objectWith({
      agent: oneOf(...AGENT_NAMES),
      model: optional(isString),
      checkout: optional(isString),
      label: optional(isString),
      systemPrompt: optional(isString),
    }),
  ),
};

const MEMORY_HEAD = json<Omit<Memory, "bytes">>(
  objectWith({ sessionId: isString, path: isString, tokens: mapOf(isNumber) }),
);

/** `memory` is a line of JSON, and then the agent's session file. */
const MEMORY: RecordKind<Memory> = {
  ...CONVERSATIONS,
  durable: true,
  schema: {
    parse(all) {
      const end = all.indexOf("\n");
      const head = end < 0 ? undefined : MEMORY_HEAD.parse(all.subarray(0, end));
      return head && { ...head, bytes: all.subarray(end + 1) };
    },
    print: ({ bytes, ...head }) => Buffer.concat([Buffer.from(`${JSON.stringify(head)}\n`), bytes]),
  },
};

/** `last-run` is the id of the latest turn's run. */
const LAST_RUN: RecordKind<string> = { ...CONVERSATIONS, schema: text(/^[0-9a-f]+$/) };

export class StoredConversation {
  readonly id: string;
  readonly directory: string;
  /** The workspace, where there is no checkout. */
  readonly work: string;
  readonly #stateDir: string;

  constructor(stateDir: string, id: string) {
    if (!ID.test(id)) throw notFound(id);
    this.id = id;
    this.#stateDir = stateDir;
    // A workspace is named by its real path.
    this.directory = statePath(new Disk().trace(stateDir).real, CONVERSATIONS, id);
    this.work = `${this.directory}/work`;
  }

  static create(stateDir: string, terms: Terms): StoredConversation {
    const stored = new StoredConversation(stateDir, randomBytes(10).toString("hex"));
    makeStateDirectory(stateDir, statePath(stateDir, CONVERSATIONS, stored.id, "work"));
    new Records(stateDir, TERMS).publish(`${stored.id}/terms.json`, terms);
    return stored;
  }

  /** Reading them counts as a use, so that gc leaves the conversation alone. */
  useTerms(): Terms {
    const terms = new Records(this.#stateDir, TERMS).read(`${this.id}/terms.json`);
    if (!terms) throw notFound(this.id);
    utimesSync(`${this.directory}/terms.json`, new Date(), new Date());
    return terms;
  }

  readMemory(): Memory | undefined {
    return new Records(this.#stateDir, MEMORY).read(`${this.id}/memory`);
  }

  saveMemory(memory: Memory): void {
    new Records(this.#stateDir, MEMORY).write(`${this.id}/memory`, memory);
  }

  saveLastRun(runId: string): void {
    new Records(this.#stateDir, LAST_RUN).write(`${this.id}/last-run`, runId);
  }

  /** Does `work` while no turn of the conversation runs in any process. */
  async withLock<Result>(options: LeaseOptions, work: () => Promise<Result>): Promise<Result> {
    // probe turns-take-the-lock: { shared: true }
    const lease = { waitMs: Infinity, ...options };
    const end = await takeLease(`${this.directory}/lock`, lease).catch((error: unknown) => {
      throw errnoOf(error) === "ENOENT" ? notFound(this.id) : error;
    });
    try {
      // probe turns-take-the-lock: remove
      // probe turn-outlasts-dying-run: remove
      await this.#waitForLastRun(options.signal);
      return await work();
    } finally {
      end();
    }
  }

  /** It goes from its name at once, so that whoever waits for its lock finds nothing. Also finishes a removal that was cut short. */
  async remove(): Promise<void> {
    const removed = this.directory + REMOVED;
    ignoring(["ENOENT"], () => renameSync(this.directory, removed));
    await removeTree(removed).catch((error: unknown) => {
      // Another process may be removing it too.
      if (lstatSync(removed, { throwIfNoEntry: false })) throw error;
    });
  }

  /** Undefined if there are none, or they are damaged. This is no use, and changes nothing. */
  peekTerms(): Terms | undefined {
    return new Records(this.#stateDir, TERMS).examine(`${this.id}/terms.json`).value;
  }

  /** The id of the latest turn's run. Changes nothing. */
  peekLastRun(): string | undefined {
    return new Records(this.#stateDir, LAST_RUN).examine(`${this.id}/last-run`).value;
  }

  /** When a worker is killed, its lock may be free before the last process of its turn has gone. */
  async #waitForLastRun(signal: AbortSignal | undefined): Promise<void> {
    const run = new Records(this.#stateDir, LAST_RUN).read(`${this.id}/last-run`);
    const deadline = Date.now() + DYING_PATIENCE_MS;
    while (run !== undefined && listRuns(this.#stateDir).some((live) => live.id === run)) {
      if (Date.now() > deadline) {
        const message = `An earlier turn of the conversation ${this.id} has not ended. End it with \`runcage stop ${run}\`.`;
        throw new CageError("CONVERSATION_BUSY", message);
      }
      await sleep(50);
      signal?.throwIfAborted();
    }
  }
}

function notFound(id: string): CageError {
  const cause = "it was disposed of, removed by gc, damaged, or made with another stateDir";
  const message = `There is no conversation ${JSON.stringify(id.slice(0, 80))}: ${cause}. \`runcage ls\` lists them. Start one with --conversation new or cage.conversation({ agent }).`;
  return new CageError("CONVERSATION_NOT_FOUND", message);
}
