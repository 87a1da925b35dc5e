// Parts of the schemas of `profiles/*.json`. Import those schemas for their types alone, or on demand: a start does
// not build them.
import * as z from "zod/mini";
import { parseHostRule } from "./hosts.js";
import { section } from "./shapes.js";

/** An object that says why it is there. */
export function reasoned<Shape extends z.core.$ZodLooseShape>(
  shape: Shape,
): z.ZodMiniObject<Shape & { reason: z.ZodMiniString<string> }, z.core.$strict> {
  return section({ ...shape, reason: matching(/\S.{4}/, "must be a reason in words") });
}

export function distinct<Item extends z.ZodMiniType>(item: Item): z.ZodMiniArray<Item> {
  return z.array(item).check(
    z.refine((items) => items.length > 0, "must not be empty"),
    z.refine((items) => new Set(items).size === items.length, "has an entry twice"),
  );
}

export function matching(pattern: RegExp, rule: string): z.ZodMiniString<string> {
  return z.string().check(z.regex(pattern, rule));
}

export function relativePath(): z.ZodMiniString<string> {
  return z.string().check(z.refine(isCanonical, "must be a relative path in its shortest spelling"));
}

export function absolutePath(): z.ZodMiniString<string> {
  const isAbsolute = (path: string): boolean => path === "/" || (path.startsWith("/") && isCanonical(path.slice(1)));
  return z.string().check(z.refine(isAbsolute, "must be an absolute path in its shortest spelling"));
}

export function hostEntry(): z.ZodMiniString<string> {
  return z.string().check(z.refine(isHostRule, "must be an entry of network.allow"));
}

function isHostRule(entry: string): boolean {
  try {
    return Boolean(parseHostRule(entry));
  } catch {
    return false;
  }
}

function isCanonical(relative: string): boolean {
  return relative.split("/").every((name) => !["", ".", ".."].includes(name));
}
