import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { configJsonSchema } from "../../../src/core/config/schema.ts";
import { resolveSettings } from "../../../src/core/config/settings.ts";
import { configHome } from "./support.js";

const API = { baseUrl: "https://api.example.com/v1", keyEnv: "API_KEY", baseUrlEnv: "API_URL" };

test.each([
  ["project", { scope: "auto", broker: "auto", unixSockets: "own" }, {}],
  ["tools", { scope: "required", broker: "required", unixSockets: "none" }, { timeout: 1_800_000, output: 64 << 20 }],
  ["text", { scope: "required", broker: "required", unixSockets: "none" }, { timeout: 300_000, output: 16 << 20 }],
])("the %s profile has its documented defaults", (profile, expected, limits) => {
  const { home, resolve } = configHome();
  const settings = resolve({ profile });
  expect(settings).toMatchObject({ ...expected, network: { mode: "none" }, protectStartup: true, minLandlockAbi: 2 });
  expect(settings.limits).toEqual(limits);
  expect(settings.workspaceRoot).toBe(join(home, ".local/state/runcage/runs"));
});

test("every default has a reason and is a value that a config could give", () => {
  const { messages } = configHome();
  const data = JSON.parse(readFileSync(new URL("../../../profiles/defaults.json", import.meta.url), "utf8"));
  for (const [profile, { traits, ...entries }] of Object.entries(data)) {
    expect(traits.reason).toMatch(/\w.*\.$/);
    expect(Object.keys(entries)).toEqual(["scope", "broker", "unixSockets", "dotenv", "inherit", "limits"]);
    for (const [name, { value, reason }] of Object.entries(entries)) {
      expect(reason).toMatch(/\w.*\.$/);
      expect(messages({ profile, [name]: value })).toEqual([]);
    }
  }
});

test("the home root is resolved first, and ~ follows it", () => {
  const { home } = configHome();
  mkdirSync(join(home, "real"));
  symlinkSync("real", join(home, "link"));
  const config = { read: ["~/a/", "b"], writeAllowlist: ["~/as/../written/"], notSecret: ["~/k/*.key", "./t/*.pem"] };
  expect(resolveSettings(config, { cwd: home, env: { HOME: join(home, "link") } })).toMatchObject({
    homeRoot: join(home, "real"),
    read: [join(home, "real/a"), join(home, "b")],
    writeAllowlist: ["~/as/../written/"],
    notSecret: [join(home, "real/k/*.key"), "t/*.pem"],
  });
});

test("the text profile takes no write allowlist", () => {
  const { resolve } = configHome();
  expect(resolve({ profile: "tools", writeAllowlist: ["~/app"] }).writeAllowlist).toEqual(["~/app"]);
  expect(() => resolve({ profile: "text", writeAllowlist: ["~/app"] })).toThrow(
    expect.objectContaining({ code: "WRITE_ALLOWLIST_INVALID", message: expect.stringContaining("text") }),
  );
});

