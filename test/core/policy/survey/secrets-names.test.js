import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { explain } from "../../../../src/index.js";
import { expectAccess, furnish, pathIn, warningOf } from "../../../support/access.js";
import { cageIn } from "../../../support/cage.js";
import { makeHome, SECRET, SYSTEM_PATH } from "../../../support/home.js";

const TOOLS = { profile: "tools", writeAllowlist: ["~/projects/app"] };
const SECRETS = [
  [".env", "services/api/.env", "a/.env.local", "a/b/c/d/e/prod.env", "a/.ENV", "a/.env.bak", "a/.env.local~"],
  ["deploy/id_rsa", "deploy/server.key", "deploy/privkey.pem", "deploy/store.p12", "deploy/release.jks"],
  ["a/credentials.json", "a/token.json", "a/.github_token", "a/api_token.txt", "secrets/db", "a/.ssh/config"],
].flat();
const HARMLESS = [
  [".env.example", "a/.env.sample", "a/secrets.py", "deploy/id_rsa.pub", "a/tokenizer.json", "a/environment.ts"],
  ["src/secrets/index.js", "python/.env/pyvenv.cfg", "python/.env/bin/activate", "node_modules/x/test.key"],
].flat();

test.each([
  ["the workspace", {}],
  ["an allowlisted directory", TOOLS],
])("secret names are closed at any depth of %s, and their look-alikes are not", async (_, config) => {
  const place = furnish(makeHome(), { files: [...SECRETS, ...HARMLESS] });
  const byContent = {
    ".npmrc": `//registry.invalid/:_authToken=${SECRET}\n`,
    "a/tls.pem": "-----BEGIN PRIVATE KEY-----",
  };
  const without = { "a/.npmrc": "_authToken=${NPM_TOKEN}\n", "a/cacert.pem": "-----BEGIN CERTIFICATE-----" };
  furnish(place, { files: { ...byContent, ...without } });
  await expectAccess(await cageIn(place, config), {
    closed: [...SECRETS, ...Object.keys(byContent)],
    writable: [...HARMLESS, ...Object.keys(without)],
  });
});

test("a read root or a toolchain does not open a secret beneath it, nor one that it names", async () => {
  const closed = [
    "~/notes/deep/.env",
    "~/notes/deep/.aws/config",
    "~/kit/bin/.env",
    "~/kit/lib/signing.key",
    "~/.cargo/credentials.toml",
    "~/a.key",
  ];
  const readOnly = ["~/notes/todo.txt", "~/kit/bin/tool", "~/kit/lib/data", "~/.cargo/config.toml", "~/a.txt"];
  const place = furnish(makeHome(), { files: [...closed, ...readOnly] });
  const env = { PATH: `${place.home}/kit/bin:${place.home}/.cargo:${SYSTEM_PATH}` };
  const caged = await cageIn(place, { read: ["~/notes", "~/a.key", "~/a.txt"] }, { env });
  expect(warningOf(await expectAccess(caged, { closed, readOnly }), "NO_EFFECT")).toMatch(/a\.key.*notSecret/);
});

test("notSecret lifts a match by name, and never a listed place", async () => {
  const place = furnish(makeHome(), {
    files: ["test/fixtures/a.key", "test/b.key", "test/fixtures/login.key"],
    symlinks: { "~/.netrc": "test/fixtures/login.key" },
  });
  await expectAccess(await cageIn(place, { notSecret: ["test/fixtures/*.key"] }), {
    writable: ["test/fixtures/a.key"],
    closed: ["test/b.key", "test/fixtures/login.key"],
  });
});

test("a name that notSecret spells out can be made beside a secret, and no other", async () => {
  const place = makeHome();
  const config = { notSecret: [".env.test", `${place.project}/services/api/.env.\\[ci\\]`] };
  const names = [".env.test", "services/api/.env.[ci]", ".env.local", "services/api/.env.test"];
  const verdicts = await explain(config, names, { cwd: place.project, env: place.env });
  expect(verdicts.map(({ write }) => write)).toEqual([true, true, false, false]);
  const { cage } = await cageIn(place, config);
  const { stdout } = await cage.run([
    "sh",
    "-c",
    'for name; do echo "$name" > "$name" && cat "$name"; done',
    "sh",
    ...names,
  ]);
  expect(stdout).toBe(".env.test\nservices/api/.env.[ci]\n");
});

