import { rmSync, utimesSync } from "node:fs";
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
    expect(warning).toMatch(/git tracks z\/deploy\.key in .*Remove it/);
  },
);

test.each([
  ["a split index", "sha1", ["--split-index"]],
  ["a version 4 index of SHA-256", "sha256", ["--index-version", "4"]],
])("in %s, a committed key is a warning and a committed .env is open", async (_, hash, options) => {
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

  const spec = specOf(settingsFor(place));
  expect(await explainPaths(spec, [".env", "services/api/.env"]), "tracked files were missed").toMatchObject([
    { read: true },
    { read: false },
  ]);
  expect(warningOf(await previewPlan(spec), "SECRET_TRACKED")).toMatch(/git tracks z\/id_rsa in /);
});

test.each(Object.keys(TOKENS))(
  "a token in %s is a warning in project, and in tools refused or closed",
  async (kind) => {
    const place = makeHome();
    const writing = settingsFor(place, { profile: "tools", writeAllowlist: [place.project] });
    place.git("config", "remote.origin.url", "ssh://git@forge.invalid/app.git");
    expect((await previewPlan(specOf(writing))).warnings).toEqual([]);
    place.git("config", ...TOKENS[kind]);

    const warning = warningOf(await previewPlan(specOf(settingsFor(place))), "GIT_TOKEN");
    expect(warning).toContain("persist-credentials");
    expect(warning).not.toContain(SECRET);
    await expect(previewPlan(specOf(writing))).rejects.toThrow(/holds a token/);
    const verdicts = await explainPaths(specOf(settingsFor(place, { profile: "tools" })), [".git/config", ".git/HEAD"]);
    expect(verdicts).toMatchObject([{ read: false, rule: "git-token" }, { read: true }]);
  },
);

test("the user's own git config is closed once it holds a token", async () => {
  const place = makeHome();
  const isReadable = async () =>
    (await explainPaths(specOf(settingsFor(place, { profile: "tools" })), ["~/.gitconfig"]))[0].read;
  expect(await isReadable()).toBe(true);
  place.git("config", "--global", "github.token", SECRET);
  expect(await isReadable(), "readable with a token").toBe(false);
});
