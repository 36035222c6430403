// One model reply, `{ text }` or `{ tool, args | input, namespace }`, in each provider's streaming format.

const named = (events) => events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");
const plain = (events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
const stream = (body) => new Response(body, { headers: { "content-type": "text/event-stream" } });

function anthropic(step, id, request) {
  const block = step.tool
    ? { type: "tool_use", id: `toolu_${id}`, name: step.tool, input: step.args }
    : { type: "text", text: step.text };
  const stop_reason = step.tool ? "tool_use" : "end_turn";
  const usage = { input_tokens: 1, output_tokens: 1 };
  const message = { id: `msg_${id}`, type: "message", role: "assistant", model: request.model, usage };
  if (!request.stream) return Response.json({ ...message, content: [block], stop_reason });
  const [empty, delta] = step.tool
    ? [{ input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(step.args) }]
    : [{ text: "" }, { type: "text_delta", text: step.text }];
  return stream(
    named([
      { type: "message_start", message: { ...message, content: [] } },
      { type: "content_block_start", index: 0, content_block: { ...block, ...empty } },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason }, usage },
      { type: "message_stop" },
    ]),
  );
}

function responses(step, id) {
  const call = { call_id: `call_${id}`, name: step.tool, namespace: step.namespace };
  let item = {
    type: "message",
    id: `msg_${id}`,
    role: "assistant",
    content: [{ type: "output_text", text: step.text }],
  };
  if (step.input !== undefined) item = { type: "custom_tool_call", ...call, input: step.input };
  else if (step.tool) item = { type: "function_call", ...call, arguments: JSON.stringify(step.args) };
  const response = { id: `resp_${id}`, usage: { input_tokens: 1, output_tokens: 1, total_tokens: 2 } };
  return stream(
    named([
      { type: "response.created", response },
      { type: "response.output_item.done", item },
      { type: "response.completed", response },
    ]),
  );
}

function chatCompletions(step, id, { model }) {
  const call = {
    index: 0,
    id: `call_${id}`,
    ...(step.input === undefined
      ? { type: "function", function: { name: step.tool, arguments: JSON.stringify(step.args) } }
      : { type: "custom", custom: { name: step.tool, input: step.input } }),
  };
  const delta = { role: "assistant", ...(step.tool ? { tool_calls: [call] } : { content: step.text }) };
  const chunk = { id: `chat_${id}`, object: "chat.completion.chunk", created: 0, model };
  const usage = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 };
  const end = { index: 0, delta: {}, finish_reason: step.tool ? "tool_calls" : "stop" };
  return stream(
    `${plain([
      { ...chunk, choices: [{ index: 0, delta, finish_reason: null }] },
      { ...chunk, choices: [end], usage },
    ])}data: [DONE]\n\n`,
  );
}

function gemini(step, _id, _request, url) {
  const part = step.tool ? { functionCall: { name: step.tool, args: step.args } } : { text: step.text };
  const reply = {
    candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }],
    usageMetadata: { promptTokenCount: 1, candidatesTokenCount: 1, totalTokenCount: 2 },
  };
  return url.includes(":stream") ? stream(plain([reply])) : Response.json(reply);
}

export const FORMATS = [
  [/\/messages$/, anthropic],
  [/\/responses$/, responses],
  [/\/chat\/completions$/, chatCompletions],
  [/generateContent$/i, gemini],
];

export const messagesOf = (request) => request.messages ?? request.input ?? request.contents ?? [];

export const isFromModel = ({ role, type }) => role === "assistant" || role === "model" || /_call$/.test(type);
