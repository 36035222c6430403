import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { UNHOOKED } from "../../support/gemini.js";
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

test.each([
  ["by default", false, {}],
  ["with the sandbox off", false, { "home/.gemini/settings.json": '{"security": {"toolSandboxing": false}}' }],
  ["in the tool sandbox", true, { "ws/.gemini/settings.json": '\ufeff{"security": {"toolSandboxing":\r\n true}}' }],
  ["with settings that cannot be read", true, { "ws/.gemini/settings.json/folder": "" }],
  ["with --sandbox", true, {}, ["--", "gemini", "-s"]],
  ["under the fence", true, { "home/.config/cdsh/config.toml": "fence = true" }],
  ["for a named session", true, {}, ["--session", "review", "--", "gemini"]],
  [
    "beside another hook",
    true,
    { "ws/.gemini/settings.json": '{"hooks":{"BeforeTool":[{"hooks":[{"command":"x"}]}]}}' },
  ],
])("whether a hook runs after a command: %s, %p", (_, isHooked, files, words = ["--", "gemini"]) => {
  const box = new Scratch();
  box.ok("init", "gemini");
  const { matcher } = JSON.parse(readFileSync(`${box.home}/.gemini/settings.json`)).hooks.AfterTool[0];
  for (const [path, text] of Object.entries(files)) box.write(path, text);
  box.write("bin/gemini", "#!/bin/sh\nenv", 0o755);
  const given = box.ok("run", ...words, { env: { CDSH_SESSION: null, ...UNHOOKED } });
  const variable = (name) => new RegExp(`^${name}=(.*)`, "m").exec(given)?.[1];
  const filledIn = new RegExp(matcher.replace(/\$\{(\w+)\}/, (whole, name) => variable(name) ?? whole));
  expect(["run_shell_command", "write_file"].map((tool) => filledIn.test(tool))).toEqual([isHooked, true]);
});

test.each([
  ["zsh", "unset"],
  ["/usr/bin/fish", "unset"],
  ["/bin/bash", "/bin/bash"],
])("Gemini CLI wraps commands in bash code, so a CDSH_SHELL of %s becomes %s", (CDSH_SHELL, expected) => {
  const box = new Scratch();
  box.write("bin/gemini", '#!/bin/sh\necho "${CDSH_SHELL-unset}"\n', 0o755);
  expect(box.ok("run", "--", "gemini", { env: { CDSH_SHELL } })).toBe(expected);
});
