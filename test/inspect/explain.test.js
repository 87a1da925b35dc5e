import { existsSync, linkSync, mkdtempSync, rmSync, statSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createCage, explain } from "../../src/index.ts";
import { cliHome } from "../cli/support.js";
import { rounds } from "../support/cage.js";
import { writeFiles } from "../support/home.js";

const SEEDS = Number(process.env.RUNCAGE_TEST_SEEDS ?? rounds(15));
const DIRECTORIES = ["lib", "a b", "secrets", ".vscode", "deep", "node_modules", ".claude"];
const FILES = [
  "a.txt",
  "b\nc",
  ".env",
  ".env.example",
  "prod.env",
  "id_rsa",
  ".envrc",
  ".mcp.json",
  "tasks.json",
  "AGENTS.md",
];
const SPELLINGS = [(name) => name, (name) => name.toUpperCase(), (name) => `${name}~`, (name) => `${name}.bak`];
const TREES = ["projects/app", "projects/app", "projects/lib", "notes", "bin", ".config", ".ssh"];

// For each path: can it be opened for reading (r), and for writing (w), which makes it and its directories.
const PROBE =
  'for path; do (: < "$path") && printf r; ([ -d "${path%/*}" ] || mkdir -p "${path%/*}"; : >> "$path") && printf w; echo; done 2>&-';

test("what another program has in /tmp is closed, and a new name there is open", async () => {
  const { project, env } = cliHome();
  const others = mkdtempSync("/tmp/runcage-test-");
  onTestFinished(() => rmSync(others, { recursive: true }));
  writeFiles(others, { file: "" });
  const verdicts = await explain({}, [others, `${others}/file`, `${others}/new`, `${others}-new`], {
    cwd: project,
    env,
  });
  const closed = { read: false, write: false, rule: "not-own-tmp" };
  expect(verdicts).toMatchObject([closed, closed, closed, { read: true, write: true, rule: "own-tmp" }]);
});

test.each(Array.from({ length: SEEDS }, (_, seed) => seed))(
  "explain agrees with a real cage (seed %d)",
  async (seed) => {
    const { home, project, env } = cliHome();
    const { config, paths } = randomWorld(home, seed);
    const origin = { cwd: project, env };
    const existed = paths.map((path) => existsSync(path));
    const verdicts = await explain(config, paths, origin);
    const cage = await createCage(config, origin);
    const { stdout } = await cage.run(["sh", "-c", PROBE, "sh", ...paths]).finally(() => cage.close());
    const lines = stdout.split("\n");
    expect(lines).toHaveLength(paths.length + 1);
    const wrong = verdicts.flatMap(({ read, write, rule }, at) => {
      const said = `${read && existed[at] ? "r" : ""}${write ? "w" : ""}`;
      return said === lines[at] ? [] : { path: paths[at], existed: existed[at], rule, said, did: lines[at] };
    });
    expect(wrong, JSON.stringify(config)).toEqual([]);
    expect(new Set(lines).size).toBeGreaterThan(1);
  },
);

test("explain takes relative paths and ~, and plan shows holes beneath their grant", async () => {
  const { runcage, project } = cliHome();
  const verdicts = (await runcage("explain", "--json", ".env", "src/main.c", "~/.ssh/id_ed25519")).json();
  expect(verdicts).toMatchObject([{ read: false, rule: "secret-name" }, { write: true }, { rule: "credential" }]);
  const { stdout } = await runcage("plan", "--allow-host", "*.example.com", "--timeout", "10 min");
  expect(stdout).toMatch(/Network +only \*\.example\.com:443,80\n.*\nLimits +timeout 10m/);
  expect(stdout).toMatch(new RegExp(`^write .* ${project}\\n(.*\\n)*secret +secret-name +services/api/\\.env$`, "m"));
});

test("explain says whether a host can be reached, and the flag that it offers works", async () => {
  const { runcage } = cliHome();
  const hosts = ["https://user:word@API.example.test/v1", "localhost:5432"];
  const refused = (await runcage("explain", "--json", ...hosts)).json();
  expect(refused).toMatchObject([
    { path: "api.example.test:443", rule: "host-not-allowed", connection: { allowed: false } },
    { rule: "local-service", connection: { flags: ["--allow-host", "127.0.0.1:5432"] } },
  ]);
  const flags = refused.flatMap(({ connection }) => connection.flags);
  const allowed = (await runcage("explain", "--json", ...flags, ...hosts)).json();
  expect(allowed.map(({ connection }) => connection.allowed)).toEqual([true, true]);
  expect((await runcage("explain", "example.test:22")).stdout).toContain("--allow-host example.test:22");
  expect((await runcage("explain", "example.test:99999")).stderr).toContain("names no host and port");
});

/** Random files, links and settings in a made-up home, and paths to ask about, some of which do not exist. */
function randomWorld(home, seed) {
  let state = seed * 7919 + 1;
  const below = (limit) => (state = (state * 48_271) % 2_147_483_647) % limit;
  const pick = (list) => list[below(list.length)];
  const some = (count, make) => Array.from({ length: count }, make);
  const names = some(40, () => join(pick(TREES), ...some(below(3), () => pick(DIRECTORIES)), pick(FILES)));
  writeFiles(home, { "projects/lib/": "", ...Object.fromEntries(names.map((name) => [name, "x\n"])) });
  const files = [...names, ".bashrc", ".netrc", "projects/app/.git/config", "projects/app/README"].map((name) =>
    join(home, name),
  );
  const links = some(6, (_, at) => {
    const link = join(dirname(pick(files.slice(0, names.length))), `link${at}`);
    (at % 3 ? symlinkSync : linkSync)(pick(files), link);
    return link;
  });
  const missingName = () => pick(SPELLINGS)(pick([...FILES, "new"]));
  const missing = [
    ...some(15, () => join(dirname(pick(files)), missingName())),
    ...some(15, () => join(home, "projects/app", missingName())),
    ...some(8, () => join(dirname(pick(files)), pick([...DIRECTORIES, "new/er"]), missingName())),
  ];
  const inside = files.filter((path) => path.includes("/projects/") && statSync(path).isFile());
  const profile = ["project", "tools", "text"][seed % 3];
  const config = {
    profile,
    scope: "off",
    // An open that gets a stand-in would look like a read of the file.
    dotenv: "closed",
    writeAllowlist: { project: some(below(2), () => "~/projects/lib"), tools: ["~/projects/app"], text: [] }[profile],
    read: [pick(["~/notes", "~/projects"]), pick(files)],
    protect: some(below(3), () => pick(inside)),
    secrets: some(below(3), () => pick(inside)),
    notSecret: some(below(2), () => "**/prod.env"),
    protectStartup: below(4) > 0,
  };
  return { config, paths: [...new Set([...files, ...links, ...missing, "/dev/null"])] };
}
