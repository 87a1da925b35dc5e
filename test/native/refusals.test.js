import { FEATURES } from "../../src/features/list.js";
import { guard } from "../../src/guard/guard.js";
import { execFile } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openCage } from "../../src/cage.js";
import { createContext } from "../../src/core/run/context.js";
import { Runs } from "../../src/core/run/runs.js";
import { HelperBinary } from "../../src/core/helper/binary.js";
import { cageIn, CLI, setUp } from "../support/cage.js";
import { SECRET } from "../support/home.js";
import { python } from "../support/probe.js";

/** Runs a script with `change` made between the planning and the start. */
async function runAfter({ settings }, change, script) {
  const helper = new HelperBinary(process.env.RUNCAGE_TEST_HELPER);
  const runs = new Runs(createContext(settings, { helper, guard, features: FEATURES }));
  onTestFinished(() => runs.close());
  const prepare = async () => {
    change();
    return {};
  };
  const live = await runs.start({ argv: ["sh", "-c", script], hooks: [{ prepare }] });
  return (await live.stdout.toArray()).join("");
}

test("a root that was replaced since planning stops the run", async () => {
  const place = await setUp({ read: ["~/notes"] });
  const { home, project } = place;
  expect(await runAfter(place, () => {}, `cat ${home}/notes/todo.txt`)).toBe("buy milk\n");
  const replace = () => (renameSync(`${home}/notes`, `${home}/old`), mkdirSync(`${home}/notes`));
  await expect(runAfter(place, replace, "touch ran")).rejects.toMatchObject({ code: "PROFILE_BUILD_FAILED" });
  expect(existsSync(`${project}/ran`)).toBe(false);
});

test("a rule's path is opened without following links", async () => {
  const place = await setUp({ read: ["~/notes"] });
  const { home } = place;
  const redirect = () => (renameSync(`${home}/notes`, `${home}/moved`), symlinkSync("moved", `${home}/notes`));
  await expect(runAfter(place, redirect, "true")).rejects.toMatchObject({ code: "PROFILE_BUILD_FAILED" });
});

test("a sibling that vanished or was replaced gets no rule, and the run goes on", async () => {
  const place = await setUp({}, { files: { gone: "", edited: "old" } });
  const { home, project } = place;
  const change = () => {
    rmSync(`${project}/gone`);
    writeFileSync(`${project}/draft`, "new");
    renameSync(`${project}/draft`, `${project}/edited`);
    rmSync(`${project}/src`, { recursive: true });
    symlinkSync(`${home}/.ssh`, `${project}/src`);
  };
  expect(await runAfter(place, change, "cat edited src/id_ed25519")).toBe("new");
});

test("Landlock below the minimum stops the run", async () => {
  const place = await setUp({ minLandlockAbi: 2 });
  expect((await place.cage.run(["true"])).ok).toBe(true);
  for (const [config, env] of [[{ minLandlockAbi: 99 }], [{}, { RUNCAGE_MAX_LANDLOCK_ABI: "1" }]]) {
    const { cage } = await cageIn(place, config, { env });
    await expect(cage.run(["touch", "ran"])).rejects.toMatchObject({ code: "LANDLOCK_UNAVAILABLE" });
  }
  expect(existsSync(`${place.project}/ran`)).toBe(false);
});

test("the runner refuses an address-space limit outside text, whatever the config let through", async () => {
  const { settings } = await setUp();
  const cage = await openCage({ ...settings, limits: { addressSpace: 1 << 30 } });
  await expect(cage.spawn(["true"])).rejects.toMatchObject({ code: "CONFIG_INVALID" });
});

test("bad arguments are refused with their cause, and leave nothing behind", async () => {
  const { cage, home } = await setUp();
  for (const [argv, options, cause] of [
    ["npm test", {}, /array of strings/],
    [[], {}, /array of strings/],
    [["echo", "a\0b"], {}, /NUL/],
    [["true"], { timeout: 5 }, /"timeout" is not an option/],
    [["true"], { env: { "A=B": "c" } }, /without "="/],
    [["true"], { encoding: "klingon" }, /encoding/],
    [["true"], { cwd: "nowhere" }, /nowhere: No such file/],
  ]) {
    await expect(cage.run(argv, options)).rejects.toMatchObject({
      code: "CONFIG_INVALID",
      message: expect.stringMatching(cause),
      started: false,
    });
  }
  await expect(cage.run(["true"], { limits: { openFiles: 2 ** 30 } })).rejects.toMatchObject({
    code: "LIMIT_UNAVAILABLE",
  });
  expect(readdirSync(`${home}/.local/state/runcage/runs`)).toEqual([]);
});

