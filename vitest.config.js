import { defineConfig } from "vitest/config";

const patience = process.env.RUNCAGE_TEST_SLOW === "1" ? 10 : 1;

// These need a setting of their own, which scripts/test.mjs provides, so that a bare `vitest` leaves them out.
const APART = ["root", "real-agents", "guest"];
const group = process.env.RUNCAGE_TEST_GROUP;
const moduleCache = process.env.RUNCAGE_TEST_MODULE_CACHE;

export default defineConfig({
  test: {
    include: [APART.includes(group) ? `test/${group}/**/*.test.js` : "test/**/*.test.js"],
    exclude: APART.filter((name) => name !== group).map((name) => `test/${name}/**`),
    testTimeout: 30_000 * patience,
    hookTimeout: 30_000 * patience,
    expect: { poll: { timeout: 5_000 * patience, interval: 20 * patience } },
    // Most tests wait for child processes, so a worker for each core pays.
    maxWorkers: "100%",
    // Under emulation, a new worker for each file costs seconds.
    isolate: process.env.RUNCAGE_TEST_GUEST !== "1",
    // The user who runs the tests may be unable to write to the checkout.
    cache: false,
    // The mutation probes start vitest hundreds of times on nearly the same source. The cache goes by content.
    experimental: { fsModuleCache: moduleCache !== undefined, fsModuleCachePath: moduleCache },
  },
});
