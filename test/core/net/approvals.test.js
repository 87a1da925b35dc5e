import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { parseHostRule } from "../../../src/core/config/hosts.js";
import { REACHED, serve, setUpProxy } from "./fixture.js";

async function setUpUnlisted(options) {
  const server = await serve();
  const target = `127.0.0.1:${server.port}`;
  const client = await setUpProxy([], options);
  const refused = { operation: "connect", target, rule: "host-not-allowed" };
  return { ...client, server, target, refused, get: () => client.send(`http://${target}/`) };
}

test("each refusal is reported as it happens, and the client is told the caller's remedy", async () => {
  const onDenial = vi.fn();
  const remedyFor = ({ target }) => `Ask for\r\n${target}.`;
  const { get, raw, login, target, refused } = await setUpUnlisted({ onDenial, remedyFor });
  const body = `runcage: ${target} is not allowed in this cage. Ask for\r\n${target}. (host-not-allowed)\n`;
  expect(await get()).toMatchObject({ status: 403, body });
  const reply = await raw(`CONNECT ${target} HTTP/1.1\r\nProxy-Authorization: ${login["proxy-authorization"]}\r\n\r\n`);
  expect(reply.split("\r\n")[0]).toMatch(/^HTTP\/1.1 403 Forbidden .*not allowed.*Ask for.*host-not-allowed/);
  expect(onDenial.mock.calls).toEqual([[refused], [refused]]);
});

test("a listener that throws changes no refusal, and makes the list incomplete", async () => {
  const { get, proxy } = await setUpUnlisted({ onDenial: () => JSON.parse("") });
  expect([(await get()).status, proxy.denialsDropped()]).toEqual([403, true]);
});

test("a host that is added while the proxy runs is reached from then on, and no other", async () => {
  const { get, send, proxy, target } = await setUpUnlisted();
  expect((await get()).status).toBe(403);
  proxy.allow([parseHostRule(target)]);
  expect((await get()).body).toBe(REACHED);
  expect((await send(`http://127.0.0.1:${(await serve()).port}/`)).status).toBe(403);
});

test("connections that wait for one target share a question, and an approval lasts", async () => {
  const [approve, onApproved, onDenial] = [vi.fn(() => sleep(200, true)), vi.fn(), vi.fn()];
  const { get, connect, target, refused } = await setUpUnlisted({ approve, onApproved, onDenial });
  const replies = [...(await Promise.all([get(), get(), connect(target)])), await get()];
  expect(replies.map(({ status }) => status)).toEqual([200, 200, 200, 200]);
  expect(approve.mock.calls.map(([question]) => question)).toEqual([refused]);
  expect([onApproved.mock.calls, onDenial.mock.calls]).toEqual([[[refused, target]], []]);
});

test.each([
  ["says no", { approve: async () => false }],
  ["says something other than true", { approve: async () => "no" }],
  ["throws", { approve: () => JSON.parse("") }],
  ["answers too late", { approve: () => sleep(40, true), approvalMs: 5 }],
  ["cannot be recorded", { approve: () => true, onApproved: async () => JSON.parse("") }],
])("an approver that %s refuses the connection", async (_, options) => {
  const { get, proxy, server, refused } = await setUpUnlisted(options);
  expect((await get()).status).toBe(403);
  await sleep(60);
  expect((await get()).status).toBe(403);
  expect([server.sockets.length, proxy.denials()]).toEqual([0, [{ ...refused, count: 2 }]]);
});

test("an approved name that leads inside needs a second approval, for its address", async () => {
  const rules = ["host-not-allowed"];
  const { send, server } = await setUpUnlisted({ approve: ({ rule }) => rules.includes(rule) });
  const url = `http://inner.example.test:${server.port}/`;
  expect((await send(url)).body).toContain("private-address");
  rules.push("private-address");
  expect((await send(url)).body).toBe(REACHED);
});

test("nobody is asked about a request that would carry a key", async () => {
  const [api, approve] = [await serve(), vi.fn(() => true)];
  const injections = [{ baseUrl: `http://127.0.0.1:${api.port}/v1`, header: "x-api-key", key: "made-up" }];
  const { proxy, send } = await setUpProxy([], { injections, approve });
  expect((await send("/admin", { headers: { "x-api-key": proxy.apis[0].placeholder } })).status).toBe(403);
  expect(approve).not.toHaveBeenCalled();
});

test("closing the proxy withdraws an open question", async () => {
  const approve = vi.fn(() => new Promise(() => {}));
  const { get, proxy } = await setUpUnlisted({ approve });
  const reply = get().catch(() => "closed");
  await expect.poll(() => approve.mock.calls.length, { timeout: 10_000 }).toBe(1);
  await proxy.close();
  expect([approve.mock.calls[0][1].signal.aborted, await reply]).toEqual([true, "closed"]);
});
