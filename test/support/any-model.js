import { sendEvents, sendJson, serveOnLoopback } from "./loopback.js";

const ORDER = /(Run|Say|Refuse|Cut|Hang) <<(.*?)>>(?!>)/gs;
const DONE = { verb: "Say", text: "Done." };

/**
 * A stand-in for OpenAI's, Anthropic's and Gemini's APIs that obeys the user's newest order: `Run <<command>>` calls the
 * shell tool and then says "Done.", `Say <<text>>` answers, `Refuse <<401>>` gives that status, and `Cut <<text>>` and
 * `Hang <<text>>` begin an answer that never completes.
 */
export function startAnyModel() {
  return serveOnLoopback(({ url, body }, response) => {
    const api = APIS.find(({ path }) => url.split("?")[0].endsWith(path));
    if (!api || !body) return sendJson(response, 404, {});
    const order = newestOrder(body[api.history]);
    if (order.verb === "Refuse") {
      const code = Number(order.text);
      response.setHeader("retry-after", "0");
      return sendJson(response, code, { error: { code, message: `made-up ${code}` } });
    }
    const { begin, end } = api.reply(order, body);
    const completes = order.verb === "Run" || order.verb === "Say";
    sendEvents(response, completes ? [...begin, ...end] : begin);
    return order.verb === "Hang" ? undefined : response.end();
  });
}

function newestOrder(history) {
  let order = DONE;
  for (const item of history) {
    if (item.type?.endsWith("_call_output")) order = DONE;
    if (item.role !== "user") continue;
    for (const part of [item.content ?? item.parts].flat()) {
      const [, verb, text] = [...(part.text ?? String(part)).matchAll(ORDER)].at(-1) ?? [];
      if (part.type === "tool_result" || part.functionResponse) order = DONE;
      else if (verb) order = { verb, text };
    }
  }
  return order;
}

function openAiReply({ verb, text }) {
  const id = crypto.randomUUID();
  const call = { type: "function_call", call_id: id, name: "exec_command" };
  const item =
    verb === "Run"
      ? { ...call, arguments: JSON.stringify({ cmd: text, yield_time_ms: 30_000 }) }
      : { type: "message", role: "assistant", content: [{ type: "output_text", text }] };
  const usage = { input_tokens: 100, output_tokens: 20, total_tokens: 120 };
  return {
    begin: [{ type: "response.output_item.done", item }],
    end: [{ type: "response.completed", response: { id, usage } }],
  };
}

function anthropicReply({ verb, text }, { model }) {
  const id = crypto.randomUUID();
  const calls = verb === "Run";
  const usage = { input_tokens: 100, output_tokens: 1 };
  const block = calls ? { type: "tool_use", id: `toolu_${id}`, name: "Bash", input: {} } : { type: "text", text: "" };
  const delta = calls
    ? { type: "input_json_delta", partial_json: JSON.stringify({ command: text }) }
    : { type: "text_delta", text };
  return {
    begin: [
      { type: "message_start", message: { id, type: "message", role: "assistant", model, content: [], usage } },
      { type: "content_block_start", index: 0, content_block: block },
      { type: "content_block_delta", index: 0, delta },
    ],
    end: [
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: calls ? "tool_use" : "end_turn" }, usage: { output_tokens: 20 } },
      { type: "message_stop" },
    ],
  };
}

function geminiReply({ verb, text }) {
  const part = verb === "Run" ? { functionCall: { name: "run_shell_command", args: { command: text } } } : { text };
  const usageMetadata = { promptTokenCount: 100, candidatesTokenCount: 20, totalTokenCount: 120 };
  return {
    begin: [{ candidates: [{ content: { role: "model", parts: [part] } }] }],
    end: [{ candidates: [{ content: { role: "model", parts: [] }, finishReason: "STOP" }], usageMetadata }],
  };
}

const APIS = [
  { path: "/responses", history: "input", reply: openAiReply },
  { path: "/v1/messages", history: "messages", reply: anthropicReply },
  { path: ":streamGenerateContent", history: "contents", reply: geminiReply },
];
