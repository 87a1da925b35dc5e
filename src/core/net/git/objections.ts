import { matchesRef } from "../../config/refs.js";
import type { Push } from "./push.js";

/**
 * Forges keep adding options, some of which merge, deploy or make a repository public, and GitLab reads a name in many
 * spellings. So only these pass, exactly as written: they skip CI, or open and describe a request for review.
 */
const HARMLESS_OPTIONS = [
  /^(ci\.skip|ci\.no_pipeline|integrations\.skip_ci)$/,
  /^(merge_request|mr)\.(create|draft|squash|remove_source_branch)$/,
  /^(merge_request|mr)\.(target|title|description|milestone|label|unlabel|assign|unassign|reviewer)=[^\0\r\n]*$/,
  /^(topic|title|description)=[^\0\r\n]*$/,
];
/** GitLab looks for `WORD.WORD` anywhere in an option, so under a name without a dot the value could pass for one. */
const OPTION_IN_VALUE =
  /^[^.=]*=(?:.*[^\w])?(?:merge_request|mr|ci|integrations|secret_push_protection|gitguardian)\s*\./is;
/** GitLab obeys a line such as `/merge` in a description, where it takes the two characters `\n` for a line break. */
const QUICK_ACTION = /^[^=]*description=(.*\\n)?\s*\//s;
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
    return [{ rule: "push-not-allowed", ref, subject, reason, remedy: "The user can add it with --push or git.push." }];
  });
  // probe push-options-checked: []
  const aboutOptions = options
    .filter((option) => !isHarmless(option))
    .map((option): Objection => {
      const subject = printable(option.replace(/=.*/s, ""));
      const reason = `The push option ${subject} is not among those that are known to be harmless.`;
      return { rule: "push-option", subject, reason, remedy: "Push without it." };
    });
  return [...aboutRefs, ...aboutOptions];
}

function isHarmless(option: string): boolean {
  // probe push-option-values-checked: remove
  if (OPTION_IN_VALUE.test(option) || QUICK_ACTION.test(option)) return false;
  return HARMLESS_OPTIONS.some((pattern) => pattern.test(option));
}

function decoded(bytes: string): string {
  return Buffer.from(bytes, "latin1").toString();
}

function printable(bytes: string): string {
  return decoded(bytes).slice(0, MAX_SHOWN).replace(/\p{C}/gu, "?");
}
