import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { makeHome, writeFiles } from "../../support/home.js";
import { makeCertificate, REACHED, serve, setUpProxy } from "./fixture.js";

/** Runs scripts with the proxy's variables. `$GOOD` and `$BAD` lead to one TLS server, by an allowed name and another. */
async function setUpClients(respond) {
  const { root, project, env, git } = makeHome();
  const { file, tls } = makeCertificate();
  const { port } = await serve((request, response) => respond(request, response, { root, project }), { tls });
  const { proxy } = await setUpProxy([`good.example.test:${port}`, `127.0.0.1:${port}`]);
  const trust = { CURL_CA_BUNDLE: file, GIT_SSL_CAINFO: file, SSL_CERT_FILE: file, NODE_EXTRA_CA_CERTS: file };
  const urls = { GOOD: `https://good.example.test:${port}`, BAD: `https://bad.example.test:${port}` };
  const options = { cwd: root, env: { ...env, ...trust, ...urls, ...proxy.env } };
  const sh = (script) =>
    new Promise((resolve) =>
      execFile("bash", ["-ec", script], options, (_, stdout, stderr) => resolve(stdout + stderr)),
    );
  return { root, git, sh, denied: () => proxy.denials().map(({ target }) => target.split(":")[0]) };
}

test.each([
  ["curl", "curl -sS"],
  ["Python's urllib", `python3 -c 'import sys, urllib.request as u; print(u.urlopen(sys.argv[1]).read())'`],
])("%s reaches an allowed TLS server through the proxy, and no other", async (_, command) => {
  const { sh, denied } = await setUpClients((_, response) => response.end(REACHED));
  expect(await sh(`${command} $GOOD`)).toContain(REACHED);
  expect(await sh(`${command} $BAD`)).toContain("403");
  expect(denied()).toEqual(["bad.example.test"]);
});

test("git clones over HTTPS through the proxy, from an allowed host alone", async () => {
  const { git, sh, denied } = await setUpClients(({ url }, response, { project }) => {
    const path = join(project, ".git", url.replace(/\?.*/, ""));
    return existsSync(path) ? response.end(readFileSync(path)) : response.writeHead(404).end();
  });
  git("update-server-info");
  expect(await sh("git clone -q $GOOD/ clone; cat clone/README")).toBe("hello\n");
  expect(await sh("git clone -q $BAD/ other")).toContain("403");
  expect(denied()).toEqual(["bad.example.test"]);
});

test("npm installs from an allowed registry through the proxy, and from no other", async () => {
  const manifest = { name: "made-up-tool", version: "1.0.0" };
  const { root, sh, denied } = await setUpClients(({ url, headers }, response, { root }) => {
    if (url.endsWith(".tgz")) return response.end(readFileSync(join(root, "tool.tgz")));
    const version = { ...manifest, dist: { tarball: `https://${headers.host}/tool.tgz` } };
    return response.end(
      JSON.stringify({ ...manifest, "dist-tags": { latest: "1.0.0" }, versions: { "1.0.0": version } }),
    );
  });
  writeFiles(root, { "package/package.json": JSON.stringify(manifest), "package/data": REACHED, "package.json": "{}" });
  const install =
    "npm install made-up-tool --no-audit --no-fund --no-update-notifier --fetch-retries 0 --cafile $SSL_CERT_FILE --registry";
  expect(await sh(`${install} $BAD`)).toContain("403");
  expect(await sh(`tar czf tool.tgz package; ${install} $GOOD; cat node_modules/made-up-tool/data`)).toContain(REACHED);
  expect(denied()).toEqual(["bad.example.test"]);
});
