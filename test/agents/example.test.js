import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { packageRoot } from "../../src/core/installation.js";
import { resolveSettings } from "../../src/core/config/settings.js";
import { makeHome } from "../support/home.js";

const read = (name) => readFileSync(join(packageRoot, "examples/gateway", name), "utf8");

test("the example gateway's config is valid, and its unit lets a job finish before it stops the worker", () => {
  const { project, env } = makeHome();
  const { limits } = resolveSettings(JSON.parse(read("cage.json")), { cwd: project, env });
  const [, minutes] = /^TimeoutStopSec=(\d+)min$/m.exec(read("runcage-gateway.service"));
  expect(minutes * 60_000).toBeGreaterThan(limits.timeout);
});
