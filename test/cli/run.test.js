import { existsSync, linkSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { SECRET, writeFiles } from "../support/home.js";
import { cliHome, remarks } from "./support.js";

test("a plain run passes stdin, stdout and stderr through, and adds nothing", async () => {
  const result = await cliHome().shell(`echo in | "$CLI" run -- sh -c 'cat; echo err >&2'`);
  expect([result.status, result.stdout, remarks(result)]).toEqual([0, "in\n", "err\n"]);
});

test.each([
  [["--", "sh", "-c", "exit 42"], 42, /^$/],
  [["sh", "-c", "exit 3", "--timeout"], 3, /^$/],
  [["--", "sh", "-c", "kill -KILL $$"], 137, /^$/],
  [["--", "no-such-command"], 127, /no-such-command/],
  [["--timeout", "200ms", "--", "sleep", "20"], 124, /timeout.*--timeout/],
  [["--max-output", "1KiB", "--", "yes"], 124, /output-limit.*--max-output/],
  [["--timout", "1s", "--", "true"], 125, /CONFIG_INVALID.*Did you mean --timeout/],
  [["--timeout", "30", "--", "true"], 125, /CONFIG_INVALID.*no unit/],
  [["--timeout", "--", "true"], 125, /--timeout needs a value/],
  [["--write", "", "--", "true"], 125, /--write needs a value/],
  [["--net", "open", "--allow-host", "example.com", "--", "true"], 125, /no effect/],
  [["--write", "/etc", "--", "true"], 125, /WRITE_ALLOWLIST_INVALID/],
  [["--"], 125, /missing/],
])("run %j exits with %d", async (args, status, message) => {
  const result = await cliHome().runcage("run", ...args);
  expect([result.status, remarks(result)]).toEqual([status, expect.stringMatching(message)]);
});

test.each([
  ["SIGTERM", 143],
  ["SIGHUP", 129],
  ["SIGINT", 130],
  ["SIGQUIT", 131],
])("%s lets the command clean up, and the status is %d", async (signal, status) => {
  const { runcage, project, root } = cliHome();
  const script = "trap 'touch src/clean; exit' TERM; touch src/ready; sleep 20 & wait";
  const running = runcage("run", "--report", join(root, "report.json"), "--", "sh", "-c", script);
  await expect.poll(() => existsSync(join(project, "src/ready"))).toBe(true);
  running.child.kill(signal);
  expect((await running).status).toBe(status);
  expect(existsSync(join(project, "src/clean"))).toBe(true);
  expect(JSON.parse(readFileSync(join(root, "report.json"), "utf8")).outcome).toBe("cancelled");
});

test("arguments and variables that are not UTF-8 reach the command exactly", async () => {
  const script = `"$CLI" run --env $'V=\\xfe' -- sh -c 'printf %s "$V" "$@"' sh $'a\\xff' '' $'\\xef\\xbf\\xbd' | od -An -tx1`;
  expect((await cliHome().shell(script)).stdout.trim()).toBe("fe 61 ff ef bf bd");
});

test("flags override the file's values and append to its lists", async () => {
  const { runcage, saveConfig, home } = cliHome({ PASSED: "outside" });
  writeFiles(home, { "one/": "", "two/": "" });
  const file = saveConfig({ writeAllowlist: ["~/one"], env: { set: { A: "file", B: "file", PASSED: "file" } } });
  const flags = ["--config", file, "--write", "../../two/", "--env", "A=x=y", "--env", "PASSED"];
  const result = await runcage(
    "run",
    ...flags,
    "--",
    "sh",
    "-c",
    `touch ${home}/one/f ${home}/two/f && echo $A $B $PASSED`,
  );
  expect(result).toMatchObject({ status: 0, stdout: "x=y file outside\n" });
});

test("the config file is closed to the run, also inside the workspace", async () => {
  const { runcage, project } = cliHome();
  writeFiles(project, { "src/cage.json": '{"env": {"set": {"MARK": "used"}}}' });
  const script = "echo $MARK; cat src/cage.json";
  expect((await runcage("run", "--", "sh", "-c", script)).stdout).toMatch(/^\n.*MARK/);
  expect((await runcage("run", "--config", "src/cage.json", "--", "sh", "-c", script)).stdout).toBe("used\n");
});

test("a refusal names the place in the config file", async () => {
  const { runcage, saveConfig } = cliHome();
  const file = saveConfig('{\n  "writeAllowlist": ["/etc"]\n}');
  expect((await runcage("run", "--config", file, "--", "true")).stderr).toContain(
    `${file}:2:22: WRITE_ALLOWLIST_INVALID`,
  );
});

test("after a failure the hint's flag allows what was refused; after a success there is no hint", async () => {
  const { runcage, home } = cliHome();
  const write = `echo x > ${home}/notes/new`;
  const { stderr } = await runcage("run", "--", "sh", "-c", write);
  expect(stderr).toContain(`${home}/notes/new (not-writable)`);
  const flag = /--write \S+/.exec(stderr)[0].split(" ");
  expect((await runcage("run", ...flag, "--", "sh", "-c", write)).status).toBe(0);
  expect(remarks(await runcage("run", "--", "sh", "-c", `${write}; true`))).not.toContain("runcage:");
});

test("a file that only has a secret's name is opened by the hint's flag, and a credential by none", async () => {
  const { runcage, home, project } = cliHome();
  writeFiles(project, { "test.key": SECRET });
  const flag = /--not-secret \S+/.exec((await runcage("run", "--", "cat", "test.key")).stderr)[0].split(" ");
  expect((await runcage("run", ...flag, "--", "cat", "test.key")).stdout).toContain(SECRET);
  expect((await runcage("run", "--", "cat", `${home}/.ssh/id_ed25519`)).stderr).toMatch(
    /credentials. No flag opens it/,
  );
});

test.each(["secrets/database", "src/settings", "src/twin"])(
  "the hint for %s names the directory or link that closes it",
  async (file) => {
    const { runcage, project } = cliHome();
    writeFiles(project, { "secrets/database": SECRET, "src/settings": SECRET, "deploy.env": SECRET });
    linkSync(join(project, "deploy.env"), join(project, "src/twin"));
    symlinkSync("src/settings", join(project, "local.key"));
    const flag = /--not-secret \S+/.exec((await runcage("run", "--", "cat", file)).stderr)[0].split(" ");
    expect((await runcage("run", ...flag, "--", "cat", file)).stdout).toBe(SECRET);
  },
);

test("a refused change of git's config says what to run outside", async () => {
  const { stderr } = await cliHome().runcage("run", "--", "git", "remote", "add", "origin", "/nowhere");
  expect(stderr).toMatch(/the cage had refused:.*remote\.origin\.url.*outside/s);
});

test("planted files are named, without the escapes in their names", async () => {
  const script = "mkdir src/$'\\e[2J' && echo x > src/$'\\e[2J'/.envrc";
  const { status, stderr } = await cliHome().runcage("run", "--", "bash", "-c", script);
  expect([status, stderr]).toEqual([0, expect.stringContaining("src/\\x1b[2J/.envrc")]);
  expect(stderr).not.toContain("\x1b");
});

test("a directory whose name is not UTF-8 can be named by relative flags", async () => {
  const script = `mkdir $'b\\xff' && cd b?* && "$CLI" run --write . --report r.json -- touch made && ls`;
  expect((await cliHome().shell(script)).stdout).toBe("made\nr.json\n");
});

test("a reader that takes nothing does not keep a signal from ending the run", async () => {
  const script = `exec 3> >(exec sleep 25 2>&-); reader=$!
    "$CLI" run -- sh -c 'touch src/ready; exec yes' >&3 &
    until [ -e src/ready ]; do sleep 0.05; done; kill $!; wait $!; echo $?; kill $reader && echo waiting`;
  expect((await cliHome().shell(script)).stdout).toBe("143\nwaiting\n");
});
