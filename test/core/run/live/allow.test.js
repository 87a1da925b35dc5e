import { existsSync, readdirSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, test, vi } from "vitest";
import { allow, readLog, verifyLog, verifyReport } from "../../../../src/index.js";
import { controlPath, receiveLine, sendLine } from "../../../../src/core/run/control/socket.js";
import { REACHED, serve } from "../../net/fixture.js";
import { cageIn, setUp } from "../../../support/cage.js";

const resolveHost = async () => ["127.0.0.1"];

/** A shell in a cage. `ask` runs a command in it, and gives the output on one line. */
async function session(config, options) {
  const place = await setUp(config, { resolveHost, ...options });
  const live = await place.cage.spawn(["bash"]);
  const lines = createInterface({ input: live.stdout })[Symbol.asyncIterator]();
  const { stateDir, workspaceRoot } = place.settings;
  return {
    ...place,
    stateDir,
    id: live.id,
    directory: join(workspaceRoot, `run-${live.id}`),
    give: (...hosts) => allow(stateDir, { cwd: place.project, hosts }),
    async ask(command) {
      live.stdin.write(`echo $(${command} 2>&1)\n`);
      return (await lines.next()).value;
    },
    end: () => (live.stdin.end(), live.result),
  };
}

test.each([
  ["closed", {}],
  ["a list", { network: { allow: ["listed.invalid"] } }],
])("a host and a local port apply at once where the network is %s, and are on record", async (_, config) => {
  const [{ port }, other] = [await serve(), await serve()];
  const { ask, give, end, id, stateDir } = await session(config);
  expect(await ask(`curl -s http://site.test:${port}`)).toContain(`--allow-host site.test:${port}`);
  expect(await ask(`curl -s http://127.0.0.1:${port}`)).toBe("");

  const hosts = [`site.test:${port}`, `127.0.0.1:${port}`];
  expect(await give(...hosts)).toEqual({ applied: { id, hosts }, saved: null, resume: null });
  expect(await ask(`curl -s http://site.test:${port}`)).toBe(REACHED);
  expect(await ask(`curl -sp http://site.test:${port}`)).toBe(REACHED);
  expect(await ask(`curl -s http://127.0.0.1:${port}`)).toBe(REACHED);
  expect(await ask(`curl -s http://127.0.0.1:${other.port}`), "another port").toBe("");

  const report = await end();
  expect(report.allowed).toEqual([{ by: "allow", hosts }]);
  expect((await readLog(stateDir)).map(({ event }) => event)).toEqual(["start", "allowed", "end"]);
  expect([(await verifyLog(stateDir)).ok, (await verifyReport(report, { stateDir })).ok]).toEqual([true, true]);
});

test("a host that is given before the run's first connection counts, and only for that run", async () => {
  const { port } = await serve();
  const { ask, give, sh } = await session();
  await give("@npm", `site.test:${port}`, `127.0.0.1:${port}`);
  expect(await ask(`curl -s http://site.test:${port}`)).toBe(REACHED);
  expect((await sh(`curl -sf http://site.test:${port} http://127.0.0.1:${port}`)).stdout).toBe("");
});

test("under a closed network the run's own servers are reached as without a proxy", async () => {
  const { sh } = await setUp();
  const script = `import http.server, subprocess, threading, urllib.request
server = http.server.HTTPServer(("", 0), http.server.SimpleHTTPRequestHandler)
threading.Thread(target=server.serve_forever, daemon=True).start()
for host in ["localhost", "127.0.0.1", "127.0.0.2", "0.0.0.0"]:
    url = f"http://{host}:{server.server_port}/"
    print(urllib.request.urlopen(url).status, subprocess.run(["curl", "-sfo/dev/null", url]).returncode)`;
  expect((await sh("python3", { input: script })).stdout).toBe("200 0\n".repeat(4));
});

test("a closed network needs no usable proxy outside, and keeps the user's own variables", async () => {
  const { sh } = await setUp({}, { env: { HTTPS_PROXY: "socks5://127.0.0.1:1" } });
  expect((await sh("curl -s http://site.test")).stdout).toContain("SOCKS is not supported");
  const { stdout } = await sh("env | grep -i proxy=", { env: { http_proxy: "mine" } });
  expect(stdout).toBe("http_proxy=mine\n");
});

test.each([
  [{ network: "open" }, /open already/],
  [{ env: { set: { HTTP_PROXY: "mine" } } }, /its own HTTP_PROXY/],
])("a run with %j says why it takes no host", async (config, reason) => {
  const { give, end } = await session(config);
  await expect(give("site.test")).rejects.toThrow(reason);
  expect((await end()).allowed).toBeUndefined();
});

test("the supervisor checks a request itself, and takes all of it or none", async () => {
  const { directory, end } = await session();
  for (const request of [{ hosts: ["site.test", "*"] }, { hosts: [1] }, { hosts: ["site.test"], write: ["/"] }]) {
    const { path, release } = controlPath(directory);
    const socket = connect(path);
    await receiveLine(socket);
    sendLine(socket, request);
    expect(await receiveLine(socket), "the answer").toHaveProperty("refusal");
    release();
  }
  expect((await end()).allowed).toBeUndefined();
});

test.each([[{}], [{ network: "open", debug: true }], [{ profile: "tools", unixSockets: "own" }]])(
  "a run with %j reaches no supervisor's socket",
  async (config) => {
    const { directory, end, settings, ...place } = await session();
    const { sh } = await cageIn(place, { ...config, read: [place.home] });
    const script = `import os, socket
for directory in [${JSON.stringify(directory)}, os.environ["RUNCAGE_DENIALS"][:-len("/sealed/denials")]]:
    pinned = os.open(directory, os.O_PATH)
    try: socket.socket(socket.AF_UNIX).connect(f"/proc/self/fd/{pinned}/control"); print("connected")
    except PermissionError: print("refused")`;
    expect(existsSync(join(directory, "control"))).toBe(true);
    expect((await sh("python3", { input: script })).stdout).toBe("refused\nrefused\n");
    await end();
    expect(readdirSync(settings.workspaceRoot).filter((name) => name.startsWith("run-"))).toEqual([]);
  },
);

test("approve is asked once about a host or a local port, and only a yes is a grant", async () => {
  const [wanted, other] = [await serve(), await serve()];
  const { sh, settings } = await setUp({}, { resolveHost });
  const approve = vi.fn(({ target }) => target.includes(`:${wanted.port}`));
  const urls = [`127.0.0.1:${wanted.port}`, `site.test:${wanted.port}`];
  const report = await sh(`curl -sf ${[...urls, ...urls].join(" ")} 127.0.0.1:${other.port}`, { approve });
  expect(report.stdout).toBe(REACHED.repeat(4));
  expect(approve.mock.calls.map(([{ rule }]) => rule)).toEqual(["local-service", "host-not-allowed", "local-service"]);
  expect(report.allowed).toEqual(urls.map((host) => ({ by: "approve", hosts: [host] })));
  const logged = (await readLog(settings.stateDir)).filter(({ event }) => event === "allowed");
  expect(logged, "the log's grants").toMatchObject(report.allowed);
});

test("an approve that throws, or can never be asked, is in the warnings", async () => {
  const { port } = await serve();
  const codes = async (config) => {
    const { sh } = await setUp(config);
    const { warnings } = await sh(`curl -s 127.0.0.1:${port}`, { approve: () => JSON.parse("{") });
    return warnings.map(({ code }) => code);
  };
  expect(await codes({})).toContain("LISTENER_FAILED");
  expect(await codes({ network: "open" })).toContain("NO_EFFECT");
});
