import { mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { cageIn } from "../../support/cage.js";
import { makeHome, SECRET, writeFiles } from "../../support/home.js";

const NETWORK = { network: { allow: ["firm.invalid"] } };
const SCOPE = "@firm:registry=https://firm.invalid/npm/";

function homeWith(files) {
  const place = makeHome();
  writeFiles(place.home, files);
  return place;
}

async function run(place, script, config = {}, env = {}) {
  const { stdout, warnings } = await (await cageIn(place, { ...NETWORK, ...config }, { env })).sh(script);
  const told = warnings.flatMap(({ code, message }) => (code === "NOT_INHERITED" ? message : []));
  return {
    out: String(stdout)
      .replace(/^#.*\n/gm, "")
      .trim(),
    told: told.join("\n"),
  };
}

test.each([
  [
    ".npmrc",
    `\ufeff${SCOPE} ; ours\r\n//firm.invalid/:_authToken=${SECRET}\r\nignore-scripts`,
    `${SCOPE}\nignore-scripts=true`,
  ],
  [".config/pnpm/rc", `registry="https://me:${SECRET}@firm.invalid/"`, "registry=https://firm.invalid/"],
  [
    ".yarnrc",
    `"@firm:registry" "https://firm.invalid/"\n"//firm.invalid/:_authToken" ${SECRET}\n`,
    `"@firm:registry" "https://firm.invalid/"`,
  ],
  [
    ".yarnrc.yml",
    `plugins:\n- path: a\n  spec: b\nnpmScopes:\n  firm:\n    npmAuthToken: ${SECRET}\n    npmRegistryServer: "https://firm.invalid" # ours\n`,
    "npmScopes:\n  firm:\n    npmRegistryServer: https://firm.invalid",
  ],
  [
    ".pip/pip.conf",
    `[global]\nproxy = me:${SECRET}@proxy\nextra-index-url =\n  https://${SECRET}@firm.invalid/a\n  https://firm.invalid/b\n`,
    "[global]\nextra-index-url = \n    https://firm.invalid/a\n    https://firm.invalid/b",
  ],
  [
    ".config/uv/uv.toml",
    `[[index]]\nurl = 'https://me:${SECRET}@firm.invalid/a' # ours\ndefault = true\n[[index]]\nurl = "https://firm.invalid/b"`,
    `[[index]]\nurl = "https://firm.invalid/a"\ndefault = true\n\n[[index]]\nurl = "https://firm.invalid/b"`,
  ],
  [
    ".cargo/config.toml",
    `[build]\nrustflags = [\n "-C", # one\n]\n[registries]\nfirm = { index = "sparse+https://firm.invalid/", token = "${SECRET}" }`,
    `[registries.firm]\nindex = "sparse+https://firm.invalid/"`,
  ],
])("the mappings of %s are carried without its tokens", async (file, text, carried) => {
  expect(await run(homeWith({ [file]: text }), `cat ~/${file}`)).toEqual({ out: carried, told: "" });
});

test("variables and Go's file arrive as variables, without logins", async () => {
  const place = homeWith({ ".config/go/env": `GOPRIVATE=firm.invalid/*\nGONOSUMDB=old\nGOAUTH=${SECRET}\n` });
  const env = {
    GONOSUMDB: "new",
    GOPROXY: `https://me:${SECRET}@firm.invalid,direct`,
    PIP_INDEX_URL: "https://a.invalid",
  };
  const { out } = await run(place, "env", { env: { set: { PIP_INDEX_URL: "mine" } } }, env);
  expect(out).not.toContain(SECRET);
  expect(out.split("\n")).toEqual(
    expect.arrayContaining(["GOPRIVATE=firm.invalid/*", "GONOSUMDB=new", "PIP_INDEX_URL=mine"]),
  );
  expect(out).toMatch(/^GOPROXY=.*https:\/\/firm\.invalid,direct$/m);
});

test.each(["aB3dE5fG7hI9jK1lM3nO5pQ7", "${FIRM_TOKEN}", `?token=${SECRET}`])(
  "an address that ends in %s leads nowhere, and not to the public registry",
  async (token) => {
    const { out, told } = await run(homeWith({ ".npmrc": SCOPE + token }), "cat ~/.npmrc", {}, { FIRM_TOKEN: SECRET });
    expect(out).toBe("@firm:registry=https://left-out-by-runcage.invalid/");
    expect(told).toMatch(/@firm:registry in \S+ may have a credential/);
  },
);

test("a project's .npmrc that is closed for its token still maps its scopes", async () => {
  const text = `${SCOPE}\n_authToken=${SECRET}\n`;
  const place = homeWith({ "projects/app/.npmrc": text, "projects/app/services/api/.npmrc": text });
  const { out, told } = await run(place, "cat .npmrc ~/.npmrc");
  expect(out).toBe(SCOPE);
  expect(told).toContain("services/api/.npmrc is closed");
});

test("mappings that are not carried are named", async () => {
  const place = homeWith({ ".npmrc": SCOPE });
  const refused = (cause) => ({ out: "", told: expect.stringContaining(cause) });
  expect(await run(place, "cat ~/.npmrc")).toEqual({ out: SCOPE, told: "" });
  expect(await run(place, "cat ~/.npmrc", { inherit: [] })).toEqual(refused("is not inherited"));
  expect(await run(place, "cat ~/.npmrc", { secrets: ["~/.npmrc"] })).toEqual(refused("is listed under secrets"));
  writeFiles(place.home, { ".npmrc": "", ".yarnrc.yml": "npmScopes: { firm: [ }" });
  expect(await run(place, "cat ~/.npmrc")).toEqual(refused("could not be understood"));
});

test("a file that a run could have written maps nothing", async () => {
  const place = homeWith({ "projects/app/settings": SCOPE });
  symlinkSync(`${place.project}/settings`, `${place.home}/.yarnrc`);
  writeFiles(place.project, { settings: 'registry "https://firm.invalid/"' });
  expect(await run(place, "cat ~/.yarnrc")).toEqual({ out: "", told: expect.stringContaining("written by a run") });
});

test("the copy follows the user's file from run to run, and keeps what was added inside", async () => {
  const place = homeWith({ ".npmrc": SCOPE });
  await run(place, "printf color=false >> ~/.npmrc");
  writeFiles(place.home, { ".npmrc": "registry=https://new.invalid/" });
  expect((await run(place, "cat ~/.npmrc")).out).toBe("color=false\nregistry=https://new.invalid/");
  rmSync(`${place.home}/.npmrc`);
  expect((await run(place, "cat ~/.npmrc")).out).toBe("color=false");
});

test("a link that a run leaves in its HOME leads no copy elsewhere, and brings nothing in", async () => {
  const place = makeHome();
  mkdirSync(`${place.home}/elsewhere`);
  await run(place, `ln -s ${place.home}/elsewhere ~/.pip; ln -s ${place.home}/notes/todo.txt ~/.npmrc`);
  writeFiles(place.home, { ".npmrc": SCOPE, ".pip/pip.conf": "[global]\nindex-url = https://firm.invalid/" });
  const { out, told } = await run(place, "cat ~/.npmrc");
  expect(readdirSync(`${place.home}/elsewhere`)).toEqual([]);
  expect(readFileSync(`${place.home}/notes/todo.txt`, "utf8")).toBe("buy milk\n");
  expect(out).toBe("");
  expect(told).toMatch(/\.npmrc is in their way.*pip\.conf is in their way/);
});

test("a tool that searches above the project finds the real files empty, and any other is refused", async () => {
  const place = homeWith({ ".npmrc": `${SCOPE}\n_auth=${SECRET}`, ".cargo/config.toml": "[build]\njobs = 1\n" });
  const read = (name, file) => `(exec -a ${name} cat ${place.home}/${file}); echo $?`;
  const script = [read("yarn", ".npmrc"), read("cat", ".npmrc"), read("cargo", ".cargo/config.toml")].join("\n");
  expect(await run(place, script)).toEqual({ out: "0\n1\n0", told: expect.stringContaining("Only the registries of") });
  expect((await run(place, script, { inherit: [] })).out).toBe("1\n1\n1");
});

test.each([
  [".yarnrc.yml", "a flow map", 'npmScopes: { firm: { npmRegistryServer: "https://firm.invalid/npm/" } }\n'],
  [".yarnrc.yml", "an anchor", "x: &ours\n  npmRegistryServer: https://firm.invalid/npm/\nnpmScopes:\n  firm: *ours\n"],
  [
    ".config/uv/uv.toml",
    "a date with a space",
    'exclude-newer = 2026-01-01 00:00:00Z\n[[index]]\nurl = "https://firm.invalid/npm/"\n',
  ],
])("the registries of %s come along from a file with %s", async (file, _, text) => {
  expect(await run(homeWith({ [file]: text }), `cat ~/${file}`)).toEqual({
    out: expect.stringContaining("https://firm.invalid/npm/"),
    told: "",
  });
});
