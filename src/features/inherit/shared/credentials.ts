// An allowlist decides which settings are carried. These judge what is written in one that it lets through.
// A mistake costs only that setting, so a hint is enough.
import { holdsCredential, isCredentialName } from "../../../core/secrets/patterns.js";

const VARIABLE = /\$\{?\w+\}?/g;

/** For any text. */
export function showsCredential(text: string): boolean {
  return holdsCredential(text, { token: "possible", privateKey: "possible", url: "possible", query: "likely" });
}

/** Some registries and forges take the token as a part of the path. A host's name is never one. */
export function urlMayHoldCredential(url: string): boolean {
  const withoutHosts = url.replace(/:\/\/[^/\s]*/g, "");
  return showsCredential(url) || holdsCredential(withoutHosts, { randomWord: "possible" });
}

/** A command can hold one in any form. A variable's name is no hint: its value stays outside. */
export function commandMayHoldCredential(command: string): boolean {
  const literal = command.replace(VARIABLE, "$");
  if (showsCredential(command) || isCredentialName(literal, "possible")) return true;
  return holdsCredential(literal, { login: "possible", randomWord: "possible" });
}
