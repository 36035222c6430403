import { beforeEach, expect, test } from "bun:test";
import { existsSync, readdirSync, utimesSync } from "node:fs";
import { takeLock } from "../../../src/system/lock.ts";
import { onCleanUp, until } from "../../support/scratch.js";
import { Unsaved, USER } from "../../support/undo.js";

// What undo records and says does not depend on when a checkpoint happens to fall.

const CHECKPOINT = "cdsh changes > /dev/null";

let box;
let store;
beforeEach(() => {
  box = new Unsaved().configure();
  store = `${box.state}/undo/v2`;
});

const openCalls = () => readdirSync(`${store}/open`);

/** Runs the undo that the model is told of at its next call. */
function followAdvice() {
  const [, advice] = box.sh("true").stderr.match(/if unintended, `(.*)` brings it back/) ?? [];
  expect(advice).toBeString();
  box.user(advice);
}

test("a file that a call is still writing at a checkpoint is one change", () => {
  box.ok("-c", `${box.program(`${CHECKPOINT}; echo new`)} > a`);
  expect(box.changes()).toHaveLength(1);
  followAdvice();
  expect(box.text("a")).toBe("unsaved\n");
});

test.each([2, 5])("the model is told of work that its call removed in the first of %d parts", (count) => {
  box.ok("-c", box.program(`rm notes/draft; for n in $(seq ${count}); do echo $n > log; ${CHECKPOINT}; done`));
  followAdvice();
  expect(box.text("notes/draft")).toBe("x\r\ny");
});

test("the advice takes back each part of a call that overwrote the file", () => {
  box.ok("-c", `${box.program(`echo first; ${CHECKPOINT}; echo second`)} > a`);
  followAdvice();
  expect(box.text("a")).toBe("unsaved\n");
});

test("the model is told of a version that only a checkpoint during its call saw", () => {
  box.ok("-c", box.program(`echo saved > b; ${CHECKPOINT}; rm b`));
  followAdvice();
  expect(box.text("b")).toBe("saved\n");
});

test("a file saved long after a call's end, which a frozen recorder sees late, is not undone with the call", async () => {
  const call = box.start("-c", box.program("rm a; read -r _"));
  await until(() => !existsSync(`${box.ws}/a`), "the call began");
  const [recorder] = box.recorders();
  process.kill(recorder, "SIGSTOP");
  onCleanUp(() => box.killRecorders());
  call.stdin.end();
  await call.exited;
  const minuteAgo = new Date(Date.now() - 60_000);
  for (const name of openCalls()) utimesSync(`${store}/open/${name}`, minuteAgo, minuteAgo);
  box.user("echo mine > mine");
  process.kill(recorder, "SIGCONT");
  await until(() => openCalls().length === 0, "the recorder closed the call");
  box.ok("undo", "--yes", USER);
  expect(["a", "mine"].map((name) => existsSync(`${box.ws}/${name}`))).toEqual([true, true]);
});

test("a recorder does not wait for another process that prunes the store", async () => {
  using _ = takeLock(`${store}/locks/pruning`, 0);
  utimesSync(box.write(`${store}/pruned`, ""), 1, 1);
  // The recorder for paths outside checkouts exits a few seconds after its upkeep.
  box.ok("-c", "echo 1 > ~/far");
  expect(box.recorders()).toHaveLength(1);
  await until(() => box.recorders().length === 0, "it went on, and exited");
});

test("a call's earlier records are found after its log has been shortened", async () => {
  box.ok("-c", `echo KEY=other > .env # ${"long ".repeat(200)}`);
  const call = box.start("-c", box.program("rm notes/draft; read -r _"));
  await until(() => !existsSync(`${box.ws}/notes/draft`), "the call began");
  box.changes();
  box.ok("changes", "--forget", ".env", "--yes", USER);
  call.stdin.end();
  await call.exited;
  followAdvice();
  expect(box.text("notes/draft")).toBe("x\r\ny");
});
