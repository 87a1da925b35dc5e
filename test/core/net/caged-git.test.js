import { expect, test } from "vitest";
import { plan } from "../../../src/index.js";
import { cageIn } from "../../support/cage.js";
import { startForge, TOKEN } from "../../support/forge.js";
import { makeHome } from "../../support/home.js";

const env = { FORGE_TOKEN: TOKEN };
const MAIN = "refs/heads/main";

async function setUpForge(names) {
  const place = makeHome();
  const forge = await startForge(place, names);
  const access = (name, push = ["agent/*"]) => ({ url: forge.url(name), tokenEnv: "FORGE_TOKEN", push });
  return { place, forge, access };
}

test.each(["none", "open"])(
  "under the network %s, a run pushes to its ssh remote without the token",
  async (network) => {
    const { place, forge, access } = await setUpForge();
    place.git("remote", "add", "origin", `ssh://gitea@127.0.0.1:${forge.port}/firm/app`);
    const { sh } = await cageIn(place, { network, git: access("app") }, { env });
    const pushed = await sh(`set -e; export GIT_ALLOW_PROTOCOL=http; git fetch origin; git commit --allow-empty -m work
    git push origin HEAD:agent/work; env; git config -l`);
    expect(pushed.exitCode, pushed.stderr).toBe(0);
    expect(pushed.stdout).not.toContain(TOKEN);

    const refused = await sh("GIT_ALLOW_PROTOCOL=http git push origin HEAD:agent/second HEAD:main");
    expect(refused.stderr).toMatch(/remote rejected.* main .*not to refs\/heads\/main/);
    const remedy = { text: expect.stringContaining("git.push"), flags: [] };
    const denial = { operation: "push", target: `${forge.url()} ${MAIN}`, rule: "push-not-allowed", count: 1, remedy };
    expect(refused.denials).toContainEqual(denial);
    expect(await forge.refs()).toEqual(["refs/heads/agent/work", MAIN]);
  },
);

test("each repository of a list has its own rules, and a neighbour that is not listed gets no token", async () => {
  const names = ["app", "app2", "app-two"];
  const { place, forge, access } = await setUpForge(names);
  const config = {
    profile: "tools",
    git: [access("app"), access("app2", [])],
    network: { allow: [`127.0.0.1:${forge.port}`] },
  };
  const { sh } = await cageIn(place, config, { env });
  const each = (name) =>
    `git clone -q ${forge.url(name)} && echo ${name} && git -C ${name} push -q origin HEAD:agent/x`;
  expect((await sh(names.map(each).join("\n"))).stdout).toBe("app\napp2\n");
  expect(await Promise.all(names.map(forge.refs))).toEqual([["refs/heads/agent/x", MAIN], [MAIN], [MAIN]]);
  const neighbours = forge.requests.filter(({ url }) => url.includes("app-two"));
  expect(neighbours.map(({ headers }) => headers.authorization)).toEqual([undefined]);
});

test("a run does not start without the token, or with its variable in the run's own env", async () => {
  const { place, access } = await setUpForge([]);
  const without = await cageIn(place, { git: access("app") });
  await expect(without.sh("true")).rejects.toThrow(/FORGE_TOKEN is not set/);
  const { sh } = await cageIn(place, { git: access("app") }, { env });
  await expect(sh("true", { env })).rejects.toThrow(/FORGE_TOKEN, whose token/);
});

test("the routes are in the plan and in its signed digest, and the keys in neither", async () => {
  const { place, forge, access } = await setUpForge([]);
  const api = { baseUrl: "https://api.example.test/v1", keyEnv: "FORGE_TOKEN", baseUrlEnv: "API_URL" };
  const config = { git: access("app"), inject: [{ ...api, methods: ["GET"] }] };
  const planned = await plan(config, { cwd: place.project, env: { ...place.env, ...env } });
  expect(planned.injected).toMatchObject([{ baseUrl: api.baseUrl, methods: ["GET"] }]);
  expect(planned.git).toEqual([{ url: forge.url(), push: ["refs/heads/agent/*"] }]);
  expect(JSON.stringify(planned)).not.toContain(TOKEN);

  const digest = async (changes, variables = env) => {
    const { sh } = await cageIn(place, { ...config, ...changes }, { env: variables });
    return (await sh("true")).evidence.planDigest;
  };
  const digests = [await digest({}), await digest({ git: access("app", ["*"]) }), await digest({ inject: [api] })];
  expect(new Set(digests).size).toBe(3);
  expect(await digest({}, { FORGE_TOKEN: "another-made-up-token" })).toBe(digests[0]);
});
