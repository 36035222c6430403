import { expect, test } from "bun:test";
import { existsSync, readFileSync, readlinkSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expectRefusal, Scratch } from "../../support/scratch.js";

const logOf = (scratch, directory, id = "one") =>
  join(scratch.home, ".claude/projects", directory.replace(/[^a-zA-Z0-9]/g, "-"), `${id}.jsonl`);

function store(scratch, directory, id = "one", ending = "\n") {
  const lines = [
    { type: "queue-operation" },
    { type: "user", cwd: directory },
    { type: "user", cwd: `${directory}/x` },
  ];
  const text = lines.map((line) => JSON.stringify(line)).join("\n") + ending;
  scratch.write(logOf(scratch, directory, id), text);
  return text;
}

const moveLine = (to) => `${JSON.stringify({ type: "relocated", sessionId: "one", relocatedCwd: to })}\n`;
const FAULTS = join(import.meta.dir, "../../relocate/faults.js");
const move = (scratch, to) => scratch.cdsh("relocate", to, "--host", "claude", "--yes");

test("a move keeps every byte, even of a torn line, takes the side folder along, and can be undone", () => {
  const scratch = new Scratch();
  const text = store(scratch, scratch.ws, "one", '\n{"type":"assis');
  const side = (directory) => logOf(scratch, directory).replace(".jsonl", "/subagents/agent-a.jsonl");
  scratch.write(side(scratch.ws), "kid");
  expect(move(scratch, scratch.other).code).toBe(0);
  expect(readFileSync(logOf(scratch, scratch.other), "utf8")).toBe(`${text}\n${moveLine(scratch.other)}`);
  expect([scratch.ws, scratch.other].map((directory) => existsSync(side(directory)))).toEqual([false, true]);
  scratch.ok("relocate", "--undo", "--yes");
  expect(readFileSync(logOf(scratch, scratch.ws), "utf8")).toEndWith(moveLine(scratch.other) + moveLine(scratch.ws));
  expect(existsSync(logOf(scratch, scratch.other))).toBe(false);
});

test("a killed move is finished or undone after the host has resumed it, and keeps the files made since [slow]", () => {
  const outcomes = new Set();
  const trial = (killAt, failAt) => {
    const scratch = new Scratch();
    const side = (directory, name) => logOf(scratch, directory).replace(".jsonl", `/subagents/${name}`);
    store(scratch, scratch.ws);
    for (const name of ["a.jsonl", "b.jsonl"]) scratch.write(side(scratch.ws, name), "earlier");
    const { code } = scratch.call([process.execPath, FAULTS, "one", scratch.other, `${killAt}`, `${failAt}`, "claude"]);
    const place = [scratch.ws, scratch.other].find((directory) => existsSync(logOf(scratch, directory)));
    if (place && !existsSync(side(place, "a.jsonl"))) {
      for (const name of ["b.jsonl", "c.jsonl"]) scratch.write(side(place, name), "later");
      outcomes.add(/has been (\w+)/.exec(scratch.cdsh("relocate").stderr)?.[1]);
      const texts = ["a", "b.old", "b", "c"].map((name) => readFileSync(side(place, `${name}.jsonl`), "utf8"));
      expect(texts).toEqual(["earlier", "earlier", "later", "later"]);
    }
    return { isOver: code === 0, isListed: place !== undefined };
  };
  let step = 1;
  while (trial(step, 0).isListed) step++;
  // The originals are leaving. A failure a little later is rolled back, and that can be killed too.
  const failAt = step + 4;
  while (outcomes.size < 1 && !trial(++step, 0).isOver);
  for (step = failAt; outcomes.size < 2 && !trial(++step, failAt).isOver; );
  expect([...outcomes]).toEqual(["finished", "undone"]);
});

test("Ctrl-C during a relink says how far it got, and the command that it names finishes the job", async () => {
  const scratch = new Scratch();
  const ids = Array.from({ length: 100 }, (_, index) => `c${index}`);
  for (const id of ids) store(scratch, scratch.ws, id);
  const to = join(scratch.root, "new");
  renameSync(scratch.ws, to);
  const moved = () => ids.filter((id) => existsSync(logOf(scratch, to, id))).length;
  const relink = scratch.start("relink", scratch.ws, "--yes", { cwd: to });
  await relink.stdout.getReader().read();
  relink.kill("SIGINT");
  expect(await relink.exited).toBe(130);
  expect(await relink.stderr.text()).toContain(`cancelled after ${moved()} of 100 conversations`);
  scratch.ok("relink", scratch.ws, "--yes", { cwd: to });
  expect(moved()).toBe(100);
});

test("relink takes the folder's conversations and those below it, and no namesake's", () => {
  const scratch = new Scratch();
  const [from, below, namesake, longer] = ["a-b", "a-b/in", "a/b", "a-b-c"].map((name) => scratch.mkdir(name));
  const to = join(scratch.root, "new");
  for (const [id, directory] of Object.entries({ from, below, namesake, longer })) store(scratch, directory, id);
  renameSync(from, to);
  scratch.ok("relink", from, "--yes", { cwd: to });
  const expected = { from: to, below: `${to}/in`, namesake, longer };
  for (const [id, directory] of Object.entries(expected))
    expect(existsSync(logOf(scratch, directory, id)), id).toBe(true);
});

const register = (scratch, entry) =>
  scratch.write("home/.claude/sessions/1.json", JSON.stringify({ sessionId: "one", ...entry }));

test("a conversation that the host has open is refused", () => {
  const scratch = new Scratch();
  store(scratch, scratch.ws);
  register(scratch, { pid: process.pid });
  expectRefusal(move(scratch, scratch.other), 1, `process ${process.pid}`);
});

test.if(process.platform === "linux")("so is one open in another namespace, but not one whose pid was reused", () => {
  const scratch = new Scratch();
  store(scratch, scratch.ws);
  const file = register(scratch, { pid: 1, pidDomain: "linux:0:pid:[1]" });
  expectRefusal(move(scratch, scratch.other), 1, file);
  register(scratch, { pid: process.pid, procStart: "1", pidDomain: `linux:0:${readlinkSync("/proc/self/ns/pid")}` });
  expect(move(scratch, scratch.other).code).toBe(0);
});

test("a missing, doubled or unplaceable conversation is refused", () => {
  const scratch = new Scratch();
  expectRefusal(move(scratch, scratch.other), 1, "no stored conversation");
  const log = scratch.write(logOf(scratch, scratch.ws), "{}\n");
  expectRefusal(move(scratch, scratch.other), 1, log, "which directory");
  store(scratch, scratch.sub);
  expectRefusal(move(scratch, scratch.other), 1, "more than once");
});

test("a folder whose accents are stored decomposed, and reported composed as on macOS, is relinked", () => {
  const scratch = new Scratch();
  const [from, to] = [scratch.mkdir("cafe\u0301"), join(scratch.root, "new")];
  store(scratch, from.normalize());
  renameSync(from, to);
  scratch.ok("relink", from, "--yes", { cwd: to });
  expect(existsSync(logOf(scratch, to))).toBe(true);
});

test.if(process.platform === "linux")("where the two forms are two folders, the other's conversations stay", () => {
  const scratch = new Scratch();
  const [from, twin, to] = [scratch.mkdir("cafe\u0301"), scratch.mkdir("caf\u00e9"), join(scratch.root, "new")];
  store(scratch, twin);
  renameSync(from, to);
  scratch.ok("relink", from, "--yes", { cwd: to });
  expect(existsSync(logOf(scratch, twin))).toBe(true);
});
