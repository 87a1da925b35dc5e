import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { previewPlan } from "../../../../src/core/enforce/preview.js";
import { specOf } from "../../../../src/core/policy/spec.js";
import { blank } from "../../../../src/core/secrets/content.js";
import { makeHome, writeFiles } from "../../../support/home.js";
import { KEPT_SECRETS, LOOK_ALIKES } from "../../secrets/kept-secrets.js";
import { settingsFor } from "../support.js";

const MISSED = [".bundle/config", ".my.cnf", ".vault_pass", "src/tools/bot/main.py", "TODO.md", "accessKeys.csv"];

const unmarked = (text) => text.replace(/[«»]/g, "");

async function closedAmong(files) {
  const place = makeHome();
  writeFiles(place.project, Object.fromEntries(Object.entries(files).map(([name, text]) => [name, unmarked(text)])));
  const { holes } = await previewPlan(specOf(settingsFor(place)));
  const secrets = holes.filter(({ kind }) => kind === "secret").map(({ path }) => path);
  return Object.keys(files).filter((name) => secrets.includes(`${place.project}/${name}`));
}

test("of the secrets in the files where people keep them, the judge finds as many as the docs say", async () => {
  const closed = await closedAmong(KEPT_SECRETS);
  const isFound = ([name, text]) =>
    closed.includes(name) && !blank(Buffer.from(unmarked(text)), name).includes(/«(.*?)»/.exec(text)[1]);
  const all = Object.entries(KEPT_SECRETS);
  expect(all.filter((each) => !isFound(each)).map(([name]) => name)).toEqual(MISSED);
  const docs = readFileSync(new URL("../../../../docs/policy.md", import.meta.url), "utf8");
  expect(/finds \d+ of \d+/.exec(docs)?.[0]).toBe(`finds ${all.length - MISSED.length} of ${all.length}`);
});

test("files that only look like those stay open", async () => {
  expect(await closedAmong(LOOK_ALIKES)).toEqual([]);
});
