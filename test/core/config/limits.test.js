import { expect, test } from "vitest";
import { formatLimit, resolveLimits } from "../../../src/core/config/limits.ts";
import { configHome } from "./support.js";

test.each([
  ["timeout", "10 min", 600_000],
  ["timeout", "1h 30m", 5_400_000],
  ["timeout", "1.5 Seconds", 1500],
  ["timeout", "250ms", 250],
  ["timeout", 250, 250],
  ["output", "5 MB", 5_000_000],
  ["output", "5\u00a0MiB", 5 << 20],
  ["memory", "512m", 512 << 20],
  ["memory", "1.5GiB", 1.5 * 2 ** 30],
  ["tasks", "512", 512],
  ["cpuQuota", "200 %", 200],
])("%s: %j means %d, and is printed so that it reads back", (name, written, amount) => {
  const { resolve } = configHome();
  expect(resolve({ limits: { [name]: written } }).limits).toEqual({ [name]: amount });
  expect(resolve({ limits: { [name]: formatLimit(name, amount) } }).limits).toEqual({ [name]: amount });
});

test.each([
  ["timeout", "30", /no unit.*ambiguous/],
  ["memory", "512", /no unit/],
  ["timeout", "1m 30", /must be a time/],
  ["timeout", "5MB", /must be a time/],
  ["timeout", "-1s", /must be a time/],
  ["output", "1,5 GB", /must be a size/],
  ["timeout", 0, /from 1ms to 24d/],
  ["timeout", "999 days", /from 1ms to 24d/],
  ["memory", 512, /from 4MiB/],
  ["cpuTime", "100ms", /whole seconds/],
  ["tasks", 7, /the cage's own/],
  ["tasks", 8.5, /whole number/],
])("%s: %j is refused", (name, written, message) => {
  expect(configHome().messages({ limits: { [name]: written } })).toEqual([expect.stringMatching(message)]);
});

test("an address-space limit is refused outside the text profile", () => {
  const { resolve } = configHome();
  const limits = { addressSpace: "1GiB" };
  const refusal = expect.objectContaining({ code: "CONFIG_INVALID", message: expect.stringContaining("text") });
  expect(resolve({ profile: "text", limits }).limits.addressSpace).toBe(2 ** 30);
  for (const profile of ["project", "tools"]) {
    expect(() => resolve({ profile, limits })).toThrow(refusal);
    expect(() => resolveLimits(resolve({ profile }), limits)).toThrow(refusal);
  }
});

test("a quota is refused where the scope is off", () => {
  const { messages } = configHome();
  expect(messages({ scope: "auto", limits: { tasks: 64 } })).toEqual([]);
  expect(messages({ scope: "off", limits: { tasks: 64 } })).toEqual([expect.stringContaining("needs a systemd scope")]);
});

test("a run's own limits replace the cage's one by one", () => {
  const settings = configHome().resolve({ profile: "tools", limits: { openFiles: 64 } });
  expect(resolveLimits(settings, { timeout: "1s", output: "none" })).toEqual({ timeout: 1000, openFiles: 64 });
  expect(settings.limits.timeout).toBe(1_800_000);
  expect(() => resolveLimits(settings, { timeOut: 5 })).toThrow(/Did you mean "timeout"/);
  expect(() => resolveLimits(settings, { timeout: NaN })).toThrow(/must be a time/);
  expect(() => resolveLimits(settings, null)).toThrow(/must be an object/);
});
