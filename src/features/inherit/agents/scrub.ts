import { createRedactor } from "../../../core/secrets/redact.js";
import { isTable, type Table } from "./values.js";

/** Tables of names and values, any of which may be a credential. */
const CONTAINER = /^(?:env|headers|http_headers|query_params|oauth)$/i;
/** The end of the name of a key, a flag or a variable. */
const SECRET_WORD = "(?:token|secret|passw(?:or)?d|passphrase|credentials?|authorization|api-?key|[_-]key|[_-]pat)";
const SECRET_KEY = new RegExp(`${SECRET_WORD}$`, "i");
/** `--token VALUE`, `API_KEY=VALUE` or `Authorization: VALUE`. A `$VARIABLE` or a rule's `*` is no value. */
const NAMED_VALUE = new RegExp(
  `(?:${SECRET_WORD}["']?[=:] ?|(?<![\\w-])-[\\w-]{0,40}(?:${SECRET_WORD}|-auth|-pass) )["']?(?!(?:bearer|basic) \\$)[^\\s"'$*)<-]|bearer [^\\s"'$*)<]{8}`,
  "i",
);
/** Where a program or a server is named. Such an entry is of no use without any one of these. */
const INVOCATION = /^(?:command|args|url|httpUrl|notify|headersHelper)$/;
/** "Always allow" saves a whole command as a rule, with whatever login it had. */
const SHELL_RULE = /^(?:Bash|run_shell_command)\((.*)\)$/s;
/** There, a token needs no name: it may be a URL's user, its query or a part of its path, or a bare argument. */
const URL_WITH_VALUES = /:\/\/(?:[^\s/]{1,512}@|[^\s?]{1,2048}\?[^\s=]{0,256}=[^\s$])/;
/** How common programs take a login. A variable or a rule's `*` is none. */
const LOGIN =
  /(?:\bcurl\b.{0,2048}\s(?:-u|--user)[ =]?["']?[^\s:]{1,256}:|\bmysql\w*\b.{0,2048}\s-p|\bsshpass -p ?|\b[Cc]ookie: ?[\w-]+=|(?:_PASS|_PWD|;[Pp]wd)=)["']?[^\s"'$*):]/;
const RANDOM_LOOKING = /(?=[a-z]{0,19}\d)[a-z\d]{20}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/i;
/** To lose a rule that forbids would do more harm than what merely looks like a credential in it. */
const FORBIDDING = /^(?:deny|ask|exclude)$/;

/** Takes what can hold a credential out of the user's settings and files. */
export class Scrubber {
  readonly #redactor;

  /** `moves` are the paths to respell in settings, since the copies lie elsewhere. */
  constructor(
    hostEnv: Record<string, string>,
    private readonly moves: { from: string; to: string },
  ) {
    const values = Object.entries(hostEnv).flatMap(([name, value]) => (SECRET_KEY.test(name) ? value.trim() : []));
    this.#redactor = createRedactor(values.filter((value) => value.length >= 12));
  }

  /** Every other byte stays as it is, whatever the encoding. */
  file(bytes: Buffer): Buffer {
    return Buffer.from(this.#redactor.text(bytes.toString("latin1")), "latin1");
  }

  /** `leftOut` has keys, and never a value. */
  settings(table: Table): { kept: Table; leftOut: string[] } {
    const leftOut: string[] = [];
    const kept = this.#table(table, [], leftOut) ?? {};
    return { kept, leftOut: [...new Set(leftOut)].map((key) => this.#redactor.text(key)) };
  }

  #table(table: Table, path: string[], leftOut: string[]): Table | undefined {
    const entries = Object.entries(table);
    const isTainted = ([key, value]: [string, unknown]): boolean =>
      INVOCATION.test(key) && this.#isSecretInvocation(value);
    if (path.length > 0 && entries.some(isTainted)) return void leftOut.push(path.join("."));
    const kept = entries.flatMap(([key, value]): [string, unknown][] => {
      const holdsSecret = CONTAINER.test(key) || (SECRET_KEY.test(key) && typeof value === "string");
      if (holdsSecret || isTainted([key, value])) leftOut.push([...path, key].join("."));
      else {
        const copy = this.#value(value, [...path, key], leftOut);
        if (copy !== undefined) return [[this.#moved(key), copy]];
      }
      return [];
    });
    return Object.fromEntries(kept);
  }

  #value(value: unknown, path: string[], leftOut: string[]): unknown {
    if (isTable(value)) return this.#table(value, path, leftOut);
    if (Array.isArray(value)) {
      const items = value.map((item: unknown, at) => this.#value(item, [...path, String(at)], leftOut));
      return items.filter((item) => item !== undefined);
    }
    if (typeof value !== "string") return value;
    // Prose speaks of tokens and passwords without holding one.
    if (path.at(-1)?.endsWith("instructions")) return this.#redacted(value, path, leftOut);
    const looksNamed = NAMED_VALUE.test(value) && !FORBIDDING.test(path.at(-2) ?? "");
    const allowsSecret =
      /^allow(?:ed)?$/.test(path.at(-2) ?? "") && this.#isSecretInvocation(SHELL_RULE.exec(value)?.[1]);
    const isSecret = looksNamed || allowsSecret || this.#isKnownSecret(value);
    return isSecret ? void leftOut.push(path.join(".")) : this.#moved(value);
  }

  #redacted(text: string, path: string[], leftOut: string[]): string {
    const redacted = this.#redactor.text(text);
    if (redacted !== text) leftOut.push(`a token in ${path.join(".")}`);
    return redacted;
  }

  #isSecretInvocation(value: unknown): boolean {
    const line = [value]
      .flat()
      .filter((word) => typeof word === "string")
      .join(" ");
    // A file's path may have a digest in it.
    const words = line.split(" ").filter((word) => !/^["']?[~$./]/.test(word) && !word.includes("@sha256:"));
    const isBare = words.some((word) => RANDOM_LOOKING.test(word));
    return isBare || [NAMED_VALUE, URL_WITH_VALUES, LOGIN].some((form) => form.test(line)) || this.#isKnownSecret(line);
  }

  #isKnownSecret(text: string): boolean {
    return this.#redactor.text(text) !== text;
  }

  #moved(text: string): string {
    return text.replaceAll(`${this.moves.from}/`, () => `${this.moves.to}/`);
  }
}

/** A subagent or a skill can bring MCP servers of its own, in its front matter or in an `mcp.json`. */
export function givesServerValues(name: string, bytes: Buffer): boolean {
  const text = bytes.toString();
  const settings = /^\.?mcp\.json$/.test(name) ? text : /^\ufeff?---\r?\n(.*?)\n---/s.exec(text)?.[1];
  const servers =
    settings
      ?.split(/mcp_?servers/i)
      .slice(1)
      .join() ?? "";
  return /\b(?:env|headers|oauth)["']? *:/.test(servers);
}
