import { describe, expect, test } from "vitest";
import { answer, COMPLETED, emit, failureOf, KEY, leave, leftovers, message, setUpFake } from "../../support/codex.js";
import { SECRET } from "../../support/home.js";

const tool = (type, id = "tool", stage = "completed") => ({ type: `item.${stage}`, item: { id, type } });
const failedTurn = (text) => emit({ type: "turn.failed", error: { message: text } });

describe("an answer", () => {
  test("is the last message, byte for byte, however the stream is cut into chunks", async () => {
    const { play, home } = await setUpFake({ profile: "text" });
    const text = "  \nline one\r\nhé \u2028 😀\n\n";
    const bytes = [...Buffer.from(`${JSON.stringify(message(text))}\n`)];
    const dribble = bytes.map((byte) => `printf '\\x${byte.toString(16)}'`).join("; ");
    const reply = await play(`${emit(message("draft"))}; ${dribble}; ${emit(COMPLETED)}; ${leave(text)}`);
    expect(reply).toMatchObject({ answer: text, toolCalls: 0, redactions: 0, files: [], workspace: null });
    expect(reply.tokens).toEqual({ input: 7, cachedInput: 0, output: 3, reasoning: 0 });
    expect(reply.report).toMatchObject({ outcome: "exited", exitCode: 0 });
    expect(leftovers(home)).toEqual([]);
  });

  test("survives warnings, reasoning, errors that were got over and events of a new kind", async () => {
    const { play } = await setUpFake({ profile: "text" });
    const noise = emit(tool("error"), tool("reasoning"), { type: "error", message: "Reconnecting" }, { type: "new" });
    expect((await play(`${noise}; ${answer("fine")}`)).answer).toBe("fine");
  });

  test("is redacted, as the events are, and the redactions are counted", async () => {
    const { play } = await setUpFake();
    const events = [];
    const output = {
      type: "item.completed",
      item: { id: "1", type: "command_execution", output: `ghp_${"a1".repeat(18)}` },
    };
    const reply = await play(`${emit(output)}; ${answer(`It is ${KEY}.`)}`, { onEvent: (event) => events.push(event) });
    expect(reply).toMatchObject({ answer: "It is [redacted].", redactions: 2 });
    expect(events.map(({ item }) => item?.output ?? item?.text)).toEqual([
      "[redacted]",
      "It is [redacted].",
      undefined,
    ]);
  });
});

describe("tool events", () => {
  test.each(["command_execution", "web_search", "invented_later"])("%s ends a text run at once", async (type) => {
    const { play } = await setUpFake({ profile: "text" });
    const error = await failureOf(
      play(`${emit(tool(type, "1", "started"))}; ${answer("hi")}; until ((SECONDS > 5)); do :; done`),
    );
    expect(error).toMatchObject({ code: "TOOL_USE_FORBIDDEN", started: true, report: { outcome: "cancelled" } });
  });

  test("are counted in tools, each call once", async () => {
    const { play } = await setUpFake();
    const calls = emit(tool("file_change", "1", "started"), tool("file_change", "1"), tool("invented_later", "2"));
    expect((await play(`${calls}; ${answer("hi")}`)).toolCalls).toBe(2);
  });
});

