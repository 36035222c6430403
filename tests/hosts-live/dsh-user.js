// Runs inside the jail: starts `dsh web`, acts as its user in one conversation, and stops it.
// Usage: bun dsh-user.js FILE COMMAND...   FILE holds {id, preset, actions}, and gets what each action gave.
import { readFileSync, writeFileSync } from "node:fs";
import { waitFor } from "./lab.js";

const [file, ...command] = process.argv.slice(2);
const { id: sessionId, preset: agentPreset, actions } = JSON.parse(readFileSync(file, "utf8"));
const PORT = "3080";
const dsh = Bun.spawn([...command, "--profile", "web", "--no-open", "--port", PORT], {
  stdio: ["ignore", "inherit", "inherit"],
});

const ACTIONS = {
  async prompt(text) {
    const before = await turnsEnded();
    await call("session.prompt", { sessionId, mode: "queue", content: [{ type: "text", text }] });
    await waitFor("the turn to end", async () => (await turnsEnded()) > before && !(await listing()).running);
  },
  command: async (line) => (await call("commands/execute", { args: { agentId: sessionId, line, images: [] } })).result,
  call: ([method, payload]) => call(method, payload),
  shell: async (script) => String((await Bun.$`/bin/sh -c ${script} 2>&1`.nothrow().quiet()).stdout),
  until: (script) => waitFor(script, () => Bun.spawnSync(["/bin/sh", "-c", script]).success),
  /** Rates the last reply, unless one is rated already. Returns the ratings. */
  async ratings() {
    const list = async () => (await call("messageFeedback/list", { args: { request: { sessionId } } })).value.items;
    if ((await list()).length > 0) return list();
    const messageId = (await events()).findLast(({ type }) => type === "assistant/message").data.message.id;
    await call("messageFeedback/put", {
      args: { request: { sessionId, messageId, rating: "positive", ifVersion: null } },
    });
    return list();
  },
  events,
  listing,
  async workspace() {
    const { items } = await call("workspace.list");
    return items.filter(({ sessionIds }) => sessionIds.includes(sessionId)).map(({ path }) => path);
  },
  stop,
};

try {
  await waitFor("dsh to start", () => call("workspace.list").catch(() => false));
  if (!(await listing())) {
    const { workspaceId } = (await call("workspace.create", { path: process.cwd() })).workspace;
    await call("session.create", { workspaceId, sessionId, agentPreset });
  }
  const results = [];
  for (const [name, argument] of actions) results.push((await ACTIONS[name](argument)) ?? null);
  writeFileSync(file, JSON.stringify(results));
} finally {
  await stop();
}

async function stop() {
  dsh.kill();
  await dsh.exited;
}

async function call(method, payload = {}) {
  const response = await fetch(`http://127.0.0.1:${PORT}/api/${method}`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ type: "client-request", rpcId: crypto.randomUUID(), method, payload }),
  });
  const { result } = await response.json();
  if (!result.ok) throw new Error(`${method} failed: ${JSON.stringify(result.error)}`);
  return result.value;
}

async function listing() {
  return (await call("session.list")).items.find((item) => item.sessionId === sessionId);
}

async function events() {
  return (await call("session.history", { sessionId, maxMessages: 1000 })).events.map((entry) => entry.event ?? entry);
}

async function turnsEnded() {
  return (await events()).filter(({ type }) => type === "turn/end").length;
}
