import { mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { checkPlace, findCodex } from "../../../src/agents/codex/binary.js";
import { resolveSettings } from "../../../src/core/config/settings.js";
import { answer, failureOf, FAKE_CODEX, setUpFake } from "../../support/codex.js";
import { makeHome, writeFiles } from "../../support/home.js";

const PROGRAM = "#!/bin/sh\n";
const VENDOR = `vendor/${process.arch === "arm64" ? "aarch64" : "x86_64"}-unknown-linux-musl`;
const PLATFORM = `@openai/codex-linux-${process.arch}/${VENDOR}`;
const LAUNCHER = "node_modules/@openai/codex/bin/codex.js";

/** Looks for Codex with `link` first on PATH, in a home with these programs. */
function find(programs, link, target) {
  const { home, project, env } = makeHome();
  writeFiles(home, Object.fromEntries(programs.map((path) => [path, PROGRAM])));
  mkdirSync(dirname(join(home, link)), { recursive: true });
  if (target) symlinkSync(join(home, target), join(home, link));
  const settings = resolveSettings({}, { cwd: project, env: { ...env, PATH: `.:${dirname(join(home, link))}` } });
  const codex = findCodex(settings);
  checkPlace(settings, codex);
  return [codex.path, ...codex.installation].map((found) => found.slice(home.length + 1));
}

test.each([
  ["beside it", `node_modules/${PLATFORM}`],
  ["within it", `node_modules/@openai/codex/node_modules/${PLATFORM}`],
])("the native program is found behind npm's launcher, %s", (_, vendor) => {
  const programs = [LAUNCHER, `${vendor}/bin/codex`, `${vendor}/codex-package.json`];
  expect(find(programs, "bin/codex", LAUNCHER)).toEqual([`${vendor}/bin/codex`, vendor]);
});

test("the native program is found behind pnpm's shell script", () => {
  const [shim, native] = ["node_modules/.bin/codex", `node_modules/${PLATFORM}/bin/codex`];
  expect(find([shim, LAUNCHER, native], shim)).toEqual([native]);
});

test("a launcher without its platform's package is refused with the remedy", () => {
  expect(() => find([LAUNCHER], "bin/codex", LAUNCHER)).toThrow(/optional dependencies/);
});

test("a Codex in a closed area is refused with the remedy", () => {
  expect(() => find([".codex/bin/codex"], "bin/codex", ".codex/bin/codex")).toThrow(/closed area.*elsewhere/);
});

test("a link in the workspace may lead to a Codex there, but not out of it", () => {
  const [link, inside, outside] = ["projects/app/bin/codex", "projects/app/tools/codex", "private/bin/tool"];
  expect(find([inside], link, inside)).toEqual([inside]);
  expect(() => find([outside, "private/codex-package.json"], link, outside)).toThrow(/a run could have made/);
});

test("a link that one run plants is not followed by the next", async () => {
  const files = { "projects/app/codex": FAKE_CODEX, "private/codex": FAKE_CODEX };
  const { play, home } = await setUpFake({ profile: "project", codex: { binary: "./codex" } }, { files });
  await play(`ln -sf ${home}/private/codex codex; ${answer("planted")}`);
  expect(await failureOf(play(answer("followed")))).toMatchObject({ code: "CONFIG_INVALID", started: false });
});
