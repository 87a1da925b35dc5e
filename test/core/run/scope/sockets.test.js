import { join } from "node:path";
import { expect, test } from "vitest";
import { managerSockets } from "../../../../src/core/run/scope/sockets.js";
import { scratch, writeFiles } from "../../../support/home.js";
import { listen } from "./listen.js";

/** Leaves out the sockets of a real manager, which this machine may have. */
const socketsIn = (directory, env, uid) => managerSockets(env, uid).filter(({ path }) => path.startsWith(directory));

test("the bus comes before the manager's own socket, and each comes once", async () => {
  const directory = scratch();
  const own = await listen(join(directory, "systemd/private"));
  const bus = await listen(join(directory, "bus"));
  expect(socketsIn(directory, { XDG_RUNTIME_DIR: directory, DBUS_SESSION_BUS_ADDRESS: `unix:path=${bus}` })).toEqual([
    { path: bus, direct: false },
    { path: own, direct: true },
  ]);
});

test("only a Unix path is taken from DBUS_SESSION_BUS_ADDRESS", async () => {
  const directory = scratch();
  const [bus, other] = await Promise.all(["session", "other"].map((name) => listen(join(directory, name))));
  const address = `unixexec:path=${other};unix:abstract=${other};unix:path=${bus},guid=00`;
  expect(socketsIn(directory, { DBUS_SESSION_BUS_ADDRESS: address })).toEqual([{ path: bus, direct: false }]);
});

test("another user's runtime directory, as su leaves it, is passed over", async () => {
  const directory = scratch();
  await listen(join(directory, "bus"));
  expect(socketsIn(directory, { XDG_RUNTIME_DIR: directory })).toHaveLength(1);
  expect(socketsIn(directory, { XDG_RUNTIME_DIR: directory }, process.getuid() + 1)).toEqual([]);
});

test("a file in the socket's place, or in its directory's, is no socket", () => {
  const directory = scratch();
  writeFiles(directory, { bus: "", systemd: "" });
  expect(socketsIn(directory, { XDG_RUNTIME_DIR: directory })).toEqual([]);
});