test("a secret that is a symlink closes its target", async () => {
  const closed = ["src/login", "src/vars", "vault/kube/config", "src/deploy", "src/far"];
  const symlinks = {
    "~/.netrc": "src/login",
    "a/.env": "src/vars",
    "~/.kube": "vault/kube",
    "~/.ssh/deploy": "src/deploy",
    "~/.pgpass": "src/near",
    "src/near": "src/far",
    "~/.bash_history": "/dev/null",
  };
  const place = furnish(makeHome(), { files: closed, symlinks });
  await expectAccess(await cageIn(place), { closed: [...closed, "src/near"], writable: ["src/main.c", "/dev/null"] });
});

test("another hard link to a secret is closed", async () => {
  const hardLinks = { "src/copy": ".env", "src/key": "~/.ssh/id_ed25519", "node_modules/x/y": "~/.netrc" };
  const place = furnish(makeHome(), { hardLinks: { ...hardLinks, "~/notes/copy": ".env", "src/twin": "README" } });
  await expectAccess(await cageIn(place, TOOLS), {
    closed: [...Object.keys(hardLinks), "~/notes/copy"],
    writable: ["src/twin", "README"],
  });
});

test.each(["project", "tools"])(
  "in %s, a dotfile that is a secret stays one though the shell sources it",
  async (profile) => {
    const place = furnish(makeHome(), {
      files: {
        "~/.secrets": SECRET,
        "src/vars": SECRET,
        "src/aliases": "",
        "~/.bashrc": ". ~/.secrets; . ~/.env; . ~/.netrc",
      },
      symlinks: { "~/.env": "src/vars", "~/.aliases": "src/aliases" },
    });
    await expectAccess(await cageIn(place, profile === "tools" ? TOOLS : {}), {
      closed: ["~/.secrets", "~/.netrc", "~/.env", "src/vars"],
      readOnly: ["src/aliases"],
    });
  },
);

test("a secret made between two runs is closed in the second", async () => {
  const caged = await cageIn(furnish(makeHome(), { files: ["lib/deep/index.js", "lib/vars"] }));
  await expectAccess(caged, { writable: ["lib/deep/index.js", "lib/vars"] });
  furnish(caged, { files: ["lib/deep/.env"], symlinks: { "~/.pgpass": "lib/vars" } });
  await expectAccess(caged, { closed: ["lib/deep/.env", "lib/vars"], writable: ["lib/deep/index.js"] });
});

test("a directory that cannot be searched, or lies too deep, is closed with a warning", async () => {
  const deep = "d/".repeat(140);
  const place = furnish(makeHome(), { files: ["blind/.env", "blind/plain", `${deep}.env`, "d/d/plain"] });
  chmodSync(pathIn(place, "blind"), 0o300);
  const closed = ["blind/.env", "blind/plain", `${deep}.env`];
  const result = await expectAccess(await cageIn(place), { closed, writable: ["d/d/plain"] });
  expect(warningOf(result, "UNSURVEYED")).toMatch(/could not be searched.*Make it readable/);
});

test("names with newlines or invalid UTF-8 hide no secret and lose no file", async () => {
  const place = makeHome();
  const bytes = (name) => Buffer.from(`${place.project}/odd/${name}`, "latin1");
  for (const directory of ["two\nlines", "bad\xff\xfe", "-n *"]) {
    mkdirSync(bytes(directory), { recursive: true });
    for (const name of [".env", "\xe9\n.key"]) writeFileSync(bytes(`${directory}/${name}`), SECRET);
    writeFileSync(bytes(`${directory}/plain\xff`), "plain ");
  }
  const { sh } = await cageIn(place);
  const { stdout } = await sh(
    'export LC_ALL=C; cat odd/*/.env odd/*/*; for f in odd/*/p*; do : >> "$f" && printf w; done',
  );
  expect(stdout).toBe("plain plain plain www");
});

test("FIFOs and symlink loops under the names that the survey reads do not hold it up", async () => {
  const fifos = [".npmrc", "a/cert.pem", "a/.git", "b/.git/config", "b/.git/commondir", ".git/index", "~/.profile"];
  const loops = {
    "c/.env": "c/.env",
    "c/.git": "c/loop",
    "c/loop": "c/.git",
    "~/.zshrc": "~/.zshrc",
    "~/.kube": "~/.kube",
  };
  const place = furnish(makeHome(), { files: ["a/", "b/.git/", "c/plain"], symlinks: { ...loops, "c/up": "." } });
  const paths = fifos.map((name) => pathIn(place, name));
  execFileSync("rm", ["-f", ...paths]);
  execFileSync("mkfifo", paths);
  await expectAccess(await cageIn(place), { closed: [".env", "c/up/.env"], writable: ["c/plain"] });
});
