import { expect, test } from "bun:test";
import { chmodSync, rmSync } from "node:fs";
import { takeCheckpoint } from "../../src/undo/timeline/checkpoint.ts";
import { CheckpointContext } from "../../src/undo/timeline/context.ts";
import { readRecords } from "../../src/undo/timeline/log.ts";
import { differencesOf } from "../../src/undo/timeline/record.ts";
import { onCleanUp, Scratch } from "../support/scratch.js";

test("a file that is deleted at any moment of a checkpoint keeps the copy that it had", () => {
  const { CDSH_HOME } = process.env;
  onCleanUp(() => {
    if (CDSH_HOME === undefined) delete process.env.CDSH_HOME;
    else process.env.CDSH_HOME = CDSH_HOME;
  });
  for (let deletedAt = 1, steps = 1; deletedAt <= steps; deletedAt++) {
    const box = new Scratch();
    process.env.CDSH_HOME = box.state;
    const checkpoint = (onStep) =>
      takeCheckpoint({ root: box.ws, limit: 1 << 30 }, new CheckpointContext(null, onStep), () => {});
    const file = box.write("ws/draft", "the only copy", 0o600);
    checkpoint();
    // A new ctime makes the next checkpoint read the file again.
    chmodSync(file, 0o600);
    steps = 0;
    checkpoint(() => ++steps === deletedAt && rmSync(file));
    rmSync(file, { force: true });
    checkpoint();
    const [{ before, after }] = readRecords(box.ws).flatMap(differencesOf);
    expect([before.content, after], `deleted at step ${deletedAt}`).toEqual([expect.any(String), null]);
  }
});
