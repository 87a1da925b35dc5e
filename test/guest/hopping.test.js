import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { python } from "../support/probe.js";
import { FROM, setUpUser } from "./machine.js";

const HOP = `signal.signal(signal.SIGTERM, signal.SIG_IGN)
until, log = time.time() + 60, os.open("src/hops", os.O_WRONLY | os.O_CREAT)
while time.time() < until:
    if os.fork(): os._exit(0)
    os.setsid(); os.write(log, b".")`;

test("without a scope, a process that keeps forking and exiting is caught", async () => {
  const { run, project } = await setUpUser(FROM.bare);
  const { durationMs, warnings } = (await run(["--scope", "off"], ...python(HOP))).report;
  expect({ soon: durationMs < 40_000, warnings }).toEqual({ soon: true, warnings: [] });
  expect(readFileSync(`${project}/src/hops`).length).toBeGreaterThan(1);
});
