import picomatch from "picomatch";
import { expect, test } from "vitest";
import { literalGlob, wildcardPattern } from "../../../src/core/base/wildcards.js";

test("a star stands for any text, and every other character for itself", () => {
  const pattern = wildcardPattern(["remote.*.url", "c++ (x)"]);
  const names = ["remote.a.b/c\n.url", "c++ (x)", "remote-a.url", "remote.a.urls", "cc x"];
  expect(names.filter((name) => pattern.test(name))).toEqual(names.slice(0, 2));
});

test("no patterns match nothing, not even an empty name", () => {
  expect(wildcardPattern([]).test("")).toBe(false);
});

test("a literal glob matches its path alone", () => {
  const matches = picomatch(literalGlob("/a/[b]*.key"));
  expect(["/a/[b]*.key", "/a/b1.key"].map((path) => matches(path))).toEqual([true, false]);
});
