import { matchesRef } from "../../config/refs.js";
import type { Push } from "./push.js";

/** With these, GitLab merges into another branch, and Gitea makes the repository public or a template. */
const FAR_REACHING_OPTION = /^\s*((merge_request|mr)\.(auto_merge|merge_when)|repo\.)/i;
const MAX_SHOWN = 200;

/** One reason to refuse a push. */
export interface Objection {
  rule: string;
  /** The ref or option at fault, fit to print. */
  subject: string;
  reason: string;
  remedy: string;
  /** As it was sent. */
  ref?: string;
}

/** Empty if the push may go on. `patterns` are full ref names, each with at most one `*`. */
export function objectionsTo({ updates, options, fault }: Push, patterns: string[]): Objection[] {
  if (fault !== undefined) {
    const reason = `The push cannot be checked, because ${fault}.`;
    return [{ rule: "push-unreadable", subject: "", reason, remedy: "Push with git, and fewer refs at once." }];
  }
  const aboutRefs = updates.flatMap(({ ref, deletes }): Objection[] => {
    const subject = printable(ref);
    // probe push-deletes-nothing: false
    if (deletes) {
      const remedy = "The user can delete it outside the cage.";
      return [{ rule: "push-deletes", ref, subject, reason: `A run cannot delete ${subject}.`, remedy }];
    }
    // probe push-refs-listed: true
    if (patterns.some((pattern) => matchesRef(pattern, decoded(ref)))) return [];
    const reason = `This cage may push only to ${patterns.join(", ").slice(0, MAX_SHOWN)}, not to ${subject}.`;
    return [{ rule: "push-not-allowed", ref, subject, reason, remedy: "The user can add it to git.push." }];
  });
  // probe push-options-checked: []
  const aboutOptions = options
    .filter((option) => FAR_REACHING_OPTION.test(option))
    .map((option): Objection => {
      const subject = printable(option.replace(/=.*/s, ""));
      const reason = `The push option ${subject} changes more than the pushed refs.`;
      return { rule: "push-option", subject, reason, remedy: "Push without it." };
    });
  return [...aboutRefs, ...aboutOptions];
}

function decoded(bytes: string): string {
  return Buffer.from(bytes, "latin1").toString();
}

function printable(bytes: string): string {
  return decoded(bytes).slice(0, MAX_SHOWN).replace(/\p{C}/gu, "?");
}
