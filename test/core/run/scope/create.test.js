import { expect, test, vi } from "vitest";
import { cgroupDirectory, cgroupOf } from "../../../../src/core/run/scope/cgroup.js";
import { createScope } from "../../../../src/core/run/scope/create.js";
import { scratch, writeFiles } from "../../../support/home.js";

// A manager that always reports success, and a directory in place of its cgroup. test/guest/ has the real ones.
vi.mock("../../../../src/core/run/scope/connection.js");
vi.mock("../../../../src/core/run/scope/cgroup.js", { spy: true });

function create(cgroup, shownTasks) {
  const directory = scratch();
  writeFiles(directory, { "pids.max": `${shownTasks}\n` });
  cgroupOf.mockReturnValue(`/user.slice/${cgroup}`);
  cgroupDirectory.mockReturnValue(directory);
  return createScope([], { id: "test", pid: process.pid, mode: "required", limits: { tasks: 64 }, hostEnv: {} });
}

test("a scope whose limit did not take effect is refused", async () => {
  expect((await create("runcage-test.scope", 64)).scope.enforced).toMatchObject({ tasks: 64 });
  await expect(create("runcage-test.scope", "max")).rejects.toMatchObject({ code: "LIMIT_UNAVAILABLE" });
});

test("a process that the manager did not move is refused", async () => {
  await expect(create("session-1.scope", 64)).rejects.toThrow("not in runcage-test.scope");
});
