import { expect, test } from "bun:test";
import { join } from "node:path";
import { RenamedProject } from "../support/project.js";
import { cleanUp } from "../support/scratch.js";

function struck(kind, step) {
  const box = new RenamedProject();
  box.rename();
  const { stdout } = box.call(
    [process.execPath, join(import.meta.dir, "relink-faults.js"), box.ws, box.store, kind, `${step}`],
    { cwd: box.store },
  );
  return { box, writes: Number(stdout) };
}

test.each(["kill", "full"])(
  "a %s at any write of a relink is finished by the next [slow]",
  async (kind) => {
    const { writes } = struck("none", 0);
    expect(writes).toBeGreaterThan(50);
    for (let step = 1; step <= writes; step++) {
      const { box } = struck(kind, step);
      // The host has written its file in between.
      box.write("home/.claude.json", JSON.stringify({ ...JSON.parse(box.text(".claude.json")), later: true }));
      const { code, stderr } = box.relink("--yes");
      // Struck at the very end, it has nothing left to find.
      if (!stderr.includes("no session shows")) expect(code, `step ${step}: ${stderr}`).toBe(0);
      box.expectRelinked();
      expect(box.text(".claude.json")).toContain('"later"');
      await cleanUp();
    }
  },
  600_000,
);
