import { randomBytes, timingSafeEqual } from "node:crypto";

/** Hexadecimal, so that it needs no escaping in a URL. */
export function makeToken(): string {
  return randomBytes(24).toString("hex");
}

/** Whether a header holds the credential, bare or after a scheme such as `Bearer`. It takes constant time. */
export function presents(header: string | string[] | undefined, credential: string): boolean {
  const given = Buffer.from(typeof header === "string" ? header.replace(/^(basic|bearer) +/i, "") : "");
  const expected = Buffer.from(credential);
  return given.length === expected.length && timingSafeEqual(given, expected);
}
