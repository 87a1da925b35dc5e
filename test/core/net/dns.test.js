import { Resolver } from "node:dns/promises";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { canonicalHost, parseHostRule } from "../../../src/core/config/hosts.js";
import { inRange } from "../../../src/core/net/addresses.js";
import { Allowlist } from "../../../src/core/net/allowlist.js";
import { DirectConnections } from "../../../src/core/net/direct/direct.js";
import { answerQuery, serveDns } from "../../../src/core/net/direct/dns.js";
import { MOST_NAMES, NameTable } from "../../../src/core/net/direct/name-table.js";
import { Ledger } from "../../../src/core/net/ledger.js";
import { createRouter } from "../../../src/core/net/router.js";
import { scratch } from "../../support/home.js";
import { seededRandom } from "../../support/random.js";
import { REACHED, serveTcp, setUpProxy } from "./fixture.js";

const ZONE = { addressOf: () => "198.18.0.7", answersIpv6: () => false };
const RESOLVER = { address: "198.18.0.1", port: 53, blocks: true };

function query(labels, type = 1) {
  const name = labels.flatMap((label) => [label.length, ...Buffer.from(label, "latin1")]);
  return Buffer.from([0x12, 0x34, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0, ...name, 0, 0, type, 0, 1]);
}

const framed = (message) => Buffer.concat([Buffer.from([message.length >> 8, message.length & 255]), message]);

/** Does the broker's part with its answer. */
function enter({ text }, ticket = text.split(" ")[1]) {
  const socket = connect(parseInt(text), "127.0.0.1").on("error", () => {});
  onTestFinished(() => socket.destroy());
  socket.write(ticket);
  return socket;
}

function everythingFrom(socket) {
  let received = "";
  socket.on("data", (chunk) => (received += chunk));
  return new Promise((resolve) => socket.on("close", () => resolve(received)));
}

