// The questions of a review. Labels may be the run's text, so each is made harmless here.
import { autocomplete, autocompleteMultiselect, confirm, isCancel, multiselect, select } from "@clack/prompts";
import { shortened } from "./text.js";

export interface Choice<Value> {
  value: Value;
  label: string;
  hint?: string;
}

/** A longer list gets a field to search in. */
const MOST_SHOWN = 12;
const LONGEST_LABEL = 400;

/** Undefined after Escape or Ctrl-C. */
export async function pickOne<Value>(message: string, choices: Choice<Value>[]): Promise<Value | undefined> {
  const question = { message, options: optionsOf(choices), maxItems: MOST_SHOWN };
  const answer = await (choices.length > MOST_SHOWN ? autocomplete(question) : select(question));
  return isCancel(answer) ? undefined : choices[Number(answer)]?.value;
}

export async function pickSome<Value>(message: string, choices: Choice<Value>[]): Promise<Value[]> {
  const question = { message, options: optionsOf(choices), maxItems: MOST_SHOWN, required: false };
  const answer = await (choices.length > MOST_SHOWN ? autocompleteMultiselect(question) : multiselect(question));
  return isCancel(answer) ? [] : answer.flatMap((at) => choices[at]?.value ?? []);
}

export async function isConfirmed(message: string): Promise<boolean> {
  return (await confirm({ message, initialValue: false })) === true;
}

function optionsOf(choices: Choice<unknown>[]): Choice<number>[] {
  return choices.map(({ label, hint }, at) => ({
    value: at,
    label: harmless(label),
    ...(hint && { hint: harmless(hint) }),
  }));
}

// probe review-menu-escapes: text
function harmless(text: string): string {
  return shortened(text, LONGEST_LABEL);
}
