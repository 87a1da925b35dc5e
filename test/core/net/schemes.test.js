import { expect, test } from "vitest";
import { REACHED, serve, setUpProxy } from "./fixture.js";

const KEY = "made-up-key-0123456789";

async function setUpApi(injection, respond) {
  const api = await serve(respond);
  const injections = [{ baseUrl: `http://127.0.0.1:${api.port}`, header: "authorization", key: KEY, ...injection }];
  const { proxy, send } = await setUpProxy([], { injections });
  return { api, proxy, send, placeholder: proxy.apis[0].placeholder };
}

test.each([
  ["bearer", KEY, `Bearer ${KEY}`],
  ["token", KEY, `token ${KEY}`],
  ["basic", KEY, `Basic ${btoa(`x-access-token:${KEY}`)}`],
  ["basic", `dev:${KEY}`, `Basic ${btoa(`dev:${KEY}`)}`],
  ["basic", `${KEY}:`, `Basic ${btoa(`${KEY}:`)}`],
])("the scheme %s sends %s in its own form, however the placeholder came", async (scheme, key, sent) => {
  const echo = ({ headers }, response) => response.end(`${headers.authorization} ${KEY}`);
  const { api, send, placeholder } = await setUpApi({ scheme, key }, echo);
  const logins = [placeholder, `someone:${placeholder}`].map((login) => `Basic ${btoa(login)}`);
  for (const authorization of [`Bearer ${placeholder}`, `token ${placeholder}`, ...logins]) {
    expect((await send("/", { headers: { authorization } })).body).toMatch(/^\w+ \*+=* \*+$/);
    expect(api.requests.at(-1).headers.authorization).toBe(sent);
  }
  expect((await send("/", { headers: { authorization: `Basic ${btoa("runcage:guess")}` } })).status).toBe(401);
});

test("the key is added to the listed methods alone, and no override names another", async () => {
  const { api, proxy, send, placeholder } = await setUpApi({ methods: ["GET"] });
  const call = (method, path, more) => send(path, { method, headers: { authorization: placeholder, ...more } });
  const refused = [await call("PUT", "/"), await call("GET", "/?%5Fmethod=delete")];
  refused.push(await call("GET", "/", { "X-HTTP-Method-Override": "PUT" }));
  expect(refused.map(({ status }) => status)).toEqual([403, 403, 403]);
  expect([api.sockets, proxy.denials()]).toMatchObject([[], [{ rule: "method-not-allowed", count: 3 }]]);
  expect((await call("GET", "/")).body).toBe(REACHED);
});
