import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { accept, held } from "../../../src/index.js";
import { CLI } from "../../support/cage.js";
import { BRANCHES, project, SETTINGS, stage, warned } from "../support.js";

const LOCAL = ".claude/settings.local.json";
const save = (text) => `mkdir -p .claude; printf '${text}' >${LOCAL}.tmp.1; mv ${LOCAL}.tmp.1 ${LOCAL}`;
const cli = ({ project: cwd, env }, ...args) =>
  spawnSync(process.execPath, [CLI, "accept", ...args], { cwd, env, encoding: "utf8" });

test("a file that is saved by renaming is held, shown with its controls escaped, and installed on request", async () => {
  const place = await project();
  const result = await place.inside(save("allow\\033[2K"));
  expect([place.read(LOCAL), place.outside("ls -A .claude")]).toEqual([null, ""]);
  expect(warned(result, "CHANGES_HELD")).toContain(`runcage accept ${result.id}`);
  expect(result.denials.find(({ rule }) => rule === "held").remedy.text).toContain("runcage accept");
  expect(JSON.parse(cli(place, "--json", "--dry-run").stdout).changes[0].after.text).toBe("allow\x1b[2K");
  expect(place.read(LOCAL)).toBe(null);
  expect(cli(place, ".claude")).toMatchObject({ status: 0, stdout: expect.stringContaining("+ allow\\x1b[2K") });
  expect(place.read(LOCAL)).toBe("allow\x1b[2K");
  expect(cli(place).stderr).toContain("No run with a held change");
});

test("nothing is installed over a file that has changed since, nor in place of the change that was reviewed", async () => {
  const { inside, outside, read, stateDir, project: cwd } = await project();
  await inside(save("first"));
  const digests = (await held(stateDir, { cwd })).changes.map(({ digest }) => digest);
  await inside(save("second"));
  expect((await accept(stateDir, { cwd, digests })).ok).toBe(false);
  outside(`echo mine >${LOCAL}`);
  expect((await accept(stateDir, { cwd })).conflicts).toEqual([`${cwd}/${LOCAL}`]);
  expect((await accept(stateDir, { cwd, discard: true })).ok).toBe(true);
  expect(read(LOCAL)).toBe("mine");
});

test("while a pulled change is held, git commits the old content neither in that run nor in a later one", async () => {
  const {
    inside,
    outside,
    read,
    stateDir,
    project: cwd,
  } = await project(`${BRANCHES}
    git clone -q . src/far; echo far >>.git/info/exclude; cd src/far
    echo theirs >${SETTINGS}; mkdir .husky; echo hook >.husky/pre-push; git add -A; git commit -qm theirs`);
  await inside("git pull -q src/far main; echo a >>README; git add -A; git commit -qam inside");
  await inside('test -z "$(git status -s)"; echo b >>README; git add -A; git commit -qam later');
  expect([read(SETTINGS), read(".husky/pre-push")]).toEqual(["one", null]);
  expect(outside("git diff --name-only HEAD~2 HEAD")).toBe("README");
  expect((await accept(stateDir, { cwd })).ok).toBe(true);
  expect([
    read(SETTINGS),
    read(".husky/pre-push"),
    outside("git status -s; git ls-files -v | grep -v ^H || :"),
  ]).toEqual(["theirs", "hook", ""]);
  await inside("git switch -q other; git switch -q main");
  expect([read(SETTINGS), read(".husky/pre-push")]).toEqual(["theirs", "hook"]);
});

test("a held conflict cannot be resolved with the old content by accident, and ends with the merge", async () => {
  const { sh, read, outside } = await project(`${BRANCHES}; echo three >${SETTINGS}; git commit -qam three`);
  const result = await sh("git merge other; git add -A || echo refused; git merge --abort");
  expect([result.stdout.endsWith("refused\n"), warned(result, "CHANGES_HELD")]).toEqual([true, undefined]);
  expect([read(SETTINGS), outside("git status -s")]).toEqual(["three", ""]);
});

test("held changes are bounded in size and in number", async () => {
  const { sh, stateDir, project: cwd } = await project();
  const large = await sh("head -c 2000000 /dev/zero >.envrc.tmp; mv -f .envrc.tmp .envrc");
  expect([large.exitCode, warned(large, "CHANGE_REFUSED")]).toEqual([1, expect.stringContaining("1 MiB")]);
  const many = await sh(`${stage("x", "src/x")}; id=$(git rev-parse :src/x)
    for n in $(seq 101); do printf '100644 %s\\t.husky/%s\\n' $id $n; done | git update-index --index-info; git checkout .husky`);
  expect((await held(stateDir, { cwd })).changes).toHaveLength(100);
  expect(warned(many, "CHANGE_REFUSED")).toContain("100 changes");
});

test("accept shows each changed line with three lines around it, and nothing of the lines between", async () => {
  const place = await project("seq 30 >.envrc");
  await place.inside("sed 's/^2$/two/; s/^29$/late/' .envrc >.envrc.tmp; mv -f .envrc.tmp .envrc");
  const shown = cli(place, "--dry-run").stdout.trimEnd().split("\n").slice(1);
  expect(shown.join("|")).toBe("  1|- 2|+ two|  3|  4|  5|@@ line 26|  26|  27|  28|- 29|+ late|  30");
});

test("a damaged held change is set aside with a warning, and costs neither a run its report nor accept the others", async () => {
  const { inside, read, stateDir, project: cwd } = await project();
  await inside(save("kept"));
  writeFileSync(`${stateDir}/held/${"0".repeat(64)}.json`, '{"id":');
  const result = await inside("echo ran");
  expect([result.stdout, warned(result, "STATE_DAMAGED")]).toEqual(["ran\n", expect.stringContaining("held/0000")]);
  expect(warned(await inside("true"), "STATE_DAMAGED")).toBe(undefined);
  expect([(await accept(stateDir, { cwd })).ok, read(LOCAL)]).toEqual([true, "kept"]);
});
