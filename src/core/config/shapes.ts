import * as z from "zod/mini";
import { unknownKeyHint } from "../base/suggest.js";
import { MOST_PROBLEMS } from "./findings.js";

/** An object without other keys. The message of that issue is a line of advice for each key, in order. */
export function section<Shape extends z.core.$ZodLooseShape>(
  shape: Shape,
  known = Object.keys(shape),
): z.ZodMiniObject<Shape, z.core.$strict> {
  const advise = (keys: string[]): string[] => keys.slice(0, MOST_PROBLEMS).map((key) => unknownKeyHint(key, known));
  return z.strictObject(shape, {
    error: (issue) => (issue.code === "unrecognized_keys" ? advise(issue.keys).join("\n") : undefined),
  });
}

/** A string that the kernel can take. */
export function text(): z.ZodMiniString<string> {
  return z.string().check(z.refine((value) => !value.includes("\0"), "must not hold a NUL character"));
}

export function word(): z.ZodMiniString<string> {
  return text().check(z.refine((value) => value.trim() !== "", "must not be empty. Give a value or remove it"));
}

export function words(): z.ZodMiniType<string[]> {
  return z.array(word());
}

export function variable(): z.ZodMiniString<string> {
  const message = "must be a variable's name: letters, digits and _, without a digit first";
  return z.string().check(z.regex(/^[A-Za-z_]\w*$/, message));
}

export function wholeNumber(least: number): z.ZodMiniType<number> {
  const message = `must be a whole number from ${least} up`;
  return z.int(message).check(z.minimum(least, message));
}