test("another implementation reads the answers: an address, its IPv6 form on request, and no other record", async () => {
  const zone = { ...ZONE };
  const server = createSocket("udp4", (message, { port }) =>
    server.send(answerQuery(message, zone), port, "127.0.0.1"),
  );
  await once(server.bind(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  const resolver = new Resolver();
  resolver.setServers([`127.0.0.1:${server.address().port}`]);
  expect(await resolver.resolve4("db.example.test")).toEqual(["198.18.0.7"]);
  await expect(resolver.resolve6("db.example.test")).rejects.toMatchObject({ code: "ENODATA" });
  await expect(resolver.resolveTxt("db.example.test")).rejects.toMatchObject({ code: "ENODATA" });
  zone.answersIpv6 = () => true;
  expect(await resolver.resolve6("six.example.test")).toEqual(["::ffff:198.18.0.7"]);
});

test("a name that no entry could spell does not exist", () => {
  const names = [];
  const zone = { ...ZONE, addressOf: (name) => (names.push(name), "198.18.0.7") };
  const odd = [["a.listed", "test"], ["a b"], ["*", "test"], ["127", "0", "0", "1"], ["0x7f"], ["[::1]"], ["\xe9"], []];
  expect(odd.map((labels) => answerQuery(query(labels), zone)[3] & 15)).toEqual(odd.map(() => 3));
  expect(answerQuery(query(["DB", "Example", "test"]), zone)[3] & 15).toBe(0);
  expect(names).toEqual(["db.example.test"]);
});

test("whatever is done to a query, it is dropped or answered in kind, and only a canonical name gets an address", () => {
  const random = seededRandom(23).below;
  const zone = {
    addressOf: (name) => (canonicalHost(name) === name ? "198.18.0.7" : expect.fail(name)),
    answersIpv6: () => true,
  };
  const label = () => Array.from({ length: 1 + random(random(8) ? 8 : 70) }, () => "abZ09-_"[random(7)]).join("");
  const counts = { dropped: 0, answered: 0 };
  for (let round = 0; round < 20_000; round++) {
    const whole = query(Array.from({ length: random(8) }, label), [1, 28, 16][random(3)]);
    for (let edits = random(4); edits > 0; edits--) whole[random(whole.length)] = random(256);
    const bytes = random(5) ? whole : whole.subarray(0, random(whole.length));
    const reply = answerQuery(bytes, zone);
    counts[reply ? "answered" : "dropped"]++;
    if (!reply) continue;
    const recordBytes = reply[7] === 0 ? 0 : 12 + (reply.at(-5) === 4 ? 4 : 16);
    const question = reply.subarray(12, reply.length - recordBytes);
    const isEchoed =
      reply.readUInt16BE(0) === bytes.readUInt16BE(0) && question.equals(bytes.subarray(12, 12 + question.length));
    if (!isEchoed || !(reply[2] & 0x80) || reply.length > 300) expect.fail(bytes.toString("hex"));
  }
  expect(Math.min(counts.dropped, counts.answered)).toBeGreaterThan(2000);
});

test("queries are answered in order however they are split, and rubbish ends the connection", async () => {
  const random = seededRandom(5).below;
  const { port } = await serveTcp((socket) => serveDns(socket, ZONE));
  const queries = Array.from({ length: 200 }, (_, at) => query([`n${at}`, "test"]));
  const socket = connect({ port, host: "127.0.0.1", noDelay: true }).setEncoding("latin1");
  const received = everythingFrom(socket);
  for (let rest = Buffer.concat(queries.map(framed)); rest.length > 0;) {
    const length = 1 + random(60);
    socket.write(rest.subarray(0, length));
    rest = rest.subarray(length);
    await new Promise(setImmediate);
  }
  socket.end();
  expect(await received).toBe(Buffer.concat(queries.map((each) => framed(answerQuery(each, ZONE)))).toString("latin1"));
  const rubbish = connect(port, "127.0.0.1").on("error", () => {});
  rubbish.write("GET / HTTP/1.1\r\n\r\n");
  expect(await everythingFrom(rubbish)).toBe("");
});

test("a client that asks and never reads is no longer read, so its replies do not pile up", async () => {
  const { port, sockets } = await serveTcp((socket) => serveDns(socket, ZONE));
  const socket = connect(port, "127.0.0.1").on("error", () => {});
  onTestFinished(() => socket.destroy());
  socket.write(Buffer.alloc(32 * 1024 ** 2, framed(query(Array(4).fill("a".repeat(60))))));
  await expect.poll(() => sockets[0]?.isPaused(), { timeout: 30_000 }).toBe(true);
  expect(sockets[0].writableLength).toBeLessThan(256 * 1024);
});

test("a flood of names leaves the table bounded, and listed names their addresses, also when the range has gone round", () => {
  const table = new NameTable((host) => host.endsWith(".listed.test") || host === "198.18.0.9");
  const [kept, forgotten] = [table.addressOf("db.listed.test"), table.addressOf("early.test")];
  const given = new Set();
  for (let at = 0; at < 2 * MOST_NAMES; at++) table.addressOf(`m${at}.test`);
  expect(table.nameAt(forgotten)).toBeUndefined();
  for (let at = 0; at < 140_000; at++) given.add(table.addressOf(`n${at}.test`));
  expect([table.size, table.nameAt(kept), given.has(kept)]).toEqual([MOST_NAMES + 1, "db.listed.test", false]);
  expect(["198.18.0.0", "198.18.0.1", "198.18.0.9"].filter((address) => given.has(address))).toEqual([]);
  expect([...given].filter((address) => !/^198\.1[89]\./.test(address))).toEqual([]);
  expect(inRange(kept, "198.18.0.0/15")).toBe(true);
  for (let at = 0; at < 2 * MOST_NAMES; at++) table.addressOf(`n${at}.listed.test`);
  expect(table.size).toBe(2 * MOST_NAMES);
});

test("the port for the broker serves only a connection that starts with an unused ticket", async () => {
  const { port } = await serveTcp((socket) => socket.end(REACHED));
  const { proxy } = await setUpProxy([`db.test:${port}`, `127.0.0.1:${port}`]);
  const lookup = enter(await proxy.answerConnect(RESOLVER));
  lookup.write(framed(query(["db", "test"])));
  const address = (await once(lookup, "data"))[0].subarray(-4).join(".");
  const reply = await proxy.answerConnect({ address, port, blocks: true });
  expect(await everythingFrom(enter(reply, "0".repeat(48)))).toBe("");
  expect(await everythingFrom(enter(reply))).toBe(REACHED);
  expect(await everythingFrom(enter(reply))).toBe("");
});

test("an address from the hosts file is judged by its name there", async () => {
  const { port } = await serveTcp((socket) => socket.end(REACHED));
  const hostsFile = `${scratch()}/hosts`;
  writeFileSync(hostsFile, "192.0.2.7 first.test DB.test # db\r\n192.0.2.8\tother.test\n# 192.0.2.9 db.test");
  const hosts = new Allowlist([`db.test:${port}`, `127.0.0.1:${port}`].map(parseHostRule));
  const ledger = new Ledger();
  const router = createRouter({}, async () => ["127.0.0.1"]);
  const direct = new DirectConnections({ hosts, router, ledger, most: 4, hostsFile });
  onTestFinished(() => direct.close());
  const answer = (address) => direct.answer({ address, port, blocks: true });
  expect(await everythingFrom(enter(await answer("192.0.2.7")))).toBe(REACHED);
  expect([(await answer("192.0.2.8")).allowed, await answer("192.0.2.9")]).toEqual([false, { allowed: false }]);
  expect(ledger.denials()).toMatchObject([{ target: `other.test:${port}`, rule: "host-not-allowed" }]);
});
