import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { formatGitConfig, parseGitConfig } from "../../../src/core/git/config-file.js";
import { scratch, SYSTEM_PATH } from "../../support/home.js";
import { chooser, millisecondsOf } from "../policy/readers/generate.js";

const HEADERS = ["[core]", "[a.B]", '[A "B.c"]', '[a\t "q\\"\\n\\\\"]', '[a ""]', '[ "x"]', '[a.b "é"]', "[1-]"];
const NAMES = ["hooksPath", "x", "A-1", "url"];
const PIECES = ["a", "é/b", " ", "\t", "\\\\", "\\n", "\\t", '\\"', "\\\n", '""', '" #; "', '"a\\\n b"', "=", "[x]"];
const ENDINGS = ["", "", " ", " # was C:\\hooks\\", ';"', "\\"];
const NOISE = [...'"\\[]#;=_. \t\r\n\0\v\f1é\ufeff\u2028', "\r\n", "\\x"];

function generated({ below, pick, several }) {
  const entry = () => pick(NAMES) + pick(["", " ", "\t"]) + (below(5) ? value() : "");
  const value = () => `=${several(5, () => pick(PIECES))}${pick(ENDINGS)}`;
  const line = () =>
    pick([entry, entry, () => pick(HEADERS), () => `${pick(HEADERS)} ${entry()}`, () => pick(ENDINGS.slice(0, 5))])();
  let text = several(8, () => `${pick(["", "\t"])}${line()}\n`) + line();
  if (below(2)) {
    const at = below(text.length);
    text = text.slice(0, at) + pick(NOISE) + text.slice(at + below(2));
  }
  return pick(["", "", "\ufeff"]) + (below(3) ? text : text.replaceAll("\n", "\r\n"));
}

function askGit(file, text) {
  writeFileSync(file, text);
  const options = { cwd: "/", env: { PATH: SYSTEM_PATH }, encoding: "utf8" };
  const { status, stdout } = spawnSync("git", ["config", "--file", file, "--list", "-z"], options);
  return { rejected: status !== 0, listed: stdout };
}

const listing = (entries) => entries.map(({ key, value }) => (value === undefined ? `${key}\0` : `${key}\n${value}\0`));
// Versions of git differ in what an unquoted tab or carriage return becomes.
const spaced = (text) => text.replace(/[\t\r]/g, " ");

test.each([1, 2, 3])("generated files are read and refused as git does it, and written back (seed %i)", (seed) => {
  const [choose, file] = [chooser(seed), `${scratch()}/config`];
  let rejections = 0;
  for (let round = 0; round < 120; round++) {
    const text = generated(choose);
    const [git, { entries, badLine }] = [askGit(file, text), parseGitConfig(text)];
    const ours = listing(entries).join("");
    expect(badLine !== undefined, JSON.stringify(text)).toBe(git.rejected);
    expect(spaced(git.rejected ? ours.slice(0, git.listed.length) : ours), JSON.stringify(text)).toBe(
      spaced(git.listed),
    );
    if (git.rejected) rejections++;
    else if (!text.includes("\0"))
      expect(askGit(file, formatGitConfig(entries))).toEqual({ rejected: false, listed: ours });
  }
  expect(rejections).toBeGreaterThan(10);
  expect(rejections).toBeLessThan(80);
});

test("a NUL in a subsection ends the key, as it does for git", () => {
  const text = '[core "hookspath\0"]\nx = planted\0rest\n';
  expect(parseGitConfig(text).entries).toEqual([{ key: "core.hookspath", value: "planted" }]);
  expect(askGit(`${scratch()}/config`, text).listed).toBe("core.hookspath\nplanted\0");
});

test("the first bad line is named, and the settings after it are still read", () => {
  const { entries, badLine } = parseGitConfig('[core]\n\nx = "open\n_\nhooksPath = hooks');
  expect([badLine, entries]).toEqual([3, [{ key: "core.hookspath", value: "hooks" }]]);
});

test("a setting that no text can give is not written", () => {
  for (const key of ["a.b\nc.d", "a.b c", "a]\n[b.c", ".a", "bare"]) {
    expect(() => formatGitConfig([{ key: "a.b" }, { key, value: "" }]), key).toThrow(/cannot be written/);
  }
});

test("hostile text is read in linear time", () => {
  for (const piece of ["[", '[a "', " ", "\\\n", '"', "_\n", "a\n", "a= ", "\\\\"]) {
    const run = piece.repeat(100_000 / piece.length);
    for (const text of [run, `[a]b=c${run}d`, `[a "${"s".repeat(50_000)}"]\n${run}`]) {
      expect(
        millisecondsOf(() => parseGitConfig(text)),
        piece,
      ).toBeLessThan(1000);
    }
  }
});
