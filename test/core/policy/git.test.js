import { appendFileSync, rmSync, utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { explainPaths } from "../../../src/inspect/explain.js";
import { previewPlan } from "../../../src/core/enforce/preview.js";
import { specOf } from "../../../src/core/policy/spec.js";
import { furnish, warningOf } from "../../support/access.js";
import { makeHome, SECRET, writeFiles } from "../../support/home.js";
import { settingsFor } from "./support.js";

const TOKENS = {
  "a header": ["http.https://forge.invalid/.extraheader", `AUTHORIZATION: basic ${SECRET}`],
  "a remote's URL": ["remote.origin.url", `https://user:${SECRET}@forge.invalid/app.git`],
};

test.each([2, 4])(
  "a secret in a version %i index is a warning with the remedy, and an ignored one is not",
  async (version) => {
    const ignored = Array.from({ length: 40 }, (_, at) => `packages/${at}/.env`);
    const place = furnish(makeHome(), { files: [...ignored, "z/deploy.key", "z/.env.example"] });
    place.git("add", "z/.env.example");
    expect((await previewPlan(specOf(settingsFor(place)))).warnings).toEqual([]);
    place.git("add", "z/deploy.key");
    place.git("update-index", "--index-version", String(version));
    const warning = warningOf(await previewPlan(specOf(settingsFor(place))), "SECRET_TRACKED");
    expect(warning).toMatch(/git tracks z\/deploy\.key in .*Move its secrets/);
  },
);

test.each([
  ["a split index", "sha1", ["--split-index"]],
  ["a version 4 index of SHA-256", "sha256", ["--index-version", "4"]],
])("in %s, a committed key that was changed is a warning and a committed .env is open", async (_, hash, options) => {
  const place = makeHome();
  rmSync(`${place.project}/.git`, { recursive: true });
  place.git("init", "-q", `--object-format=${hash}`);
  writeFiles(place.project, { "z/id_rsa": SECRET, ".env": "PORT=3000\n" });
  place.git("add", "--force", "README", "z/id_rsa", ".env");
  place.git("commit", "-qm", "start");
  // git keeps an entry out of the shared part while its file is as new as the index.
  for (const name of ["z/id_rsa", ".env"]) utimesSync(`${place.project}/${name}`, 1, 1);
  place.git("update-index", "--refresh");
  place.git("update-index", ...options);

  writeFiles(place.project, { "z/id_rsa": `${SECRET}-2` });
  const spec = specOf(settingsFor(place));
  expect(await explainPaths(spec, [".env", "services/api/.env"]), "tracked files were missed").toMatchObject([
    { read: true },
    { read: false },
  ]);
  expect(warningOf(await previewPlan(spec), "SECRET_TRACKED")).toMatch(/git tracks z\/id_rsa in /);
});

test.each(Object.keys(TOKENS))("a token in %s closes the real config in every profile", async (kind) => {
  const place = makeHome();
  const profiles = [{}, { profile: "tools" }, { profile: "tools", writeAllowlist: [place.project] }];
  const verdictsIn = (config) => explainPaths(specOf(settingsFor(place, config)), [".git/config", ".git/HEAD"]);
  place.git("config", "remote.origin.url", "ssh://git@forge.invalid/app.git");
  for (const config of profiles) expect(await verdictsIn(config)).toMatchObject([{ read: true }, { read: true }]);
  place.git("config", ...TOKENS[kind]);
  for (const config of profiles) {
    const expected = [{ read: false, rule: "secret-content" }, { read: true }];
    expect(await verdictsIn(config), "the token can be read").toMatchObject(expected);
  }
});

test("a config whose token cannot be blanked has no stand-in", async () => {
  const place = makeHome();
  appendFileSync(`${place.project}/.git/config`, `[remote "a"]\nurl = https://user:MADE\\\n-UP@forge.invalid/a.git\n`);
  const verdicts = await explainPaths(specOf(settingsFor(place)), [".git/config"]);
  expect(verdicts, "it would be served").toMatchObject([{ read: false, rule: "git-token" }]);
});

test("the user's own git config is closed once it holds a token", async () => {
  const place = makeHome();
  const isReadable = async () =>
    (await explainPaths(specOf(settingsFor(place, { profile: "tools" })), ["~/.gitconfig"]))[0].read;
  expect(await isReadable()).toBe(true);
  place.git("config", "--global", "github.token", SECRET);
  expect(await isReadable(), "readable with a token").toBe(false);
});
