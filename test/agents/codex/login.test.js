import {
  chmodSync,
  lstatSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { answer, emit, failureOf, setUpFake } from "../../support/codex.js";
import { idToken, startTokenServer } from "../../support/token-server.js";

const [EXPIRED, MINUTE, WEEK] = [-1, 60, 7 * 24 * 3600];
const REJECTED = emit({ type: "turn.failed", error: { message: "unexpected status 401 Unauthorized" } });

async function setUpLogin(lifetime, { authWritable = true, alter } = {}) {
  const server = await startTokenServer({ alter });
  onTestFinished(server.close);
  const original = server.logIn(lifetime);
  const made = await setUpFake(
    { codex: { authFile: "~/login/auth.json", authWritable } },
    { env: server.env, files: { "login/auth.json": original, "login/note": "open" } },
  );
  const file = join(made.home, "login/auth.json");
  return { ...made, server, original, file, stored: () => readFileSync(file, "utf8") };
}

test.each([false, true])(
  "the cage holds a read-only copy without any token (authWritable: %s)",
  async (authWritable) => {
    const { play, server, file, stored, original } = await setUpLogin(WEEK, { authWritable });
    const script = `cd "$CODEX_HOME"; chmod u+w auth.json; echo x >>auth.json; echo x >>${file}
    { cat auth.json config.toml ${dirname(file)}/*; env; } >../workspace/seen; ${answer("ok")}`;
    const { workspace } = await play(script, { keepWorkspace: true });
    const seen = readFileSync(join(workspace, "seen"), "utf8");
    expect(seen).toMatch(/"account_id":"account-1".*\}approval_policy[^]*open/);
    for (const token of Object.values(server.current())) expect(seen).not.toContain(token);
    expect([stored(), server.requests]).toEqual([original, []]);
  },
);

test("a login that a run plants never replaces the real one", async () => {
  const { play, stored, original } = await setUpLogin(WEEK);
  await play(
    `rm "$CODEX_HOME/auth.json"; echo '${original.replace("refresh-", "planted-")}' >"$CODEX_HOME/auth.json"; ${answer("ok")}`,
  );
  expect(stored()).toBe(original);
});

test("the files through which a login is refreshed are closed too", async () => {
  const { sh, file } = await setUpLogin(WEEK);
  for (const suffix of [".next", ".lock"]) writeFileSync(file + suffix, "closed");
  expect((await sh(`cat ${dirname(file)}/*`)).stdout).toBe("open");
});

test("the login's tokens are redacted", async () => {
  const { play, server } = await setUpLogin(WEEK);
  expect((await play(answer(server.current().refresh_token))).answer).toBe("[redacted]");
});

test("an expired login is refreshed once for many runs, and replaced whole, behind its symlink", async () => {
  const { play, server, file, stored } = await setUpLogin(EXPIRED);
  renameSync(file, `${file}.real`);
  symlinkSync("auth.json.real", file);
  await Promise.all([1, 2, 3, 4].map(() => play(answer("ok"))));
  expect(server.requests).toHaveLength(1);
  expect(JSON.parse(stored())).toMatchObject({
    auth_mode: "chatgpt",
    tokens: { ...server.current(), account_id: "account-1" },
  });
  expect([lstatSync(file).isSymbolicLink(), statSync(file).mode & 0o777]).toEqual([true, 0o600]);
  expect(readdirSync(dirname(file)).filter((name) => name.endsWith(".next"))).toEqual([]);
});

test("without authWritable the refresh token is never spent", async () => {
  const expired = await setUpLogin(EXPIRED, { authWritable: false });
  const error = await failureOf(expired.play(answer("ok")));
  expect(error).toMatchObject({ reason: "auth", started: false, message: expect.stringContaining("authWritable") });
  const expiring = await setUpLogin(MINUTE, { authWritable: false });
  expect((await expiring.play(answer("ok"))).report.warnings.map(({ code }) => code)).toContain("LOGIN_EXPIRING");
  expect(await failureOf(expiring.play(REJECTED))).toMatchObject({ reason: "auth" });
  expect([...expired.server.requests, ...expiring.server.requests]).toEqual([]);
});

test("the refresh token is not spent when the new one could not be stored", async () => {
  const { play, server, file } = await setUpLogin(EXPIRED);
  writeFileSync(`${file}.lock`, "");
  chmodSync(dirname(file), 0o500);
  expect(await failureOf(play(answer("ok")))).toMatchObject({ code: "STATE_UNAVAILABLE", started: false });
  expect(server.requests).toEqual([]);
});

test("a refresh that was killed just before its rename is completed, not repeated", async () => {
  const { play, server, file, stored } = await setUpLogin(EXPIRED);
  writeFileSync(`${file}.next`, JSON.stringify({ ...JSON.parse(server.logIn(WEEK)), last_refresh: new Date() }));
  await play(answer("ok"));
  expect(server.requests).toEqual([]);
  expect(JSON.parse(stored()).tokens).toMatchObject(server.current());
});

test("a cancellation during the refresh does not lose the new token", async () => {
  const { play, server, stored } = await setUpLogin(EXPIRED);
  const controller = new AbortController();
  const failure = failureOf(play(answer("ok"), { signal: controller.signal }));
  await expect.poll(() => server.requests).toHaveLength(1);
  controller.abort();
  expect(await failure).toMatchObject({ code: "CANCELLED" });
  expect(JSON.parse(stored()).tokens).toMatchObject(server.current());
});

test.each([
  ["is for another account", (grant) => ({ ...grant, id_token: idToken("account-2") }), /another account/],
  ["holds no token", () => ({ access_token: 5 }), /no token/],
])("a refresh that %s leaves the file as it was", async (_, alter, said) => {
  const { play, stored, original } = await setUpLogin(EXPIRED, { alter });
  expect((await failureOf(play(answer("ok")))).message).toMatch(said);
  expect(JSON.parse(stored())).toEqual(JSON.parse(original));
});

test("a revoked login fails with the remedy, but not while its access token lasts", async () => {
  const [expired, expiring] = [await setUpLogin(EXPIRED), await setUpLogin(MINUTE)];
  for (const { server } of [expired, expiring]) server.revoke();
  const error = await failureOf(expired.play(answer("ok")));
  expect(error).toMatchObject({
    code: "AGENT_FAILED",
    reason: "auth",
    message: expect.stringContaining("codex login"),
  });
  expect((await expiring.play(answer("ok"))).report.warnings.map(({ code }) => code)).toContain("LOGIN_EXPIRING");
});

test("a rejected token is refreshed, but a run that has used a tool is not repeated", async () => {
  const { play, server } = await setUpLogin(WEEK);
  const events = [];
  const script = `${emit({ type: "item.completed", item: { id: "1", type: "file_change" } })}; ${REJECTED}`;
  expect(await failureOf(play(script, { onEvent: (event) => events.push(event) }))).toMatchObject({ reason: "auth" });
  expect([events.length, server.requests.length]).toEqual([2, 1]);
});

test("a file that is no login is refused without being quoted", async () => {
  const { play, file } = await setUpLogin(WEEK);
  writeFileSync(file, "something-private");
  const error = await failureOf(play(answer("ok")));
  expect(error).toMatchObject({ code: "CONFIG_INVALID", reason: "auth" });
  expect(error.message).not.toContain("something-private");
});
