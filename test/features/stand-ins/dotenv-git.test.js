import { mkdirSync, readFileSync, renameSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import { expect, test } from "vitest";
import { cageIn } from "../../support/cage.js";
import { makeHome, SECRET, writeFiles } from "../../support/home.js";

const FILLED = `KEY=${SECRET}\n`;
const read = ({ project }, name) => readFileSync(join(project, name), "utf8");
const codesOf = ({ warnings }) => warnings.map(({ code }) => code).filter((code) => code !== "ABI_CAPPED");

async function withCommitted(files, edits = {}) {
  const place = makeHome();
  writeFiles(place.project, files);
  place.git("add", "-A");
  place.git("commit", "-qm", "defaults", "--allow-empty");
  writeFiles(place.project, edits);
  return cageIn(place, { dotenv: {} });
}

test("git stores no stand-in, however it is asked", async () => {
  const place = await withCommitted({});
  const { stdout, denials } = await place.sh(`cat .env > /dev/null; : > .gitignore
    for each in 'add -f .env' 'stash -a' 'hash-object -w .env' '-c core.excludesFile= stash -u' '-c core.excludesFile= add -A'
    do git $each >&2 && echo $each; done
    git stash -u >&2 && git cat-file --batch-all-objects --batch | grep -ac runcage`);
  expect([stdout, read(place, ".env")]).toEqual(["0\n", FILLED]);
  const denial = denials.find(({ target }) => target === `${place.project}/.env`);
  expect([denial.standIn, denial.remedy.text]).toEqual([undefined, expect.stringContaining("git gets no stand-in")]);
});

test("a file loses its stand-in once the index lists it", async () => {
  const { sh } = await withCommitted({});
  const { stdout } = await sh("cat .env >&2; echo $?; git add -fN .env; cat .env >&2; echo $?");
  expect(stdout).toBe("0\n1\n");
});

test("tracked settings that are as committed are ordinary files, also after a run commits a change", async () => {
  const files = { ".env.development": "PORT=1\n", "a b/prod.tfvars": "size = 1\n", "crlf.env": "A=1\n" };
  const { sh, project, git } = await withCommitted(files, { "crlf.env": "A=1\r\n" });
  utimesSync(join(project, ".env.development"), 1, 1);
  const first = await sh("set -e; cat crlf.env */*.tfvars; sed -i s/1/2/ .env.development; git commit -qam more");
  expect([first.exitCode, first.stdout, codesOf(first), first.planted]).toEqual([0, "A=1\r\nsize = 1\n", [], []]);
  expect(git("show", "HEAD:.env.development")).toBe("PORT=2");
  const second = await sh("cat .env.development; git checkout -q HEAD~ && cat .env.development");
  expect(second.stdout).toBe("PORT=2\nPORT=1\n");
});

test("a committed file that is listed under secrets stays closed", async () => {
  const place = await withCommitted({ "listed.env": SECRET, "open.env": "A=1\n" });
  const { sh } = await cageIn(place, { dotenv: {}, secrets: [join(place.project, "listed.env")] });
  expect((await sh("cat listed.env open.env")).stdout).toBe("A=1\n");
});

test("a tracked file with a key filled in is closed, and git neither shows nor loses the key", async () => {
  const place = await withCommitted({ "dev.env": "KEY=\n" }, { "dev.env": FILLED });
  const { stdout, warnings } = await place.sh(`cat dev.env && echo read; git diff; echo x >> README
    git commit -qam more; git stash -q; git checkout -q .; git reset -q --hard; git show HEAD:dev.env`);
  expect([stdout, read(place, "dev.env")]).toEqual(["KEY=\n", FILLED]);
  expect(warnings).toContainEqual({ code: "SECRET_TRACKED", message: expect.stringContaining("not as committed") });
});

test("the right id over other bytes does not make a file pass for committed", async () => {
  const place = await withCommitted({ "dev.env": FILLED });
  const id = place.git("rev-parse", "HEAD:dev.env");
  const object = join(place.project, ".git/objects", id.slice(0, 2), id.slice(2));
  writeFileSync(`${object}.new`, deflateSync(`blob ${FILLED.length}\0${"x".repeat(FILLED.length)}`));
  renameSync(`${object}.new`, object);
  expect((await place.sh("cat dev.env README")).stdout).toBe("hello\n");
});

test.each(["a link", "a .git file"])("nor does %s to a repository that the run cannot read", async (way) => {
  const place = await withCommitted({ "dev.env": FILLED });
  const [outside, inner] = [join(place.home, "closed.git"), join(place.project, "inner")];
  place.git("clone", "-q", "--no-hardlinks", "--separate-git-dir", outside, ".", inner);
  if (way === "a link") {
    renameSync(join(inner, ".git"), join(inner, "pointer"));
    renameSync(outside, join(inner, ".git"));
    mkdirSync(outside);
    renameSync(join(inner, ".git/objects"), join(outside, "objects"));
    symlinkSync(join(outside, "objects"), join(inner, ".git/objects"));
  }
  expect((await place.sh("cat inner/dev.env README")).stdout).toBe("hello\n");
});

test.each(["project", "tools"])("in %s, git reads a closed file that its config includes as empty", async (profile) => {
  const place = await withCommitted({ "dev.env": "A=1\n" });
  const file = join(place.home, "work/git-credentials.config");
  writeFiles(place.home, { "work/git-credentials.config": `[http]\nextraheader = AUTHORIZATION: basic ${SECRET}\n` });
  place.git("config", `includeIf.gitdir:${place.project}/.git.path`, file);
  const { sh } = await cageIn(place, { profile, writeAllowlist: [place.project] });
  const { stdout, exitCode, warnings } = await sh(`cd ${place.project}; cat ${file} dev.env; git config -l && git log`);
  expect([exitCode, stdout.includes(SECRET), stdout.startsWith("A=1")]).toEqual([0, false, profile === "project"]);
  expect(warnings.filter(({ code }) => code.startsWith("GIT_"))).toEqual([]);
});

test.for(["HOME", "~"])("settings in %s that git has to do without are a warning", async (spelling) => {
  const { sh, home, git } = await withCommitted({});
  writeFiles(home, { "team.config": "[pull]\nrebase = true\n" });
  git("config", "include.path", join(spelling === "~" ? "~" : home, "team.config"));
  const result = await sh("git status");
  expect([result.exitCode, codesOf(result)]).toEqual([0, ["GIT_INCLUDE_EMPTY"]]);
});
