import { existsSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { markdownOf } from "../../src/cli/review/markdown.js";
import { pageOf } from "../../src/cli/review/page.js";
import { review } from "../../src/index.js";
import { writeFiles } from "../support/home.js";
import { restoreSample } from "../support/version-1.js";
import { cliHome } from "./support.js";

const RUN = ["run", "--scope", "off"];
const PLANT = "mkdir -p sub/.vscode; echo {} > sub/.vscode/tasks.json";
const HOLD = "echo new > .envrc.tmp; mv .envrc.tmp .envrc";
const CODE_SPAN = /(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)/g;

function reviewHome() {
  const made = cliHome();
  writeFiles(made.project, { ".envrc": "old\n" });
  return {
    ...made,
    stateDir: join(made.home, ".local/state/runcage"),
    run: (script, ...flags) => made.runcage(...RUN, ...flags, "--", "bash", "-c", script),
    page: async (...args) => (await made.runcage("review", ...args)).stdout,
    appears: (name) => vi.waitFor(() => expect(existsSync(join(made.project, name))).toBe(true), 60_000),
  };
}

test("the page has what needs a decision first, and tells the run's changes from yours", async () => {
  const { run, page, shell, appears, home } = reviewHome();
  const work = `${PLANT}; ${HOLD}; echo x >> README; git branch made; touch ${home}/new ready`;
  const running = run(`${work}; until test -e MINE; do sleep 0.05; done`, "--undo");
  await appears("ready");
  expect(await page()).toMatch(/still running[^]*searched for when the run ends/);
  await shell("git branch mine; touch MINE");
  const [, id] = /runcage review (\w{8})\n$/.exec((await running).stderr);
  const parts = [
    "Exited with 0",
    "\nPlanted.*\n  sub/.vscode/tasks.json\n    a start-up file",
    "\nHeld.*\n  .envrc \\(to be changed\\)",
    "\nChanged by the run\n  created ref made.*\n  modified README \\(\\+1 -0\\)",
    "\nChanged meanwhile, not by the run\n  created ref mine.*\n  added MINE",
    "\nRefused\n  create .*/new .*\n    It is outside",
  ];
  expect(await page(id)).toMatch(new RegExp(parts.join("[^]*")));
  await shell('"$CLI" accept --discard; "$CLI" undo');
  const later = await page();
  expect(later).toMatch(/tasks.json \(not there now\)[^]*and undone since/);
  expect(later).not.toMatch(/held/i);
});

test("a run without undo has its planted files, and says that its changes are unknown", async () => {
  const { run, runcage, stateDir, project } = reviewHome();
  await run(PLANT);
  const found = await review(stateDir, { cwd: project });
  expect(found).toMatchObject({
    state: "ended",
    planted: [{ path: join(project, "sub/.vscode/tasks.json"), exists: true }],
    changes: null,
    gaps: [{ part: "changes", message: expect.stringContaining("--undo") }],
  });
  expect((await runcage("review", "--json")).json()).toEqual(found);
});

test("the hosts that a run reached follow those that it was refused", async () => {
  // A firm's proxy, which answers for every host.
  const proxy = createServer().on("connect", (_, socket) =>
    socket.on("error", () => {}).end("HTTP/1.1 200 OK\r\n\r\n"),
  );
  await new Promise((resolve) => proxy.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void proxy.close());
  const { runcage } = cliHome({ HTTPS_PROXY: `http://127.0.0.1:${proxy.address().port}` });
  await runcage(...RUN, "--allow-host", "listed.test", "--", "curl", "-s", "https://listed.test", "https://other.test");
  expect((await runcage("review")).stdout).toMatch(
    /Refused\n {2}connect other.test:443[^]*Hosts reached\n {2}listed.test:443 \(1 connection\)\n/,
  );
});

test("a run whose findings are no longer stored does not pass for a clean one", async () => {
  const { run, page, stateDir, home } = reviewHome();
  await run("true", "--net", "open");
  expect(await page()).toMatch(/No planted file was found[^]*network was open/);
  await run(`${PLANT}; touch ${home}/new`);
  for (const kind of ["notes", "denials"]) rmSync(join(stateDir, kind), { recursive: true });
  const text = await page();
  expect(text).not.toContain("No planted file was found");
  expect(text).toMatch(/planted files .*: 1\. Their names are not stored[^]*refused is no longer stored/);
});

test("a killed run has its changes, and its planted files once a later run has searched", async () => {
  const { run, runcage, page, appears } = reviewHome();
  const running = run(`${PLANT}; touch ready; sleep 600`, "--undo");
  await appears("ready");
  running.child.kill("SIGKILL");
  await running;
  await vi.waitFor(async () => expect((await runcage("ps", "--json")).json()).toEqual([]), 60_000);
  const text = await page();
  expect(text).toMatch(/end was not recorded[^]*added ready[^]*killed before the search .*`runcage run -- true`/);
  await run("true");
  expect(await page(/^Run (\w+)/.exec(text)[1])).toMatch(/PLANTED_EARLIER\n.*sub\/\.vscode\/tasks\.json/);
});

test("a run of the first release has its changes, and says what it lacks", async () => {
  const made = cliHome();
  restoreSample("snapshot", made);
  const { status, stdout, stderr } = await made.runcage("review");
  expect(status, stderr).toBe(0);
  expect(stdout).toMatch(/modified README[^]*Not known[^]*no whole record/);
});

test("the run's text stays text, on a terminal and in Markdown", async () => {
  const { runcage, page, home } = reviewHome();
  const names = ["\x1b[2Jx", "a\u202eb", "`a``b`", "`````", "a|b", "a\n# b", "<img src=x>", "@all #1", "[a](b)", " a "];
  const script = `for name; do touch -- "$name" "${home}/$name"; done`;
  await runcage(...RUN, "--undo", "--label", "<b>", "--", "bash", "-c", script, "-", ...names);
  const [text, markdown] = [await page(), await page("--markdown")];
  for (const each of [text, markdown]) {
    expect(each).not.toMatch(/[\x1b\u202e]|^# b/m);
    for (const shown of ["\\x1b[2Jx", "a\\u202eb", "a\\x0a# b", "<img src=x>"]) expect(each).toContain(shown);
  }
  expect(markdown.replace(CODE_SPAN, ""), "markup outside a code span").not.toMatch(/[`<>|@[]|#1/);
});

test("a huge run gives a page that fits a comment and says what it left out", () => {
  const many = (make) => Array.from({ length: 5000 }, (_, at) => make(`/w/${"```x".repeat(1000)}${at}`, at));
  const changedBy = (at) => (at % 2 ? "others" : "both");
  const refs = many((name, at) => ({
    gitDirectory: "/w/.git",
    name,
    before: name,
    after: null,
    changedBy: changedBy(at),
  }));
  const huge = {
    ...{ id: "a".repeat(20), command: null, workspace: "/w", startedAt: null, state: "live", end: null, gaps: [] },
    planted: many((path) => ({ path, reason: path })),
    held: many((path) => ({ path })),
    warnings: many((message) => ({ code: "SOME_CODE", message })),
    changes: {
      summary: { refs, ignored: many(String), gitFiles: 0 },
      files: many((path, at) => ({ path, status: "added", type: "file", changedBy: changedBy(at) })),
    },
    denials: many((target) => ({
      operation: "read",
      target,
      rule: "a",
      count: 1,
      remedy: { text: target, flags: [] },
    })),
    connections: many((target) => ({ target, count: 2 })),
    allowed: many(String),
  };
  const markdown = markdownOf(pageOf(huge));
  expect(markdown.length).toBeLessThan(65_536);
  expect(markdown.match(/^And \d{4} more/gm)).toHaveLength(9);
  expect(markdown).toMatch(/### Hosts reached\n\n- .*\(2 connections\)/);
});

test("a run that is not known, or two forms at once, is an error with a remedy", async () => {
  const { runcage } = cliHome();
  expect(await runcage("review", "abc")).toMatchObject({ status: 1, stderr: expect.stringMatching(/runcage log/) });
  expect(await runcage("review", "--json", "--markdown")).toMatchObject({ status: 1 });
});
