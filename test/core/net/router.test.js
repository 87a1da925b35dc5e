import { expect, test, vi } from "vitest";
import { parseHostRule } from "../../../src/core/config/hosts.js";
import { Allowlist } from "../../../src/core/net/allowlist.js";
import { Ledger } from "../../../src/core/net/ledger.js";
import { createRouter } from "../../../src/core/net/router.js";
import { parseUrl } from "../../../src/core/net/target.js";

// A route is only a decision: nothing here connects anywhere.
vi.mock("node:os", () => ({ networkInterfaces: () => ({ eth0: [{ address: "203.0.113.9" }] }) }));

async function decide(url, allow, { found = ["192.0.2.7"], hostEnv = {} } = {}) {
  const router = createRouter(hostEnv, async () => found);
  const ledger = new Ledger();
  const route = await router
    .checked(parseUrl(url).target, new Allowlist(allow.map(parseHostRule)), ledger)
    .catch(() => undefined);
  return route ? (route.upstream?.target.host ?? route.addresses.join()) : ledger.denials()[0]?.rule;
}

test.each([
  ["api.example.test", "https://api.example.test", true],
  ["api.example.test", "http://API.example.test.", true],
  ["api.example.test", "https://api.example.test:8443", false],
  ["api.example.test", "https://x.api.example.test", false],
  ["api.example.test", "https://api.example.test.other.test", false],
  ["api.example.test", "https://192.0.2.7", false],
  ["api.example.test:8443", "https://api.example.test:8443", true],
  ["api.example.test:8443", "https://api.example.test", false],
  ["*.example.test", "https://a.b.example.test", true],
  ["*.example.test", "https://example.test", false],
  ["*.example.test", "https://badexample.test", false],
  ["bücher.test", "https://xn--bcher-kva.test", true],
  ["192.0.2.7", "https://[::ffff:c000:207]", true],
  ["192.0.2.7", "https://api.example.test", false],
])("under the entry %s, %s is allowed: %s", async (entry, url, allowed) => {
  expect(await decide(url, [entry])).toBe(allowed ? "192.0.2.7" : "host-not-allowed");
});

test.each(["127.0.0.1", "10.1.2.3", "169.254.1.1", "[fd00::1]", "[64:ff9b::a00:1]", "203.0.113.9"])(
  "a name that resolves to %s passes only with that address and port listed",
  async (literal) => {
    const found = [literal.replace(/[[\]]/g, "")];
    const under = (...more) => decide("https://api.example.test", ["api.example.test", ...more], { found });
    expect([await under(), await under(`${literal}:444`)]).toEqual(["private-address", "private-address"]);
    expect(await under(`${literal}:443`)).toBe(found[0]);
  },
);

test("of mixed addresses only those that passed are used, and an upstream proxy gets no such name", async () => {
  const found = ["10.0.0.1", "192.0.2.7", "not an address"];
  expect(await decide("https://a.test", ["a.test"], { found })).toBe("192.0.2.7");
  const hostEnv = { HTTPS_PROXY: "proxy.test:3128" };
  expect(await decide("https://a.test", ["a.test"], { found, hostEnv })).toBe("private-address");
  expect(await decide("https://a.test", ["a.test"], { hostEnv })).toBe("proxy.test");
});

test.each([
  ["*", true],
  ["other.test, example.test", true],
  [".example.test", true],
  ["*.EXAMPLE.test", true],
  ["api.example.test:443", true],
  ["api.example.test:80", false],
  ["ample.test", false],
  ["", false],
])("with NO_PROXY=%j, api.example.test:443 is reached directly: %s", async (NO_PROXY, direct) => {
  const hostEnv = { https_proxy: "http://proxy.test", NO_PROXY };
  const way = await decide("https://api.example.test", ["*.example.test"], { hostEnv });
  expect(way).toBe(direct ? "192.0.2.7" : "proxy.test");
});

test("addresses and ranges in NO_PROXY, and loopback, go past the upstream proxy", async () => {
  const hostEnv = { ALL_PROXY: "http://proxy.test", no_proxy: "10.0.0.0/8,fd00::1" };
  const literals = ["10.1.1.1", "[fd00::1]", "127.0.0.1", "192.0.2.7"];
  const ways = await Promise.all(literals.map((literal) => decide(`http://${literal}`, [literal], { hostEnv })));
  expect(ways).toEqual(["10.1.1.1", "fd00::1", "127.0.0.1", "proxy.test"]);
});

test("look-ups of one name are shared, and those of many names are bounded", async () => {
  const resolveHost = vi.fn(() => new Promise(() => {}));
  const router = createRouter({}, resolveHost);
  const ask = (name) => router.trusted(parseUrl(`https://${name}.test`).target);
  for (let at = 0; at < 128; at++) ask(`n${at % 64}`);
  await expect(ask("more")).rejects.toMatchObject({ status: 503 });
  expect(resolveHost).toHaveBeenCalledTimes(64);
});

test("the ledger counts repeats, and says when it had to drop a denial", () => {
  const ledger = new Ledger();
  const note = (at) => (ledger.deny({ target: `n${at}:443`, rule: "host-not-allowed" }), ledger.allow(`n${at}:443`));
  for (let at = 0; at < 512; at++) note(at % 256);
  expect([ledger.denials()[0].count, ledger.denialsDropped()]).toEqual([2, false]);
  for (let at = 256; at < 300; at++) note(at);
  expect([ledger.denials().length, ledger.denialsDropped()]).toEqual([256, true]);
  expect(ledger.connections().slice(256)).toEqual([{ target: "*", count: 44 }]);
});
