import { randomBytes } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cageIn } from "../../support/cage.js";
import { startForge, TOKEN } from "../../support/forge.js";
import { makeHome, writeFiles } from "../../support/home.js";
import { serve } from "./fixture.js";

const MAIN = "refs/heads/main";

/** The real git, in a cage. `sh` runs a script in a project whose origin is the forge. `proxy.denials()` gives the proxy's. */
async function setUpGit({ place = makeHome(), names, remotes = [], token = TOKEN, ...access } = {}) {
  const forge = await startForge(place, names);
  const git = { url: forge.url(), tokenEnv: "FORGE_TOKEN", push: ["agent/*"], ...access };
  for (const [at, url] of [git.url, ...remotes].entries()) place.git("remote", "add", at ? `r${at}` : "origin", url);
  const caged = await cageIn(place, { git }, { env: { FORGE_TOKEN: token } });
  const denials = [];
  const sh = async (script) => {
    const result = await caged.sh(`set -e; ${script}`);
    denials.push(...result.denials.filter(({ operation }) => operation === "push" || operation === "connect"));
    return { ...result, all: result.stdout + result.stderr };
  };
  return { ...place, forge, proxy: { denials: () => denials }, sh };
}

const rulesOf = (proxy) => proxy.denials().map(({ rule }) => rule);

test("git fetches, and pushes an allowed branch, small or large, with options and from a shallow clone", async () => {
  const { sh, forge, proxy, project } = await setUpGit();
  writeFiles(project, { large: randomBytes(3 * 1024 ** 2) });
  const { all, exitCode } =
    await sh(`git fetch origin; git commit --allow-empty -m one; git push origin HEAD:agent/small
    git add large; git commit -m two; git push -o ci.skip origin HEAD:agent/déep/large
    git clone --depth 1 -b agent/small ${forge.url()} $TMPDIR/shallow; cd $TMPDIR/shallow
    git commit --allow-empty -m three; git push origin HEAD:agent/shallow; cat .git/config; git config -l`);
  expect(exitCode, all).toBe(0);
  const pushed = ["déep/large", "shallow", "small"].map((name) => `refs/heads/agent/${name}`);
  expect([await forge.refs(), proxy.denials()]).toEqual([[...pushed, MAIN], []]);
  expect(all).toContain(`url = ${forge.url()}`);
  expect(all).not.toContain(TOKEN);
});

test.each([
  [
    "a branch outside the list",
    "HEAD:other",
    "push-not-allowed",
    "only to refs/heads/agent/*, not to refs/heads/other",
  ],
  ["a tag", "HEAD:refs/tags/agent/v1", "push-not-allowed", "not to refs/tags/agent/v1"],
  ["a deletion", ":agent/old", "push-deletes", "cannot delete refs/heads/agent/old"],
  ["an option that merges", "-o merge_request.auto_merge", "push-option", "known to be harmless"],
])("a push with %s is refused whole, and git says why", async (_, more, rule, reason) => {
  const { sh, forge, proxy, project } = await setUpGit();
  await forge.git("app", "branch", "agent/old");
  writeFiles(project, { large: randomBytes(2 * 1024 ** 2) });
  const { all, exitCode } = await sh(`git add large; git commit -qm work; git push origin HEAD:agent/fine ${more}`);
  expect(await forge.refs()).toEqual(["refs/heads/agent/old", MAIN]);
  expect([exitCode, all]).toEqual([1, expect.stringContaining(reason)]);
  expect(proxy.denials()).toMatchObject([{ operation: "push", rule }]);
  expect(forge.requests.map(({ method }) => method)).toEqual(["GET"]);
});

test("a signed push is judged by the commands in its certificate", async () => {
  const { sh, forge, project } = await setUpGit();
  const signature = "-----BEGIN PGP SIGNATURE-----\n\nbWFkZS11cA==\n-----END PGP SIGNATURE-----";
  writeFiles(project, {
    sign: `#!/bin/sh\ncat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo '${signature}'`,
  });
  const push = `git -c gpg.program=${project}/sign push --signed -o ci.skip origin`;
  expect((await sh(`${push} HEAD:agent/signed; ${push} HEAD:other`)).all).toContain("not to refs/heads/other");
  expect(await forge.refs()).toEqual(["refs/heads/agent/signed", MAIN]);
});

test("a SHA-256 repository is pushed to under the same rules", async () => {
  const place = makeHome();
  rmSync(join(place.project, ".git"), { recursive: true });
  place.git("init", "-q", "--object-format=sha256");
  place.git("commit", "--allow-empty", "-m", "start");
  const { sh, forge, proxy } = await setUpGit({ place });
  await sh("git push origin HEAD:agent/work; git push origin :agent/work");
  expect([await forge.refs(), rulesOf(proxy)]).toEqual([["refs/heads/agent/work", MAIN], ["push-deletes"]]);
});

