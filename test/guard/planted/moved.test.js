// The search for what a run left goes by path, and the user may rename directories while the run is live.
import { renameSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { warningOf } from "../../support/access.js";
import { firstLine } from "../../support/probe.js";
import { project } from "./support.js";

async function reportAfter({ cage }, rename) {
  const job = await cage.spawn(["sh", "-c", "echo ready; read go"]);
  await firstLine(job.stdout);
  rename();
  job.stdin.end("go\n");
  return job.result;
}

test("a workspace that the user has moved is said to be unsearched, and nothing is blamed on the run", async () => {
  const place = await project();
  const above = dirname(place.project);
  const report = await reportAfter(place, () => renameSync(above, `${above}-2`));
  expect(report.warnings.map(({ code }) => code)).toContain("PLANTED_INCOMPLETE");
  expect(warningOf(report, "PLANTED_INCOMPLETE")).toContain(`${place.project} was moved`);
  expect(report.planted).toEqual([]);
});

test("a secret that the user has moved along with its ignore file is not planted", async () => {
  const place = await project("echo '*.key' > services/.gitignore; echo k > services/a.key");
  const report = await reportAfter(place, () => place.user("mv services backend"));
  expect(report).toMatchObject({ planted: [], warnings: [] });
});
