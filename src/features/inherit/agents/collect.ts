import { messageOf } from "../../../core/base/errors.js";
import { childOf, nameOf } from "../../../core/base/paths.js";
import { CageError } from "../../../core/contract/errors.js";
import type { CommandToPrepare } from "../../../core/contract/run.js";
import type { Settings } from "../../../core/contract/settings.js";
import { readWithoutLinks } from "../../../core/fs/read.js";
import { namesMeaning } from "../../../core/policy/data.js";
import { isSecretText } from "../../../core/policy/secret-names.js";
import { formatOf } from "../formats/format.js";
import { givesServerValues, Scrubber } from "./scrub.js";
import { Sources, type Inheritance } from "./sources.js";
import { split, type Table } from "../formats/table.js";

export type Copy = { bytes: Buffer; executable: boolean } | { settings: Table };

/** One thing that the run does not get. If it may have held a rule that forbids, it is told at every start. */
export interface Omission {
  text: string;
  isGuard?: boolean | undefined;
}

type SettingsRule = Inheritance["settings"][number];

export const MOST_FILE_BYTES: number = 2 * 1024 ** 2;
const MOST_BYTES = 32 * 1024 ** 2;
const MOST_ENTRIES = 4000;
/** Histories, caches, and the skills that Codex unpacks by itself. */
const NOT_THE_USERS = [".git", "__pycache__", ".system", ".DS_Store"];
/** The keys of a hook that can refuse a tool call, and of a rule that forbids. */
const GUARD_KEY = /^hooks\.(?:PreToolUse|PermissionRequest|BeforeTool)\.|\.(?:deny|ask|exclude)\.\d+$/;

/** What a run gets of the user's set-up for one agent, by its path in HOME. */
export class Collection {
  readonly copies: Map<string, Copy> = new Map();
  readonly omissions: Omission[] = [];
  readonly sources: Sources;
  readonly scrubber: Scrubber;
  #entries = 0;
  #bytes = 0;

  constructor(
    settings: Settings,
    private readonly data: Inheritance,
    home: string,
    hasSecretName: CommandToPrepare["hasSecretName"],
  ) {
    this.sources = new Sources(settings, data, hasSecretName);
    this.scrubber = new Scrubber(settings.hostEnv, { from: this.sources.directory, to: childOf(home, data.directory) });
  }

  async addAll(): Promise<void> {
    const existing = (paths: string[]): string[] => paths.flatMap((pattern) => this.sources.matching(pattern));
    for (const rule of this.data.settings) for (const path of existing(rule.paths)) await this.#addSettings(path, rule);
    for (const { paths, guards } of this.data.files)
      for (const path of existing(paths)) await this.#add(path, guards, []);
    for (const { paths, reason } of this.data.notCopied)
      for (const path of existing(paths)) this.omit(this.sources.outside(path), reason);
  }

  omit(what: string, why: string, isGuard?: boolean): void {
    this.omissions.push({ text: `${what} (${why})`, isGuard });
  }

  /** The keys of the allowlist, less credentials. */
  filter(file: string, table: Table, { keys, except }: Pick<SettingsRule, "keys" | "except">): Table {
    const excepted = split(table, except);
    const { named, rest } = split(excepted.rest, keys);
    const { kept, leftOut } = this.scrubber.settings(named);
    const others = Object.keys(rest).filter((key) => key !== "$schema");
    const replaced = except.filter((key) => Object.keys(split(table, [key]).named).length > 0);
    for (const key of [...others, ...replaced]) this.omit(`${key} in ${file}`, "not a setting that is copied");
    for (const key of leftOut) this.omit(`${key} in ${file}`, "it can hold a credential", GUARD_KEY.test(key));
    return kept;
  }

  async #addSettings(path: string, rule: SettingsRule): Promise<void> {
    const file = this.sources.outside(path);
    const trace = this.sources.areas.site.disk.trace(file);
    const objection = await this.sources.whyNotCopied(trace);
    if (objection) return this.omit(file, objection, true);
    const table = await parseSettings(file, readWithoutLinks(trace.real, MOST_FILE_BYTES));
    this.copies.set(path, { settings: this.filter(file, table, rule) });
  }

  /** `above` are the real directories on the way here, to which a link may lead back. */
  async #add(path: string, isGuard: boolean | undefined, above: string[]): Promise<void> {
    const { site } = this.sources.areas;
    const file = this.sources.outside(path);
    const omit = (why: string): void => this.omit(file, why, isGuard);
    if (NOT_THE_USERS.includes(nameOf(path))) return;
    if (nameOf(path) === "node_modules") return omit("dependencies are not copied");
    this.#entries += 1;
    if (this.#entries > MOST_ENTRIES) return omit(`only ${MOST_ENTRIES} files are copied`);
    const trace = site.disk.trace(file);
    const objection = await this.sources.whyNotCopied(trace);
    if (objection) return omit(objection);
    if (above.includes(trace.real)) return;
    if (trace.stats?.isDirectory()) {
      for (const name of site.disk.list(trace.real).sort()) {
        if (this.#entries <= MOST_ENTRIES) await this.#add(`${path}/${name}`, isGuard, [...above, trace.real]);
      }
      return;
    }
    const original = readWithoutLinks(trace.real, Math.min(MOST_FILE_BYTES, MOST_BYTES - this.#bytes));
    if (!original) return omit("it cannot be read, or is over 2 MiB, or past 32 MiB in all");
    this.#bytes += original.length;
    const isSuspect = namesMeaning(site.data, "suspect").includes(nameOf(path));
    if (isSuspect && isSecretText(original.toString("latin1"))) return omit("it holds a credential");
    if (givesServerValues(nameOf(path), original)) return omit("its MCP server's env or headers can hold a credential");
    const bytes = this.scrubber.file(original, path);
    if (!bytes.equals(original)) this.omit(`a token in ${file}`, "the copy has [redacted] in its place");
    this.copies.set(path, { bytes, executable: ((trace.stats?.mode ?? 0) & 0o100) !== 0 });
  }
}

/** A run does not start without the rules that a broken file may hold. */
async function parseSettings(file: string, bytes: Buffer | undefined): Promise<Table> {
  const format = await formatOf(file);
  try {
    if (!bytes) throw new Error("it is unreadable, or over 2 MiB");
    return format.parse(bytes);
  } catch (error) {
    const remedy = 'Correct it, or run without it: leave "agent" out of inherit.';
    const message = `${file} cannot be read (${messageOf(error)}), so the agent would lack its rules. ${remedy}`;
    throw new CageError("CONFIG_INVALID", message);
  }
}
