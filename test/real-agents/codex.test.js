import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { IS_ISOLATED } from "../support/agent-clis.js";
import { failureOf, KEY, leftovers } from "../support/codex.js";
import { SECRET } from "../support/home.js";
import { addFile, codeMode, cut, hang, say, shell, status, webSearch } from "../support/model-server.js";
import { setUpCodex } from "../support/real-codex.js";

const toolsOffered = ({ body }) => [...(body.tools ?? []), ...body.input.flatMap((item) => item.tools ?? [])];

describe.runIf(IS_ISOLATED)("the real Codex in text", () => {
  test.each([undefined, "gpt-5.5", "a-model-it-does-not-know"])(
    "answers, and offers no tool to the model %s",
    async (name) => {
      const { ask, model } = await setUpCodex({
        profile: "text",
        codex: { model: name, extraArgs: ["--strict-config"] },
      });
      const text = "  \nline one\r\nhé \u2028 😀\n\n";
      const reply = await ask([say("a draft", text)]);
      expect(reply).toMatchObject({
        answer: text,
        toolCalls: 0,
        tokens: { input: 100, cachedInput: 40, output: 20, reasoning: 5 },
      });
      expect(model.requests).toMatchObject([
        { headers: { authorization: `Bearer ${KEY}` }, body: name ? { model: name } : {} },
      ]);
      expect(toolsOffered(model.requests[0])).toEqual([]);
    },
  );

  test("runs no command that the model asks for anyway, and fails at a tool event", async () => {
    const { ask, model } = await setUpCodex({ profile: "text", limits: { addressSpace: "2GiB" } });
    await ask([shell("echo ran"), say("Done.")]);
    expect(model.toolOutput()).toMatch(/^unsupported call/);
    expect(await failureOf(ask([webSearch("Found it.")]))).toMatchObject({ code: "TOOL_USE_FORBIDDEN" });
  });
});

describe.runIf(IS_ISOLATED)("the real Codex with tools", () => {
  test("runs a shell command on an attachment, and sees neither secrets nor its key", async () => {
    const { ask, model, home } = await setUpCodex({ codex: { extraArgs: ["--strict-config"] } });
    const command = `rg milk todo.txt >out.txt; cat ${home}/.netrc; env; tr '\\0' '\\n' </proc/$PPID/environ`;
    const reply = await ask([shell(command), say("Done.")], {
      files: [join(home, "notes/todo.txt")],
      keepWorkspace: true,
    });
    expect(reply).toMatchObject({ answer: "Done.", toolCalls: 1, files: [{ path: "out.txt", bytes: 9 }] });
    expect(readFileSync(join(reply.workspace, "out.txt"), "utf8")).toBe("buy milk\n");
    expect(toolsOffered(model.requests[0])).not.toEqual([]);
    expect(model.requests[0].raw).toContain("The user attached");
    expect(model.toolOutput()).toContain("MODEL_KEY=");
    expect(model.toolOutput()).not.toMatch(new RegExp(`${KEY}|${SECRET}`));
  });

  test("applies a patch, as a tool and from the shell", async () => {
    const { ask } = await setUpCodex();
    const piped = shell("true; apply_patch '*** Begin Patch\n*** Add File: b.txt\n+b\n*** End Patch\n'");
    const reply = await ask([addFile("a.txt", "a"), piped, say("Done.")]);
    expect(reply.files.map(({ path }) => path)).toEqual(["a.txt", "b.txt"]);
  });

  test("runs its default model's tools through code mode", async () => {
    const { ask, model } = await setUpCodex({ codex: { model: undefined } });
    const reply = await ask([
      codeMode('text(6 * 7); await tools.exec_command({ cmd: "echo hi >out.txt" })'),
      say("Done."),
    ]);
    expect(reply.files).toEqual([{ path: "out.txt", bytes: 3 }]);
    expect(model.toolOutput()).toContain("42");
  });

  test("works in the user's checkout in project, whose secrets stay closed", async () => {
    const { ask, model, project, home } = await setUpCodex({ profile: "project" });
    await ask([shell("cat README .env; echo hi >new.txt"), say("Done.")]);
    expect(model.toolOutput()).toContain("hello");
    expect(model.toolOutput()).not.toContain(SECRET);
    expect([existsSync(join(project, "new.txt")), leftovers(home)]).toEqual([true, []]);
  });

  test("fails when a command swaps the last-message file", async () => {
    const { ask } = await setUpCodex();
    const swap = shell("rm ../out/last.txt; echo swapped >../out/last.txt");
    expect(await failureOf(ask([swap, say("Done.")]))).toMatchObject({ code: "OUTPUT_MISMATCH" });
  });

  test("reaches a model server that needs no key, and sends it none", async () => {
    const { ask, model } = await setUpCodex({ codex: { apiKeyEnv: undefined } }, { env: { OPENAI_API_KEY: KEY } });
    expect((await ask([say("Hello.")])).answer).toBe("Hello.");
    expect(model.requests[0].headers.authorization).toBeUndefined();
  });
});

describe.runIf(IS_ISOLATED)("the real Codex with a failing model", () => {
  test("retries, and answers without the abandoned attempt's message", async () => {
    const { ask } = await setUpCodex();
    expect((await ask([status(500), cut(), say("Hello.")])).answer).toBe("Hello.");
  });

  test("fails with a reason for 401, 429, a cut stream and a hang", async () => {
    const { ask, home } = await setUpCodex();
    const errors = await Promise.all([
      failureOf(ask([status(401)])),
      failureOf(ask([status(429)])),
      failureOf(ask([cut()])),
      failureOf(ask([hang()], { limits: { timeout: "3s" } })),
    ]);
    expect(errors.map(({ reason }) => reason)).toEqual(["auth", "rate-limit", "network", "timeout"]);
    for (const error of errors)
      expect(error).toMatchObject({ code: "AGENT_FAILED", started: true, report: { version: 1 } });
    expect(leftovers(home)).toEqual([]);
  });
});
