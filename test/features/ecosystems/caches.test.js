import { mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { ECOSYSTEMS_SCHEMA } from "../../../src/features/ecosystems/schema.js";
import { cageIn } from "../../support/cage.js";
import { makeHome, SECRET, writeFiles } from "../../support/home.js";

const CRATES = ".cargo/registry/cache/index-1";
const INDEX = ".cargo/registry/index/index-1/.cache/wo/rd/word";
const WRAPPER = ".gradle/wrapper/dists/gradle-8-bin/hash";

function homeWith(files, config, env) {
  const place = makeHome();
  writeFiles(place.project, { "crates/app/Cargo.toml": "", "pom.xml": "", "build.xml": "", gradlew: "" });
  writeFiles(place.home, files);
  return cageIn(place, config, { env });
}

test("each kind of download can be read from where its tool looks, and cannot be changed", async () => {
  const seenAt = {
    "go/pkg/mod/cache/download/m/@v/v1.zip": "$(cut -d, -f1 <<<${GOPROXY#file://})/m/@v/v1.zip",
    [`${CRATES}/word-1.crate`]: `~/${CRATES}/word-1.crate`,
    ".m2/repository/a/a.jar": "${RUNCAGE_MAVEN_REPOSITORY#file://}/a/a.jar",
    ".gradle/caches/modules-2/a.jar": "$GRADLE_RO_DEP_CACHE/modules-2/a.jar",
    [`${WRAPPER}/gradle-8/lib.jar`]: `~/${WRAPPER}/gradle-8/lib.jar`,
    ".ant/lib/junit.jar": "~/.ant/lib/junit.jar",
    ".cache/ms-playwright/chromium-1/chrome": "~/.cache/ms-playwright/chromium-1/chrome",
  };
  const paths = Object.keys(seenAt);
  // Start-up protection covers these places too, which would hide a grant that is too wide.
  const { sh, home } = await homeWith(
    {
      ...Object.fromEntries(paths.map((path) => [path, "good\n"])),
      [`${WRAPPER}/gradle-8-bin.zip.lck`]: "",
    },
    { protectStartup: false },
  );
  const { stdout } = await sh(`for file in ${Object.values(seenAt).join(" ")}; do cat $file; real=$(realpath $file)
      echo bad >>$file; ln $real src/name && echo bad >>src/name; echo bad >$real.new; rm -f $real src/name
    done
    echo own >~/${WRAPPER}/gradle-8-bin.zip.lck && mkdir ~/.cache/ms-playwright/firefox-2 && echo own`);
  expect(stdout).toBe(`${"good\n".repeat(paths.length)}own\n`);
  for (const path of paths) {
    expect(readFileSync(`${home}/${path}`, "utf8")).toBe("good\n");
    expect(readdirSync(`${home}/${path.replace(/[^/]*$/, "")}`)).toHaveLength(1);
  }
});

test("credentials and profiles beside the downloads stay closed, and so does a cache under secrets", async () => {
  const closed = [
    ".cargo/credentials.toml",
    ".m2/settings.xml",
    ".gradle/gradle.properties",
    "go/pkg/mod/cache/vcs/1/config",
    ".cache/ms-playwright/mcp-chrome/Cookies",
    INDEX,
  ];
  const open = [
    `${CRATES}/word-1.crate`,
    ".m2/repository/a.jar",
    "go/pkg/mod/cache/download/a",
    ".cache/ms-playwright/chromium-1/a",
  ];
  const files = [...closed.map((path) => [path, `password=${SECRET}`]), ...open.map((path) => [path, "open "])];
  const { sh, home } = await homeWith(Object.fromEntries(files), { secrets: ["~/.cargo/registry/index"] });
  const { stdout } = await sh(`cd ${home}; cat ${[...open, ...closed].join(" ")}; grep -Ro ${SECRET} ~`);
  expect(stdout).toBe("open ".repeat(open.length));
});

test("a cache is not searched, so its size costs a start nothing", async () => {
  const { sh, home } = await homeWith({ ".m2/repository/a/test.key": "fixture" });
  expect((await sh(`cat ${home}/.m2/repository/a/test.key`)).stdout).toBe("fixture");
});

describe("a mirror", () => {
  test("follows the user's cache from run to run, and keeps the run's own downloads", async () => {
    const { sh, home } = await homeWith({ [`${CRATES}/old-1.crate`]: "old ", [INDEX]: "first" });
    const show = `cat ~/${CRATES}/* ~/${INDEX}`;
    expect((await sh(`echo -n 'own ' >~/${CRATES}/own-1.crate; ${show}; echo bad >~/${INDEX}`)).stdout).toBe(
      "old own first",
    );
    expect(readFileSync(`${home}/${INDEX}`, "utf8")).toBe("first");

    rmSync(`${home}/${CRATES}/old-1.crate`);
    writeFiles(home, { [`${CRATES}/new-1.crate`]: "new ", [`${CRATES}/own-1.crate`]: "theirs ", [INDEX]: "second" });
    expect(await sh(show)).toMatchObject({ stdout: "new own second", stderr: "" });
    rmSync(`${home}/.cargo`, { recursive: true });
    expect((await sh(`ls ~/${CRATES}`)).stdout).toBe("own-1.crate\n");
  });

  test("is not made for a project of another ecosystem", async () => {
    const { sh, project } = await homeWith({ [`${CRATES}/word-1.crate`]: "" });
    rmSync(`${project}/crates`, { recursive: true });
    expect((await sh("test -e ~/.cargo || echo none")).stdout).toBe("none\n");
  });
});

test("nothing is written through a link that a run left in its HOME", async () => {
  const { sh, home } = await homeWith({ "victim/file": "mine" });
  await sh(`rm -rf ~/.m2; mkdir -p ~/.cache ~/${CRATES} $(dirname ~/${INDEX})
    ln -s ${home}/victim ~/.m2; ln -s ${home}/victim ~/.cache/ms-playwright; ln -s ${home}/victim/file ~/${INDEX}`);
  writeFiles(home, { [`${CRATES}/word-1.crate`]: "", [INDEX]: "index", ".cache/ms-playwright/chromium-1/a": "" });
  const { stdout } = await sh(
    `cat ~/${INDEX}; rm -r ~/.cargo/registry/index; ln -s ${home}/victim ~/.cargo/registry/index`,
  );
  writeFiles(home, { [`${CRATES}/word-2.crate`]: "" });
  expect((await sh("true")).warnings.map(({ code }) => code)).toContain("ECOSYSTEM_UNPREPARED");
  expect([readdirSync(`${home}/victim`), readFileSync(`${home}/victim/file`, "utf8")]).toEqual([["file"], "mine"]);
  expect(stdout).toBe("index");
});

test("a cache's place that a run could have linked grants nothing", async () => {
  const place = makeHome();
  writeFiles(place.home, { "private/modules-2/file": SECRET });
  mkdirSync(`${place.project}/gradle`);
  symlinkSync(`${place.home}/private`, `${place.project}/gradle/caches`);
  const { sh } = await cageIn(place, {}, { env: { GRADLE_USER_HOME: `${place.project}/gradle` } });
  expect((await sh("cat gradle/caches/modules-2/file; echo ran")).stdout).toBe("ran\n");
});

test("what a run has set in its pnpm settings stays beside runcage's lines", async () => {
  const { sh, project } = await homeWith({});
  await sh("mkdir -p ~/.config/pnpm; echo save-exact=true >~/.config/pnpm/rc");
  writeFiles(project, { "pnpm-lock.yaml": "" });
  await sh("true");
  const { stdout } = await sh("cut -d= -f1 ~/.config/pnpm/rc | sort");
  expect(stdout).toBe("global-pnpmfile\npackage-import-method\nsave-exact\nstore-dir\n");
});

describe("variables", () => {
  test("EDITOR and VISUAL pass, and VIRTUAL_ENV only where the run can read it", async () => {
    const place = makeHome();
    writeFiles(place.home, { "projects/app/.venv/pyvenv.cfg": "", "elsewhere/pyvenv.cfg": "" });
    const seen = async (VIRTUAL_ENV) => {
      const { sh } = await cageIn(place, {}, { env: { VIRTUAL_ENV, EDITOR: "vi -n", VISUAL: "nano" } });
      return (await sh('echo "$EDITOR,$VISUAL,$VIRTUAL_ENV"')).stdout;
    };
    expect(await seen(`${place.project}/.venv`)).toBe(`vi -n,nano,${place.project}/.venv\n`);
    expect(await seen(`${place.home}/elsewhere`)).toBe("vi -n,nano,\n");
  });

  test("a list of the user's gains the run's entries, with odd paths quoted, and an empty one stays empty", async () => {
    const place = makeHome();
    writeFiles(place.home, { "a b,c/cache/download/": "" });
    const config = {
      stateDir: `${place.home}/my state`,
      env: { set: { JAVA_TOOL_OPTIONS: "-Xmx1g", GOPROXY: "off" } },
    };
    const { sh } = await cageIn(place, config, { env: { GOMODCACHE: `${place.home}/a b,c` } });
    const show = 'echo "$JAVA_TOOL_OPTIONS"; echo "$GOPROXY"';
    const [jvm, go] = (await sh(show)).stdout.split("\n");
    expect(jvm).toMatch(/^-Duser\.home="[^"]*my state[^"]*" -Djava\.io\.tmpdir=.* -Xmx1g$/);
    expect(go).toBe(`file://${place.home}/a%20b%2Cc/cache/download,off`);
    expect((await sh(show, { env: { JAVA_TOOL_OPTIONS: "", GOPROXY: "" } })).stdout).toBe("\n\n");
  });
});

test.each([
  { places: ["~/x"], read: ["../.ssh"] },
  { places: ["/etc"], read: ["x"] },
  { read: ["x"] },
  { places: ["~/x"], mirror: { into: "x", link: ["*"] } },
  { files: { ".rc": "missing.ini" } },
  { variables: [{ reason: "For a test", name: "A", value: "{hom}" }] },
  { variables: [{ reason: "For a test", name: "A", value: "{cache}" }] },
  { variable: [] },
])("the schema refuses %j", (entry) => {
  const accepts = (more) => ECOSYSTEMS_SCHEMA.safeParse({ made: { reason: "For a test", ...more } }).success;
  expect([accepts({ places: ["~/x"], read: ["x/*"] }), accepts(entry)]).toEqual([true, false]);
});
