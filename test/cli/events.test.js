import { existsSync, linkSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { checked, eventsIn, fits } from "../support/events.js";
import { cliHome } from "./support.js";

function setUp() {
  const made = cliHome();
  return { ...made, file: `${made.root}/events` };
}

test("a run's events come as things happen, and end with what --json prints", async () => {
  const { runcage, file, home, project } = setUp();
  writeFileSync(file, "of an earlier run\n");
  const script = `echo out; touch ${home}/no; until [ -e go ]; do sleep 0.05; done; exit 3`;
  const running = runcage("run", "--json", "--events", file, "--", "sh", "-c", script);
  await expect.poll(() => readFileSync(file, "utf8"), { timeout: 25_000 }).toContain(`${home}/no`);
  writeFileSync(`${project}/go`, "");
  const { status, json } = await running;
  const result = checked(json(), "runResult");
  expect([status, result]).toMatchObject([3, { ok: false, exitCode: 3, stdout: "out\n" }]);
  const events = eventsIn(file);
  expect(events).toContainEqual({ type: "started", id: result.id });
  expect(events).toContainEqual(expect.objectContaining({ type: "denial", target: `${home}/no` }));
  expect(events.at(-1)).toEqual({ type: "result", ...result });
  writeFileSync(`${file}.json`, JSON.stringify(events.at(-1)));
  expect((await runcage("verify", `${file}.json`)).status).toBe(0);
  expect(fits({ ...events.at(-1), outcome: undefined })).toBe(false);
});

test("without --json the command keeps its output, and its own flags are not runcage's", async () => {
  const { runcage, file } = setUp();
  expect(await runcage("run", "--events", file, "echo", "--json")).toMatchObject({ status: 0, stdout: "--json\n" });
  expect(eventsIn(file).at(-1)).toMatchObject({ type: "result", ok: true });
  writeFileSync(`${file}.json`, JSON.stringify(eventsIn(file).at(-1)));
  expect((await runcage("verify", "--json", `${file}.json`)).json()).toMatchObject({ unsigned: ["ok", "type"] });
  for (const rest of [["--", "echo"], ["echo"]]) {
    const refused = await runcage("run", "--bogus", ...rest, "--json", "--events", `${file}-not`);
    expect([refused.status, refused.stdout, existsSync(`${file}-not`)]).toEqual([125, "", false]);
  }
});

test.each([
  ["run --write /etc --events FILE -- true", "WRITE_ALLOWLIST_INVALID"],
  ["run --timeout soon --events FILE -- true", "CONFIG_INVALID"],
  ["run --bogus value --events=FILE -- true", "CONFIG_INVALID"],
  ["run --label --events FILE -- true", "CONFIG_INVALID"],
  ["run --events FILE", "CONFIG_INVALID"],
  ["run --events FILE --report missing/report -- true", "CONFIG_INVALID"],
  ["run --events FILE --checkout nothing -- true", "CHECKOUT_NOT_FOUND"],
  ["ask --events FILE", "CONFIG_INVALID"],
  ["ask --bogus --events FILE", "CONFIG_INVALID"],
  ["ask --events FILE --conversation nothing", "CONVERSATION_NOT_FOUND"],
])("the refusal of `%s` is an event", async (line, code) => {
  const { runcage, file } = setUp();
  const { status } = await runcage(...line.split(" ").map((word) => word.replace("FILE", file)));
  expect(status).toBe(line.startsWith("run") ? 125 : 1);
  expect(eventsIn(file)).toMatchObject([{ type: "error", code }]);
});

test("a limit and a signal end in a result too", async () => {
  const { runcage, file } = setUp();
  await runcage("run", "--events", file, "--timeout", "100ms", "--", "sleep", "60");
  expect(eventsIn(file).at(-1)).toMatchObject({ type: "result", outcome: "timeout" });
  const running = runcage("run", "--events", `${file}2`, "--", "sleep", "60");
  await expect.poll(() => existsSync(`${file}2`) && readFileSync(`${file}2`, "utf8"), { timeout: 25_000 }).toBeTruthy();
  running.child.kill("SIGTERM");
  expect((await running).status).toBe(143);
  expect(eventsIn(`${file}2`).at(-1)).toMatchObject({ type: "result", outcome: "cancelled" });
});

test("events go to a pipe, which the command cannot write to, and a full disk is a failure", async () => {
  const { shell, runcage, file } = setUp();
  await shell(`mkfifo ${file}.pipe; cat ${file}.pipe >${file} & "$CLI" run --events ${file}.pipe -- true; wait`);
  expect(eventsIn(file).at(-1)).toMatchObject({ ok: true });
  await shell(`"$CLI" run --events /dev/fd/30 -- bash -c 'echo forged >&30' 30>&1 | cat >${file}`);
  expect(eventsIn(file).at(-1)).toMatchObject({ ok: false });
  const full = await runcage("run", "--events", "/dev/full", "--", "echo", "ran");
  expect(full).toMatchObject({ status: 125, stdout: "ran\n", stderr: expect.stringContaining("OUTPUT_FAILED") });
});

test("a link in the place of the events' file is refused", async () => {
  const { runcage, file, project } = setUp();
  writeFileSync(file, "kept");
  linkSync(file, `${project}/hard`);
  symlinkSync(file, `${project}/soft`);
  for (const name of ["hard", "soft"]) {
    const refused = await runcage("run", "--events", name, "--", "true");
    expect(refused).toMatchObject({ status: 125, stderr: expect.stringContaining("it is a link") });
  }
  expect(readFileSync(file, "utf8")).toBe("kept");
});
