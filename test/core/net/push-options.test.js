import { expect, test } from "vitest";
import { objectionsTo } from "../../../src/core/net/git/objections.js";

const passes = (option) => objectionsTo({ updates: [], capabilities: [], options: [option] }, []).length === 0;

test("a push option passes only if it is listed and plainly written", () => {
  const harmless = ["ci.skip", "mr.create", "merge_request.title=Mend a.txt", "mr.description=a/b", "topic=mend"];
  const others = [
    ["mr.auto_merge", "mr. auto_merge", ".mr.auto_merge", "merge_request .merge_when_pipeline_succeeds"],
    ["ci.variable=DEPLOY=1", "repo.private=false", "secret_push_protection.skip_all", "submit", "", "ci.skip\nx"],
    ["title=x mr.auto_merge", "mr.description=/merge", String.raw`mr.description=Done.\n /merge`],
  ].flat();
  expect([...harmless, ...others].filter(passes)).toEqual(harmless);
});
