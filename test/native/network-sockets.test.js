import { once } from "node:events";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { dirname } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { allow, explain, plan, readLog } from "../../src/index.js";
import { cageIn } from "../support/cage.js";
import { makeHome, writeFiles } from "../support/home.js";

const DIAL = `import socket, sys
for path in sys.argv[1:]:
    try: s = socket.socket(socket.AF_UNIX); s.connect(path); print(s.recv(99).decode())
    except OSError as error: print(error.strerror)
`;
const REFUSED = "Permission denied";

/** A service outside the cage, which says its name. */
async function service(path, name) {
  mkdirSync(dirname(path), { recursive: true });
  const server = createServer((socket) => socket.on("error", () => {}).end(name));
  await once(server.listen(path), "listening");
  const stop = () => new Promise((resolve) => server.close(resolve));
  onTestFinished(stop);
  return { path, stop };
}

function home() {
  const place = makeHome();
  writeFiles(place.project, { "dial.py": DIAL });
  return place;
}

/** A shell in a cage. `ask` runs a command in it, and gives the output on one line. */
async function session(place, config) {
  const { cage, settings } = await cageIn(place, config);
  const live = await cage.spawn(["bash"]);
  const lines = createInterface({ input: live.stdout })[Symbol.asyncIterator]();
  return {
    control: `${settings.workspaceRoot}/run-${live.id}/control`,
    stateDir: settings.stateDir,
    give: (sockets, more) => allow(settings.stateDir, { cwd: place.project, sockets, ...more }),
    async ask(command) {
      live.stdin.write(`echo $(${command} 2>&1)\n`);
      return (await lines.next()).value;
    },
    end: () => (live.stdin.end(), live.result),
  };
}

test("a listed socket is reached by any path, and its neighbour is refused with the flag and what it means", async () => {
  const place = home();
  const [db, other] = [await service(`${place.home}/s/db`, "db"), await service(`${place.home}/s/other`, "other")];
  const { sh } = await cageIn(place, { allowSockets: ["~/s/db"] });
  const { stdout, denials, warnings } = await sh(
    `ln -s ${db.path} link; python3 dial.py ${db.path} link ${other.path}`,
  );
  expect(stdout).toBe(`db\ndb\n${REFUSED}\n`);
  const { remedy } = denials.find(({ rule }) => rule === "unix-socket");
  expect(remedy).toEqual({
    text: expect.stringContaining("acts outside the cage"),
    flags: ["--allow-socket", other.path],
  });
  expect(warnings.map(({ code }) => code)).not.toContain("POWERFUL_SERVICE");
});

test("a socket that the run moves to the listed path is not the listed one", async () => {
  const place = home();
  await service(`${place.project}/s/db`, "db");
  await service(`${place.project}/s/other`, "other");
  const { sh } = await cageIn(place, { allowSockets: [`${place.project}/s/db`] });
  const { stdout } = await sh("python3 dial.py s/db; mv s/other s/db && python3 dial.py s/db");
  expect(stdout).toBe(`db\n${REFUSED}\n`);
});

test("a link that a run could have made lists nothing, and the report says so", async () => {
  const place = home();
  const other = await service(`${place.home}/s/other`, "other");
  symlinkSync(other.path, `${place.project}/db`);
  const { sh } = await cageIn(place, { allowSockets: [`${place.project}/db`] });
  const { stdout, warnings } = await sh("python3 dial.py db");
  expect(stdout).toBe(`${REFUSED}\n`);
  expect(warnings).toContainEqual({ code: "NO_EFFECT", message: expect.stringContaining("symlink") });
});

test("a service that starts late, or starts again, is reached", async () => {
  const place = home();
  const path = `${place.home}/s/db`;
  const { ask } = await session(place, { allowSockets: [path] });
  const first = await service(path, "first");
  expect(await ask(`python3 dial.py ${path}`)).toBe("first");
  await first.stop();
  await service(path, "second");
  expect(await ask(`python3 dial.py ${path}`)).toBe("second");
});

test("a socket that hands over the machine or its keys gets no flag, and listing one gives a warning", async () => {
  const place = home();
  const names = [
    "docker.sock",
    "podman/podman.sock",
    "bus",
    ".X11-unix/X0",
    "ssh-abc/agent.7",
    "tmux-1/default",
    "keys",
  ];
  const paths = names.map((name) => `${place.home}/s/${name}`);
  for (const path of paths) await service(path, "mock");
  const env = { SSH_AUTH_SOCK: paths.at(-1) };
  const closed = await (await cageIn(place, {}, { env })).sh(`python3 dial.py ${paths.join(" ")}`);
  const refused = closed.denials.filter(({ rule }) => rule === "unix-socket");
  expect(refused.map(({ target, remedy }) => [target, remedy.flags])).toEqual(paths.map((path) => [path, []]));

  const config = { allowSockets: paths, network: { allow: ["localhost:2375"] } };
  const listed = await (await cageIn(place, config, { env })).sh(`python3 dial.py ${paths[0]}`);
  expect(listed.stdout).toBe("mock\n");
  expect(listed.warnings.filter(({ code }) => code === "POWERFUL_SERVICE")).toHaveLength(paths.length + 1);
});

test("allow lifts a socket while the run lasts, puts it on record, and saves it on request", async () => {
  const place = home();
  const { path } = await service(`${place.home}/s/docker.sock`, "mock");
  const { ask, give, end, stateDir } = await session(place);
  expect(await ask(`python3 dial.py ${path}`)).toBe(REFUSED);
  await expect(give([`${place.home}/s`])).rejects.toThrow("is no socket");
  const configFile = `${place.home}/cage.json`;
  await give([path], { save: true, configFile });
  expect(await ask(`python3 dial.py ${path}`)).toBe("mock");
  const report = await end();
  expect(report.allowed).toEqual([{ by: "allow", hosts: [], sockets: [path] }]);
  expect(report.warnings.map(({ code }) => code)).toContain("POWERFUL_SERVICE");
  expect(await readLog(stateDir)).toContainEqual(expect.objectContaining({ event: "allowed", sockets: [path] }));
  expect(readFileSync(configFile, "utf8")).toMatch(/"allowSockets": \[\s*"[^"]*\/s\/docker.sock"/);
});

test("the socket on which the supervisor hears allow cannot be listed", async () => {
  const { give, control } = await session(home());
  await expect(give([control])).rejects.toThrow("belongs to runcage itself");
});

test("a listed socket works in the tools profile, and is refused beside unixSockets: none", async () => {
  const place = home();
  const { path } = await service(`${place.home}/s/db`, "db");
  const { sh } = await cageIn(place, { profile: "tools", allowSockets: [path] });
  expect((await sh(`python3 ${place.project}/dial.py ${path}`)).stdout).toBe("db\n");
  await expect(cageIn(place, { unixSockets: "none", allowSockets: [path] })).rejects.toThrow("has no effect");
});

test("plan and explain know the listed sockets", async () => {
  const place = home();
  const [db, other] = [await service(`${place.home}/s/db`, "db"), await service(`${place.home}/s/other`, "other")];
  const config = { homeRoot: place.home, workspace: place.project, allowSockets: [db.path] };
  expect((await plan(config)).allowSockets).toEqual([db.path]);
  expect(await explain(config, [db.path, other.path])).toMatchObject([
    { rule: "allowed-socket", connection: { allowed: true } },
    { rule: "unix-socket", connection: { allowed: false, flags: ["--allow-socket", other.path] } },
  ]);
});
