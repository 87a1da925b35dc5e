import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { cageIn } from "../../support/cage.js";
import { makeHome, SECRET, SYSTEM_PATH, writeFiles } from "../../support/home.js";

function cageWith({ project = {}, home = {}, config = {}, env = () => ({}) }) {
  const place = makeHome();
  writeFiles(place.project, project);
  writeFiles(place.home, home);
  return cageIn(place, config, { env: env(place) });
}

test("a run has a private XDG_RUNTIME_DIR, in which a socket with a long name fits", async () => {
  const { sh, home } = await cageWith({
    home: { "runtime/bus": "" },
    env: (place) => ({ XDG_RUNTIME_DIR: `${place.home}/runtime` }),
  });
  const bind = `python3 -c 'import socket, sys; socket.socket(socket.AF_UNIX).bind(sys.argv[1])'`;
  const { stdout } = await sh(`${bind} $XDG_RUNTIME_DIR/${"x".repeat(50)} && stat -c '%a %n' $XDG_RUNTIME_DIR`);
  const [mode, path] = stdout.trim().split(" ");
  expect([mode, path.startsWith(home), existsSync(path)]).toEqual(["700", false, false]);
});

test("pre-commit's cache stays closed while an address in it holds a login", async () => {
  const [database, gitConfig] = [".cache/pre-commit/db.db", ".cache/pre-commit/repo1/.git/config"];
  const clean = { [database]: "\0https://git.test/hooks\0", [gitConfig]: "url = https://git.test/hooks\n" };
  const { sh, home } = await cageWith({ project: { ".pre-commit-config.yaml": "" }, home: clean });
  const show = `cat ~/${database} ${home}/${gitConfig}`;
  expect(await sh(show)).toMatchObject({ stdout: Object.values(clean).join(""), warnings: [] });
  for (const file of [database, gitConfig]) {
    writeFiles(home, { ...clean, [file]: clean[file].replace("//", `//dev:${SECRET}@`) });
    const { stdout, warnings } = await sh(show);
    expect(stdout).not.toContain(SECRET);
    expect(warnings).toEqual([{ code: "ECOSYSTEM_UNPREPARED", message: expect.stringContaining(`${home}/${file}`) }]);
  }
});

test("a cache that the user keeps in the project is used as it is outside", async () => {
  const { sh, project } = await cageWith({
    project: { Gemfile: "" },
    env: (place) => ({ GEM_HOME: `${place.project}/.gems`, COREPACK_HOME: `${place.home}/corepack` }),
  });
  expect((await sh('echo "$GEM_HOME,$COREPACK_HOME"')).stdout).toBe(`${project}/.gems,\n`);
});

test("Ruby keeps its own place for gems where the project has some from git", async () => {
  const { sh, project } = await cageWith({ project: { Gemfile: "", "Gemfile.lock": "GEM\n" } });
  const show = 'echo "${GEM_HOME#$HOME}"';
  expect((await sh(show)).stdout).toBe("/.local/share/gem/home\n");
  writeFiles(project, { "Gemfile.lock": "GIT\r\n  remote: https://git.test/a\r\n" });
  expect((await sh(show)).stdout).toBe("\n");
});

test.each(["/elsewhere/store", "/", "/a/../../b"])(
  "pnpm 12's store reads as %s, which node_modules names, and lies in the run's HOME",
  async (store) => {
    const record = JSON.stringify({ packageManager: "pnpm@12.0.0", storeDir: `${store}/v11` }, undefined, 2);
    const { sh } = await cageWith({ project: { "node_modules/.modules.yaml": record } });
    const { stdout } = await sh('s=$PNPM_CONFIG_STORE_DIR; mkdir -p "$s" && echo "$s" "$(realpath "$s")" "$HOME"');
    const [spelt, real, home] = stdout.trim().split(" ");
    expect([resolve(spelt), real.startsWith(`${home}/`)]).toEqual([resolve(store), true]);
  },
);

