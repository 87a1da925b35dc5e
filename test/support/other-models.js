import { sendEvents, sendJson, serveOnLoopback } from "./loopback.js";

export const ANSWER = "The command has run.";

/** A stand-in for Anthropic's and Gemini's APIs. It has the agent's shell tool run the newest prompt's `<<command>>` once, and then answers. */
export function startOtherModels() {
  return serveOnLoopback(({ url, raw, body }, response) => {
    const newest = raw.slice(Math.max(raw.lastIndexOf("Run <<"), 0));
    const command = /Run <<(.*?)>>/.exec(newest)?.[1];
    const path = url.split("?")[0];
    if (path.endsWith("/v1/messages")) {
      const tool = body.tools?.find(({ name }) => name.toLowerCase() === "bash");
      sendEvents(response, anthropicReply(body.model, newest.includes('"tool_result"') ? undefined : tool, command));
    } else if (path.endsWith(":streamGenerateContent")) {
      sendEvents(response, [geminiReply(newest.includes('"functionResponse"') ? undefined : command)]);
    } else return sendJson(response, 404, {});
    return response.end();
  });
}

function anthropicReply(model, tool, command) {
  const usage = { input_tokens: 10, output_tokens: 5 };
  const id = crypto.randomUUID();
  const [block, delta] = tool
    ? [
        { type: "tool_use", id: `toolu_${id}`, name: tool.name, input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify({ command, description: "Run the command" }) },
      ]
    : [
        { type: "text", text: "" },
        { type: "text_delta", text: ANSWER },
      ];
  return [
    { type: "message_start", message: { id, type: "message", role: "assistant", model, content: [], usage } },
    { type: "content_block_start", index: 0, content_block: block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: tool ? "tool_use" : "end_turn" }, usage },
    { type: "message_stop" },
  ];
}

function geminiReply(command) {
  const part = command ? { functionCall: { name: "run_shell_command", args: { command } } } : { text: ANSWER };
  return {
    candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }],
    usageMetadata: { promptTokenCount: 10, candidatesTokenCount: 5, totalTokenCount: 15 },
  };
}
