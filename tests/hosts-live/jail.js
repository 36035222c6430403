// The first process of a loopback-only namespace: serves the scripted model, runs one command, and ends with it.
// Usage: bun jail.js FOLDER COMMAND...   FOLDER holds scripts.json and environment.json, and gets requests.jsonl.
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { MODEL_PORT } from "./lab.js";
import { FORMATS, messagesOf } from "./wire-formats.js";

const [folder, ...command] = process.argv.slice(2);
const read = (name) => JSON.parse(readFileSync(join(folder, name), "utf8"));
const env = read("environment.json");
const scripts = {};

Bun.spawnSync(["ip", "link", "set", "lo", "up"]);
Bun.serve({ hostname: "127.0.0.1", port: MODEL_PORT, idleTimeout: 0, fetch: answer });
process.exit(await Bun.spawn(command, { env, stdio: ["inherit", "inherit", "inherit"] }).exited);

async function answer(http) {
  const path = new URL(http.url).pathname;
  if (/count_?tokens/i.test(path)) return Response.json({ input_tokens: 1, totalTokens: 1 });
  const format = FORMATS.find(([pattern]) => pattern.test(path))?.[1];
  if (http.method !== "POST" || !format) return Response.json({}, { status: 404 });
  const request = await http.json();
  const messages = messagesOf(request);
  const script = scriptOf(request, messages);
  const given = await nextStep(script);
  const step = filledIn(given, JSON.stringify(messages));
  appendFileSync(
    join(folder, "requests.jsonl"),
    `${JSON.stringify({ script, step: given, request, at: performance.now() })}\n`,
  );
  return format(step, crypto.randomUUID().replaceAll("-", "").slice(0, 20), request, path);
}

/** The newest `script:NAME` that a user wrote. Requests without tools, or for JSON, ask for titles and summaries, and follow none. */
function scriptOf(request, messages) {
  if (!request.tools?.length && !JSON.stringify(messages).includes('"additional_tools"')) return null;
  if (request.text?.format) return null;
  const prompts = messages
    .filter(({ role, type }) => role === "user" || type === "agent_message")
    .flatMap(({ content, parts }) => content ?? parts ?? [])
    .map((part) => (typeof part === "string" ? part : (part.text ?? part.encrypted_content ?? "")));
  // In quotes it is another session's title.
  return [...prompts.join("\n").matchAll(/(?<!sessions? "|, "| and ")script:(\w+)/g)].at(-1)?.[1] ?? null;
}

async function nextStep(script) {
  scripts[script] ??= read("scripts.json")[script];
  let step = scripts[script]?.shift();
  for (; step?.outside; step = scripts[script].shift()) {
    await Bun.spawn(["/bin/sh", "-c", step.outside], { env, stdio: ["ignore", "inherit", "inherit"] }).exited;
  }
  return step ?? { text: "done" };
}

function filledIn(step, conversation) {
  const quote = (_, pattern) => [...conversation.matchAll(new RegExp(pattern, "g"))].at(-1)?.[1] ?? "";
  return JSON.parse(JSON.stringify(step), (_, value) =>
    typeof value === "string" ? value.replace(/<<last:(.*?)>>/g, quote) : value,
  );
}
