import { expect, test } from "bun:test";
import { libproc } from "../../src/system/libproc.ts";
import { descendantsOf, processTable, withFallback } from "../../src/system/processes.ts";
import { psTable } from "../../src/system/ps-table.ts";
import { onCleanUp, Scratch, until } from "../support/scratch.js";

test("this system's table knows a child, until it has ended", async () => {
  const { sub } = new Scratch();
  const argv = [process.execPath, "-e", "await Bun.stdin.text()", "two words"];
  const child = Bun.spawn(argv, { cwd: sub, env: { NAME: "a b=c" }, stdin: "pipe" });
  onCleanUp(() => child.kill());
  await until(() => processTable.argumentsOf(child.pid).includes("two words"), "the child's start");
  expect(processTable.argumentsOf(child.pid)).toEqual(argv);
  expect(processTable.variablesOf(child.pid)).toContain("NAME=a b=c");
  expect([processTable.directoryOf(child.pid), processTable.stat(child.pid).parent]).toEqual([sub, process.pid]);
  expect(descendantsOf(process.pid)).toContain(child.pid);
  child.stdin.end();
  await child.exited;
  expect([processTable.stat(child.pid), processTable.argumentsOf(child.pid)]).toEqual([null, []]);
});

test.if(Bun.which("ps") !== null && Bun.which("lsof") !== null)("ps and lsof give the same facts", async () => {
  const { sub } = new Scratch();
  const argv = [process.execPath, "-e", "Bun.stdin.text()"];
  const child = Bun.spawn(argv, { cwd: sub, env: { NAME: "a b", OTHER: "é" }, stdin: "pipe" });
  onCleanUp(() => child.kill());
  await until(() => psTable.argumentsOf(child.pid).includes("-e"), "the child's start");
  expect([psTable.argumentsOf(child.pid), psTable.directoryOf(child.pid)]).toEqual([argv, sub]);
  expect(psTable.variablesOf(child.pid)).toEqual(["NAME=a b", "OTHER=é"]);
  expect(psTable.stat(child.pid)).toEqual({ parent: process.pid, start: expect.stringMatching(/^\d+$/) });
});

// A stand-in for macOS, which lays its answers out field by field as <sys/proc_info.h> declares them.
const words = (...values) => Buffer.from(Uint32Array.from(values).buffer);
const longs = (...values) => Buffer.from(BigUint64Array.from(values, BigInt).buffer);
const text = (value, size) => Buffer.concat([Buffer.from(value)], size);
const bsdInfo = ({ status, pid, parent }) =>
  Buffer.concat([
    words(0, status, 0, pid, parent, 501, 20, 501, 20, 501, 20, 0),
    text("node", 16),
    text("node", 32),
    words(9, pid, 0, 0, 0, 0),
    longs(1_700_000_000, 42),
  ]);
const vnodePath = (path) => Buffer.concat([Buffer.alloc(136 + 16, 1), text(path, 1024)]);

const PROCESSES = [
  { pid: 70, parent: 1, status: 2 },
  { pid: 71, parent: 70, status: 5 },
];
const macOS = libproc({
  proc_listallpids(pids) {
    pids.set([70, 71, 0]);
    return 3;
  },
  proc_pidinfo(pid, flavor, _, buffer, size) {
    const found = PROCESSES.find((each) => each.pid === pid);
    const answer = found && { 3: bsdInfo(found), 9: Buffer.concat([vnodePath("/Users/é x"), vnodePath("")]) }[flavor];
    return answer?.length <= size ? answer.copy(buffer) : 0;
  },
  sysctl(name, _, buffer, size) {
    const args = { "1,49,70": "node\0\0/a b/cli.js\0", "1,49,73": "pi".padEnd(18, "\0") }[name.join()];
    if (args === undefined) return -1;
    const strings = `/bin/node\0\0\0\0${args}HOME=/Users/x\0\0\0ptr_munge=\0`;
    size[0] = BigInt(Buffer.concat([words(3), Buffer.from(strings)]).copy(buffer));
    return 0;
  },
});

test("macOS's answers give the same facts", () => {
  expect(macOS.pids()).toEqual([70, 71]);
  expect([70, 71, 72].map(macOS.stat)).toEqual([{ parent: 1, start: "1700000000.42" }, null, null]);
  expect([70, 72].map(macOS.argumentsOf)).toEqual([["node", "/a b/cli.js"], []]);
  expect([70, 72].map(macOS.variablesOf)).toEqual([["HOME=/Users/x"], []]);
  expect([70, 72].map(macOS.directoryOf)).toEqual(["/Users/é x", null]);
});

test("a process that has set its title still shows its variables", () => {
  expect([macOS.argumentsOf(73), macOS.variablesOf(73)]).toEqual([["pi"], ["HOME=/Users/x"]]);
});

test("a table that cannot find this process gives way to ps", () => {
  expect(withFallback(macOS, psTable)).toBe(psTable);
  expect(withFallback(processTable, psTable)).toBe(processTable);
});
