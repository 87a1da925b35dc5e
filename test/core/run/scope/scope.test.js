import { join } from "node:path";
import { beforeEach, expect, test, vi } from "vitest";
import { enterScope, scopeProblems } from "../../../../src/core/run/scope/scope.js";
import { managerSockets } from "../../../../src/core/run/scope/sockets.js";
import { scratch } from "../../../support/home.js";
import { listen } from "./listen.js";

// Keeps these tests away from a real manager, which this machine may have. test/guest/ has the real ones.
vi.mock("../../../../src/core/run/scope/sockets.js");
beforeEach(() => void managerSockets.mockReset().mockReturnValue([]));

const enter = (mode, limits = {}) => enterScope({ id: "test", pid: process.pid, mode, limits, hostEnv: {} });
const problems = (scope, limits = {}) => scopeProblems({ scope, limits, hostEnv: {} });

async function brokenManager() {
  const path = await listen(join(scratch(), "bus"), (socket) => socket.destroy());
  managerSockets.mockReturnValue([{ path, direct: false }]);
  return path;
}

test("without a manager, auto goes on with no scope", async () => {
  expect(await enter("auto", { timeout: 1000 })).toEqual({ scope: null, warnings: [] });
  expect(await problems("auto")).toEqual([]);
});

test("without a manager, a required scope is refused and the remedy is linger", async () => {
  const refusal = { code: "NO_USER_BUS", message: expect.stringContaining("loginctl enable-linger") };
  await expect(enter("required")).rejects.toMatchObject(refusal);
  expect(await problems("required")).toEqual([{ ...refusal, key: ["scope"] }]);
});

test.each(["memory", "tasks", "cpuQuota"])("without a manager, auto refuses a quota: %s", async (quota) => {
  await expect(enter("auto", { [quota]: 100 })).rejects.toMatchObject({ code: "NO_USER_BUS" });
  expect(await problems("auto", { [quota]: 100 })).toMatchObject([{ code: "NO_USER_BUS", key: ["limits", quota] }]);
});

test("with a manager that fails, auto goes on and warns", async () => {
  const path = await brokenManager();
  const warning = { code: "SCOPE_UNAVAILABLE", message: expect.stringContaining(path) };
  expect(await enter("auto")).toEqual({ scope: null, warnings: [warning] });
});

test("with a manager that fails, a required scope or a quota is refused", async () => {
  const refusal = { code: "NO_USER_BUS", message: expect.stringContaining(await brokenManager()) };
  await expect(enter("required")).rejects.toMatchObject(refusal);
  await expect(enter("auto", { tasks: 64 })).rejects.toMatchObject(refusal);
  expect(await problems("required")).toMatchObject([refusal]);
});

test("off looks for no manager, and refuses a quota", async () => {
  expect(await enter("off")).toEqual({ scope: null, warnings: [] });
  await expect(enter("off", { tasks: 64 })).rejects.toMatchObject({ code: "LIMIT_UNAVAILABLE" });
  expect(await problems("off", { tasks: 64 })).toMatchObject([{ code: "LIMIT_UNAVAILABLE" }]);
  expect(managerSockets).not.toHaveBeenCalled();
});
