import { beforeEach, expect, test } from "bun:test";
import { readdirSync, readFileSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { expectRefusal, onCleanUp, Scratch, until } from "../../support/scratch.js";

const ID = "5eed0000-0000-4000-8000-000000000001";
const TWIN = "5eed0000-0000-4000-8000-000000000002";

let scratch;
let store;

beforeEach(() => {
  scratch = new Scratch();
  scratch.env.CDSH_SESSION = null;
  store = scratch.mkdir("home/.gemini/tmp");
  scratch.write(`${store}/ws/.project_root`, scratch.ws);
});

function chat(slug, id, minute) {
  const name = `${slug}/chats/session-2026-01-02T03-${minute}-${id.slice(0, 8)}.jsonl`;
  scratch.write(
    `${store}/${name}`,
    `${JSON.stringify({ sessionId: id, projectHash: "0" })}\n{"id":"1","type":"user"}\n`,
  );
  return name;
}

function stored() {
  const names = readdirSync(store, { recursive: true }).filter((name) => statSync(join(store, name)).isFile());
  return Object.fromEntries(names.map((name) => [name, readFileSync(join(store, name), "utf8")]));
}

const relocate = (target, ...args) =>
  scratch.cdsh("relocate", target, "--yes", "--host", "gemini", "--session", ID, ...args);

test("a conversation moves unchanged with its belongings, and one with the same short id stays", () => {
  const own = [
    chat("ws", ID, 10),
    `ws/chats/${ID}/helper.jsonl`,
    `ws/${ID}/plans/a.md`,
    `ws/tool-outputs/session-${ID}/1`,
  ];
  for (const name of own.slice(1)) scratch.write(`${store}/${name}`, name);
  chat("ws", TWIN, 11);
  const before = stored();
  const sameName = scratch.mkdir("other/ws");
  expect(relocate(sameName).code).toBe(0);
  const moved = Object.entries(before).map(([name, text]) => [
    own.includes(name) ? name.replace("ws", "ws-1") : name,
    text,
  ]);
  expect(stored()).toEqual({ ...Object.fromEntries(moved), "ws-1/.project_root": sameName });

  scratch.ok("relocate", "--undo", "--yes", "--session", ID);
  expect(stored()).toEqual({ ...before, "ws-1/.project_root": sameName });
});

test("a relink brings every conversation below the folder, in the older format too", () => {
  const first = chat("ws", ID, 10);
  scratch.write(`${store}/sub/.project_root`, scratch.sub);
  scratch.write(
    `${store}/sub/chats/session-old-5eed0000.json`,
    JSON.stringify({ sessionId: TWIN, messages: [] }, null, 2),
  );
  const renamed = join(scratch.root, "shop");
  renameSync(scratch.ws, renamed);
  scratch.ok("relink", scratch.ws, "--yes", { cwd: renamed });
  expect(
    Object.keys(stored())
      .filter((name) => name.includes("chats"))
      .sort(),
  ).toEqual([first.replace("ws", "shop"), "sub-1/chats/session-old-5eed0000.json"]);
  expect(stored()["sub-1/.project_root"]).toBe(join(renamed, "sub"));
});

test("an unknown or doubled conversation, or a name that Gemini CLI cannot keep, is refused", () => {
  expectRefusal(relocate(scratch.other), 1, "no stored conversation");
  chat("ws", ID, 10);
  expectRefusal(relocate(scratch.mkdir("spaced ")), 1, "ends in a space");
  scratch.write(`${store}/sub/.project_root`, scratch.sub);
  chat("sub", ID, 10);
  const before = stored();
  expectRefusal(relocate(scratch.other), 1, scratch.ws, scratch.sub);
  expect(stored()).toEqual(before);
});

test("nothing moves from under a Gemini CLI that runs in the old directory", async () => {
  chat("ws", ID, 10);
  const host = Bun.spawn(["cat"], { argv0: "gemini", cwd: scratch.ws, env: scratch.environment(), stdin: "pipe" });
  onCleanUp(() => host.kill());
  await until(() => relocate(scratch.other, "--dry-run").stderr.includes("Gemini CLI is running"), "the host is seen");
  expectRefusal(relocate(scratch.other), 1, "Gemini CLI is running");
  host.kill();
  await host.exited;
  expect(relocate(scratch.other).code).toBe(0);
});
