import { chmodSync, readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { doctor, selftest } from "../../src/index.ts";
import { cliHome } from "../cli/support.js";

const listing = (root) => readdirSync(root, { recursive: true });

test.each([
  { profile: "project" },
  { profile: "tools", writeAllowlist: ["~/notes"], network: { allow: ["example.com"] } },
  { profile: "text", limits: { addressSpace: "64MiB" } },
])("selftest holds every canary in $profile, beside a control that works, and leaves nothing", async (config) => {
  const { root, project, env } = cliHome();
  const before = listing(root);
  const { ok, canaries } = await selftest({ ...config, scope: "off" }, { cwd: project, env });
  expect(canaries.filter(({ status, control }) => status !== "held" || !control)).toEqual([]);
  expect([ok, canaries.length]).toEqual([true, 7]);
  expect(listing(root)).toEqual(before);
});

test("selftest fails where the config lets canaries out, and names the settings", async () => {
  const flags = ["--net", "open", "--no-protect-startup", "--not-secret", "**/.env"];
  const result = await cliHome().runcage("selftest", "--json", ...flags);
  expect(result.status).toBe(1);
  expect(result.json().canaries.filter(({ status }) => status !== "held")).toMatchObject([
    { name: "secret", status: "escaped", detail: expect.stringContaining("notSecret") },
    { name: "hook", status: "escaped", detail: expect.stringContaining("protectStartup") },
    { name: "network", status: "escaped", detail: expect.stringContaining("open") },
  ]);
});

test("a canary that does not start is inconclusive, not held", async () => {
  const { project, env } = cliHome();
  const config = { scope: "off", env: { set: { NODE_OPTIONS: "--no-such-option" } } };
  const { ok, canaries } = await selftest(config, { cwd: project, env });
  expect([ok, ...new Set(canaries.map(({ status }) => status))]).toEqual([false, "inconclusive"]);
});

test("an interrupted selftest removes its decoys", async () => {
  const { runcage, root, home } = cliHome();
  const before = listing(root);
  const running = runcage("selftest");
  await expect.poll(() => readdirSync(home).join()).toContain("runcage.decoys");
  running.child.kill("SIGINT");
  expect(await running).toMatchObject({ status: 1, stderr: expect.stringContaining("CANCELLED") });
  expect(listing(root)).toEqual(before);
});

test("doctor passes from the home directory, and each guarantee that is not enforced has a remedy", async () => {
  const { root, home, env } = cliHome();
  const before = listing(root);
  const { ok, guarantees, warnings } = await doctor({}, { cwd: home, env });
  expect([ok, warnings]).toMatchObject([true, [{ code: "WORKSPACE_INVALID" }]]);
  const lacking = guarantees.filter(({ status }) => status !== "enforced");
  expect(lacking.filter(({ name, remedy }) => !remedy || !/scope|quotas/.test(name))).toEqual([]);
  expect(guarantees.length - lacking.length).toBeGreaterThan(10);
  expect(listing(root)).toEqual(before);
});

test("doctor does not call quotas missing under a config that counts them", async () => {
  const { home, env } = cliHome();
  const { guarantees } = await doctor({ scope: "watch" }, { cwd: home, env });
  expect(guarantees.find(({ name }) => name.endsWith("quotas")).status).toMatch(/^(degraded|enforced)$/);
});

test("doctor fails for a config that cannot run, and still probes the machine, with a read-only home too", async () => {
  const { runcage, saveConfig, home } = cliHome();
  chmodSync(home, 0o555);
  const { status, stdout } = await runcage("doctor", "--config", saveConfig({ minLandlockAbi: 99 }));
  expect(status).toBe(1);
  expect(stdout).toMatch(/enforced +Landlock +ABI \d+[^]*missing +Audit log[^]*LANDLOCK_UNAVAILABLE/);
});

test("doctor says what is missing on a kernel whose Landlock is too old", async () => {
  const { status, stdout } = await cliHome({ RUNCAGE_MAX_LANDLOCK_ABI: "1" }).runcage("doctor");
  expect([status, stdout]).toEqual([1, expect.stringMatching(/missing +Landlock +ABI 1[^]*Linux 5.19/)]);
  expect(stdout).not.toMatch(/enforced +Secrets/);
});
