// The judge of a tool's single setting or variable. A mistake costs only that setting, and is told, so a hint is enough.
import { findCredentials, holdsCredential, isCredentialName, withoutLogins } from "./patterns.js";

export type SettingVerdict =
  /** The value is as it was, less the login in any URL. */
  | { kind: "ordinary"; value: string }
  /** The setting is a credential, and nothing else is lost with it. */
  | { kind: "credential" }
  /** Its value may hold one. `value` is set if that is in an address, and has one that leads nowhere in its place. */
  | { kind: "mixed"; value: string | undefined };

/** Without any address, a tool would ask the public server. */
export const NOWHERE = "https://left-out-by-runcage.invalid/";

const ADDRESS = /https?:\/\/[^\s,|"'<>]+/gi;
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g;
const VARIABLE = /\$\{?\w+\}?/g;
const SWITCH = /^(?:true|false|yes|no|on|off|[01])?$/i;
/** What follows a credential's key in a command that looks for one, or blanks it: a pattern, a path or a mask. */
const NO_VALUE = /^(?:\.[*+{]|\[[^\]]+\]|\\[(\w]|\([.[]|~?\/|redacted|removed|x{3}|(?:true|false)$)/i;
/** Beside those of `isCredentialName`, which has to be right about any text. */
const SHORT_NAMES = /(?:^|_)(?:o?auth|authident|login|pwd?|pin|otp|creds?|key|sslkey|keyfile)$/;

/** `name` is the setting's own, without the sections around it. */
export function judgeSetting(name: string, value: string): SettingVerdict {
  if (isCredentialSetting(name, value)) return { kind: "credential" };
  const plain = withoutLogins(value);
  // probe inherit-registry-addresses: false
  const isSuspect = (address: string): boolean => urlMayHoldCredential(address);
  const usable = plain.replace(ADDRESS, (address) => (isSuspect(address) ? NOWHERE : address));
  const rest = plain.replace(ADDRESS, "").replace(CERTIFICATE, "");
  if (showsCredential(usable) || textMayHoldCredential(rest))
    return { kind: "mixed", value: /^\w[\w+]*:\/\//.test(plain) ? NOWHERE : undefined };
  return usable === plain ? { kind: "ordinary", value: plain } : { kind: "mixed", value: usable };
}

/** By its name, in any of the ways to join words. */
function isCredentialSetting(name: string, value: string): boolean {
  // An address is judged by what it holds: its setting may be named after a scope such as @auth.
  if (SWITCH.test(value) || /^(?:\w+\+)?https?:\/\//.test(value)) return false;
  const words = wordsOf(name);
  if (isCredentialName(name, "likely") || isCredentialName(words, "likely") || SHORT_NAMES.test(words)) return true;
  // Such as a number of tokens.
  return isCredentialName(words, "possible") && !/^\d+$/.test(value);
}

/** A name in lower case, with `_` between its words however they were joined. */
export function wordsOf(name: string): string {
  return name.replace(/(?<=[a-z\d])(?=[A-Z])|[.:/-]/g, "_").toLowerCase();
}

/** For any text. */
export function showsCredential(text: string): boolean {
  return holdsCredential(text, { token: "possible", privateKey: "possible", url: "possible", query: "likely" });
}

/** Some registries and forges take the token as a part of the path. A host's name is never one. */
export function urlMayHoldCredential(url: string): boolean {
  const withoutHosts = url.replace(/:\/\/[^/\s]*/g, "");
  return showsCredential(url) || holdsCredential(withoutHosts, { randomWord: "possible" });
}

/** A command, a header or a list of options. A variable's name is no hint: its value stays outside. */
function textMayHoldCredential(text: string): boolean {
  const literal = text.replace(VARIABLE, "$");
  // A login before a proxy's name, which needs no scheme.
  if (/^[^\s/:@]+:[^\s/@]+@[\w.-]+(?::\d+)?$/.test(literal)) return true;
  // Directories have digests in their names.
  const withoutPaths = literal.replace(/(?<![^\s=:,!])[~$]?\/\S*/g, "");
  const values = findCredentials(literal, { argument: "likely", login: "possible" });
  const hasValue = values.some(({ start, end }) => !NO_VALUE.test(literal.slice(start, end)));
  return hasValue || holdsCredential(withoutPaths, { randomWord: "possible" });
}
