import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, renameSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { takeLease, withLease, withLeaseAndHelper } from "../../../src/core/state/lease.js";
import { scratch } from "../../support/home.js";

const isFree = (path, shared = false) => withLease(path, { shared, waitMs: 0 }, () => true).catch(() => false);

/** Starts to wait for a lease, and resolves once the wait has been told of. */
function waitLong(path, options = {}) {
  return new Promise((resolve) => {
    const lease = takeLease(path, { ...options, onLongWait: () => resolve({ lease }) });
  });
}

test("an exclusive lease has one holder at a time", async () => {
  const path = `${scratch()}/lock`;
  const order = [];
  const hold = async () => {
    order.push("in");
    await sleep(50);
    order.push("out");
  };
  await Promise.all([1, 2, 3].map(() => withLease(path, {}, hold)));
  expect(order.join(" ")).toBe("in out in out in out");
});

test.each([
  ["a file", (directory) => `${directory}/lock`],
  ["a directory", (directory) => directory],
])("shared leases on %s go together, and keep out an exclusive one", async (_, pathIn) => {
  const path = pathIn(scratch());
  const end = await takeLease(path, { shared: true });
  expect(await isFree(path, true)).toBe(true);
  expect(await isFree(path)).toBe(false);
  end();
  end();
  expect(await isFree(path)).toBe(true);
});

test("a wait that runs out fails with the caller's error", async () => {
  const path = `${scratch()}/lock`;
  onTestFinished(await takeLease(path));
  await expect(takeLease(path, { waitMs: 100, busy: () => new Error("taken") })).rejects.toThrow("taken");
  await expect(takeLease(path, { waitMs: 0, shared: true })).rejects.toMatchObject({ code: "STATE_UNAVAILABLE" });
});

test("a long wait is told of, and a signal ends it", async () => {
  const path = `${scratch()}/lock`;
  const end = await takeLease(path);
  const stop = new AbortController();
  const { lease } = await waitLong(path, { waitMs: Infinity, signal: stop.signal });
  stop.abort(new Error("enough"));
  await expect(lease).rejects.toThrow("enough");
  end();
  expect(await isFree(path)).toBe(true);
});

test("work that fails ends its lease", async () => {
  const path = `${scratch()}/lock`;
  const work = async () => {
    expect(await isFree(path)).toBe(false);
    throw new Error("failed");
  };
  await expect(withLease(path, {}, work)).rejects.toThrow("failed");
  await expect(withLeaseAndHelper(path, {}, work)).rejects.toThrow("failed");
  expect(await isFree(path)).toBe(true);
});

test("the lease of a process that is killed is free again", async () => {
  const path = `${scratch()}/lock`;
  const holder = spawn("flock", ["--no-fork", path, "sh", "-c", "echo; exec cat"]);
  await once(holder.stdout, "data");
  expect(await isFree(path)).toBe(false);
  holder.kill("SIGKILL");
  await once(holder, "exit");
  expect(await isFree(path)).toBe(true);
});

test("a waiter whose lock file was removed meanwhile holds the new one", async () => {
  const path = `${scratch()}/lock`;
  const end = await takeLease(path);
  const { lease } = await waitLong(path);
  rmSync(path);
  end();
  onTestFinished(await lease);
  expect(await isFree(path)).toBe(false);
});

test("a waiter whose directory was moved away meanwhile finds nothing", async () => {
  const directory = `${scratch()}/entry`;
  mkdirSync(directory);
  const end = await takeLease(`${directory}/lock`);
  const { lease } = await waitLong(`${directory}/lock`);
  renameSync(directory, `${directory}.removed`);
  end();
  await expect(lease).rejects.toMatchObject({ code: "ENOENT" });
});
