import { expect, test } from "vitest";
import { plan } from "../../src/index.js";
import { cliHome } from "../cli/support.js";
import { cageIn } from "../support/cage.js";
import { makeHome } from "../support/home.js";

const KEY = "made-up-key-0123456789";
const injecting = (host) => ({ inject: [{ baseUrl: `https://${host}/v1`, keyEnv: "MY_KEY", baseUrlEnv: "MY_URL" }] });

test("a plan shows where a key would go, whether or not the key is set, and never the key", async () => {
  for (const variables of [{}, { MY_KEY: KEY }]) {
    const { runcage, saveConfig } = cliHome(variables);
    const config = saveConfig(injecting("a.invalid"));
    const [text, json] = await Promise.all(
      [[], ["--json"]].map((more) => runcage("plan", "--config", config, ...more)),
    );
    expect(text.stdout).toMatch(/Keys go to +https:\/\/a\.invalid\/v1/);
    expect(json.json().injected).toMatchObject([{ baseUrl: "https://a.invalid/v1", header: "authorization" }]);
    expect(text.stdout + json.stdout).not.toContain(KEY);
  }
});

test("a preset's plan has its route, and blames the user for none of its entries", async () => {
  const { env, project } = makeHome();
  const planned = await plan({ agent: "claude" }, { cwd: project, env: { ...env, ANTHROPIC_API_KEY: KEY } });
  expect(planned.injected).toMatchObject([{ baseUrl: "https://api.anthropic.com" }]);
  expect(planned.warnings.filter(({ code }) => code === "NO_EFFECT")).toEqual([]);
  expect(JSON.stringify(planned)).not.toContain(KEY);
});

test("the signed plan digest depends on where a key goes, and not on the key", async () => {
  const place = makeHome();
  const digest = async (host, key) => {
    const { cage } = await cageIn(place, injecting(host), { env: { MY_KEY: key } });
    return (await cage.run(["true"])).evidence.planDigest;
  };
  const first = await digest("a.invalid", KEY);
  expect(await digest("a.invalid", `${KEY}-other`)).toBe(first);
  expect(await digest("b.invalid", KEY), "the digest for another origin").not.toBe(first);
});
