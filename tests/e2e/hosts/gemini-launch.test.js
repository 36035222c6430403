import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { CDSH, Scratch } from "../../support/scratch.js";
import { CdshTerminal } from "../../support/terminal.js";

/** The folders that a start on a terminal includes, and whether new worktrees go to the pool. */
async function launch(files, ...args) {
  const box = new Scratch();
  box.git("init", "-q");
  box.git("commit", "-q", "--allow-empty", "-m", "start");
  box.git("worktree", "add", "-q", `${box.root}/beside`);
  box.write("bin/gemini", `#!/bin/sh\nprintf '%s\\n' "$@" "pool=$CDSH_POOL" >${box.root}/given`, 0o755);
  for (const [name, text] of Object.entries(files))
    box.write(`home/.gemini/${name}.json`, text.replaceAll("ROOT", box.root));
  const line = ["-c", 'exec "$@" >&2', "-", CDSH, "run", "--", "gemini", ...args];
  const terminal = new CdshTerminal(box, line, { binary: "/bin/sh", env: { HOME: box.home } });
  expect((await terminal.finished()).code).toBe(0);
  const given = readFileSync(`${box.root}/given`, "utf8");
  return [...given.matchAll(/^--include-directories=.*\/(.+)|^(pool)=./gm)].map(([, name, pool]) => name ?? pool);
}

const ALL = ["ws", "beside", "pool"];

test.each([
  ["nothing is decided", {}, []],
  ["a worktree is trusted", { trustedFolders: '{"ROOT/beside": "TRUST_FOLDER"}' }, ["beside"]],
  ["the project's parent is trusted", { trustedFolders: '\ufeff// mine\r\n{"ROOT/ws": "TRUST_PARENT"}' }, ALL],
  [
    "a nearer decision refuses",
    { trustedFolders: '{"ROOT/home": "DO_NOT_TRUST", "ROOT": "TRUST_FOLDER"}' },
    ["beside"],
  ],
  ["the decisions are damaged", { trustedFolders: "{" }, []],
  ["folder trust is off", { settings: '{"security": {"folderTrust": {"enabled": false}}}' }, ALL],
])("only folders that Gemini CLI would not ask about are included: %s", async (_, files, expected) => {
  expect(await launch(files)).toEqual(expected);
});

test("with a prompt it asks nothing, and gets them all", async () => {
  expect(await launch({}, "-p", "hello")).toEqual(ALL);
});
