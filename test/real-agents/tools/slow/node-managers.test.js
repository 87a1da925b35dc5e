import { describe, expect, test } from "vitest";
import { IS_ISOLATED } from "../../../support/agent-clis.js";
import { writeFiles } from "../../../support/home.js";
import { fromConda, MANAGERS, MODULES, PATIENCE_MS, projectUsing, serveFiles } from "./support.js";

const NAMES = ["one", "two", "three"];
const LOAD_ALL = NAMES.map((name) => `-r ${name}`).join(" ");
const POISON = `for name in ${NAMES.join(" ")}; do echo // poison >>node_modules/$name/index.js; done`;
const PNPM = {
  10: { pnpm: `${MODULES}/pnpm/bin/pnpm.cjs` },
  11: { pnpm: `${MANAGERS}/pnpm-11/bin/pnpm.mjs`, ...fromConda("node") },
  12: { pnpm: `${MANAGERS}/pnpm-12/pnpm` },
};

/** A project with one.tgz, two.tgz and three.tgz, each of which prints its name. */
async function projectWithPackages(programs, files = {}) {
  const place = projectUsing(programs, { "package.json": "{}", ...files });
  for (const name of NAMES) {
    writeFiles(place.root, {
      [`${name}/package/package.json`]: JSON.stringify({ name, version: "1.0.0", bin: "index.js" }),
      [`${name}/package/index.js`]: `#!/usr/bin/env node\nconsole.log("${name}")\n`,
    });
    await place.outside(`tar czf ${name}.tgz -C ${place.root}/${name} package`);
  }
  return place;
}

describe.runIf(IS_ISOLATED)("inside and outside in turn", { timeout: PATIENCE_MS }, () => {
  const turns = Object.keys(PNPM).flatMap((version) => [
    [version, "inside", "outside"],
    [version, "outside", "inside"],
  ]);
  test.each(turns)("pnpm %s adds packages, starting %s", async (version, first, second) => {
    const place = await projectWithPackages(PNPM[version], {
      "pnpm-workspace.yaml": "offline: true\nupdateNotifier: false\n",
    });
    for (const [at, name] of NAMES.entries()) await place[at % 2 ? second : first](`pnpm add ./${name}.tgz`);
    expect(await place.inside(`node ${LOAD_ALL} -e 0; ${POISON}`)).toBe("one\ntwo\nthree\n");
    const inStore = await place.outside('grep -rh -e console.log -e poison "$(pnpm store path)"');
    expect(inStore).toContain("console.log");
    expect(inStore).not.toContain("poison");
    expect(await place.outside("cat pnpm-lock.yaml")).not.toMatch(/pnpmfile/i);
  });

  test("pnpm 12 follows a store that the user has moved, and runs a package that is not installed", async () => {
    const { outside, inside } = await projectWithPackages(PNPM[12]);
    await outside("pnpm config set --global storeDir ~/moved; pnpm add --offline ./one.tgz");
    expect(await inside("pnpm add --offline ./two.tgz; pnpm dlx $PWD/three.tgz")).toMatch(/^three$/m);
    expect(await outside("pnpm remove one; pnpm exec two")).toMatch(/^two$/m);
  });

  test("pnpm 12 installs what is there already without the registry", async () => {
    const { root, outside, inside } = await projectWithPackages(PNPM[12]);
    const { host } = await serveFiles(`${root}/registry`);
    const integrity = `sha512-${await outside("openssl dgst -sha512 -binary one.tgz | base64 -w0")}`;
    const dist = { tarball: `http://${host}/one-1.0.0.tgz`, integrity };
    writeFiles(root, {
      "registry/one": JSON.stringify({
        name: "one",
        "dist-tags": { latest: "1.0.0" },
        versions: { "1.0.0": { name: "one", version: "1.0.0", dist } },
        time: { "1.0.0": "2020-01-01T00:00:00.000Z" },
      }),
    });
    await outside(`cp one.tgz ${root}/registry/one-1.0.0.tgz; echo registry=http://${host} >~/.npmrc
      pnpm add one; rm -r node_modules; pnpm install`);
    const install = "rm node_modules/.pnpm-workspace-state*; timeout 60 pnpm install >&2; node -r one -e 0";
    expect(await inside(install)).toBe("one\n");
  });

  test("Yarn 4 loads packages from the user's cache, and adds others", async () => {
    const yarn = `${MANAGERS}/@yarnpkg/cli-dist/bin/yarn.js`;
    const { outside, inside } = await projectWithPackages({ yarn }, { ".yarnrc.yml": "enableTelemetry: false\n" });
    await outside("yarn add one@./one.tgz");
    expect(await inside("yarn one")).toBe("one\n");
    expect(await inside("yarn install --immutable >&2; yarn add two@./two.tgz >&2; yarn two")).toBe("two\n");
    // The loader of older Yarns, which many projects pin, takes no symlink for an archive.
    const archives = `grep -o '[^"]*/[^"]*-[^"]*[.]zip' .pnp.cjs | xargs stat -c %F`;
    expect(await inside(archives)).toBe("regular file\nregular file\n");
    expect(await outside("yarn two; yarn add three@./three.tgz >&2")).toBe("two\n");
    expect(await inside(`yarn node ${LOAD_ALL} -e 0`)).toBe("one\ntwo\nthree\n");
  });

  test("Bun adds packages and runs tests", async () => {
    const { outside, inside } = await projectWithPackages(
      { bun: `${MANAGERS}/bun/bin/bun` },
      {
        "a.test.js": 'test("spawns", () => expect(Bun.spawnSync(["echo", "x"]).stdout.toString()).toBe("x\\n"));',
      },
    );
    await outside("bun add ./one.tgz");
    await inside("bun install --frozen-lockfile; bun add ./two.tgz; bun test");
    await outside("bun add ./three.tgz");
    expect(await inside(`bun run one; bun run two; bun run three; ${POISON}`)).toBe("one\ntwo\nthree\n");
    expect(await outside("grep -rh -e console.log -e poison ~/.bun/install/cache")).not.toContain("poison");
  });

  test("Corepack starts the version that the user has, and downloads another into the run's HOME", async () => {
    const { root, env, outside, inside } = projectUsing({ corepack: `${MANAGERS}/corepack/dist/corepack.js` });
    const { host } = await serveFiles(`${root}/registry`);
    for (const version of ["10.0.1", "10.0.2"]) {
      const tarball = `http://${host}/pnpm/-/pnpm-${version}.tgz`;
      writeFiles(root, {
        "package/package.json": JSON.stringify({ name: "pnpm", version, bin: { pnpm: "bin/pnpm.cjs" } }),
        "package/bin/pnpm.cjs": `console.log("${version}")`,
        "registry/pnpm/-/": "",
        [`registry/pnpm/${version}`]: JSON.stringify({ dist: { tarball } }),
      });
      await outside(`tar czf ${root}/registry/pnpm/-/pnpm-${version}.tgz -C ${root} package`);
    }
    const registry = { COREPACK_NPM_REGISTRY: `http://${host}`, COREPACK_INTEGRITY_KEYS: "0" };
    Object.assign(env, registry);
    await outside("corepack enable --install-directory ~/.local/bin pnpm; corepack install --global pnpm@10.0.1");
    expect(await inside("pnpm")).toBe("10.0.1\n");
    const online = { env: { set: registry }, network: { allow: [host] } };
    expect(await inside("corepack pnpm@10.0.2", online)).toBe("10.0.2\n");
    expect(await outside("pnpm; corepack install --global pnpm@10.0.2 >&2")).toBe("10.0.1\n");
    expect(await inside("pnpm")).toBe("10.0.2\n");
  });
});
