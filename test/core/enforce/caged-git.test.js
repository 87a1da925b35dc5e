import { existsSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { gitRunner } from "../../../src/core/enforce/caged-git.js";
import { GitRepository } from "../../../src/core/git/repository.js";
import { makeHome, SECRET, writeFiles } from "../../support/home.js";

function setUp() {
  const place = makeHome();
  const base = { cwd: place.project, read: [place.project] };
  const git = (args, { hostEnv = process.env, ...more } = {}) => gitRunner({ hostEnv })({ ...base, args, ...more });
  // An alias is the shortest way for a repository to have git run something.
  const shell = (script, more) => git(["-c", `alias.x=!${script}`, "x"], more);
  return { ...place, base, outside: place.git, git, shell };
}

test("git answers in bytes, takes input, and has its exit code handed back", async () => {
  const { git, base, outside } = setUp();
  const { stdout } = await git(["cat-file", "--batch"], { input: "HEAD:README\n" });
  expect(stdout).toEqual(Buffer.from(`${outside("rev-parse", "HEAD:README")} blob 6\nhello\n\n`));
  expect(await git(["cat-file", "-p", "absent"])).toMatchObject({ exitCode: 128, stderr: /absent/ });
  const repository = new GitRepository(gitRunner({ hostEnv: process.env }), base);
  await expect(repository.output(["cat-file", "-p", "absent"])).rejects.toThrow(/128.*absent/);
});

test("what a repository has git run reaches only the given paths, and no network", async () => {
  const { shell, home, project } = setUp();
  const { stdout, stderr } = await shell(
    `cat README ${home}/.netrc; echo x > src/new; echo x > README; bash -c ': </dev/tcp/127.0.0.1/9'`,
    { write: [`${project}/src`] },
  );
  expect(stdout.toString()).toBe("hello\n");
  expect(stderr).toMatch(/socket: Address family not supported/);
  expect(readFileSync(`${project}/src/new`, "utf8")).toBe("x\n");
  expect(readFileSync(`${project}/README`, "utf8")).toBe("hello\n");
});

test("at ABI 2, a file that git may only read keeps its content and its mode", async () => {
  const { shell, project } = setUp();
  const { mode } = statSync(`${project}/README`);
  const perl = `truncate "README", 0; sysopen F, "README", 512; chmod 0, "README"; print "tried"`;
  const { stdout } = await shell(`perl -e '${perl}'`, { hostEnv: { RUNCAGE_MAX_LANDLOCK_ABI: "2" } });
  expect(stdout.toString()).toBe("tried");
  expect(statSync(`${project}/README`), "README was changed").toMatchObject({ size: 6, mode });
});

test("hooks, fsmonitor, replace refs and the user's config are off", async () => {
  const { git, outside, project } = setUp();
  outside("replace", outside("rev-parse", "HEAD:README"), outside("hash-object", "-w", ".env"));
  expect(outside("cat-file", "-p", "HEAD:README")).toContain(SECRET);
  outside("config", "core.fsmonitor", "touch ran; false");
  symlinkSync("/usr/bin/false", `${project}/.git/hooks/pre-commit`);
  writeFiles(project, { README: "changed\n" });
  expect((await git(["cat-file", "-p", "HEAD:README"])).stdout.toString()).toBe("hello\n");
  expect((await git(["config", "user.name"])).exitCode).toBe(1);
  const commit = ["-c", "user.name=A", "-c", "user.email=a@example.invalid", "commit", "-qam", "two"];
  expect(await git(commit, { write: [project] })).toMatchObject({ exitCode: 0, stderr: "" });
  expect(existsSync(`${project}/ran`)).toBe(false);
});

test("a checkout of another owner can be read and cloned", async () => {
  const { git, project, root } = setUp();
  writeFiles(root, { "copy/": "" });
  const env = { GIT_TEST_ASSUME_DIFFERENT_OWNER: "1", GIT_ALLOW_PROTOCOL: "file" };
  expect(await git(["status", "--short"], { env })).toMatchObject({ exitCode: 0, stderr: "" });
  const clone = await git(["clone", "-q", "--no-local", project, `${root}/copy`], { env, write: [`${root}/copy`] });
  expect(clone).toMatchObject({ exitCode: 0, stderr: "" });
  expect(readFileSync(`${root}/copy/README`, "utf8")).toBe("hello\n");
});

test("a git that hangs or floods is ended, and a link or a NUL is refused", async () => {
  const { git, shell, root, project } = setUp();
  const failure = (text) => ({ code: "GIT_FAILED", message: expect.stringContaining(text) });
  await expect(shell("sleep 60", { timeoutMs: 100 })).rejects.toMatchObject(failure("more than 100 ms"));
  await expect(shell("yes", { maxOutputBytes: 1000 })).rejects.toMatchObject(failure("more than 1000 bytes"));
  await expect(git(["log", "a\0rule"])).rejects.toMatchObject(failure("NUL"));
  symlinkSync(project, `${root}/link`);
  await expect(git(["log"], { read: [`${root}/link`] })).rejects.toMatchObject(failure("symbolic link"));
  await expect(git(["log"], { read: [`${root}/link/src`] })).rejects.toMatchObject(failure("link/src"));
});
