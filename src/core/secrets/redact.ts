import { mapStrings } from "../base/objects.js";
import { replaceCredentials, type CredentialSearch } from "./patterns.js";

export interface Redactor {
  text(text: string): string;
  /** The same JSON value with every string in it redacted. */
  json<Value>(value: Value): Value;
  count(): number;
}

export const MARK = "[redacted]";
/** Anything shorter would be found in ordinary words. */
const SHORTEST_CREDENTIAL = 6;
// probe secret-shapes-redacted: {}
const SHAPES: CredentialSearch = { privateKey: "certain", token: "certain", url: "certain" };

/** Takes well-known shapes of secret, and the given credentials, out of text. */
export function createRedactor(credentials: string[]): Redactor {
  const spellings = credentials.filter((value) => value.length >= SHORTEST_CREDENTIAL).flatMap(spell);
  const literals = [...new Set(spellings)].sort((one, other) => other.length - one.length);
  let count = 0;
  const mark = (found: string): string => {
    if (found !== MARK) count += 1;
    return MARK;
  };
  const text = (written: string): string => {
    // Credentials go first: a shape might match only a part of one.
    const rest = literals.reduce((left, literal) => left.replaceAll(literal, mark), written);
    return replaceCredentials(rest, SHAPES, mark);
  };
  return { text, json: <Value>(value: Value) => mapStrings(value, text) as Value, count: () => count };
}

function spell(credential: string): string[] {
  const bytes = Buffer.from(credential);
  // The last characters of base64 depend on what follows, such as the newline of an echo.
  const base64 = bytes.subarray(0, bytes.length - (bytes.length % 3)).toString("base64");
  return [credential, encodeURIComponent(bytes.toString()), JSON.stringify(credential).slice(1, -1), base64];
}
