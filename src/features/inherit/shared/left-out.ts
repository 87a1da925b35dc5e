import { listSome } from "../../../core/base/lists.js";
import type { Warning } from "../../../core/contract/errors.js";

const MOST_SHOWN = 5;

/** The one warning about all of a kind that stays outside, if there is any. A cause never quotes a value. */
export function leftOutWarning(kind: string, causes: string[], remedy: string): Warning[] {
  const all = [...new Set(causes)];
  if (all.length === 0) return [];
  const message = `Some of your ${kind} do not apply inside: ${listSome(all, MOST_SHOWN, "; ")}. ${remedy}`;
  return [{ code: "NOT_INHERITED", message }];
}
