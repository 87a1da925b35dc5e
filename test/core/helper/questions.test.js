import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { Channel } from "../../../src/core/helper/channel.js";
import { TOPICS } from "../../../src/core/helper/questions.js";
import { Session } from "../../../src/core/helper/session.js";
import { cliHome } from "../../cli/support.js";
import { serveOnLoopback } from "../../support/loopback.js";
import { setUp } from "../../support/cage.js";

const PRELUDE = `
import ctypes, errno, os, socket, struct, sys, threading, time
def attempt(port):
    return errno.errorcode.get(socket.socket().connect_ex(("127.0.0.1", port)), "connected")
`;

async function outsidePort() {
  const { origin, close } = await serveOnLoopback(() => {});
  onTestFinished(close);
  return Number(new URL(origin).port);
}

/** A cage whose supervisor answers for local services with `answer`, and a service outside it. */
async function asking(answer) {
  const { prepare } = Session.prototype;
  const spy = vi.spyOn(Session.prototype, "prepare").mockImplementation(function (launch, listeners) {
    return prepare.call(this, launch, { ...listeners, answerers: { "local-service": answer } });
  });
  onTestFinished(() => spy.mockRestore());
  const [port, { cage }] = await Promise.all([outsidePort(), setUp()]);
  const command = (code) => ["python3", "-uc", `${PRELUDE}PORT = ${port}\n${code}`];
  return { port, cage, command, python: (code) => cage.run(command(code)) };
}

test("a yes lets the call through, and a no or an answerer that throws is a denial", async () => {
  const answers = [() => ({ allowed: true }), () => ({ allowed: false }), () => Promise.reject(new Error("broken"))];
  const asked = [];
  const { port, python } = await asking((subject) => answers[asked.push(subject) - 1]());
  const result = await python("print([attempt(PORT) for _ in range(3)])");
  expect(result.stdout).toBe("['connected', 'EACCES', 'EACCES']\n");
  expect(asked[0]).toEqual({ address: "127.0.0.1", port });
  expect(result.denials).toContainEqual(expect.objectContaining({ rule: "local-service", count: 2 }));
});

test("other calls go on while one waits, also for longer than the broker bears silence", async () => {
  let allow;
  const { cage, command } = await asking(() => new Promise((resolve) => (allow = () => resolve({ allowed: true }))));
  const live = await cage.spawn(
    command(`threading.Thread(target=lambda: print(attempt(PORT))).start()
sys.stdin.readline(); os.mkdir("made"); print("worked")`),
  );
  let said = "";
  live.stdout.on("data", (chunk) => (said += chunk));
  await expect.poll(() => allow, { timeout: 20_000 }).toBeDefined();
  live.stdin.end("\n");
  await expect.poll(() => said, { timeout: 20_000 }).toBe("worked\n");
  await sleep(5500);
  allow();
  await expect.poll(() => said, { timeout: 20_000 }).toMatch(/\n.+\n/);
  expect(said).toBe("worked\nconnected\n");
});

test("an answer holds only for the subject that was asked about", async () => {
  const other = await outsidePort();
  let allow;
  const { cage, command } = await asking(() => new Promise((resolve) => (allow = () => resolve({ allowed: true }))));
  const live = await cage.spawn(
    command(`address = ctypes.create_string_buffer(struct.pack("=H", socket.AF_INET) + struct.pack("!H4B8x", PORT, 127, 0, 0, 1))
def swap():
    sys.stdin.readline(); address[2:4] = struct.pack("!H", ${other}); print("swapped", file=sys.stderr)
threading.Thread(target=swap).start()
client = socket.socket()
sys.exit(-ctypes.CDLL(None).connect(client.fileno(), address, 16))`),
  );
  await expect.poll(() => allow, { timeout: 20_000 }).toBeDefined();
  live.stdin.end("\n");
  live.stderr.once("data", allow);
  const { exitCode, denials } = await live.result;
  expect(exitCode, "the swapped connect's status").toBe(1);
  expect(denials).toContainEqual(expect.objectContaining({ target: `127.0.0.1:${other}` }));
});

test("an answerer that takes too long is refused, and told so", async () => {
  const row = TOPICS["local-service"];
  const { patienceMs } = row;
  row.patienceMs = 100;
  onTestFinished(() => (row.patienceMs = patienceMs));
  let signal;
  const { python } = await asking((_, asker) => new Promise(() => ({ signal } = asker)));
  expect((await python("print(attempt(PORT))")).stdout).toBe("EACCES\n");
  expect(signal.aborted).toBe(true);
});

test("a question beyond the 320 that are pending is refused at once", async () => {
  let asked = 0;
  const { python } = await asking(() => new Promise(() => asked++));
  const result = await python(`def first():
    print(attempt(PORT)); os._exit(0)
for _ in range(321): threading.Thread(target=first).start()`);
  expect(result.stdout).toBe("EACCES\n");
  expect(asked).toBeLessThanOrEqual(320);
  expect(result.durationMs).toBeLessThan(TOPICS["local-service"].patienceMs);
});

test("a stopped supervisor's silence is a refusal", async () => {
  const port = await outsidePort();
  const code = `${PRELUDE}print("ready")\nwhile not os.path.exists("go"): time.sleep(0.02)\nprint(attempt(${port}))`;
  const { runcage, shell } = cliHome();
  const running = runcage("run", "--", "python3", "-uc", code);
  let said = "";
  running.child.stdout.on("data", (chunk) => (said += chunk));
  await expect.poll(() => said, { timeout: 20_000 }).toBe("ready\n");
  running.child.kill("SIGSTOP");
  await shell("touch go");
  await expect.poll(() => said, { timeout: 15_000 }).toBe("ready\nEACCES\n");
  running.child.kill("SIGCONT");
  expect((await running).status).toBe(0);
});

test("a message that the keeper does not know stops no run, and a request of that kind is turned down", async () => {
  const spy = vi.spyOn(Channel.prototype, "tell");
  onTestFinished(() => spy.mockRestore());
  const { cage } = await setUp();
  const live = await cage.spawn(["cat"]);
  await expect(spy.mock.contexts[0].ask([["novelty", { size: 1 }]], "done")).rejects.toThrow('"novelty"');
  live.stdin.end();
  expect(await live.result).toMatchObject({ outcome: "exited", exitCode: 0 });
});