test.each([
  [null, /must be an object/],
  [Promise.resolve({}), /Await it/],
  [{ writeAllowList: [] }, /Did you mean "writeAllowlist"/],
  [{ limits: { timout: "1s" } }, /limits.timout is not a setting. Did you mean "timeout"/],
  [{ network: { alow: [], allow: [] } }, /network.alow is not a setting. Did you mean "allow"/],
  [JSON.parse('{"__proto__": {"profile": "text"}}'), /__proto__ is not a setting/],
  [JSON.parse('{"env": {"set": {"__proto__": "x"}}}'), /__proto__/],
  [{ profile: "tool" }, /Did you mean "tools"/],
  [{ read: "/srv" }, /read must be a list/],
  [{ read: ["/a\0b"] }, /read\[0\] must not hold a NUL/],
  [{ read: ["$HOME/a"] }, /only "~\/" is expanded/],
  [{ secrets: ["/srv/*.yml"] }, /not a pattern/],
  [{ notSecret: ["!a"] }, /cannot use "!"/],
  [{ protectStartup: "no" }, /true or false/],
  [{ homeRoot: "/no/such/home" }, /not a directory/],
  [{ network: "closed" }, /"none", "open" or/],
  [{ network: {} }, /network.allow is missing/],
  [{ network: { allow: ["https://example.com/"] } }, /network.allow\[0\].*Write "example.com"/],
  [{ minLandlockAbi: 1 }, /from 2 up/],
  [{ maxConcurrent: 1.5 }, /whole number/],
  [{ profile: "tools", workspace: "~" }, /no effect in the tools profile/],
  [{ env: { pass: ["LC_*"] } }, /variable's name/],
  [{ env: { set: { "A=B": "c" } } }, /variable's name/],
  [{ env: { set: { PORT: 80 } } }, /env.set.PORT must be a string/],
  [{ env: { pass: ["HOME"] } }, /private directory/],
  [{ env: { set: { TMPDIR: "/x" } } }, /private directory/],
  [{ env: { pass: ["https_proxy"] }, network: { allow: ["example.com"] } }, /its own proxy/],
  [{ env: { pass: ["API_KEY"] }, inject: [API] }, /never enters the cage/],
  [{ inject: [{ ...API, keyEnv: undefined }] }, /inject\[0\].keyEnv/],
  [{ inject: [{ ...API, baseUrl: "api.example.com" }] }, /http or https URL/],
  [{ inject: [{ ...API, baseUrl: "https://me:pw@example.com" }] }, /^(?!.*pw@).*Remove the user name/],
  [{ inject: [{ ...API, header: "Host" }] }, /cannot carry a key/],
  [{ inject: [API, { ...API, baseUrlEnv: "OTHER" }] }, /API_KEY a second time/],
  [{ codex: { apiKeyEnv: "KEY", authFile: "~/auth.json" } }, /not both/],
  [{ codex: { authWritable: true } }, /without codex.authFile/],
])("%j is one problem that says why", (config, message) => {
  expect(configHome().examine(config).problems).toMatchObject([
    { code: "CONFIG_INVALID", message: expect.stringMatching(message) },
  ]);
});

test("all problems come at once, the valid rest is kept, and the caller's object is left alone", () => {
  const config = { scope: 1, read: [5, "/srv", "$X"], limits: { timeout: "soon", tasks: true }, bogus: 1 };
  const before = structuredClone(config);
  const { settings, problems } = configHome().examine(config);
  expect(problems.map(({ key }) => key.join(".")).sort()).toEqual([
    "bogus",
    "limits.tasks",
    "limits.timeout",
    "read.0",
    "read.2",
    "scope",
  ]);
  expect(settings.read).toEqual(["/srv"]);
  expect(config).toEqual(before);
});

test("entries without effect are warned of", () => {
  const config = { env: { pass: ["CI", "UNSET", "TZ"], set: { TZ: "UTC" } }, network: { allow: [] } };
  const { problems, warnings } = configHome({ CI: "1", TZ: "CET" }).examine(config);
  expect(problems).toEqual([]);
  expect(warnings.map(({ key }) => key.join("."))).toEqual(["network.allow", "env.pass.1", "env.pass.2"]);
});

test("an injection's header defaults to authorization and is lower case", () => {
  const inject = [API, { ...API, keyEnv: "B", baseUrlEnv: "C", header: "X-Api-Key" }];
  expect(
    configHome()
      .resolve({ inject })
      .inject.map(({ header }) => header),
  ).toEqual(["authorization", "x-api-key"]);
});

test("the JSON Schema refuses unknown keys and describes each known one", () => {
  const { additionalProperties, properties } = configJsonSchema();
  expect(additionalProperties).toBe(false);
  expect(properties.profile.enum).toEqual(["project", "tools", "text"]);
  expect(Object.keys(properties).filter((name) => !properties[name].description)).toEqual([]);
  expect(properties.read.description).toBe("More paths to read.");
  expect(properties.projects.additionalProperties.properties.read).toEqual(properties.read);
});
