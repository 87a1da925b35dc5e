import { describe, expect, test } from "vitest";
import { readBounded } from "../../../src/core/fs/read.js";
import { parsePackedRefs, RefFiles } from "../../../src/core/git/ref-files.js";
import { testRefs } from "./ref-cases.js";
import { makeRepository } from "./support.js";

testRefs(() => makeRepository());

describe("with SHA-256", () => {
  testRefs(() => makeRepository(["--object-format=sha256"]));
});

test("read from the files, a loose ref overrules a packed one, and a tag is not its commit", () => {
  const { git, common } = makeRepository();
  const first = git("rev-parse", "HEAD");
  git("tag", "-am", "one", "v1");
  git("pack-refs", "--all");
  git("commit", "-qm", "second", "--allow-empty");
  const refs = new RefFiles((name, maxBytes) => readBounded(`${common}/${name}`, maxBytes));
  const values = () =>
    ["HEAD", "refs/heads/main", "refs/tags/v1", "refs/tags/v", "config"].map((name) => refs.value(name));
  const expected = ["ref: refs/heads/main", git("rev-parse", "HEAD"), git("rev-parse", "v1"), undefined, undefined];
  expect(values()).toEqual(expected);
  const packed = parsePackedRefs(readBounded(`${common}/packed-refs`, 4096));
  expect(Object.fromEntries(packed)).toEqual({ "refs/heads/main": first, "refs/tags/v1": expected[2] });
});
