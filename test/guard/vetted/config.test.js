import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { judgeConfig } from "../../../src/guard/vetted/config-judge.js";
import { cageIn } from "../../support/cage.js";
import { project, warned } from "../support.js";

const REMOTE =
  "git init -q --bare src/r.git; echo r.git >>.git/info/exclude; git remote add origin $PWD/src/r.git; git push -q origin main main:far";
const OLD = '[core]\n\tbare = false\n[branch "a"]\n\tmergeoptions = --no-ff\n';
const judge = (after) => judgeConfig(OLD, after, { isNew: false, isSafeDirectory: (path) => path === "/safe" });

test("upstreams, branch names, remotes and the identity change as they do uncaged, and remotes are reported", async () => {
  const script = `git switch -qc topic; git push -qu origin topic; git switch -q far; git branch -m topic renamed
    git branch -t gone origin/far; git branch -D gone; git config user.name 'Zoë "Z"'
    git remote add a https://forge.invalid/a.git; git remote add b git@forge.invalid:b.git; git remote remove b
    git remote rename a up; git remote set-url up ssh://git@forge.invalid:22/up.git; git remote rename origin first`;
  const [caged, control] = [await project(REMOTE), await project(REMOTE)];
  const result = await caged.inside(script);
  control.outside(script);
  expect(caged.read(".git/config").replace(caged.project, "")).toBe(
    control.read(".git/config").replace(control.project, ""),
  );
  expect(warned(result, "GIT_REMOTES_CHANGED")).toContain("remote.up.url is ssh://git@forge.invalid:22/up.git");
  expect(result.denials.filter(({ rule }) => rule === "git-config")).toEqual([]);
});

test("a refusal names the key in the denial's remedy, and in a warning whatever the status", async () => {
  const { sh, read } = await project();
  const before = read(".git/config");
  const result = await sh("git config core.fsmonitor x; git config alias.s '!x'; true");
  expect(read(".git/config")).toBe(before);
  expect(result.denials.find(({ rule }) => rule === "git-config").remedy.text).toMatch(/core\.fsmonitor.*alias\.s/);
  expect(warned(result, "CHANGE_REFUSED")).toContain("core.fsmonitor");
});

test.each([
  '[remote "a"]\n\turl = ext::sh -c x',
  '[remote "a"]\n\turl = ssh://-oProxyCommand=x/a',
  '[remote "a"]\n\turl = host:-x',
  '[remote "a"]\n\turl = helper://host/a',
  '[remote "a"]\n\turl = https://me:made-up@host/a',
  '[remote "a"]\n\turl = https://host/%0ahost=x',
  '[remote "a"]\n\turl = src/made.git',
  '[remote "a"]\n\turl = /unsafe',
  '[remote "a"]\n\tuploadpack = x',
  '[remote "a"]\n\tfetch = +refs/heads/*:refs/replace/*',
  '[remote "https://host/a"]\n\turl = https://other/a',
  '[branch "b"]\n\tremote = ext::x',
  '[branch "b"]\n\tremote = directory',
  '[branch "b"]\n\tmergeoptions = -s x',
  '[submodule "s"]\n\tupdate = !x',
  '[url "https://other/"]\n\tinsteadOf = https://host/',
  "[include]\n\tpath = x",
  "[core]\n\tbare = false",
  "[user]\n\tname = a\\\n[core]",
  '[user "x\0"]\n\tname = a',
  "[user",
])("a config that gains %j is refused", (text) => {
  expect(() => judge(`${OLD}${text}\n`)).toThrow(/may not|no plain|would reject|not as/);
});

test("plain values pass, a branch takes its other keys along, and no other key can be removed", () => {
  expect(() => judge(`${OLD}[remote "a"]\n\turl = /safe\n[branch "b"]\n\tremote = a\n`)).not.toThrow();
  expect(() => judge(OLD.replace('"a"', '"b"'))).not.toThrow();
  expect(() => judge("")).toThrow("core.bare");
});

test("a remote cannot be a repository whose hooks the run can write", async () => {
  const { sh, outside } = await project();
  await sh("git init -q --bare ~/r.git; git remote add a ~/r.git; git remote add self $PWD");
  expect(outside("git remote")).toBe("self");
});

test("a submodule is initialised and updated, and a worktree records its upstream", async () => {
  const place = await project(`${REMOTE}; git clone -q . src/lib; echo lib >>.git/info/exclude
    git -c protocol.file.allow=always submodule -q add $PWD/src/lib mod; git commit -qm mod; git submodule -q deinit mod
    git worktree add -q ../tree -b side`);
  await place.inside("git submodule -q update --init; git -C mod remote add up https://forge.invalid/up");
  expect([place.read("mod/README"), place.outside("git -C mod remote")]).toEqual(["hello", "origin\nup"]);
  const { sh } = await cageIn(place, {}, { cwd: join(place.project, "../tree") });
  await sh("git branch -u origin/far");
  expect(place.outside("git config branch.side.merge")).toBe("refs/heads/far");
});

test("git init in an empty project gives what it gives uncaged, with its config and hooks protected at once", async () => {
  const place = await project("git init -q ../control");
  const cwd = join(place.project, "../new");
  mkdirSync(cwd);
  const { sh } = await cageIn(place, {}, { cwd });
  const result = await sh(`git init -q && git commit -q --allow-empty -m first && echo made
    git config core.pager x; echo x >.git/hooks/pre-commit; echo .. >.git/commondir`);
  expect(result.stdout, result.stderr).toBe("made\n");
  const look = "cat .git/config; ls .git/hooks; test ! -e .git/commondir";
  expect(place.outside(look, cwd)).toBe(place.outside(look, join(cwd, "../control")));
});

test("git init works beside a subdirectory, and widens no later run there until the user agrees", async () => {
  const place = await project("mkdir -p ../many/one");
  const cwd = join(place.project, "../many");
  const { sh } = await cageIn(place, {}, { cwd });
  const made = await sh("touch one/file; git init -q && git add -A && git commit -qm start && ! rm .git/runcage-made");
  expect([made.exitCode, made.planted]).toEqual([0, []]);
  expect((await sh("rm .git/runcage-made")).exitCode).toBe(1);
  const beneath = async () => (await cageIn(place, {}, { cwd: join(cwd, "one") })).sh("touch ../beside");
  const narrow = await beneath();
  expect(narrow.exitCode, "writing above").toBe(1);
  expect(warned(narrow, "GIT_DIRECTORY_CLOSED")).toContain("runcage-made");
  place.outside("rm .git/runcage-made", cwd);
  expect((await beneath()).exitCode).toBe(0);
});

test("git init runs again in a repository", async () => {
  const { inside, outside } = await project();
  const before = outside("cat .git/config; stat -c %a .git/config");
  await inside("git init -q");
  expect(outside("cat .git/config; stat -c %a .git/config")).toBe(before);
});

test("under the user's own protect entry nothing is vetted", async () => {
  const place = await project();
  const { sh } = await cageIn(place, { protect: [join(place.project, ".git/config")] });
  expect((await sh("git config user.name Run")).exitCode).not.toBe(0);
  expect(place.read(".git/config")).not.toContain("Run");
});