test("without a list of branches, git can fetch and is told that it cannot push", async () => {
  const { sh, forge, proxy } = await setUpGit({ push: [] });
  expect((await sh("git fetch origin; git push origin HEAD:agent/work")).all).toMatch(
    /remote error: runcage: .*may only fetch/,
  );
  expect([await forge.refs(), rulesOf(proxy)]).toEqual([[MAIN], ["push-not-allowed"]]);
});

test("every spelling of the repository leads to the proxy, and no neighbour does", async () => {
  const used = ["ssh://gitea@forge.test:2222/firm/app.git", "https://dev@forge.test/firm/app", "forge.test:/firm/app"];
  const elsewhere = ["https://forge.test:8443/firm/app", "git@other.test:firm/app", "https://forge.test/firm/other"];
  const url = "https://forge.test/firm/app.git";
  const { sh } = await setUpGit({ url, names: [], remotes: [...used, ...elsewhere] });
  const resolved = async (urls) =>
    (await sh(urls.map((one) => `git ls-remote --get-url ${one}`).join("\n"))).stdout.trim();
  const bare = ["https://forge.test/firm/app", "git@forge.test:firm/app", "ssh://git@forge.test/firm/app"];
  const same = [...bare, ...bare.map((one) => `${one}.git`), ...used];
  expect(await resolved(same)).toBe(same.map((one) => (one.endsWith(".git") ? url : bare[0])).join("\n"));
  const others = [
    ...elsewhere,
    ...bare.flatMap((one) => ["-two.git", "2", ".js", ".github.io"].map((end) => one + end)),
  ];
  expect(await resolved(others)).toBe(others.join("\n"));
});

test("a token that the forge rejects is named, and git asks for no password", async () => {
  const { sh } = await setUpGit({ token: "made-up-but-wrong" });
  expect((await sh("git fetch origin")).all).toMatch(/remote error: runcage: .*did not accept the token.*FORGE_TOKEN/);
});

test("a redirect is not followed, by the proxy or by git", async () => {
  const other = await serve();
  const location = `http://127.0.0.1:${other.port}/${TOKEN}/info/refs`;
  const moved = await serve((_, response) => response.writeHead(301, { location }).end());
  const { sh } = await setUpGit({ url: `http://127.0.0.1:${moved.port}/firm/app`, names: [] });
  expect((await sh("git fetch origin")).all).toContain(`redirects to http://127.0.0.1:${other.port}/*****`);
  expect(other.sockets).toEqual([]);
});

test("git is told why a push of too many refs is refused", async () => {
  const { sh, forge, project, git } = await setUpGit();
  const commit = git("rev-parse", "HEAD");
  const refs = Array.from({ length: 550 }, (_, at) => `${commit} refs/heads/agent/${"xxxxxxxxx/".repeat(200)}${at}\n`);
  writeFiles(project, { ".git/packed-refs": refs.join("") });
  const { all } = await sh("git push origin 'refs/heads/agent/*' 2>&1 | grep -v xxx");
  expect([all, await forge.refs()]).toEqual([expect.stringContaining("list of refs is longer than"), [MAIN]]);
});

test("commits and messages name the forge, and never the proxy", async () => {
  const { sh, forge, git } = await setUpGit();
  const theirs = await forge.git("app", "commit-tree", "-p", "main", "-m", "theirs", "main^{tree}");
  await forge.git("app", "update-ref", MAIN, theirs);
  const { all, exitCode } = await sh(`git commit -q --allow-empty -m mine; git pull --no-rebase --no-edit origin main
    git push origin HEAD:agent/work; git remote -v; git remote show origin; cat .git/FETCH_HEAD; git reflog
    git submodule status; git clone -q ${forge.url()} $TMPDIR/copy; cat $TMPDIR/copy/.git/{config,logs/HEAD}`);
  expect(exitCode, all).toBe(0);
  expect(git("log", "-1", "--format=%s")).toBe(`Merge branch 'main' of ${forge.url().replace(/.git$/, "")}`);
  expect(all).toContain(`To ${forge.url()}`);
  expect(new Set(all.match(/127\.0\.0\.1:\d+/g))).toEqual(new Set([`127.0.0.1:${forge.port}`]));
});

test("a URL with a login of its own in it leads to the proxy too", async () => {
  const { sh, forge } = await setUpGit();
  expect((await sh(`git ls-remote ${forge.url().replace("//", "//dev:stale@")}`)).stdout).toContain(MAIN);
});

test("a repository that the forge lacks gets one line, with the forge's URL", async () => {
  const { sh, forge } = await setUpGit({ names: [] });
  expect((await sh("git fetch origin")).stderr).toBe(`fatal: remote error: runcage: ${forge.url()} answered 404.\n`);
});

test("a server that is no forge gets one line, with its own URL", async () => {
  const url = `http://127.0.0.1:${(await serve()).port}/firm/app`;
  const { sh } = await setUpGit({ url, names: [] });
  expect((await sh("git fetch origin")).stderr).toMatch(`fatal: remote error: runcage: ${url} did not answer as a git`);
});
