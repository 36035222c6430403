import { describe, expect, test } from "bun:test";
import {
  appendFileSync,
  existsSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { zstdCompressSync } from "node:zlib";
import { takeLock } from "../../../src/system/lock.ts";
import { DshHome, jsonLine } from "../../support/dsh-home.js";
import { CDSH, expectRefusal, onCleanUp, Scratch, until } from "../../support/scratch.js";

function scene(options) {
  const scratch = new Scratch();
  scratch.env.CDSH_SESSION = null;
  const dsh = new DshHome(scratch, options);
  const args = (target = scratch.other, id = "a") => ["relocate", target, "--host", "dsh", "--session", id, "--yes"];
  return { scratch, dsh, args };
}

/** A process that looks like dsh. */
async function startDsh(scratch, env) {
  const script = scratch.write("lib/dsh/lib/bin.js", "console.log('up'); setInterval(() => {}, 1000);");
  const child = Bun.spawn([process.execPath, script], { argv0: "node", env: scratch.environment(env) });
  onCleanUp(() => child.kill());
  await child.stdout.getReader().read();
  return child;
}

test.each([false, true])("every generation, subagent and other file moves, and forks stay (plain: %p)", (plain) => {
  const { scratch, dsh, args } = scene({ plain });
  const log = dsh.add("a", { events: dsh.encode(jsonLine({ torn: "x".repeat(99) })).subarray(0, -5), unknownKey: [1] });
  dsh.add("a", { version: 4 });
  dsh.addSubagent("child", "a");
  dsh.addSubagent("../grand child", "child");
  dsh.add("fork", { parentSession: "a" });
  dsh.addSubagent("of-fork", "fork");
  scratch.write(join(dsh.folder("a"), "notes/deep.bin"), "kept");
  symlinkSync("nowhere", join(dsh.folder("a"), "link"));
  utimesSync(log, 1000, 1000);
  const lock = statSync(scratch.write(join(dsh.folder("a"), "session.lock"), "")).ino;
  const target = scratch.mkdir("項目 😀 'x'");

  expect(scratch.ok(...args(target), "--dry-run")).toContain("Subagents: 2 move along");
  dsh.expectAt("a", scratch.ws);
  scratch.ok(...args(target));
  for (const id of ["a", "child", "../grand child"]) dsh.expectAt(id, target);
  for (const id of ["fork", "of-fork"]) dsh.expectAt(id, scratch.ws);
  const moved = (name) => join(dsh.folder("a", target), name);
  expect(readFileSync(moved("notes/deep.bin"), "utf8")).toBe("kept");
  expect(readlinkSync(moved("link"))).toBe("nowhere");
  expect(statSync(moved("session.lock")).ino).toBe(lock);
  expect(statSync(moved(log.split("/").at(-1)))).toMatchObject({ mtimeMs: 1_000_000, mode: 0o100600 });
  dsh.expectNoLeftovers();
});

test("the ledger reuses a workspace and keeps unknown keys; titles and ratings follow", () => {
  const { scratch, dsh, args } = scene();
  dsh.add("a");
  dsh.addSideFiles("a");
  const rows = { title: "T", workingDirectory: scratch.ws };
  dsh.store("session_projcache/sessions/a", { version: 7, record: { identity: { cwd: scratch.ws }, rows } });
  scratch.ok(...args());
  expect(dsh.load("session_projcache").tables.sessions.a).toEqual({
    identity: { cwd: scratch.other },
    rows: { title: "T" },
  });
  expect(dsh.load("message_feedback").tables.sessions.a).toEqual({ session: { cwd: scratch.other }, items: [1] });
  expect(dsh.load("session_projcache/sessions/a").record).toEqual({
    identity: { cwd: scratch.other },
    rows: { title: "T" },
  });

  expect(scratch.cdsh(...args())).toMatchObject({ code: 0, stderr: expect.stringContaining("already in") });
  scratch.ok("relocate", "--undo", "--yes", "--session", "a");
  dsh.expectAt("a", scratch.ws);
  const { global, tables } = dsh.load("workspace");
  expect(global.workspaceIds.map((key) => tables.workspaces[key].title)).toEqual(["other", "mine"]);
  expect(global.pinnedSessionIds).toEqual(["p"]);
});

test("two directories may share a key, and a missing ledger is not made", () => {
  const { scratch, dsh, args } = scene();
  dsh.add("a", { cwd: scratch.sub });
  scratch.ok(...args(scratch.mkdir("ws-sub")));
  dsh.expectAt("a", `${scratch.ws}-sub`);
  rmSync(join(dsh.path, "storages/workspace.json"));
  scratch.ok(...args());
  expect(dsh.copies("a")).toEqual([dsh.folder("a", scratch.other)]);
  expect(existsSync(join(dsh.path, "storages/workspace.json"))).toBe(false);
});

const event = zstdCompressSync(jsonLine({ type: "workspace-root/change", data: { cwd: "/x" } }));
const ledger = (edit) => (dsh) => dsh.change("workspace", edit);
const file = (path, content) => (dsh) => dsh.scratch.write(path(dsh), content);
const logPath = (dsh) => join(dsh.folder("a"), "session.jsonl.zstd");

test.each([
  [
    "a loaded session",
    "has the conversation open",
    (dsh) => onCleanUp(takeLock(join(dsh.folder("a"), "session.lock"), 0).release),
  ],
  ["a newer format", "version 5", (dsh) => dsh.add("a", { version: 5 })],
  ["a subagent in a newer format", "version 9", (dsh) => dsh.addSubagent("child", "a", { version: 9 })],
  ["a directory event in v4", "workspace-root/change", (dsh) => dsh.add("a", { version: 4, events: event })],
  ["a huge header", "1 MiB", (dsh) => dsh.add("a", { pad: "x".repeat(1 << 20) })],
  ["a second copy", "more than once", (dsh) => dsh.add("a", { cwd: dsh.scratch.sub })],
  ["the SQLite store", "SQLite", file((dsh) => join(dsh.path, "sessions/.segments/sessions.sqlite"), "")],
  ["an empty log", "cut short", file(logPath, "")],
  ["a log that is not Zstandard", "Zstandard frame", file(logPath, "plain text")],
  [
    "events in the first frame",
    "no session header",
    file(logPath, zstdCompressSync('{"type":"session","id":"a"}\n{}\n')),
  ],
  ["something at the destination", "in the way", file((dsh) => join(dsh.folder("a", dsh.scratch.other), "x"), "")],
  [
    "a damaged side file",
    "message_feedback.json",
    file((dsh) => join(dsh.path, "storages/message_feedback.json"), "{"),
  ],
  ["a newer ledger", "version 3", ledger(({ unit }) => Object.assign(unit, { version: 3 }))],
  [
    "an unfinished ledger change",
    "not finished",
    ledger(({ global }) => Object.assign(global, { pendingMutation: {} })),
  ],
  ["a dangling workspace id", "workspaceIds", ledger(({ global }) => global.workspaceIds.push("x"))],
  [
    "a doubly listed id",
    "listed twice",
    ledger(({ tables }) => Object.values(tables.workspaces)[0].sessionIds.push("a")),
  ],
])("%s is refused, with nothing touched", (_, reason, arrange) => {
  const { scratch, dsh, args } = scene();
  dsh.add("a");
  arrange(dsh);
  const before = dsh.snapshot();
  expectRefusal(scratch.cdsh(...args()), 1, reason);
  expect(dsh.snapshot()).toEqual(before);
  expect(scratch.ok("session", "list")).toBe("");
});

test("only v4 logs are scanned; subagents and unknown ids are refused", () => {
  const { scratch, dsh, args } = scene();
  dsh.add("a", { version: 3, events: event });
  dsh.addSubagent("child", "a");
  expectRefusal(scratch.cdsh(...args(scratch.other, "child")), 1, "only with its parent");
  expectRefusal(scratch.cdsh(...args(scratch.other, "b")), 1, "no stored conversation b");
  scratch.ok(...args());
  dsh.expectAt("a", scratch.other);
});

test("a dsh on this home stops the move, and one on another does not", async () => {
  const { scratch, dsh, args } = scene();
  dsh.add("a");
  await startDsh(scratch, { DSH_HOME: "~/elsewhere" });
  scratch.ok(...args());
  const { pid } = await startDsh(scratch);
  expectRefusal(scratch.cdsh(...args(scratch.ws)), 1, `dsh is running (process ${pid})`);
  dsh.expectAt("a", scratch.other);
});

test("a request approved under a running dsh is queued, and moves after it exits", async () => {
  const { scratch, dsh } = scene();
  dsh.add("a");
  const host = await startDsh(scratch);
  scratch.ok("cd", scratch.other, "--workspace", { env: { DSH_SESSION_ID: "a" } });
  expect(scratch.cdsh("relocate", "--yes", "--session", "a").stderr).toContain("is queued: dsh is running");
  scratch.ok("turn", "end", "--session", "a");
  dsh.expectAt("a", scratch.ws);

  scratch.start("turn", "settle", "--wait=30", "--session", "a");
  host.kill();
  await until(() => scratch.status({ env: { CDSH_SESSION: "a" } }).relocation === null, "the move");
  dsh.expectAt("a", scratch.other);
});

test("moves at once, of one session and of several, leave one sound ledger", async () => {
  const { scratch, dsh, args } = scene();
  for (const id of ["a", "b", "c"]) dsh.add(id);
  const moves = [args(), args(scratch.sub), args(scratch.other, "b"), args(scratch.other, "c")];
  const [first, second, ...rest] = await Promise.all(moves.map((move) => scratch.start(...move).exited));
  expect([Math.min(first, second), ...rest]).toEqual([0, 0, 0]);
  dsh.expectAt("a", scratch.status({ env: { CDSH_SESSION: "a" } }).workspace);
  for (const id of ["b", "c"]) dsh.expectAt(id, scratch.other);
  dsh.expectNoLeftovers();
});

test("relink brings along everything in and below a renamed folder", () => {
  const { scratch, dsh } = scene();
  dsh.add("a");
  dsh.addSubagent("child", "a");
  dsh.add("below", { cwd: scratch.sub });
  dsh.add("lost", { cwd: join(scratch.ws, "deleted") });
  const neighbour = dsh.add("neighbour", { cwd: scratch.mkdir("ws2") });
  const plain = { env: { CDSH_SESSION: "plain" } };
  scratch.ok("cd", "sub/deep", plain);
  scratch.ok("guard", "set", "--write", ".", plain);
  const renamed = join(scratch.root, "renamed");
  renameSync(scratch.ws, renamed);
  symlinkSync(renamed, scratch.ws);
  const relink = (flag) => scratch.cdsh("relink", "../ws", flag, { cwd: join(scratch.root, "renamed") });

  const listed = [`dsh\ta\t${renamed}`, `dsh\tbelow\t${renamed}/sub`, `-\tplain\t${renamed}`, ""].sort();
  expect(relink("--dry-run").stdout.split("\n").sort()).toEqual(listed);
  dsh.expectAt("a", scratch.ws);
  const done = relink("--yes");
  expect(done.stdout.split("\n").sort()).toEqual(listed);
  expectRefusal(done, 1, "lost stays", "deleted");
  for (const id of ["a", "child"]) dsh.expectAt(id, renamed);
  dsh.expectAt("below", `${renamed}/sub`);
  expect(existsSync(neighbour)).toBe(true);
  const deep = `${renamed}/sub/deep`;
  expect(scratch.status({ ...plain, cwd: renamed })).toMatchObject({
    workspace: renamed,
    override: deep,
    guard: { write: [deep] },
  });
});

const MOUNTS = ["unshare", "--map-root-user", "--mount"];
const canMount = Bun.which("unshare") && Bun.spawnSync([...MOUNTS, "true"]).success;

describe.if(Boolean(canMount))("on a real file system", () => {
  const mounted = (scratch, script, ...words) => scratch.call([...MOUNTS, "sh", "-c", script, "-", ...words]);

  test("that is read-only at the destination", () => {
    const { scratch, dsh, args } = scene();
    dsh.add("a");
    const project = scratch.mkdir(dirname(dsh.folder("a", scratch.other)));
    const before = dsh.snapshot();
    const script = 'mount -t tmpfs -o ro none "$1" && shift && exec "$@"';
    expectRefusal(mounted(scratch, script, project, CDSH, ...args()), 1, project);
    expect(dsh.snapshot()).toEqual(before);
  });

  test("that is full", () => {
    const { scratch, dsh, args } = scene();
    appendFileSync(dsh.add("a"), Buffer.alloc(700_000, 1));
    const script = `mount -t tmpfs -o size=1m none "$1" && cp -a ~/.dsh/. "$1" && export DSH_HOME="$1" && shift
      "$@"; status=$?; diff -r ~/.dsh "$DSH_HOME" && exit $status`;
    const result = mounted(scratch, script, scratch.mkdir("small"), CDSH, ...args());
    expectRefusal(result, 1, "no space left");
    expect(result.stdout).toBe("");
  });
});
