import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { serve } from "../core/net/fixture.js";
import { IS_ISOLATED } from "../support/agent-clis.js";
import { cageIn } from "../support/cage.js";
import { makeHome, SECRET, writeFiles } from "../support/home.js";

const TOKEN = `${SECRET}-registry-token`;
const MANIFEST = { name: "@firm/tool", version: "1.0.0" };

/** The config and the commands that the manual gives, for a registry at `baseUrl`. */
function readRecipe(baseUrl) {
  const manual = readFileSync(join(import.meta.dirname, "../../docs/network.md"), "utf8");
  const [, config, commands] = /### A private npm registry[^]*?```json\n([^]*?)```[^]*?```sh\n([^]*?)```/.exec(manual);
  return { config: JSON.parse(config.replace("https://npm.corp.example", baseUrl)), commands };
}

async function startRegistry({ root }, path) {
  writeFiles(root, {
    "package/package.json": JSON.stringify(MANIFEST),
    "package/index.js": "console.log('installed')",
  });
  const tarball = execFileSync("tar", ["cz", "package"], { cwd: root });
  const integrity = `sha512-${createHash("sha512").update(tarball).digest("base64")}`;
  const registry = await serve(({ url, headers }, response) => {
    if (headers.authorization !== `Bearer ${TOKEN}`) return response.writeHead(401).end("{}");
    if (url === `${path}/@firm/tool/-/tool-1.0.0.tgz`) return response.end(tarball);
    if (decodeURIComponent(url) !== `${path}/@firm/tool`) return response.writeHead(404).end("{}");
    const dist = { tarball: `http://${headers.host}${path}/@firm/tool/-/tool-1.0.0.tgz`, integrity };
    const versions = { "1.0.0": { ...MANIFEST, dist } };
    return response.end(JSON.stringify({ name: MANIFEST.name, "dist-tags": { latest: "1.0.0" }, versions }));
  });
  return { ...registry, baseUrl: `http://127.0.0.1:${registry.port}${path}` };
}

describe.runIf(IS_ISOLATED)("the real npm, by the manual's recipe", () => {
  test.each(["/", "/repository/npm/"])(
    "installs from a registry at %s in two runs, never sees the token, and cannot publish",
    async (path) => {
      const place = makeHome();
      const { baseUrl, requests } = await startRegistry(place, path.slice(0, -1));
      const { config, commands } = readRecipe(baseUrl);
      const manifest = { name: "app", version: "1.0.0", dependencies: { "@firm/tool": "1.0.0" } };
      writeFiles(place.project, { "package.json": JSON.stringify(manifest) });
      const { sh } = await cageIn(place, config, { env: { NPM_TOKEN: TOKEN } });
      const use = `node -e 'require("@firm/tool")'`;

      const first = await sh(`${commands}${use}; env; cat ~/.npmrc; rm -rf node_modules ~/.npm`);
      expect(first.stdout, first.stderr).toMatch(/^installed$/m);
      expect(first.stdout).not.toContain(TOKEN);
      expect(readFileSync(join(place.project, "package-lock.json"), "utf8")).toContain(
        `"resolved": "${baseUrl}/@firm/`,
      );

      const second = await sh(`${commands.replace("npm install", "npm ci")}${use}
      ${commands.replace("npm install", "npm publish")}`);
      expect(second.stdout, second.stderr).toMatch(/^installed$/m);
      expect(second.denials).toContainEqual(expect.objectContaining({ rule: "method-not-allowed" }));
      expect(new Set(requests.map(({ method }) => method))).toEqual(new Set(["GET"]));
    },
    120_000,
  );
});
