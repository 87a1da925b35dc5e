import { createHash } from "node:crypto";
import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { verifyReport } from "../../../src/index.js";
import { failure, withRepository } from "./support.js";

const SUBMODULE = `git init -qb main ../dep; (cd ../dep; echo old | tee x >y; git add -A; git commit -qm old
  echo newer >y; git commit -qam newer; git bundle create -q ../app/dep.bundle main; git reset -q --hard HEAD~)
  git -c protocol.file.allow=always submodule -q add ../dep dep; git add -A; git commit -qm dep`;
const FILL = "git clone -qb main dep.bundle dep; git -C dep checkout -q HEAD~";

async function setUp(prepare) {
  const place = await withRepository(prepare);
  const made = await place.checkout();
  const counts = async () => {
    const patch = await made.diff();
    return patch.length === 0 ? "" : place.outside("git apply --numstat | xargs", place.project, patch).trim();
  };
  const apply = async (then) => place.outside(`git apply; ${then}`, place.project, await made.diff());
  return { ...place, made, counts, apply, work: (script) => place.inside(made, script) };
}

test.each(["* text=auto", "* text", "*.txt eol=lf", "*.txt text eol=crlf", ""])(
  "under the attributes %j, files that were committed with CRLF keep it",
  async (attributes) => {
    const { work, counts, apply } = await setUp(`printf 'a\\r\\nb\\r\\n' | tee edited.txt >touched.txt; git add -A
      git commit -qm crlf; echo '${attributes}' >.gitattributes; git add .gitattributes; git commit -qm attributes`);
    await work("printf 'c\\r\\n' >>edited.txt; touch -d 2001-01-01 touched.txt");
    expect(await counts()).toBe("1 0 edited.txt");
    expect(await apply("cat edited.txt")).toBe("a\r\nb\r\nc\r\n");
  },
);

test("a file that git checks out with CRLF is LF in the patch, as it was committed", async () => {
  const { work, made, counts } = await setUp("echo 'a text eol=crlf' >.gitattributes; git add -A; git commit -qm eol");
  await work("grep -q $'\\r' a; printf 'more\\r\\n' >>a");
  expect(await counts()).toBe("1 0 a");
  expect(String(await made.diff())).not.toContain("\r");
});

test.each([
  ["left alone", "true", ""],
  ["only checked out", FILL, ""],
  ["written to while empty", "echo new >dep/new", "1 0 dep/new"],
  ["checked out and edited", `${FILL}; echo more >>dep/x; rm dep/y`, "1 0 dep/x 0 1 dep/y"],
  ["committed to", `${FILL}; echo more >>dep/x; git -C dep commit -qam fix; git add dep`, "1 1 dep 1 0 dep/x"],
  ["moved while empty", `git update-index --cacheinfo 160000,${"1".repeat(40)},dep`, "1 1 dep"],
  ["removed", "rmdir dep", "0 1 dep"],
  ["replaced with a file", "rmdir dep; echo text >dep", "0 1 dep 1 0 dep"],
  ["replaced with files", "git rm -q --cached dep; echo own >dep/x; git add dep/x", "0 1 dep 1 0 dep/x"],
])("the patch tells of a submodule that was %s", async (_, script, expected) => {
  const { work, counts, made } = await setUp(SUBMODULE);
  await work(script);
  expect(await counts()).toBe(expected);
  await made.mark();
  expect(await counts()).toBe("");
});

test("work in a submodule applies to the original, also after a mark", async () => {
  const { work, made, apply } = await setUp(SUBMODULE);
  await made.mark();
  await work(`${FILL}; echo more >>dep/x; git -C dep commit -qam fix; git add dep`);
  expect(await apply("cat dep/x")).toBe("old\nmore\n");
  await made.mark();
  await work("rm -rf dep/.git; echo last >>dep/x");
  expect(await apply("cat dep/x")).toBe("old\nmore\nlast\n");
});

test("a file whose name git refuses is named, and not left out", async () => {
  const { work, made } = await setUp();
  await work("mkdir .GIT; echo text >.GIT/file");
  await expect(made.diff()).rejects.toMatchObject(failure("GIT_FAILED", ".GIT/file"));
});

test("a mark is the base of later patches, until a reset", async () => {
  const { work, made, counts, cage } = await setUp();
  await made.mark();
  await work("echo installed | tee lock >>a; rm tool");
  await made.mark();
  expect(await counts()).toBe("");
  await work("echo fix >>lock; echo lock >>.gitignore; git checkout -q a; rm -rf .git");
  expect(await counts()).toBe("1 0 .gitignore 0 1 a 1 0 lock");
  expect(await (await cage.checkout({ id: made.id })).diff()).toEqual(await made.diff());
  await made.reset();
  expect(await counts()).toBe("");
  await work("echo fix >>a");
  expect(await counts()).toBe("1 0 a");
});

test("a job commits as the user, and as runcage where the user has no identity", async () => {
  const { sh, made, home } = await setUp();
  const author = async () =>
    (await sh("git commit -qm x --allow-empty && git log -1 --format='%an %ae'", { checkout: made })).stdout;
  expect(await author()).toMatch(/^(?!runcage).+@/);
  rmSync(`${home}/.gitconfig`);
  expect(await author()).toBe("runcage job@runcage.invalid\n");
});

test("a report signs the digest of the patch if it is asked to", async () => {
  const { sh, made, stateDir } = await setUp();
  const asked = { checkout: made, patchDigest: true };
  const result = await sh("echo more >>a; printf '\\0' >bytes", asked);
  const digest = createHash("sha256").update(await made.diff());
  expect(result.patchDigest).toBe(`sha256:${digest.digest("hex")}`);
  expect((await verifyReport(result, { stateDir })).ok).toBe(true);
  expect((await verifyReport({ ...result, patchDigest: "sha256:0" }, { stateDir })).ok).toBe(false);
  expect(await sh("true", { checkout: made })).not.toHaveProperty("patchDigest");
  const { warnings } = await sh("mkfifo lib/.gitignore", asked);
  expect(warnings).toContainEqual(failure("EVIDENCE_INCOMPLETE", "lib/.gitignore"));
  await expect(sh("true", { patchDigest: true })).rejects.toMatchObject(failure("CONFIG_INVALID", "needs a checkout"));
});
