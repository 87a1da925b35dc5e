import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { cliHome, remarks } from "../../cli/support.js";
import { writeFiles } from "../../support/home.js";

const RUN = ["run", "--scope", "off"];

test("a run with --undo ends in two lines, and diff --stat and undo say what they find", async () => {
  const { runcage, project } = cliHome();
  writeFiles(project, { ".gitignore": ".env\nnode_modules\n", "node_modules/out": "" });
  const run = await runcage(...RUN, "--undo", "--", "sh", "-c", "echo x >> README; printf '\\0' > bin; git branch b");
  expect(remarks(run)).toMatch(
    /^runcage: 2 files changed \(1 added, 1 modified\), b created\. .*\nruncage: .*runcage review \w{8}\n$/,
  );
  const { stdout } = await runcage("diff", "--stat");
  expect(stdout).toMatch(/^modified +README +\+1 -0\nadded +bin +binary\nref +b created +none -> [0-9a-f]{12}\nRun /);
  expect(stdout).toContain("not saved: node_modules.");
  const { id, files } = (await runcage("diff", "--json")).json();
  expect(files).toContainEqual({ path: join(project, "bin"), status: "added", type: "file", inGitDirectory: false });
  expect((await runcage("undo", id.slice(0, 6), "bin")).stdout).toMatch(/0 paths restored, 1 removed/);
  expect((await runcage("undo", "--json")).json().restored).toEqual([join(project, "README")]);
  expect((await runcage("gc", "--json")).json()).toEqual({ removed: [], failed: [] });
});

test("an agent's run takes snapshots unless told not to, and a plain run does not", async () => {
  const { runcage } = cliHome({ ANTHROPIC_API_KEY: "made-up" });
  await runcage(...RUN, "--", "touch", "a");
  await runcage(...RUN, "--agent", "claude", "--no-undo", "--", "touch", "b");
  expect(await runcage("diff")).toMatchObject({ status: 1, stderr: expect.stringMatching(/No run with a snapshot/) });
  await runcage(...RUN, "--agent", "claude", "--", "touch", "c");
  expect((await runcage("diff")).stdout).toMatch(/^diff --git a\/c b\/c\n/);
  expect((await runcage(...RUN, "--undo", "--no-undo", "--", "true")).stderr).toMatch(/Drop one/);
});

test("an undo that removes the current directory still says what it kept", async () => {
  const { runcage, shell } = cliHome();
  await runcage(...RUN, "--undo", "--", "sh", "-c", "mkdir new; echo made-up > a.key");
  const kept = expect.stringMatching(/kept:\n.*a\.key \(a secret\)/);
  expect(await shell('cd new; "$CLI" undo')).toMatchObject({ status: 0, stderr: kept });
});

test("on a terminal the patch is coloured, and the run's escapes are neutralised", async () => {
  const { runcage, launch } = cliHome({ TERM: "xterm" });
  await runcage(...RUN, "--undo", "--", "sh", "-c", "printf '\\033]0;title\\007\\rhidden\\n' >> README");
  const onTerminal = "import os, pty; pty.spawn([os.environ['CLI'], 'diff'])";
  const { stdout } = await launch("python3", ["-c", onTerminal]);
  expect(stdout).toContain("\x1b[32m+\\x1b]0;title\\x07\\x0dhidden\x1b[0m");
  expect((await runcage("diff")).stdout).toContain("+\x1b]0;title\x07\rhidden\n");
});

test("after a supervisor was killed, undo needs --force, and still knows which changes were the run's", async () => {
  const { runcage, project } = cliHome();
  const run = runcage(...RUN, "--undo", "--", "sh", "-c", "rm README; touch ready; sleep 600");
  await vi.waitFor(() => expect(existsSync(join(project, "ready"))).toBe(true), 60_000);
  run.child.kill("SIGKILL");
  await run;
  await vi.waitFor(async () => expect((await runcage("ps", "--json")).json()).toEqual([]), 60_000);
  expect((await runcage("diff")).stdout).toContain("-hello");
  writeFiles(project, { DRAFT: "mine" });
  expect(await runcage("undo")).toMatchObject({ status: 1, stderr: expect.stringMatching(/not recorded[^]*README/) });
  expect(existsSync(join(project, "README"))).toBe(false);
  expect((await runcage("undo", "--force")).status).toBe(0);
  expect(["README", "ready", "DRAFT"].map((name) => existsSync(join(project, name)))).toEqual([true, false, true]);
});

