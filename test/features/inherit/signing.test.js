import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { cageIn } from "../../support/cage.js";
import { makeHome, writeFiles } from "../../support/home.js";

const COMMIT = "git commit -q --allow-empty -m mine";

/** A user who signs with `key`, by a setting of this scope. */
function signer(scope, key = ".ssh/signing") {
  const place = makeHome();
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", `${place.home}/${key}`]);
  const settings = { "gpg.format": "ssh", "user.signingkey": `${place.home}/${key}`, "commit.gpgsign": "true" };
  for (const setting of Object.entries(settings)) place.git("config", scope, ...setting);
  return place;
}

async function unsigned(place, script, config) {
  const { warnings } = await (await cageIn(place, config)).sh(script);
  return warnings.flatMap(({ code, message }) => (code === "GIT_UNSIGNED" ? message : [])).join("\n");
}

test.each(["--global", "--local"])(
  "with signing set by %s, a commit succeeds and is said to be unsigned",
  async (scope) => {
    const place = signer(scope);
    const told = await unsigned(place, `${COMMIT}; exit 3`);
    expect(place.git("log", "-1", "--format=%s")).toBe("mine");
    expect(told).toContain(`commit ${place.git("rev-parse", "--short=12", "HEAD")} in ${place.project}`);
  },
);

test("a run that makes no commit hears nothing of signing", async () => {
  const place = signer("--global");
  expect(await unsigned(place, "git switch -qc other; echo x >> README; git stash -q; git tag plain")).toBe("");
  expect(place.git("stash", "list")).toContain("other");
});

test("a repository that turns signing off hears nothing of it", async () => {
  const place = signer("--global");
  place.git("config", "commit.gpgsign", "false");
  expect(await unsigned(place, COMMIT)).toBe("");
  expect(place.git("log", "-1", "--format=%s")).toBe("mine");
});

test("a tag is said to be unsigned where the condition for signing holds", async () => {
  const place = makeHome();
  writeFiles(place.home, { signing: "[tag]\ngpgSign\n" });
  place.git("config", "--global", "includeIf.onbranch:release.path", "~/signing");
  expect(await unsigned(place, "git tag -m one v1")).toBe("");
  expect(await unsigned(place, "git switch -qc release; git tag -m two v2")).toContain(": tag v2 in");
});

test("a repository signs with a key that the run was given", async () => {
  const place = signer("--local", "projects/app/agent-signer");
  expect(await unsigned(place, COMMIT, { notSecret: ["agent-signer"] })).toBe("");
  expect(place.git("cat-file", "commit", "HEAD")).toContain("gpgsig");
});
