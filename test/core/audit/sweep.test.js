import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { setUpRecorder } from "./fixture.js";

/** A `stateDir` with one live run, and `leave`, which adds a record: a text, or a changed copy of that run's. */
async function besideLiveRun() {
  const { stateDir, begin, record } = setUpRecorder();
  const live = join(stateDir, "live");
  await begin({ id: "alive" });
  const model = JSON.parse(readFileSync(join(live, "alive"), "utf8"));
  function leave(name, content, ageSeconds = 0) {
    writeFileSync(join(live, name), typeof content === "string" ? content : JSON.stringify({ ...model, ...content }));
    const time = Date.now() / 1000 - ageSeconds;
    utimesSync(join(live, name), time, time);
  }
  return { live, leave, run: record, left: () => readdirSync(live).sort() };
}

test("a later run removes the records of killed runs, torn ones too, and no others", async () => {
  const { live, leave, run, left } = await besideLiveRun();
  leave("killed", { startTime: "1" });
  leave("earlier-boot", { boot: "another" });
  leave("torn", '{"run":', 120);
  leave("empty", "", 120);
  leave(".runcage-0123456789abcdef", "");
  leave("container", { namespace: "pid:[1]", startTime: "1" }, 120);
  execFileSync("mkfifo", [join(live, "fifo")]);
  const { warnings } = await run();
  expect(left()).toEqual([".runcage-0123456789abcdef", "alive", "container"]);
  expect(warnings.map(({ code }) => code)).toEqual(Array(3).fill("STATE_DAMAGED"));
});

test("one start sweeps a bounded number of records, and the next ones the rest", async () => {
  const { leave, run, left } = await besideLiveRun();
  for (let at = 0; at < 400; at++) leave(`killed-${at}`, { startTime: "1" });
  await run();
  expect(left().length).toBeGreaterThan(100);
  await run();
  expect(left()).toEqual(["alive"]);
});
