import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { codexReadiness } from "../../../src/agents/problems.js";
import { resolveSettings } from "../../../src/core/config/settings.js";
import { answer, emit, failureOf, KEY, leftovers, setUpFake } from "../../support/codex.js";
import { makeHome } from "../../support/home.js";

const BUSY = `${emit({ type: "turn.started" })}; sleep 20`;

describe("a request", () => {
  test.each([
    [{ prompt: " \n" }, /empty/],
    ["a bare string", /as a string/],
    [{ prompt: "hi", file: [] }, /no option "file"/],
    [{ prompt: "hi", onEvent: 1 }, /function/],
    [{ prompt: "hi", limits: { timeout: "soon" } }, /timeout/],
  ])("%j is refused before anything starts", async (request, said) => {
    const { cage } = await setUpFake();
    const error = await failureOf(cage.codex(request));
    expect(error).toMatchObject({ code: "CONFIG_INVALID", started: false, message: expect.stringMatching(said) });
  });

  test("can be cancelled from an event, as events come while Codex runs", async () => {
    const { play, home } = await setUpFake();
    const controller = new AbortController();
    const error = await failureOf(play(BUSY, { signal: controller.signal, onEvent: () => controller.abort() }));
    expect(error).toMatchObject({
      code: "CANCELLED",
      reason: "cancelled",
      started: true,
      report: { outcome: "cancelled" },
    });
    expect(leftovers(home)).toEqual([]);
    expect(await failureOf(play(BUSY, { signal: controller.signal }))).toMatchObject({
      code: "CANCELLED",
      started: false,
    });
  });

  test("is cancelled when its cage closes", async () => {
    const { play, cage } = await setUpFake();
    expect(await failureOf(play(BUSY, { onEvent: () => void cage.close() }))).toMatchObject({ code: "CANCELLED" });
  });

  test("fails when its listener does, with that error as the cause", async () => {
    const { play } = await setUpFake();
    const cause = new Error("the chat is gone");
    expect(await failureOf(play(BUSY, { onEvent: () => Promise.reject(cause) }))).toMatchObject({
      code: "AGENT_FAILED",
      cause,
    });
  });

  test("gets a fresh CODEX_HOME with a read-only config, and no real key", async () => {
    const { play } = await setUpFake();
    const script = `set -e; cd "$CODEX_HOME"; [[ ! -e planted ]]; : >planted
      chmod u+w config.toml || :; if echo >>config.toml; then exit 1; fi
      [[ $MODEL_KEY ]]; if { env; cat config.toml; } | grep ${KEY}; then exit 2; fi; ${answer("fresh")}`;
    expect([(await play(script)).answer, (await play(script)).answer]).toEqual(["fresh", "fresh"]);
  });

  test("without its key or its program fails before the start, as the check foretells", async () => {
    const { play } = await setUpFake({}, { env: { MODEL_KEY: "" } });
    expect(await failureOf(play("hi"))).toMatchObject({ code: "CONFIG_INVALID", reason: "auth", started: false });
    const { project, env } = makeHome();
    const problems = codexReadiness(resolveSettings({ codex: { binary: "no-such-codex" } }, { cwd: project, env }));
    expect(problems.map(({ key }) => key.join("."))).toEqual(["codex.binary", "codex.apiKeyEnv"]);
  });
});

describe("attachments", () => {
  test("are copied into the workspace, and the reply lists what the run wrote", async () => {
    const { play, home } = await setUpFake();
    const files = [
      join(home, "notes/todo.txt"),
      { name: "in/a.bin", content: Buffer.of(255) },
      { name: "b", content: "1" },
    ];
    const work = `cat todo.txt in/a.bin >in/both; printf 2 >b; : >$'odd\\xff\\n'; ln -s ${home} link; mkfifo pipe`;
    const reply = await play(`${work}; ${answer("ok")}`, { files });
    expect(reply.files).toEqual([
      { path: "b", bytes: 1 },
      { path: "in/both", bytes: 10 },
      { path: "odd\udcff\n", bytes: 0 },
    ]);
    expect(reply).toMatchObject({ filesComplete: true, workspace: null });
    expect(leftovers(home)).toEqual([]);
  });

  test.each([
    ["a missing file", ["nowhere"], /does not exist/],
    ["a directory", ["src"], /not a regular file/],
    ["a device", ["/dev/zero"], /not a regular file/],
    ["a symlink", ["link"], /symlink/],
    ["a secret", ["../../.ssh/id_ed25519"], /closed/],
    ["a secret's name outside every granted tree", ["../../../.env"], /secret's name/],
    ["two of one name", ["README", "services/api/README"], /two of them/],
    ["a file where a directory is needed", ["README", { name: "README/x", content: "" }], /two of them/],
    ["a name that climbs out", [{ name: "../out/last.txt", content: "" }], /inside the workspace/],
    ["an absolute name", [{ name: "/x", content: "" }], /inside the workspace/],
    ["a name without content", [{ name: "x" }], /neither/],
  ])("are refused, not dropped: %s", async (_, files, said) => {
    const { play, project } = await setUpFake();
    symlinkSync("README", join(project, "link"));
    writeFileSync(join(project, "../../../.env"), "KEY=made-up");
    const error = await failureOf(play(answer("ok"), { files }));
    expect(error.message).toMatch(said);
    expect(error).toMatchObject({ code: "FILES_UNSUPPORTED", started: false });
  });

  test.each(["text", "project"])("are refused in %s, which has no place for them", async (profile) => {
    const { play } = await setUpFake({ profile });
    expect(await failureOf(play(answer("ok"), { files: ["README"] }))).toMatchObject({ code: "FILES_UNSUPPORTED" });
    expect((await play(answer("ok"), { files: [] })).answer).toBe("ok");
  });
});

describe("a workspace", () => {
  test("that is kept outlasts later runs, which cannot read it", async () => {
    const { play, sh, home } = await setUpFake();
    const { workspace, report } = await play(`echo result >out.txt; chmod 500 .; ${answer("ok")}`, {
      keepWorkspace: true,
    });
    expect((await sh(`cat ${workspace}/out.txt`)).stdout).toBe("");
    expect(readFileSync(join(workspace, "out.txt"), "utf8")).toBe("result\n");
    expect(leftovers(home)).toEqual([`kept-${report.id}`]);
  });

  test("that is kept can supply the next run's attachments", async () => {
    const { play } = await setUpFake();
    const { workspace } = await play(`echo result >out.txt; ${answer("ok")}`, { keepWorkspace: true });
    const { files } = await play(`cp out.txt copy; ${answer("ok")}`, { files: [join(workspace, "out.txt")] });
    expect(files).toEqual([{ path: "copy", bytes: 7 }]);
  });

  test("is not kept after a failure", async () => {
    const { play, home } = await setUpFake();
    await failureOf(play(`${answer("ok")}; rm "$last"`, { keepWorkspace: true }));
    expect(leftovers(home)).toEqual([]);
  });

  test("that cannot be listed whole says so", async () => {
    const { play } = await setUpFake();
    const reply = await play(`: >seen; mkdir many; (cd many; seq 10000 | xargs mkfifo); ${answer("ok")}`);
    expect(reply).toMatchObject({ files: [{ path: "seen" }], filesComplete: false });
  });
});
