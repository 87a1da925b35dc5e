import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cliHome } from "./support.js";

test("log shows a run, and --verify finds a changed entry", async () => {
  const { runcage } = cliHome();
  await runcage("run", "--", "sh", "-c", "exit 3");
  expect((await runcage("log")).stdout).toMatch(/start +\/.*sh in .*\n.* end +exited 3/);
  expect((await runcage("log", "--json", "--last", "1")).json()).toMatchObject([{ event: "end" }]);
  const { ok, path } = (await runcage("log", "--verify", "--json")).json();
  expect(ok).toBe(true);
  writeFileSync(path, readFileSync(path, "utf8").replace('"exitCode":3', '"exitCode":0'));
  expect(await runcage("log", "--verify")).toMatchObject({ status: 1, stdout: expect.stringContaining(`${path}:2:`) });
});

test("a report verifies here, elsewhere with the key, and not once it is changed", async () => {
  const [here, elsewhere] = [cliHome(), cliHome()];
  const [report, key] = [join(here.root, "report.json"), join(here.root, "key.pub")];
  await here.runcage("run", "--report", report, "--", "true");
  writeFileSync(key, (await here.runcage("key")).stdout);
  expect((await here.runcage("verify", report)).status).toBe(0);
  expect((await elsewhere.runcage("verify", report)).status).toBe(1);
  expect((await elsewhere.runcage("verify", "--key", key, report)).status).toBe(0);
  writeFileSync(report, readFileSync(report, "utf8").replace('"exitCode": 0', '"exitCode": 1'));
  expect(await here.runcage("verify", report)).toMatchObject({ status: 1, stdout: expect.stringContaining("changed") });
});

test("ps lists a live run, and stop ends it", async () => {
  const { runcage, project } = cliHome();
  const running = runcage("run", "--label", "job 42", "--", "sh", "-c", "touch src/ready; sleep 20");
  await expect.poll(() => existsSync(join(project, "src/ready"))).toBe(true);
  const [{ id, label }] = (await runcage("ps", "--json")).json();
  expect(label).toBe("job 42");
  expect((await runcage("ps")).stdout).toContain(`${id}  job 42`);
  expect((await runcage("stop", id)).status).toBe(0);
  expect((await running).status).toBe(143);
  expect(await runcage("stop", id)).toMatchObject({ status: 1, stderr: expect.stringContaining("RUN_NOT_FOUND") });
});

test("a report passes only for the command, commit, status and label that it had", async () => {
  const { runcage, root, project, env } = cliHome();
  const report = join(root, "report.json");
  const commit = execFileSync("git", ["rev-parse", "HEAD"], { cwd: project, env, encoding: "utf8" }).trim();
  const command = ["sh", "-c", "exit 3"];
  await runcage("run", "--label", "tests", "--report", report, "--", ...command);
  const all = ["--commit", commit, "--exit-status", "3", "--label", "tests", "--", ...command];
  expect(await runcage("verify", report, ...all)).toMatchObject({ status: 0 });
  for (const [said, ...wrong] of [
    ["its command was not sh -c", "--", "sh", "-c", "exit 0"],
    ["its command was not sh", "--", "sh", "-c", "exit", "3"],
    [`it ran on ${commit}`, "--commit", "0".repeat(40)],
    ["ended with status 3", "--exit-status", "0"],
    ['has the label "tests"', "--label", "test"],
  ]) {
    const verdict = await runcage("verify", report, ...wrong);
    expect(verdict).toMatchObject({ status: 1, stdout: expect.stringContaining(said) });
  }
  expect((await runcage("verify", report, "--commit", commit.slice(0, 7))).stderr).toContain("a whole id");
  expect(await runcage("verify", report, "--")).toMatchObject({ status: 1, stdout: "" });
});

test("a command that exits with 0 as its time runs out has not passed", async () => {
  const { runcage, root } = cliHome();
  const report = join(root, "report.json");
  await runcage(
    "run",
    "--timeout",
    "500ms",
    "--report",
    report,
    "--",
    "sh",
    "-c",
    "trap 'exit 0' TERM; sleep 30 & wait",
  );
  expect((await runcage("verify", "--exit-status", "0", report)).stdout).toContain("the outcome timeout");
});

test("the digest of the arguments is in the report, and not in the log", async () => {
  const { runcage, root } = cliHome();
  const report = join(root, "report.json");
  await runcage("run", "--report", report, "--", "echo", "1234");
  const digest = createHash("sha256").update(["echo", "1234", ""].join("\0")).digest("hex");
  expect(JSON.parse(readFileSync(report, "utf8")).evidence.argumentsDigest).toBe(`sha256:${digest}`);
  expect((await runcage("log", "--json")).stdout).not.toContain(digest);
});

test("verify takes several keys, in one file or in many", async () => {
  const [here, other] = [cliHome(), cliHome()];
  const [report, own, foreign, both] = ["report.json", "own", "foreign", "both"].map((name) => join(here.root, name));
  await here.runcage("run", "--report", report, "--", "true");
  const pems = [(await other.runcage("key")).stdout, (await here.runcage("key")).stdout];
  writeFileSync(foreign, pems[0]);
  writeFileSync(own, pems[1]);
  writeFileSync(both, `\ufeff# runners\n${pems.join("\n")}`.replaceAll("\n", "\r\n").trimEnd());
  expect((await other.runcage("verify", "--key", both, report)).status).toBe(0);
  expect((await other.runcage("verify", "--key", own, "--key", foreign, report)).status).toBe(0);
  expect((await other.runcage("verify", "--key", foreign, report)).stdout).toContain("unknown-key");
});

test("a missing or emptied log is not intact, and a rotated one can be read and checked", async () => {
  const { runcage } = cliHome();
  await runcage("run", "--", "true");
  const { path, head } = (await runcage("log", "--verify", "--json")).json();
  const rotated = `${path}.1`;
  renameSync(path, rotated);
  expect(await runcage("log", "--verify")).toMatchObject({ status: 1, stdout: expect.stringContaining("missing") });
  writeFileSync(path, "");
  expect((await runcage("log", "--verify")).status).toBe(1);
  expect((await runcage("log", "--verify", "--file", rotated, "--head", head)).status).toBe(0);
  expect((await runcage("log", "--json", "--file", rotated)).json()).toHaveLength(2);
  rmSync(rotated);
  expect((await runcage("log", "--file", rotated)).stderr).toContain("cannot be read");
});

test("log --label shows every entry of the runs with that label", async () => {
  const { runcage } = cliHome();
  await runcage("run", "--label", "job 4", "--", "sh", "-c", "exit 4");
  await runcage("run", "--label", "job 42", "--", "true");
  const entries = (await runcage("log", "--json", "--label", "job 4")).json();
  expect(entries).toMatchObject([{ label: "job 4" }, { exitCode: 4 }]);
  expect((await runcage("log", "--json", "--label", "job 4", "--last", "1")).json()).toEqual([entries[1]]);
});

test("a report passes only for the patch that its run left", async () => {
  const { runcage, root } = cliHome();
  const [report, patch] = [join(root, "report.json"), join(root, "fix.patch")];
  const { id } = (await runcage("checkout", "create", "--repo", ".", "--json")).json();
  await runcage("run", "--checkout", id, "--report", report, "--", "sh", "-c", "echo fix >>README");
  const { stdout } = await runcage("checkout", "diff", id);
  writeFileSync(patch, stdout);
  expect((await runcage("verify", "--patch", patch, report)).status).toBe(0);
  writeFileSync(patch, stdout.replace("+fix", "+fox"));
  expect((await runcage("verify", "--patch", patch, report)).stdout).toContain("another patch");
});
