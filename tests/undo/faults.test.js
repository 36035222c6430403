import { describe, expect, test } from "bun:test";
import { existsSync, rmSync } from "node:fs";
import { Unsaved } from "../support/undo.js";

const failing = (box, ...args) => box.call([process.execPath, `${import.meta.dir}/faults.js`, ...args.map(String)]);

/** The failing process is another program than the binary, so it ends the binary's recorder and scans by itself. */
function clearStore(box) {
  if (existsSync(`${box.state}/undo/v2/timelines`)) box.killRecorders();
  rmSync(`${box.state}/undo`, { recursive: true, force: true, maxRetries: 10 });
}

describe.each(["kill", "full"])("%s at every write [slow]", (fault) => {
  test("before a call: the call is stopped, or can be undone", () => {
    const box = new Unsaved().configure();
    box.user("rm -r b sub .env .gitignore .git/{hooks,info,logs,branches,description,COMMIT_EDITMSG}; git repack -adq");
    const command = `rm -r notes; ${box.program("echo x > a")}`;
    const first = box.picture();
    box.ok("session", "open");
    for (let step = 1, isDone = false; !isDone; step++) {
      clearStore(box);
      const { code, stdout } = failing(box, fault, step, "start", command);
      isDone = stdout === "done\n";
      // What the failure left must not spoil the next try.
      if (code === 0) box.user(command);
      else box.ok("-c", command);
      box.ok("undo", "--yes");
      expect(box.picture(), `step ${step}`).toEqual(first);
      // So that the next step is stopped afresh.
      if (fault === "full") box.user(`rm -f ${box.state}/sessions/*/stopped-*`);
      expect(step).toBeLessThan(100);
      if (isDone) expect(step).toBeGreaterThan(8);
    }
  }, 300_000);

  test("while recording and restoring: the same undo finishes it, and what it replaced is still there", () => {
    const box = new Unsaved().configure();
    box.user("ln -s draft notes/link");
    const first = box.picture();
    for (let step = 1, isDone = false; !isDone; step++) {
      clearStore(box);
      box.ok("-c", "rm -r notes; echo x > a; mkdir new; echo y > new/file");
      const second = box.picture();
      isDone = failing(box, fault, step, "undo", 1).stdout === "done\n";
      const [{ id }] = box.changes().slice(-1);
      box.cdsh("undo", String(id), "--yes");
      expect(box.picture(), `step ${step}`).toEqual(first);
      if (step % 4 === 0) {
        for (const undo of box.changes().slice(0, -1)) box.ok("undo", String(undo.id), "--yes");
        expect(box.picture(), `step ${step}`).toEqual(second);
        box.ok("undo", String(id), "--yes");
      }
      expect(step).toBeLessThan(100);
      if (isDone) expect(step).toBeGreaterThan(8);
    }
  }, 300_000);
});
