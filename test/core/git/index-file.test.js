import { readFileSync, utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { readIndexEntries, stagedDigest } from "../../../src/core/git/index-file.js";
import { writeFiles } from "../../support/home.js";
import { makeRepository } from "./support.js";

const SHAPES = ["sha1", "sha256"].flatMap((hash) =>
  [2, 4].flatMap((version) => ["--no-split-index", "--split-index"].map((split) => [hash, version, split])),
);

function setUp(hash = "sha1") {
  const place = makeRepository([`--object-format=${hash}`]);
  const read = (name) => readFileSync(`${place.common}/${name}`);
  return { ...place, read };
}

test.each(SHAPES)("a %s index of version %i with %s has the entries that git lists", (hash, version, split) => {
  const { git, project, read } = setUp(hash);
  const many = (directory, content) => Array.from({ length: 200 }, (_, at) => [`${directory}/${at}`, content]);
  writeFiles(project, Object.fromEntries(["a", "b", "c"].flatMap((directory) => many(directory, "old"))));
  // git keeps an entry out of the shared part while its file is as new as the index.
  for (const [name] of many("c")) utimesSync(`${project}/${name}`, 1, 1);
  git("add", "-A");
  git("config", "splitIndex.maxPercentChange", "100");
  git("update-index", "--index-version", String(version));
  git("update-index", split);
  // Whole words of the bitmaps are set, and single bits.
  git("rm", "-qrf", "a", "c/7");
  writeFiles(project, { ...Object.fromEntries(many("b", "new")), "c/9": "#!/bin/sh\n", "b/ü": "", later: "" });
  git("add", "b", "c");
  git("add", "--intent-to-add", "later");
  git("update-index", "--add", "--cacheinfo", `100644,${git("rev-parse", "HEAD:README")},${"long/".repeat(900)}x`);

  const entries = readIndexEntries(read("index"), read);
  const listed = entries.map(({ mode, id, stage, name }) => `${mode.toString(8)} ${id} ${stage}\t${name}`);
  expect(listed).toEqual(git("ls-files", "--stage", "-z").split("\0").slice(0, -1));
  expect(entries.some(({ isShared }) => isShared)).toBe(split === "--split-index");
});

test.each(["sha1", "sha256"])("a %s index is read without its checksum, and not if it is cut short", (hash) => {
  const index = setUp(hash).read("index");
  index.fill(0, index.length - (hash === "sha1" ? 20 : 32));
  expect(readIndexEntries(index, () => undefined)).toMatchObject([{ name: "README" }]);
  for (let length = 0; length < 90; length++) {
    expect(readIndexEntries(index.subarray(0, length), () => undefined)).toBeUndefined();
  }
});

test("the digest changes with what is staged, and not with how the index is stored", () => {
  const { git, read } = setUp();
  const digest = () => stagedDigest(read("index"), read);
  const first = digest();
  git("update-index", "--index-version", "4");
  git("update-index", "--split-index");
  expect(digest()).toBe(first);
  expect(stagedDigest(read("index"), () => undefined)).toBeUndefined();
  git("update-index", "--skip-worktree", "README");
  expect(digest()).not.toBe(first);
});
