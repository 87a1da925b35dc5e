import { randomUUID } from "node:crypto";
import { renameSync } from "node:fs";
import { listSome } from "../../../core/base/lists.js";
import { printable } from "../../../core/base/printable.js";
import type { Warning } from "../../../core/contract/errors.js";
import { readState, writeState } from "../../../core/state/state-files.js";
import { digestOf, REPLACED, type AgentHome } from "./agent-home.js";
import type { Omission } from "./collect.js";
import { JSON_FORMAT, parseOrNothing } from "./formats.js";
import type { Placed } from "./place.js";
import { isSame, tableAt, type Table } from "./values.js";

const MOST_NAMED = 40;
const MOST_REMEMBERED = 5000;

/** What a HOME was given, and what the person has been told. Both lie in `stateDir`, where no run can change them. */
export class InheritanceRecord {
  readonly #file: string;
  #content: Table;

  constructor(stateDir: string, name: string) {
    this.#file = `${stateDir}/inherited/${name}.json`;
    this.#content = parseOrNothing(JSON_FORMAT, Buffer.from(readState(this.#file) ?? "")) ?? {};
  }

  get placed(): Placed {
    return tableAt(this.#content, "placed") as Placed;
  }

  get #said(): unknown[] {
    return Array.isArray(this.#content.said) ? this.#content.said : [];
  }

  savePlaced(placed: Placed): void {
    if (!isSame(placed, this.placed)) this.#save({ placed });
  }

  /** The warnings that the person has not had yet, and what records that they have. */
  unreported(omissions: Omission[]): { warnings: Warning[]; markReported(): void } {
    const said = new Set(this.#said);
    const fresh = omissions.filter(({ text, isGuard }) => !isGuard && !said.has(digestOf(text)));
    const guards = omissions.filter(({ isGuard }) => isGuard);
    return {
      warnings: [
        ...listing("AGENT_RULES_LEFT_OUT", "The agent runs without the rules in", guards),
        ...listing("AGENT_SETTINGS_LEFT_OUT", "Of your agent's set-up, these stay outside (said once)", fresh),
      ],
      markReported: () => {
        const digests = fresh.map(({ text }) => digestOf(text));
        try {
          if (digests.length > 0) this.#save({ said: [...said, ...digests].slice(-MOST_REMEMBERED) });
        } catch {
          // They are then told again, which is no reason to fail a run that has ended.
        }
      },
    };
  }

  #save(change: Table): void {
    this.#content = { ...this.#content, ...change };
    const draft = `${this.#file}.${randomUUID()}`;
    writeState(draft, JSON.stringify(this.#content));
    renameSync(draft, this.#file);
  }
}

export function replacedWarnings(home: AgentHome): Warning[] {
  const heading = `These differed from your own files, so what they held is now in ${home.path}/${REPLACED}`;
  const items = home.replaced.map((path) => ({ text: `~/${path}` }));
  return listing("AGENT_FILES_REPLACED", heading, items);
}

function listing(code: string, heading: string, items: Omission[]): Warning[] {
  if (items.length === 0) return [];
  const texts = items.map(({ text }) => printable(text));
  return [{ code, message: `${heading}: ${listSome(texts, MOST_NAMED, "; ")}.` }];
}
