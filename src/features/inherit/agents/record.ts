import { existsSync } from "node:fs";
import { basename } from "node:path";
import { sha256 } from "../../../core/base/digest.js";
import { listSome } from "../../../core/base/lists.js";
import { printable } from "../../../core/base/printable.js";
import type { Warning } from "../../../core/contract/errors.js";
import { entriesOf, isOlderThan, removal } from "../../../core/state/gc.js";
import { statePath, type Chore, type GcContext, type RecordKind } from "../../../core/state/kind.js";
import { HOMES } from "../../../core/state/kinds.js";
import { Records } from "../../../core/state/records.js";
import { isString, json, listOf, objectWith, optional } from "../../../core/state/schema.js";
import { REPLACED, type HomeWriter } from "../../../core/run/home/writer.js";
import type { Omission } from "./collect.js";
import type { Placed } from "./place.js";
import { isEmpty, isSame, isTable } from "../formats/table.js";

const MOST_NAMED = 40;
const MOST_REMEMBERED = 5000;
const KEPT_DAYS = 30;

interface Content {
  /** In the record of a HOME: its path, and what it was given. */
  home?: string;
  placed?: Placed;
  /** In the record of an agent: the digests of the omissions that the person has been told of. */
  said?: string[];
}

export const INHERITED: RecordKind<Content> = {
  name: "inherited",
  path: "inherited",
  key: /\.json$/,
  schema: json(objectWith({ home: optional(isString), placed: optional(isTable), said: optional(listOf(isString)) })),
  lifetime: `a HOME's until that is gone, and at least ${KEPT_DAYS} days; an agent's for good`,
  sweep: recordsOfRemovedHomes,
};

/** What a HOME was given, and what the person has been told. Both lie in `stateDir`, where no run can change them. */
export class InheritanceRecord {
  readonly #records: Records<Content>;
  readonly #key: string;
  #content: Content;

  constructor(stateDir: string, name: string) {
    this.#records = new Records(stateDir, INHERITED);
    this.#key = `${name}.json`;
    this.#content = this.#records.read(this.#key) ?? {};
  }

  get placed(): Placed {
    return this.#content.placed ?? {};
  }

  savePlaced(home: string, placed: Placed): void {
    const isSameHome = isEmpty(placed) || home === this.#content.home;
    if (!isSameHome || !isSame(placed, this.placed)) this.#save({ home, placed });
  }

  /** The warnings that the person has not had yet, and what records that they have. */
  unreported(omissions: Omission[]): { warnings: Warning[]; markReported(): void } {
    const said = new Set(this.#content.said);
    const fresh = omissions.filter(({ text, isGuard }) => !isGuard && !said.has(sha256(text)));
    const guards = omissions.filter(({ isGuard }) => isGuard);
    return {
      warnings: [
        ...listing("AGENT_RULES_LEFT_OUT", "The agent runs without the rules in", guards),
        ...listing(
          "AGENT_SETTINGS_LEFT_OUT",
          "These parts of your agent's set-up stay outside (this is said only once)",
          fresh,
        ),
      ],
      markReported: () => {
        const digests = fresh.map(({ text }) => sha256(text));
        try {
          if (digests.length > 0) this.#save({ said: [...said, ...digests].slice(-MOST_REMEMBERED) });
        } catch {
          // They are then told again, which is no reason to fail a run that has ended.
        }
      },
    };
  }

  #save(change: Content): void {
    this.#content = { ...this.#content, ...change };
    this.#records.write(this.#key, this.#content);
  }
}

export function replacedWarnings(home: HomeWriter): Warning[] {
  const heading = `These differed from your own files, so what they held is now in ${home.path}/${REPLACED}`;
  const items = home.replaced.map((path) => ({ text: `~/${path}` }));
  return listing("AGENT_FILES_REPLACED", heading, items);
}

function recordsOfRemovedHomes(context: GcContext): Chore[] {
  const records = new Records(context.stateDir, INHERITED);
  const isHomeGone = (path: string): boolean => {
    const { placed, home } = records.examine(basename(path)).value ?? {};
    // A record that does not name its HOME has the name of that.
    return placed !== undefined && !existsSync(home ?? statePath(context.stateDir, HOMES, basename(path, ".json")));
  };
  return entriesOf(context, INHERITED)
    .filter((path) => isOlderThan(path, KEPT_DAYS) && isHomeGone(path))
    .map((path) => removal(context, path, "its home is gone"));
}

function listing(code: string, heading: string, items: Omission[]): Warning[] {
  if (items.length === 0) return [];
  const texts = items.map(({ text }) => printable(text));
  return [{ code, message: `${heading}: ${listSome(texts, MOST_NAMED, "; ")}.` }];
}
