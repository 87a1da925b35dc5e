import { holdsToken } from "../../core/policy/git/config.js";

const HOST = String.raw`(?:[a-z0-9_][\w.-]*|\[[0-9a-f:.]+\])`;
const USER = String.raw`(?:[a-z0-9_][\w.+-]*@)?`;
const PATH = String.raw`[\w~./+@=,%-]*`;
const WITH_SCHEME = new RegExp(`^(?:https?|ssh|git)://${USER}${HOST}(?::\\d{1,5})?(?:/${PATH})?$`, "i");
/** `git@host:path`. What follows the colon goes to a command line, and a second colon would name a helper program. */
const LIKE_SCP = new RegExp(`^${USER}${HOST}:(?!-|//)${PATH}$`, "i");
/** An escaped control could add a line to what git tells a credential helper. */
const ESCAPED_CONTROL = /%(?:[01][0-9a-f]|7f)/i;

/**
 * Whether git reaches this URL without running a program that it names, and without a credential in it. A push to a
 * directory runs that repository's hooks, so the directory must be one whose hooks no run can write.
 */
export function isPlainUrl(url: string, isSafeDirectory: (path: string) => boolean): boolean {
  if (ESCAPED_CONTROL.test(url) || holdsToken({ key: "", value: url })) return false;
  if (/^file:\/\/\/[^%]*$/.test(url)) return isSafeDirectory(url.slice("file://".length));
  return url.startsWith("/") ? isSafeDirectory(url) : WITH_SCHEME.test(url) || LIKE_SCP.test(url);
}
