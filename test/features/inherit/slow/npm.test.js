import { expect, test } from "vitest";
import { cageIn } from "../../../support/cage.js";
import { makeHome, SECRET, writeFiles } from "../../../support/home.js";

test("npm takes the user's scopes, and a project's own config outranks them", async () => {
  const place = makeHome();
  writeFiles(place.home, {
    ".npmrc": `registry=https://user.invalid/\n@firm:registry=https://firm.invalid/\n//firm.invalid/:_authToken=${SECRET}\n`,
  });
  writeFiles(place.project, { "package.json": "{}", ".npmrc": "registry=https://project.invalid/\n" });
  const { stdout } = await (await cageIn(place)).sh("npm config get @firm:registry registry; cat ~/.npmrc");
  expect(String(stdout)).toMatch(/^@firm:registry=https:\/\/firm\.invalid\/\nregistry=https:\/\/project\.invalid\//);
  expect(String(stdout)).not.toContain(SECRET);
});
