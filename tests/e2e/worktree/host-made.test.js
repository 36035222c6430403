import { expect, test } from "bun:test";
import { Work } from "../../support/work.js";

test("a worktree that a host has made gets the same, unless it holds unknown commits", () => {
  const box = new Work({ ".gitignore": ".env\nnode_modules\n.claude\n" });
  box.put({ ".env": "A=1\n", "node_modules/dep/index.js": "" });
  box.user(`git worktree add -q .claude/worktrees/own; git worktree add -q ../users; git worktree add -q .claude/worktrees/pr
    git -C .claude/worktrees/pr commit -q --allow-empty -m stranger`);
  const seenIn = (folder) =>
    box.ok("-c", "ls -d .env node_modules 2>/dev/null; rm -f .env; git status -s", {
      cwd: `${box.ws}/${folder}`,
      env: { CDSH_SESSION: folder },
    });
  const folders = [".claude/worktrees/own", ".claude/worktrees/own", "../users", ".claude/worktrees/pr"];
  expect(folders.map(seenIn)).toEqual([".env\nnode_modules", "node_modules", "", ""]);
});
