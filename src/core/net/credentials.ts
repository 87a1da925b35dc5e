import { randomBytes, timingSafeEqual } from "node:crypto";

/** Hexadecimal, so that it needs no escaping in a URL. */
export function makeToken(): string {
  return randomBytes(24).toString("hex");
}

/** Claude Code remembers that the user approved a key by its last 20 characters, so those stay the same. */
export const PLACEHOLDER_END = "-is-only-a-placeholder";

/** What a run holds in place of a key. */
export function makePlaceholder(separator: string, token: string = makeToken()): string {
  return `runcage${separator}${token}${PLACEHOLDER_END}`;
}

/**
 * Whether a header holds the credential: bare, after a scheme such as `Bearer`, or as a Basic login or either half of
 * one. It takes constant time.
 */
export function presents(header: string | string[] | undefined, credential: string): boolean {
  const value = typeof header === "string" ? header.replace(/^(basic|bearer|token) +/i, "") : "";
  const login = /^basic /i.test(String(header)) ? Buffer.from(value, "base64").toString() : "";
  const expected = Buffer.from(credential);
  return [value, login, ...login.split(/:(.*)/)]
    .map((text) => Buffer.from(text))
    .some((given) => given.length === expected.length && timingSafeEqual(given, expected));
}
