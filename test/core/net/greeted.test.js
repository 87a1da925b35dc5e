import net from "node:net";
import { expect, test } from "vitest";
import { setUp } from "../../support/cage.js";
import { REACHED, serve, setUpProxy } from "./fixture.js";

function exchange(port, bytes) {
  const socket = net.connect(port, "127.0.0.1").on("error", () => {});
  let received = "";
  socket.on("data", (chunk) => (received += chunk)).write(bytes);
  return new Promise((resolve) => socket.on("close", () => resolve(received)));
}

test("the port without a password serves only a connection that starts with the greeting", async () => {
  const { port, requests } = await serve();
  const { proxy } = await setUpProxy([`127.0.0.1:${port}`]);
  const { greeting } = proxy.greeted;
  const request = `GET http://127.0.0.1:${port}/ HTTP/1.1\r\nHost: there\r\nConnection: close\r\n\r\n`;
  for (const start of ["", "0".repeat(greeting.length)])
    expect(await exchange(proxy.greeted.port, start + request)).toBe("");
  expect(requests).toEqual([]);
  expect(await exchange(proxy.greeted.port, greeting + request)).toContain(REACHED);
});

test("a run reaches its listed hosts through that port, and another run cannot connect to it", async () => {
  const { port } = await serve();
  const allow = [`listed.example.test:${port}`, `127.0.0.1:${port}`];
  const { cage, sh } = await setUp({ network: { allow } }, { resolveHost: async () => ["127.0.0.1"] });
  const fetch = (host, flags = "") => `curl -sS ${flags} -x 127.0.0.1:$port http://${host}.example.test:${port}/; echo`;
  const script = `[[ $JAVA_TOOL_OPTIONS =~ https.proxyPort=([0-9]+) ]]; port=\${BASH_REMATCH[1]}; echo $port; read
    ${fetch("listed")}; ${fetch("listed", "--proxytunnel")}; ${fetch("other")}`;
  const live = await cage.spawn(["bash", "-c", script], { stdio: ["pipe", "pipe", "inherit"] });
  let output = "";
  live.stdout.on("data", (chunk) => (output += chunk));
  await expect.poll(() => output, { timeout: 20_000 }).toContain("\n");

  const other = await sh(`port=${Number(output)}; ${fetch("listed")}`);
  expect(other.stdout).not.toContain(REACHED);
  expect(other.denials).toContainEqual(expect.objectContaining({ rule: "local-service" }));
  live.stdin.end("\n");
  await expect.poll(() => output, { timeout: 20_000 }).toMatch(new RegExp(`${REACHED}\n${REACHED}\nruncage: `));
});

test("a run without hosts has that port too, so the host that a JVM wants is named", async () => {
  const { sh } = await setUp();
  const { denials } = await sh(`[[ $JAVA_TOOL_OPTIONS =~ https.proxyPort=([0-9]+) ]]
    curl -sS -x 127.0.0.1:\${BASH_REMATCH[1]} https://repo.example.test/`);
  expect(denials).toContainEqual(
    expect.objectContaining({ target: "repo.example.test:443", rule: "host-not-allowed" }),
  );
});