test("a conda environment on PATH is readable, but not the others, the cache or the keys that it exports", async () => {
  const open = ["ssl/cacert.pem", "conda-meta/a.json", "etc/conda/activate.d/gdal.sh"];
  const closed = {
    "envs/other/lib/file": SECRET,
    "pkgs/urls.txt": SECRET,
    ".condarc": SECRET,
    "etc/conda/activate.d/keys.sh": `export API_TOKEN=${SECRET}-0123456789\n`,
    "conda-meta/state": `{"env_vars": {"DB_PASSWORD": "${SECRET}-0123456789"}}`,
  };
  const files = { ...closed, ...Object.fromEntries(open.map((path) => [path, "open\n"])), "bin/": "" };
  const { sh, home } = await cageWith({
    home: Object.fromEntries(Object.entries(files).map(([path, text]) => [`conda/${path}`, text])),
    env: (place) => ({ PATH: `${place.home}/conda/bin:${SYSTEM_PATH}` }),
  });
  const { stdout } = await sh(`cd ${home}/conda; cat ${[...open, ...Object.keys(closed)].join(" ")}`);
  expect(stdout).toMatch(/^(open\n){3}/);
  expect(stdout).not.toContain(SECRET);
});

test("a virtualenv can use the conda environment that made it, and its record opens nothing else", async () => {
  const roots = [".conda/envs/base-of-it", ".conda/envs/other", "work/envs/unnamed"];
  const files = roots.flatMap((root) => [
    [`${root}/conda-meta/`, ""],
    [`${root}/lib/os.py`, `${root}\n`],
  ]);
  const { sh, home, project } = await cageWith({ home: Object.fromEntries(files) });
  const readWith = async (root) => {
    writeFiles(project, { ".venv/pyvenv.cfg": `home = ${home}/${root}/bin\nversion = 3.12.0\n` });
    return (await sh(`cd ${home}; cat ${roots.map((each) => `${each}/lib/os.py`).join(" ")}`)).stdout;
  };
  expect(await readWith(roots[0])).toBe(`${roots[0]}\n`);
  expect(await readWith(roots[2])).toBe("");
});

test("Poetry's virtualenv for this project is shown, can be added to, and is not changed", async () => {
  const { sh, home, project } = await cageWith({ project: { "poetry.lock": "" } });
  const digest = createHash("sha256").update(project).digest("base64url").slice(0, 8);
  const [own, other] = [digest, "AAAAAAAA"].map((each) => `.cache/pypoetry/virtualenvs/app-${each}-py3.12`);
  const packages = `${own}/lib/python3.12/site-packages`;
  writeFiles(home, {
    [`${own}/pyvenv.cfg`]: "record ",
    [`${own}/bin/app`]: "script ",
    [`${packages}/app.pth`]: "path ",
    [`${packages}/app-1.dist-info/direct_url.json`]: "editable ",
    [`${packages}/app-1.dist-info/RECORD`]: "full paths ",
    [`${packages}/one.py`]: "one ",
    [`${other}/lib/python3.12/site-packages/two.py`]: "other ",
  });
  const { stdout } = await sh(`echo -n 'new ' >~/${packages}/new.py; echo -n 'mine ' >>~/${own}/bin/app
    echo -n 'again ' >>~/${packages}/app.pth; echo bad >>~/${packages}/one.py
    cat ~/${own}/pyvenv.cfg ~/${own}/bin/app ~/${packages}/{*/*,*.pth,*.py} ${home}/${own}/bin/app
    cat {~,${home}}/${other}/lib/python3.12/site-packages/two.py`);
  expect(stdout).toBe("record script mine editable path again new one script ");
});

test("a version manager is found where XDG_DATA_HOME has moved it", async () => {
  const { sh } = await cageWith({
    home: { "data/mise/installs/jq": "moved" },
    env: (place) => ({ XDG_DATA_HOME: `${place.home}/data` }),
  });
  expect((await sh("cat $MISE_DATA_DIR/installs/jq")).stdout).toBe("moved");
});
