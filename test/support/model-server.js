import { sendEvents, sendJson, serveOnLoopback } from "./loopback.js";

const USAGE = {
  input_tokens: 100,
  input_tokens_details: { cached_tokens: 40 },
  output_tokens: 20,
  output_tokens_details: { reasoning_tokens: 5 },
  total_tokens: 120,
};

/**
 * A stand-in for the Responses API. `script(...replies)` returns a prompt; the requests that carry that prompt get
 * the replies in turn, and the last one from then on. `accepts(request)` may turn a request away with a 401.
 *
 *     const model = await startModel();
 *     await cage.codex({ prompt: model.script(shell("ls"), say("Done.")) });
 */
export async function startModel({ accepts = () => true } = {}) {
  const scripts = [];
  const server = await serveOnLoopback((request, response) => {
    const replies = scripts[/script number (\d+)/.exec(request.raw)?.[1]];
    if (!replies || !request.url.endsWith("/responses")) return sendJson(response, 404, {});
    if (!accepts(request)) return status(401)(response);
    return (replies.length > 1 ? replies.shift() : replies[0])(response);
  });
  return {
    ...server,
    baseUrl: `${server.origin}/v1`,
    script: (...replies) => `Follow script number ${scripts.push(replies) - 1}.`,
    /** What the tools of the latest conversation gave back to the model. */
    toolOutput: () =>
      (server.requests.findLast((request) => request.body?.input)?.body.input ?? [])
        .filter((item) => item.type?.endsWith("_call_output"))
        .flatMap(({ output }) => (Array.isArray(output) ? output.map((part) => part.text) : [output]))
        .join("\n"),
  };
}

export const say = (...texts) => complete(texts.map(message));

export const shell = (cmd) =>
  call({ type: "function_call", name: "exec_command", arguments: JSON.stringify({ cmd, yield_time_ms: 30_000 }) });

export const addFile = (name, line) =>
  call({
    type: "custom_tool_call",
    name: "apply_patch",
    input: `*** Begin Patch\n*** Add File: ${name}\n+${line}\n*** End Patch\n`,
  });

/** Most models reach their tools through one that runs JavaScript. */
export const codeMode = (input) => call({ type: "custom_tool_call", name: "exec", input });

export const webSearch = (text) =>
  complete([
    { type: "web_search_call", id: "search", status: "completed", action: { type: "search", query: "news" } },
    message(text),
  ]);

export const status = (code) => (response) => sendJson(response, code, { error: { message: `made-up ${code}` } });

/** Sends a message, and then neither completes nor closes. */
export const hang = () => (response) => sendEvents(response, [finished(message("half an answer"))]);

/** Sends a message, and closes without completing. */
export const cut = () => (response) => {
  hang()(response);
  response.end();
};

const message = (text) => ({ type: "message", role: "assistant", content: [{ type: "output_text", text }] });
const finished = (item) => ({ type: "response.output_item.done", item });
const call = (item) => complete([{ ...item, call_id: `call-${crypto.randomUUID()}` }]);

const complete = (items) => (response) => {
  sendEvents(response, [...items.map(finished), { type: "response.completed", response: { id: "r", usage: USAGE } }]);
  response.end();
};
