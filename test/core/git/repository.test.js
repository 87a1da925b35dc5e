import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { ignoredAmong } from "../../../src/core/git/ignore.js";
import { withScratchRepository } from "../../../src/core/git/scratch.js";
import { writeFiles } from "../../support/home.js";
import { makeRepository } from "./support.js";

test("each name gets one answer, also a missing object and a name with a line break", async () => {
  const { git, open } = makeRepository();
  const readme = { id: git("rev-parse", "HEAD:README"), type: "blob", body: Buffer.from("hello\n") };
  const objects = await open().caged.objects(["HEAD:absent", "HEAD:README", "HEAD:x\nHEAD:README", readme.id]);
  expect(objects).toEqual([undefined, readme, undefined, readme]);
});

test("a scratch repository says what its ignore files match, and is gone afterwards", async () => {
  const { runner } = makeRepository();
  const used = await withScratchRepository(runner, async (git, directory) => {
    writeFiles(directory, { ".gitignore": "*.log\n!kept.log\n" });
    expect(await ignoredAmong(git, ["a/b.log", "kept.log", ":(top).log", "README"])).toEqual(["a/b.log", ":(top).log"]);
    expect(await ignoredAmong(git, ["README"])).toEqual([]);
    return directory;
  });
  expect(existsSync(used)).toBe(false);
});
