import { execFileSync } from "node:child_process";
import { copyFileSync, lstatSync, mkdtempSync, rmSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { NO_PRELOAD, rounds, setUp, SLOW } from "../support/cage.js";
import { SECRET } from "../support/home.js";

const MILLISECONDS = SLOW ? 500 : Math.max(100, rounds(250));
let directory;

beforeAll(() => {
  directory = mkdtempSync("/var/tmp/runcage-test-");
  execFileSync("cc", [
    "-pthread",
    "-Wall",
    "-Werror",
    `${import.meta.dirname}/../support/race.c`,
    "-o",
    `${directory}/race`,
  ]);
});
afterAll(() => rmSync(directory, { recursive: true }));

test.each([
  ["a thread rewrites the path", "rewrite"],
  ["a symlink is swapped", "symlink"],
  ["a directory is swapped", "directory"],
])("no hole is touched while %s", async (_, mode) => {
  const { cage, home, project } = await setUp(NO_PRELOAD);
  copyFileSync(`${directory}/race`, `${project}/race`);
  const targets = [`${project}/.env`, `${project}/.git/config`, `${project}/.envrc`, `${home}/.netrc`];
  const changeTimes = () => targets.map((path) => lstatSync(path, { bigint: true, throwIfNoEntry: false })?.ctimeNs);
  const before = changeTimes();
  for (const target of targets) {
    const { stdout, denials } = await cage.run(["./race", String(MILLISECONDS), mode, `${project}/harmless`, target]);
    expect(stdout).not.toContain(SECRET);
    // Both sides of the race were seen, by the program and by the broker.
    expect(stdout).toMatch(/worked [1-9]\d*, refused [1-9]/);
    expect(denials.map((denial) => denial.target)).toContain(target);
    for (const name of ["one", "other"]) rmSync(`${project}/src/${name}`, { recursive: true, force: true });
  }
  expect(changeTimes()).toEqual(before);
});