describe("the last-message file", () => {
  test.each([
    ["holds more than the message", leave("hi there"), "OUTPUT_MISMATCH"],
    ["holds a part of the message", leave("h"), "OUTPUT_MISMATCH"],
    ["has a newline added", leave("hi\n"), "OUTPUT_MISMATCH"],
    ["is missing", 'rm "$last"', "OUTPUT_MISSING"],
    ["is a symlink to the right text", 'mv "$last" real; ln -s "$PWD/real" "$last"', "OUTPUT_MISSING"],
    ["is a hard link", 'ln "$last" "$last.twin"', "OUTPUT_MISSING"],
    ["is a FIFO", 'rm "$last"; mkfifo "$last"', "OUTPUT_MISSING"],
    ["is a directory", 'rm "$last"; mkdir "$last"', "OUTPUT_MISSING"],
    ["is huge", 'truncate -s 17M "$last"', "OUTPUT_MISSING"],
  ])("fails the run when it %s", async (_, tamper, code) => {
    const { play } = await setUpFake();
    expect(await failureOf(play(`${answer("hi")}; ${tamper}`))).toMatchObject({
      code,
      started: true,
      report: { exitCode: 0 },
    });
  });

  test("is read only after a process that outlived Codex has ended", async () => {
    const { play } = await setUpFake();
    const straggler = `(trap 'sleep 0.2; printf late >"$last"; exit' TERM; : >ready; while :; do sleep 0.05; done) &>/dev/null &`;
    const script = `${straggler} until [[ -e ready ]]; do :; done; ${answer("hi")}`;
    expect(await failureOf(play(script))).toMatchObject({ code: "OUTPUT_MISMATCH" });
  });

  test("cannot be used to guess a secret", async () => {
    const { play, home } = await setUpFake();
    const script = `${emit(message(SECRET), COMPLETED)}; ln -s ${home}/.netrc "$last"`;
    expect(await failureOf(play(script))).toMatchObject({ code: "OUTPUT_MISSING" });
  });

  test("does not stand in for a message that never came", async () => {
    const { play } = await setUpFake();
    expect(await failureOf(play(`${emit(COMPLETED)}; ${leave("")}`))).toMatchObject({ code: "OUTPUT_MISSING" });
  });
});

describe("a run fails, whatever its exit status,", () => {
  const halfDone = `${emit(message("hi"))}; ${leave("hi")}`;

  test.each([
    ["with a failed turn", `${halfDone}; ${failedTurn("no luck")}`, /no luck/],
    ["without a terminal event", halfDone, /without finishing/],
    ["with a broken line", `echo '{"type":'; ${answer("hi")}`, /not JSON/],
    ["with a line that is not UTF-8", `printf '{"type":"\\xff"}\\n'; ${answer("hi")}`, /not UTF-8/],
    ["with a malformed event", `${emit({ type: "item.completed", item: 1 })}; ${answer("hi")}`, /wrong item/],
    [
      "with an absurdly nested event",
      `printf '{"type":"x","x":%s%s}\\n' $(printf '[%.0s' {1..20000}) $(printf ']%.0s' {1..20000}); ${answer("hi")}`,
      /could not be read/,
    ],
    ["with a second ending", `${answer("forged")}; ${answer("hi")}`, /after the turn/],
    [
      "with an exit status other than 0",
      `${answer("hi")}; printf 'bad \\e[2J${KEY}' >&2; exit 3`,
      /status 3\. It said: bad {2}\[2J\[redacted\]$/,
    ],
  ])("%s", async (_, script, said) => {
    const { play } = await setUpFake();
    const error = await failureOf(play(script));
    expect(error).toMatchObject({ code: "AGENT_FAILED", reason: "other", started: true, report: { version: 1 } });
    expect(error.message).toMatch(said);
  });

  test.each([
    ["timeout", { timeout: 500 }, "trap 'exit 0' TERM; sleep 20 & wait"],
    ["limit", { output: 1000 }, "yes >&2"],
    ["limit", {}, "head -c 17M /dev/zero"],
  ])("at a limit, with the reason %s", async (reason, limits, then) => {
    const { play } = await setUpFake();
    expect(await failureOf(play(`${answer("hi")}; ${then}`, { limits }))).toMatchObject({
      code: "AGENT_FAILED",
      reason,
    });
  });

  test.each([
    ["unexpected status 401 Unauthorized: no, url: http://127.0.0.1:429/v1", "auth"],
    ["exceeded retry limit, last status: 429 Too Many Requests", "rate-limit"],
    ["You've hit your usage limit.", "rate-limit"],
    ["unexpected status 502 Bad Gateway, url: http://127.0.0.1:401/v1", "network"],
    ["stream disconnected before completion", "network"],
  ])("and %j has the reason %s", async (text, reason) => {
    const { play } = await setUpFake();
    expect(await failureOf(play(failedTurn(text)))).toMatchObject({ code: "AGENT_FAILED", reason });
  });

  test("and says so when the disk was full", async () => {
    const { play } = await setUpFake();
    const error = await failureOf(play("echo 'Error: No space left on device (os error 28)' >&2; exit 1"));
    expect(error).toMatchObject({
      code: "DISK_FULL",
      started: true,
      message: expect.stringContaining("Free some space"),
    });
  });
});
