import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { withManager } from "../../../../src/core/run/scope/connection.js";
import { managerCgroup } from "../../../../src/core/run/scope/manager.js";
import { scratch } from "../../../support/home.js";
import { listen } from "./listen.js";

const ask = (paths, patienceMs) =>
  withManager(
    paths.map((path) => ({ path, direct: false })),
    managerCgroup,
    patienceMs,
  );

test("a silent socket is given up on, and timers fire meanwhile", async () => {
  const path = await listen(join(scratch(), "bus"));
  let ticks = 0;
  const timer = setInterval(() => ticks++, 5);
  await expect(ask([path], 400)).rejects.toThrow(`${path}: no answer in time`);
  clearInterval(timer);
  expect(ticks).toBeGreaterThan(3);
});

test("every socket is tried, and the error says how each failed", async () => {
  const directory = scratch();
  const babbling = await listen(join(directory, "odd; name,=é"), (socket) => socket.end("NONSENSE\r\n".repeat(4)));
  const error = await ask([join(directory, "missing"), babbling]).catch((caught) => caught);
  expect(error.message).toContain(`${directory}/missing: ENOENT`);
  expect(error.message).toMatch(/odd; name,=é: E(?!NOENT)[A-Z]+/);
});

test("failed attempts leave no descriptor open", async () => {
  const path = await listen(join(scratch(), "bus"));
  const openDescriptors = () => readdirSync("/proc/self/fd").length;
  const before = openDescriptors();
  const results = await Promise.allSettled(Array.from({ length: 50 }, () => ask([path], 50)));
  expect(results.filter(({ status }) => status === "rejected")).toHaveLength(50);
  await expect.poll(openDescriptors).toBeLessThanOrEqual(before);
});
