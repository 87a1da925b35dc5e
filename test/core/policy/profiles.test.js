import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readProfileData } from "../../../src/core/installation.js";

test("the policy page lists every skipped directory and every variable that is passed", () => {
  const page = readFileSync(`${import.meta.dirname}/../../../docs/policy.md`, "utf8");
  const { variables: plain, pathVariables } = readProfileData("access");
  const skipped = readProfileData("names").filter(({ means }) => means.some((each) => each.startsWith("skipped")));
  const names = [...plain, ...pathVariables, ...skipped].flatMap((group) => group.names ?? group.patterns);
  expect(names.filter((name) => !page.includes(`\`${name}\``))).toEqual([]);
});
