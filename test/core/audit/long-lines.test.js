import { appendFileSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readLog, verifyLog } from "../../../src/core/audit/log-reader.js";
import { cliHome } from "../../cli/support.js";
import { CLI } from "../../support/cage.js";
import { setUpRecorder } from "./fixture.js";

const JUNK_BYTES = 400 * 2 ** 20;
const PRINT_PEAK =
  'data:text/javascript,process.on("exit", () => console.error("peak", process.resourceUsage().maxRSS))';

/** A log of one run and then a long line of NULs, which takes no room on the disk. */
async function withLongLine(ending) {
  const { runcage, launch, home } = cliHome();
  await runcage("run", "--", "true");
  const log = join(home, ".local/state/runcage/audit.jsonl");
  truncateSync(log, statSync(log).size + JUNK_BYTES);
  appendFileSync(log, ending);
  return async function inLittleMemory(...args) {
    const result = await launch(process.execPath, ["--import", PRINT_PEAK, CLI, ...args]);
    expect(/peak (\d+)/.exec(result.stderr)[1] * 1024, "peak memory").toBeLessThan(JUNK_BYTES / 2);
    return result;
  };
}

test("a huge torn line is passed over and cut off in little memory", async () => {
  const ending = `,"hash":"sha256:${"0".repeat(64)}"}`;
  const runcage = await withLongLine(ending);
  expect((await runcage("log", "--verify", "--json")).json()).toMatchObject({ ok: true, entries: 2, tornTail: true });
  expect((await runcage("run", "--", "true")).status).toBe(0);
  const entries = (await runcage("log", "--json")).json();
  expect(entries.map(({ event }) => event)).toEqual(["start", "end", "repaired", "start", "end"]);
  expect(entries[2].droppedBytes).toBe(JUNK_BYTES + ending.length);
});

test("a huge whole line is named as no entry, and hides none", async () => {
  const runcage = await withLongLine("\n");
  expect((await runcage("log", "--verify", "--json")).json()).toMatchObject({ ok: false, problems: [{ line: 3 }] });
  expect((await runcage("log", "--last", "1", "--json")).json()).toMatchObject([{ event: "end" }]);
});

test("an entry of several megabytes is kept, read and verified, also when its newline was lost", async () => {
  const { stateDir, logFile, begin, record } = setUpRecorder();
  const workspace = `/${"é".repeat(1_500_000)}`;
  await record();
  await begin({ plan: { grants: [{ path: workspace, access: "write", rule: "workspace" }] } });
  truncateSync(logFile, statSync(logFile).size - 1);
  await record();
  const entries = await readLog(stateDir);
  expect(entries.map(({ event }) => event)).toEqual(["start", "end", "start", "start", "end"]);
  expect(entries[2].writable[0] === workspace).toBe(true);
  expect(await verifyLog(stateDir)).toMatchObject({ ok: true, entries: 5 });
});
