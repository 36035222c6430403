import { beforeEach, expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync, readlinkSync, rmSync, utimesSync } from "node:fs";
import { CDSH, onCleanUp, until } from "../../support/scratch.js";
import { Unsaved, USER } from "../../support/undo.js";

let box;
beforeEach(() => {
  box = new Unsaved().configure();
  box.user("mkdir many; cd many; seq 600 | xargs touch");
});

const openCalls = () => readdirSync(`${box.state}/undo/v2/open`);
const onLinux = test.skipIf(process.platform !== "linux");

test("a call's end is seen with no adapter, so a later file of the user's is not undone with it", async () => {
  box.ok("-c", box.program("echo made > made"));
  await until(() => openCalls().length === 0, "the recorder closed the call");
  box.user("echo mine > mine");
  box.ok("undo", "--yes", USER);
  expect(["made", "mine"].map((name) => existsSync(`${box.ws}/${name}`))).toEqual([false, true]);
});

test.each(["SIGKILL", "SIGSTOP"])("after %s of the recorder nothing is lost, and another takes its place", (signal) => {
  box.ok("-c", box.program("true", "idle"));
  const [first] = box.recorders();
  process.kill(first, signal);
  box.user("mkdir fresh; echo unsaved > fresh/plan");
  box.expectUndone(box.program("rm -r fresh"));
  expect(box.recorders()).toHaveLength(1);
  expect(box.recorders()).not.toContain(first);
});

test("there is one for a checkout, which doctor names and which ends with the checkout", async () => {
  const calls = Array.from({ length: 6 }, () => box.start("-c", "make 2>/dev/null"));
  await Promise.all(calls.map(({ exited }) => exited));
  const [pid, ...more] = box.recorders();
  expect(more).toEqual([]);
  expect(box.cdsh("doctor").stdout).toContain(`a recorder, process ${pid}, serves ${box.ws}`);
  expect(box.ok("ps", "--json")).toBe("[]");
  rmSync(box.ws, { recursive: true });
  await until(() => box.recorders().length === 0, "it ended");
}, 60_000);

onLinux("it holds no descriptor, directory or variable of the call that started it", () => {
  const log = box.write("log", "");
  box.call([
    "bash",
    "-c",
    `exec 7>>${log}; SECRET=dummy-4711 GIT_CONFIG_VALUE_0=dummy-4711 ${CDSH} -c make >&7 2>&7 <${log}`,
  ]);
  const [pid] = box.recorders();
  const held = readdirSync(`/proc/${pid}/fd`).map((name) =>
    box.call(["readlink", `/proc/${pid}/fd/${name}`]).stdout.trim(),
  );
  expect(held).not.toContain(log);
  expect(readlinkSync(`/proc/${pid}/cwd`)).toBe("/");
  expect(readFileSync(`/proc/${pid}/environ`, "utf8")).not.toMatch(/dummy-4711|CDSH_SESSION|CDSH_INSIDE/);
  expect(readFileSync(`/proc/${pid}/cmdline`, "utf8")).not.toContain(box.ws);
});

test("one from before an upgrade is replaced", () => {
  const copy = `${box.mkdir("old")}/cdsh`;
  box.user(`cp ${CDSH} ${copy}`);
  onCleanUp(() => box.killRecorders());
  box.call([copy, "-c", "make"]);
  const [old] = box.recorders();
  utimesSync(copy, 1, 1);
  box.expectUndone(box.program("rm a"));
  expect(box.recorders()).toHaveLength(1);
  expect(box.recorders()).not.toContain(old);
});

test("what a command writes to its pipe opens no call and reads no file", async () => {
  const secret = box.write("home/secret", "dummy-4711\n");
  box.ok("-c", "make 2>/dev/null; true");
  await until(() => openCalls().length === 0, "the recorder closed the call");
  const request = box.write(
    "ws/request",
    JSON.stringify({ root: box.ws, limit: 1 << 30, start: { targets: [secret] } }),
  );
  box.user(
    `for pipe in ${box.state}/undo/v2/timelines/*/wake; do printf '%s\\n' ../../../../../../../ws/request ${request} "$(cat ${request})" > $pipe; done`,
  );
  box.changes();
  expect([openCalls(), box.recorders().length]).toEqual([[], 1]);
  expect(box.call(["grep", "-rl", "-D", "skip", "dummy-4711", box.state]).stdout).toBe("");
});