test("the summary, diff and undo tell the run's changes from yours, and a dry run lists each path and ref", async () => {
  const { runcage, shell, project } = cliHome();
  const script = "echo x >> README; echo x > new; git branch made; until test -e DRAFT; do sleep 0.05; done";
  const run = runcage(...RUN, "--undo", "--", "sh", "-c", script);
  await vi.waitFor(() => expect(existsSync(join(project, "new"))).toBe(true), 60_000);
  await shell("git branch mine; echo draft > DRAFT");
  expect(remarks(await run)).toMatch(
    /2 files changed .*made created.*\n.*not by the run: 1 file changed .*mine created/,
  );
  expect((await runcage("diff", "--stat")).stdout).toMatch(
    /^added +DRAFT +\+1 -0 +not by the run\nmodified +README +\+1 -0\n/,
  );
  const patch = await runcage("diff");
  expect([patch.stdout, patch.stderr]).toEqual([
    expect.stringContaining("+draft"),
    expect.stringContaining("not by the run: DRAFT"),
  ]);
  const preview = await runcage("undo", "--dry-run");
  expect(preview.stdout).toMatch(/^restore +README\nremove +new\nref +made: [0-9a-f]{12} -> none\n/);
  expect(existsSync(join(project, "new"))).toBe(true);
  const undone = await runcage("undo");
  expect([undone.stdout, undone.stderr]).toEqual([
    expect.stringMatching(/removed +new\n/),
    expect.stringMatching(/ref mine\n +DRAFT\n/),
  ]);
  expect((await runcage("undo", "--all")).stdout).toMatch(/^removed +DRAFT\nref +mine/);
});

test("a run says before it starts that an ignored directory is too large, and promises no undo of it", async () => {
  const { runcage, shell } = cliHome();
  await shell("echo data >> .gitignore; mkdir data; truncate -s 2G data/big");
  const { stderr } = await runcage(...RUN, "--undo", "--", "sh", "-c", "echo STARTED >&2; rm data/big");
  expect(stderr).toMatch(/UNDO_INCOMPLETE.*data \(too large.*\nSTARTED\n.*1 change without a copy/);
  expect(stderr).not.toMatch(/takes it back|STARTED[^]*UNDO_INCOMPLETE/);
});

test("an agent's run tells once what has no copy", async () => {
  const { runcage, shell } = cliHome({ ANTHROPIC_API_KEY: "made-up" });
  await shell("echo data >> .gitignore; mkdir data; truncate -s 2G data/big");
  const { stderr } = await runcage(...RUN, "--agent", "claude", "--", "true");
  expect(stderr.match(/UNDO_INCOMPLETE/g)).toHaveLength(1);
});

test("with every run undone, undo has nothing to do, however the run is named", async () => {
  const { runcage, project } = cliHome();
  const edit = [...RUN, "--undo", "--json", "--", "sh", "-c", "echo more >> README; git commit -qam more"];
  await runcage(...edit);
  const { id } = (await runcage(...edit)).json();
  await runcage("undo");
  await runcage("undo");
  for (const args of [[], [id], ["--all"], ["README"], [id, "--dry-run"]]) {
    const { status, stdout, stderr } = await runcage("undo", ...args);
    expect([status, stdout, stderr], args.join()).toEqual([0, expect.stringMatching(/^Nothing to undo/), ""]);
  }
  expect(readFileSync(join(project, "README"), "utf8")).toBe("hello\n");
});
