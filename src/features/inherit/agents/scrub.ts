import { blank } from "../../../core/secrets/content.js";
import { holdsCredential, isCredentialName, type CredentialSearch } from "../../../core/secrets/patterns.js";
import { createRedactor, MARK } from "../../../core/secrets/redact.js";
import { isTable, type Table } from "../formats/table.js";

/** Tables of names and values, any of which may be a credential. */
const CONTAINER = /^(?:env|headers|http_headers|query_params|oauth)$/i;
/** Where a program or a server is named. Such an entry is of no use without any one of these. */
const INVOCATION = /^(?:command|args|url|httpUrl|notify|headersHelper)$/;
/** "Always allow" saves a whole command as a rule, with whatever login it had. */
const SHELL_RULE = /^(?:Bash|run_shell_command)\((.*)\)$/s;
/** In a command line a token needs no name: it may be a program's login, a URL's user or its query. */
const IN_COMMANDS: CredentialSearch = { argument: "likely", login: "likely", url: "possible", query: "possible" };
/** It may also be a bare argument, or a part of a URL's path. */
const BARE_WORDS: CredentialSearch = { randomWord: "likely", uuid: "possible" };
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
    const secrets = Object.entries(hostEnv).filter(([name]) => isCredentialName(name, "likely"));
    const values = secrets.map(([, value]) => value.trim());
    this.#redactor = createRedactor(values.filter((value) => value.length >= 12));
  }

  /** Every other byte stays as it is, whatever the encoding. */
  file(bytes: Buffer, name: string): Buffer {
    const redacted = Buffer.from(this.#redactor.text(bytes.toString("latin1")), "latin1");
    return blank(redacted, name, MARK);
  }

  /** `leftOut` has keys, and never a value. */
  settings(table: Table): { kept: Table; leftOut: string[] } {
    const leftOut: string[] = [];
    const kept = this.#table(table, [], leftOut) ?? {};
    return { kept, leftOut: [...new Set(leftOut)].map((key) => this.#redactor.text(key)) };
  }

  #table(table: Table, path: string[], leftOut: string[]): Table | undefined {
    const entries = Object.entries(table);
    const invokesWithSecret = ([key, value]: [string, unknown]): boolean =>
      INVOCATION.test(key) && this.#isSecretInvocation(value);
    if (path.length > 0 && entries.some(invokesWithSecret)) {
      leftOut.push(path.join("."));
      return undefined;
    }
    const kept: [string, unknown][] = [];
    for (const [key, value] of entries) {
      // probe agent-server-variables: false
      const isContainer = CONTAINER.test(key);
      const isCredential = typeof value === "string" && isCredentialName(key, "likely");
      if (isContainer || isCredential || invokesWithSecret([key, value])) {
        leftOut.push([...path, key].join("."));
        continue;
      }
      const copy = this.#value(value, [...path, key], leftOut);
      if (copy !== undefined) kept.push([this.#moved(key), copy]);
    }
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
    const looksNamed = holdsCredential(value, { argument: "likely" }) && !FORBIDDING.test(path.at(-2) ?? "");
    const allowsSecret =
      /^allow(?:ed)?$/.test(path.at(-2) ?? "") && this.#isSecretInvocation(SHELL_RULE.exec(value)?.[1]);
    const isSecret = looksNamed || allowsSecret || this.#isKnownSecret(value);
    if (!isSecret) return this.#moved(value);
    leftOut.push(path.join("."));
    return undefined;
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
    const isBare = words.some((word) => holdsCredential(word, BARE_WORDS));
    return isBare || holdsCredential(line, IN_COMMANDS) || this.#isKnownSecret(line);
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
