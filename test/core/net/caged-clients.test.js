import { once } from "node:events";
import net from "node:net";
import { expect, test } from "vitest";
import { makeCertificate, REACHED, serve } from "./fixture.js";
import { setUp } from "../../support/cage.js";

const KEY = "made-up-key-0123456789";
const resolveHost = async () => ["127.0.0.1"];

test("an allowed name is reached over TLS and counted, and another is refused and reported", async () => {
  const { tls } = makeCertificate();
  const { port, sockets } = await serve(undefined, { tls });
  const network = { allow: [`good.example.test:${port}`, `127.0.0.1:${port}`] };
  const { cage, sh } = await setUp({ network }, { resolveHost });
  await cage.run(["tee", "trusted.crt"], { input: tls.cert });
  const result = await sh(
    `for name in bad good; do curl -s --cacert trusted.crt https://$name.example.test:${port}; done`,
  );
  expect([result.stdout, sockets.length]).toEqual([REACHED, 1]);
  expect(result.connections).toEqual([{ target: `good.example.test:${port}`, count: 1 }]);
  const denial = { operation: "connect", target: `bad.example.test:${port}`, rule: "host-not-allowed", count: 1 };
  expect(result.denials).toContainEqual(expect.objectContaining(denial));
});

test("an allowed name does not open the local service that it resolves to", async () => {
  const { port, sockets } = await serve();
  const { sh } = await setUp({ network: { allow: [`good.example.test:${port}`] } }, { resolveHost });
  const { stdout, denials } = await sh(`curl -s http://good.example.test:${port}`);
  expect([stdout, sockets]).toEqual([expect.stringContaining("not public"), []]);
  expect(denials).toContainEqual(expect.objectContaining({ rule: "private-address" }));
});

test("each run has a proxy of its own, which another run cannot reach and which ends with it", async () => {
  const { port, requests } = await serve();
  const { cage, sh } = await setUp({ network: { allow: [`127.0.0.1:${port}`] } });
  const first = await cage.spawn(["bash", "-c", "echo $HTTP_PROXY; read"]);
  const url = String(await once(first.stdout, "data")).trim();
  const through = (proxy, path) => `curl -s --noproxy '' --proxy ${proxy} http://127.0.0.1:${port}/${path}`;
  await sh(`${through(url, "theirs")}; ${through("$HTTP_PROXY", "mine")}`);
  expect(requests.map((request) => request.url)).toEqual(["/mine"]);
  await first.stop();
  await expect(once(net.connect(new URL(url).port, "127.0.0.1"), "connect")).rejects.toThrow("ECONNREFUSED");
});

test("the host's own proxy is used, and its login stays outside", async () => {
  const upstream = await serve();
  const env = { http_proxy: `http://me:${KEY}@127.0.0.1:${upstream.port}` };
  const { sh } = await setUp({ network: { allow: ["good.example.test"] } }, { env, resolveHost: async () => [] });
  const { stdout } = await sh(`curl -s http://good.example.test/x; curl -s http://127.0.0.1:${upstream.port}/y; env`);
  expect(upstream.requests.map((request) => request.url)).toEqual(["http://good.example.test/x"]);
  expect(stdout).toContain(REACHED);
  expect(stdout).not.toContain(KEY);
});

test.each(["none", { allow: ["unused.example.test"] }, "open"])(
  "under network %j an injected API gets its key, and the cage never sees it",
  async (network) => {
    const { port, requests } = await serve(({ headers }, response) => response.end(`saw ${headers.authorization}\n`));
    const inject = [{ baseUrl: `http://127.0.0.1:${port}/v1`, keyEnv: "API_KEY", baseUrlEnv: "API_URL" }];
    const { sh } = await setUp({ network, inject }, { env: { API_KEY: KEY } });
    const result = await sh(`
      for path in models ../admin; do curl -s --path-as-is -H "Authorization: Bearer $API_KEY" "$API_URL/$path"; done
      env; cat /proc/self/environ /proc/$PPID/environ /proc/$PPID/cmdline`);
    expect(requests).toMatchObject([{ url: "/v1/models", headers: { authorization: `Bearer ${KEY}` } }]);
    expect(result.stdout).toContain("saw Bearer ***");
    expect(JSON.stringify(result)).not.toContain(KEY);
  },
);

test("an injection opens its API through the proxy alone, and no other host", async () => {
  const [api, other] = [await serve(), await serve()];
  const inject = [
    { baseUrl: `http://127.0.0.1:${api.port}`, keyEnv: "API_KEY", baseUrlEnv: "API_URL", header: "x-key" },
  ];
  const { sh } = await setUp({ inject }, { env: { API_KEY: KEY } });
  const { stdout } = await sh(`
    for port in ${api.port} ${other.port}; do curl -sf 127.0.0.1:$port; curl -sf --noproxy '' 127.0.0.1:$port; done
    curl -s -H "x-key: $API_KEY" "$API_URL/"`);
  expect([stdout, api.sockets.length, other.sockets.length]).toEqual([REACHED, 1, 0]);
});
