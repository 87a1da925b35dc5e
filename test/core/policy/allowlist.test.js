import { expect, test } from "vitest";
import { surveyAreas } from "../../../src/core/policy/survey/areas.js";
import { loadPolicyData } from "../../../src/core/policy/data.js";
import { previewPlan } from "../../../src/core/enforce/preview.js";
import { specOf } from "../../../src/core/policy/spec.js";
import { policyProblems } from "../../../src/core/policy/survey/problems.js";
import { furnish, pathIn } from "../../support/access.js";
import { cageIn } from "../../support/cage.js";
import { scratch } from "../../support/home.js";
import { areasFor, settingsFor } from "./support.js";

const CONFIG = {
  profile: "tools",
  stateDir: "~/cage",
  workspaceRoot: "~/work/runs",
  gatewayRepo: "~/gateway",
  secrets: ["~/vault"],
  protect: ["~/frozen"],
};
const DIRECTORIES = [
  ["app/src", "app/.hidden/deep", ".dot", "work/runs/one", "cage/a", "gateway/src", "gateway-old", "vault/a", "kube/a"],
  ["frozen/a", "bin/a", "scripts", "state", "go/bin", "kit/a", "profile.d", "jobs/a", "secrets/a"],
].flat();

function makePlace() {
  const home = `${scratch()}/home`;
  const place = { home, project: `${home}/app`, env: { HOME: home, PATH: `${home}/kit:/usr/bin` } };
  furnish(place, {
    files: DIRECTORIES.map((name) => `~/${name}/`),
    symlinks: { "~/link": "~/app", "~/.kube": "~/kube" },
  });
  return furnish(place, { files: { "~/file": "", "~/.profile": "for f in ~/profile.d/*.sh; do . $f; done" } });
}

function problemsOf(place, entry) {
  const crontab = { text: "@daily cd ~/jobs && make" };
  return areasFor(place, { ...CONFIG, writeAllowlist: ["~/app/src", entry] }, { crontab }).problems;
}

const REFUSED = {
  "is not canonical": [/canonical.*Write ".*\/home\/app"/, "app", "~/app/", "~//app", "~/./app", "~/app/src/.."],
  "is not below the home root": [/not strictly below/, "~", "/", "/var/tmp", "HOME-next"],
  "has a hidden component": [/hidden/, "~/.dot", "~/app/.hidden/deep"],
  "is missing": [/not exist/, "~/missing", "~/file/below"],
  "is a file": [/not a directory/, "~/file"],
  "goes through a symlink": [/symlink.*real path, ".*\/home\/app/, "~/link", "~/link/src"],
  "lies in a closed area": [/blocked area/, "~/cage/a", "~/gateway/src", "~/gateway-old", "~/vault/a", "~/kube/a"],
  "lies in a start-up directory": [/protected area/, "~/bin/a", "~/scripts", "~/state", "~/go/bin"],
  "is on PATH": [/protected area/, "~/kit", "~/kit/a"],
  "is sourced, scheduled or under protect": [/protected area/, "~/profile.d", "~/jobs/a", "~/frozen/a"],
  "overlaps workspaceRoot": [/overlaps/, "~/work", "~/work/runs", "~/work/runs/one"],
};

test.each(Object.keys(REFUSED))("an entry that %s is refused by name", (fault) => {
  const place = makePlace();
  const [message, ...entries] = REFUSED[fault];
  expect(problemsOf(place, "~/app")).toEqual([]);
  for (const entry of entries.map((each) => each.replace("HOME", place.home))) {
    const [problem, ...others] = problemsOf(place, entry);
    expect(problem?.message ?? "accepted", `${entry} is not refused for that`).toMatch(message);
    expect(problem.message).toContain(JSON.stringify(entry));
    expect([problem.code, problem.key, others]).toEqual(["WRITE_ALLOWLIST_INVALID", ["writeAllowlist", 1], []]);
  }
});

test("protectStartup: false admits a start-up directory, and neither a closed nor a protect entry", () => {
  const config = { ...CONFIG, protectStartup: false, writeAllowlist: ["~/bin", "~/kit", "~/vault", "~/frozen"] };
  expect(areasFor(makePlace(), config).problems.map(({ key }) => key[1])).toEqual([2, 3]);
});

test("an entry may be spelt through the link that HOME goes through", () => {
  const place = makePlace();
  const alias = pathIn(place, "~/../alias");
  furnish(place, { symlinks: { [alias]: place.home } });
  const { problems, site } = areasFor(place, { ...CONFIG, writeAllowlist: [`${alias}/app`] }, { env: { HOME: alias } });
  expect([problems, site.trees]).toEqual([[], [place.project]]);
});

test("a bad entry is found by the check and when the cage is created", async () => {
  const [place, config] = [makePlace(), { ...CONFIG, writeAllowlist: ["~/missing"] }];
  const refusal = { code: "WRITE_ALLOWLIST_INVALID" };
  expect((await policyProblems(settingsFor(place, config))).problems).toMatchObject([refusal]);
  await expect(cageIn(place, config)).rejects.toMatchObject(refusal);
});

test("an entry that only the walk shows to be a secret is refused as blocked", async () => {
  const settings = settingsFor(makePlace(), { ...CONFIG, writeAllowlist: ["~/secrets/a"] });
  const refusal = { code: "WRITE_ALLOWLIST_INVALID", message: expect.stringContaining("blocked") };
  await expect(previewPlan(specOf(settings))).rejects.toMatchObject(refusal);
});

test("the planner refuses an allowlist in text even if the config let it pass", () => {
  const settings = { ...settingsFor(makePlace(), { profile: "text" }), writeAllowlist: ["~/app"] };
  const { problems, site } = surveyAreas(settings, loadPolicyData(), { text: "" });
  expect(site.trees, "writable in text").toEqual([]);
  expect(problems).toMatchObject([{ code: "WRITE_ALLOWLIST_INVALID", message: expect.stringContaining("text") }]);
});

test("another home root is suggested for a place for work, and never for one of the system's", () => {
  const messageFor = (entry) => problemsOf(makePlace(), entry)[0].message;
  expect(messageFor("/srv/jobs/app")).toContain("set homeRoot to /srv/jobs");
  for (const entry of ["/run/lock", "/etc/ssl/certs", "/var/lib/app", "/home/other"]) {
    expect(messageFor(entry)).not.toContain("homeRoot");
  }
});
