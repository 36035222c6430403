import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { ClaudeStandIn } from "../../support/claude.js";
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

test("a worktree that goes without cdsh gets its teardown later, with its own files and port", () => {
  const box = new Work({ ".gitignore": ".env\nnode_modules\n.claude\n" });
  box.put({ ".env": "DB=main\n", "node_modules/dep/index.js": "" });
  box.user(`git config cdsh.setup 'echo DB=own$CDSH_PORT > .env'; git worktree add -q .claude/worktrees/own
    git config cdsh.teardown '. ./.env; test -e node_modules/dep -a -e a.txt -a $DB = own$CDSH_PORT && echo "$PWD" >> ~/dropped'`);
  const own = `${box.ws}/.claude/worktrees/own`;
  box.ok("-c", "touch x", { cwd: own });
  box.user(`git worktree remove -f ${own}; git worktree move ${box.committed("moved")} ../moved`);
  const usual = box.committed("usual");
  box.done("remove", "usual", "--yes");
  expect(box.mine("remove", "--merged", "--dry-run").stdout).toContain(`run the teardown of ${own}`);
  for (const _ of [1, 2]) box.done("remove", "--merged", "--yes");
  expect(box.user("cat ~/dropped")).toBe(`${usual}\n${own}`);
  expect(Object.keys(box.listed())).toEqual(["main", "moved"]);
});

test("a conversation that starts in its host's worktree finds the user's instructions, and is told of them once", () => {
  const box = new ClaudeStandIn();
  const tree = box.startInOwnWorktree("*.local.md");
  for (const name of ["CLAUDE.local.md", "AGENTS.local.md"]) box.write(`ws/${name}`, "Be brief.\n");
  box.hook("SessionStart", { source: "startup" });
  expect(readFileSync(`${tree}/CLAUDE.local.md`, "utf8")).toBe("Be brief.\n");
  const told = [1, 2].map(() => box.hook("UserPromptSubmit", { prompt: "go" }).additionalContext ?? "");
  expect(told.map((text) => text.match(/\S*local\.md/g))).toEqual([[`${tree}/CLAUDE.local.md`], null]);
});