/** Runs a program under a filter that traps nothing, but whose listener stays open, as another sandbox's would. */
function withoutListener(place, config, script, question = `cage.run(["bash", "-c", ${JSON.stringify(script)}])`) {
  const holder = `import ctypes, os, struct, subprocess, sys
libc = ctypes.CDLL(None); libc.prctl(38, 1, 0, 0, 0)
allow = ctypes.create_string_buffer(struct.pack("HBBI", 6, 0, 0, 0x7fff0000))
assert libc.syscall(${process.arch === "x64" ? 317 : 277}, 1, 8, struct.pack("HP", 1, ctypes.addressof(allow))) > 0
sys.exit(subprocess.call(sys.argv[1:]))`;
  const program = `import { createCage, explain } from ${JSON.stringify(`${import.meta.dirname}/../../dist/lib/index.js`)};
const cage = await createCage(${JSON.stringify({ scope: "off", ...config })});
console.log(JSON.stringify(await ${question}.catch(({ code }) => ({ code }))));`;
  const args = ["-ISc", holder, process.execPath, "--input-type=module", "-e", program];
  return new Promise((done, reject) => {
    execFile("python3", args, { cwd: place.project, env: place.env }, (error, stdout) =>
      error ? reject(error) : done(JSON.parse(stdout)),
    );
  });
}

test("without a listener, a run that requires the broker is refused", async () => {
  const place = await setUp();
  expect(await withoutListener(place, { broker: "required" }, "true")).toEqual({ code: "BROKER_UNAVAILABLE" });
  expect(await withoutListener(place, { network: { allow: ["127.0.0.1:1"] } }, "true")).toEqual({
    code: "BROKER_UNAVAILABLE",
  });
});

test("without a listener, the floor alone holds from ABI 6 and says so, and below that nothing runs", async () => {
  const place = await setUp();
  const { landlockAbi } = (await place.cage.run(["true"])).enforced;
  const script =
    "echo x > src/new && cat src/new; cat .env; chmod 666 .env || echo no-chmod; : 2>&1 < /dev/tcp/127.0.0.1/1";
  const result = await withoutListener(place, { broker: "auto" }, script);
  const floor = {
    stdout: expect.stringMatching(/^x\nno-chmod\n.*Address family not supported/),
    enforced: { broker: false },
    warnings: expect.arrayContaining([expect.objectContaining({ code: "BROKER_UNAVAILABLE" })]),
  };
  expect(result).toMatchObject(landlockAbi >= 6 ? floor : { code: "BROKER_UNAVAILABLE" });
  expect(JSON.stringify(result)).not.toContain(SECRET);
});

test("without a listener, explain says what the floor alone allows", async () => {
  const place = await setUp();
  const { landlockAbi } = (await place.cage.run(["true"])).enforced;
  if (landlockAbi < 6) return expect(await withoutListener(place, {}, "true")).toEqual({ code: "BROKER_UNAVAILABLE" });
  const paths = ["README", "new", "src/new", "services/new", ".env", ".git/config", `/tmp/runcage-new-${process.pid}`];
  const question = `explain({ scope: "off", broker: "auto" }, ${JSON.stringify(paths)})`;
  const verdicts = await withoutListener(place, { broker: "auto" }, "", question);
  const script = `for path in ${paths.join(" ")}; do echo x >> $path && echo true || echo false; done`;
  const { stdout } = await withoutListener(place, { broker: "auto" }, script);
  expect(verdicts.map(({ write }) => `${write}\n`).join("")).toBe(stdout);
  expect(verdicts.slice(0, 3).map(({ rule }) => rule)).toEqual(["workspace", "no-broker", "workspace"]);
});

test("a cage inside a cage runs on the floor alone from ABI 6", async () => {
  const root = `${import.meta.dirname}/../..`;
  const { cage, project } = await setUp({ read: [`${root}/dist`, `${root}/profiles`].map((path) => resolve(path)) });
  const inner = [process.execPath, CLI, "run", "--protect", "src/main.c", "--", "sh", "-c"];
  const { stdout, stderr } = await cage.run([...inner, "echo x >> README && echo wrote; echo x > src/main.c"]);
  // The inner cage does not inherit a cap on the ABI.
  const floor = Number((await cage.run(python("print(call(444, 0, 0, 1))"))).stdout) >= 6;
  expect([stdout, stderr]).toEqual([floor ? "wrote\n" : "", expect.stringContaining("BROKER_UNAVAILABLE")]);
  expect(readFileSync(`${project}/src/main.c`, "utf8")).toContain("main");
});
