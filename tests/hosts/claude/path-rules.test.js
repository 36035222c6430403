import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { hasSameVerdict } from "../../../src/hosts/claude/path-rules.ts";
import { Scratch } from "../../support/scratch.js";

const deny = (rule) => ({ deny: [rule] });

test.each([
  ["a plain command", "git commit -m x", "ws", "ws/sub", {}, true],
  ["a parent inside the project", "cat ../f", "ws", "ws/sub", {}, true],
  ["a parent that is inside only from the host's directory", "rm ../f", "ws/sub", "ws", {}, false],
  ["a link that leads out", "echo x >'out'/f", "ws", "ws/sub", {}, false],
  ["a directory outside the project", "ls", "ws", "other", {}, false],
  ["one that is allowed", "ls", "ws", "other", { additionalDirectories: ["../other"] }, true],
  ["a protected folder", "touch x", "ws", "ws/.git/hooks", {}, false],
  ["the host's own worktree", "touch x", "ws", "ws/.claude/worktrees/w", {}, true],
  ["a rule about another place", "cat f", "ws", "ws/sub", deny("Read(./.env)"), true],
  ["that rule, reached through a parent", "cat ../.env", "ws", "ws/sub", deny("Read(./.env)"), false],
  ["a rule about a name at any depth", "cat a.pem", "ws", "ws/sub", deny("Read(**/*.pem)"), true],
  ["a rule above the session", "cat f", "ws", "ws/sub/deep", deny("Read(/sub/**)"), false],
  ["a rule below the session", "grep -r x", "ws", "ws/sub", deny("Read(sub/deep/key)"), false],
  ["a rule that allows only the host's directory", "tee f", "ws/a", "ws/sub", { allow: ["Edit(./a/**)"] }, false],
])("%s", (_, command, host, session, permissions, expected) => {
  const scratch = new Scratch();
  symlinkSync(scratch.other, join(scratch.sub, "out"));
  scratch.write("ws/.claude/settings.local.json", `\ufeff${JSON.stringify({ permissions }, null, 2)}`);
  const places = { project: scratch.ws, host: scratch.mkdir(host), session: scratch.mkdir(session) };
  expect(hasSameVerdict(command, places)).toBe(expected);
});
